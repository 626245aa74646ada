import math
import subprocess
import sys
from typing import Annotated

import pint
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from creepage.errors import CreepageError
from creepage.units import in_unit, parse_number, parse_quantity

SPELLINGS = {
    ("S/m", 0.125): "1,25 mS/cm|1.25mS/cm|1250 µS/cm|1250 μS/cm|1250 us/cm|1.25 MS/CM|1 250 uS / cm"
    "|1,25 dS/m|125 mS/m|1250 µS·cm⁻¹|1250 uS cm-1|1250 umho/cm|1.25e3 microsiemens per cm",
    ("degC", 25): "25 C|25c|25 °C|25° C|25 ºC|25℃|25 deg C|25 degrees Celsius|77 degF|77F|298.15 K",
    ("cm^2", 900): "900 cm2|900 cm²|900cm^2|900 cm**2|900 CM2|900 sq cm|0,09 m2|90 000 mm²",
    ("ml", 100): "100 ml|100 mL|100 ML|0.1 L|0,1 l|100 cm3|100 cc|0.1 litres|1 dl",
    ("ohm", 1e4): "10 kΩ|10 k\u2126|10 kohm|10 KOhm|0.01 MΩ|10000 ohms|10'000 Ω|10k|10 K|0,01M",
    ("s", 5400): "90 min|1,5 h|1.5 hours|5400 s|5400000 ms",
    ("Hz", 5e4): "50 kHz|50 kS/s|0.05 MSa/s",
    ("kV", 11): "11 kV|11 KV|11 kVrms|11 kV rms|11000 V",
    ("percent", 70): "70 %|70%RH|70 % rh|70 percent",
    ("delta_degC", 5): "5 K|5 C|9 degF",
}


@pytest.mark.parametrize(("unit", "value"), SPELLINGS)
def test_quantities_as_they_are_typed(unit, value):
    typed = SPELLINGS[unit, value].split("|")
    assert {text: parse_quantity(text, unit) for text in typed} == dict.fromkeys(typed, value)


@pytest.mark.parametrize(
    ("text", "unit", "says"),
    [
        ("702", "S/m", "no unit"),
        ("702 uS", "S/m", "right kind"),
        ("1,25 mS", "S/m", "Did you mean mS/cm"),
        ("702 ppm", "S/m", "right kind"),
        ("900 cm", "cm^2", "right kind"),
        ("25 °", "degC", "right kind"),
        ("3 C C/K", "degC", "right kind"),
        ("10² V", "V", "right kind"),
        ("1,413 uS/cm", "S/m", "1413 or 1.413"),
        ("1 MOHM", "ohm", "ambiguous"),
        ("nan C", "degC", "not a number"),
        ("inf V", "V", "not a number"),
        ("1e999 V", "V", "too large"),
        ("1e308 kV", "V", "too large"),
        ("1 2 V", "V", "not a number"),
        ("", "V", "not a number"),
        ("9" * 10**6 + " V", "V", "not a number"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_quantity_and_the_cause(text, unit, says):
    with pytest.raises(CreepageError, match=f"^Reading: .*{says}"):
        parse_quantity(text, unit, "reading")


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "0,125": 0.125,
        "1.413": 1.413,
        "1413,500": 1413.5,
        "1,413.5": 1413.5,
        "1.413,5": 1413.5,
        "1\u202f413,5": 1413.5,
        "1,000,000": 1e6,
        "−2,5E-3": -0.0025,
        ".5": 0.5,
    }.items(),
)
def test_numbers(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize("text", ["1,000", "1,2,3", "1.2.3", "1,000,5", "1_000", ",", "-", "0x1"])
def test_doubtful_numbers_are_refused(text):
    with pytest.raises(CreepageError):
        parse_number(text)


def test_the_small_registry_agrees_with_pints_own():
    full = pint.UnitRegistry()
    pairs = "in^2>cm^2 degF>degC dS/m>uS/cm g/m^2>mg/cm^2 cl>ml day>min Mohm>kohm nA>mA kg/m^3>g/l"
    for source, target in (pair.split(">") for pair in pairs.split()):
        expected = full.Quantity(3.7, source).m_as(target)
        assert parse_quantity(f"3.7 {source}", target) == pytest.approx(expected, rel=1e-12)


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(".,"))
def test_a_written_number_reads_back_or_is_called_ambiguous(value, mark):
    try:
        assert parse_number(repr(value).replace(".", mark)) == value
    except CreepageError as error:
        assert mark == "," and "ambiguous" in str(error)


PIECES = [*"0159.,-+e /^*²⁻%°µΩ'()\n\0", "mS", "cm", "C", "F", "K", "deg", "kV", "sq", " per ", "l"]


@settings(max_examples=600)
@given(
    st.text() | st.lists(st.sampled_from(PIECES), max_size=8).map(lambda p: "1" + "".join(p)),
    st.sampled_from([unit for unit, _ in SPELLINGS]),
)
def test_any_text_gives_a_finite_number_or_a_message(text, unit):
    try:
        assert math.isfinite(parse_quantity(text, unit))
    except CreepageError as error:
        assert len(str(error)) < 1000


def test_a_field_takes_bare_numbers_and_quantities():
    read = TypeAdapter(Annotated[float, in_unit("ohm")]).validate_python
    assert [read(given) for given in (10, "10,5", " 10 kΩ ")] == [10, 10.5, 10_000]
    for wrong in (True, "10 kV", "ten"):
        with pytest.raises(ValidationError):
            read(wrong)


def test_bare_numbers_do_not_load_pint():
    code = "import sys, creepage.severity; sys.exit('pint' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
