from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from instruments.simulated.scopes.catalogue import SCOPES
from instruments.simulated.scpi import Choice, Flag, Number, ScpiSimulator, short_form


class Supply(ScpiSimulator):
    identity = "A,B,C,D"
    channels = 2
    settings: ClassVar = {
        "[SOURce:]VOLTage[:LEVel]": Number("volts", 0.0, 0, 300),
        "OUTPut#:STATe": Flag("on"),
        "OUTPut#:COUPling": Choice("coupling", "DC ACLine"),
    }


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("volt 250 mV;:SOURCE:Voltage:LEV?", b"+2.50000000E-01\n"),
        ("OUTP2:STAT ON;COUP acline;*IDN?;COUP?;:OUTPUT:STATE?", b"A,B,C,D;ACL;0\n"),
        ("VOLTA?", None),
        ("OUTP3:STAT?;:SYST:ERR?;ERR?", b'-113,"Undefined header";+0,"No error"\n'),
        ("VOLT 301;*ESR?;SYST:ERR?", b'16;-222,"Data out of range"\n'),
        ("VOLT 5;*RST;VOLT?", b"+0.00000000E+00\n"),
    ],
)
def test_the_grammar(line, reply):
    assert Supply().handle(line) == reply


ARGUMENTS = [
    "",
    "0",
    "-1",
    "3",
    "1e-30",
    "1e30",
    "1e999",
    "ON",
    "CH2",
    "C2",
    "MAX",
    "a,b",
    "'",
    "SP,",
]


@pytest.mark.parametrize("name", SCOPES)
@given(data=st.data())
def test_no_command_upsets_a_simulator(name, data):
    simulator = SCOPES[name](lambda samples, _: {1: np.zeros(samples)})
    methods = [member for base in type(simulator).__mro__ for member in vars(base).values()]
    patterns = [
        *simulator.settings,
        *(h for method in methods for h in getattr(method, "headers", ())),
    ]
    headers = [short_form(p).replace("#", "1").replace("[", "").replace("]", "") for p in patterns]
    commands = st.tuples(st.sampled_from(headers), st.sampled_from(ARGUMENTS)).map(" ".join)
    for command in data.draw(st.lists(commands | st.text(":;?* 1CH\xff", max_size=6), max_size=12)):
        simulator.handle(command)
    assert b"SIMULATED" in simulator.handle("*IDN?")
