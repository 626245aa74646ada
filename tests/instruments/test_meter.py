import os
import threading
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage.conductivity import Compensation
from instruments.meters.orion_star import parse_reading
from instruments.meters.settling import Unsettled
from instruments.roles import InstrumentError, Unsupported
from instruments.simulated.meters.orion_star import OrionStarSimulator
from tests.instruments.wiring import new_rig, station_for, wired

#: The maker's example.
LINE = (
    "A212 Cond, X01038, 3.04, ABCDE, 01/03/15 16:05:41, SAMPLE, CH-1, COND, 936.41, uS/cm,"
    " 1977.59, uS, 25.0, C, 2.1,%/C, 25.0, C, 0.4750, /cm, M100, #1"
)
PH = (
    "A215 pH,X51250,3.04,ABCDE,12/07/23 09:30:40,---,CH-1,pH,4.61,pH,111.2, mV,25.0,C,89.1,%,"
    "M100,#1"
)


def washed(salt_g_per_l):
    rig = new_rig()
    rig.mount("S", "arrester", 900, "C", salt_g_per_l)
    rig.wash(100)
    return rig


@pytest.mark.parametrize(
    "line",
    [
        LINE,
        LINE.replace("SAMPLE", "COND"),
        LINE.replace("936.41, uS/cm", "0.93641, mS/cm"),
        LINE.replace("25.0, C", "77.0, F"),
        LINE.replace("uS", "µS").replace(", C,", ", °C,").replace("%/C", "%/°C"),
        LINE.replace("25.0, C", "25.0, C (ATC)", 1).replace("COND", "Cond"),
        LINE.replace("CH-1, COND", "CH-1,pH,4.61,pH,111.2, mV,19.0,C,89.1,%,M100, CH-2, COND"),
    ],
)
def test_the_makers_example_and_its_variants(line):
    reading = parse_reading(line)
    assert reading.shown_s_m == pytest.approx(0.093641)
    assert (reading.temperature_c, reading.compensation) == (25, Compensation(2.1, 25))
    assert reading.raw == line


@pytest.mark.parametrize("off", ["0.0", "Off"])
def test_compensation_off(off):
    assert parse_reading(LINE.replace("2.1,", f"{off},")).compensation is None


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (PH, "mode to Cond"),
        (LINE.replace("COND", "TDS"), "mode to Cond"),
        (LINE.replace("2.1,", "nLFn,"), "cannot be undone"),
        (LINE.replace("25.0, C, 2.1", "25.0, C (MAN), 2.1"), "temperature probe"),
    ],
)
def test_modes_that_cannot_give_the_true_conductivity(line, words):
    with pytest.raises(Unsupported, match=words):
        parse_reading(line)


@given(st.integers(0, LINE.index("0.4750") - 3))
def test_a_line_that_is_cut_short_is_refused(length):
    with pytest.raises(InstrumentError):
        parse_reading(LINE[:length])


@given(st.integers(8, 17), st.sampled_from(["drop", "double", "", "nan", "-9999", "Over Range"]))
def test_a_spoilt_field_never_changes_the_reading(index, spoilt):
    fields = LINE.split(",")
    fields[index : index + 1] = {"drop": [], "double": [fields[index]] * 2}.get(spoilt, [spoilt])
    with suppress(InstrumentError):
        assert parse_reading(",".join(fields)).actual_s_m == parse_reading(LINE).actual_s_m


@pytest.mark.parametrize(("salt", "unit"), [(0, "uS/cm"), (0.3, "uS/cm"), (300, "mS/cm")])
@pytest.mark.parametrize(
    "quirks", [{}, {"percent_per_k": 0}, {"reference_c": 20, "fahrenheit": True}]
)
def test_the_beaker_comes_back_with_compensation_undone(salt, unit, quirks):
    rig = washed(salt)
    with wired("meter", OrionStarSimulator(rig, **quirks), rig.clock) as (station, _):
        rig.wash(100)  # A new sample, in which the cell has to settle.
        reading = station.meter.get().read()
    assert unit in reading.raw
    assert reading.actual_s_m == pytest.approx(rig.beaker()[0], rel=0.004)
    assert reading.temperature_c == pytest.approx(rig.beaker()[1], abs=0.06)


def test_a_reading_that_keeps_moving_is_refused():
    rig = new_rig()
    samples = ((0.1 * 1.01**step, 23.0) for step in range(100))
    rig.beaker = lambda: next(samples)
    with (
        wired("meter", OrionStarSimulator(rig), rig.clock) as (station, _),
        pytest.raises(Unsettled, match="bubbles"),
    ):
        station.meter.get().read()


def test_a_line_exported_before_the_question_is_not_the_answer():
    rig = washed(30)
    simulator = OrionStarSimulator(rig)
    handle = simulator.handle
    simulator.handle = lambda command: f"{LINE}\r\n".encode() + handle(command)
    with wired("meter", simulator, rig.clock) as (station, _):
        assert station.meter.get().read().actual_s_m == pytest.approx(rig.beaker()[0], rel=0.004)
        assert station.simulated
        simulator.handle = lambda command: f"{LINE}\rGETMEAS         \r\n\r\n\r>".encode()
        with pytest.raises(InstrumentError, match="no reading"):
            station.meter.get().read()


@pytest.mark.parametrize("fault", ["garbage", "cut_block", "late", "drop"])
def test_a_fault_is_never_a_reading(hastened, fault):
    rig = washed(30)
    with wired("meter", OrionStarSimulator(rig), rig.clock) as (station, server):
        server.inject(fault, on="GETMEAS", after=2)
        with pytest.raises(InstrumentError):
            station.meter.get().read()
        station.meter.drop()
        assert station.meter.get().read().actual_s_m == pytest.approx(rig.beaker()[0], rel=0.004)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="no pseudo-terminals here")
def test_over_a_serial_port():
    import termios

    rig = washed(30)
    simulator = OrionStarSimulator(rig)
    meter_end, computer_end = os.openpty()

    def serve():
        rest = b""
        with suppress(OSError):
            while received := os.read(meter_end, 256):
                *commands, rest = (rest + received).split(b"\r")
                for command in commands:
                    os.write(meter_end, simulator.handle(command.decode()))

    serving = threading.Thread(target=serve, daemon=True)
    serving.start()
    with station_for("meter", f"ASRL{os.ttyname(computer_end)}::INSTR", rig.clock) as station:
        reading = station.meter.get().read()
        assert termios.tcgetattr(computer_end)[4] == termios.B9600
    os.close(computer_end)
    serving.join(5)
    os.close(meter_end)
    assert reading.actual_s_m == pytest.approx(rig.beaker()[0], rel=0.004)
