import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.layer import form_factor_of, layer_conductivity
from calibration.readings import parse_compensation
from calibration.salinity import BSource, factor_b, salinity, sigma_20
from calibration.selftest import self_test
from calibration.stored_values import as_typed
from calibration.typed_surface import TypedSurface
from calibration.wash import with_uncertainty, work_out
from calibration.wash_inputs import WashInputs
from creepage.conductivity import Compensation, ConductivityReading
from creepage.errors import CreepageError
from creepage.shunt import amperes_per_volt
from tests.calibration.lab import inputs

TYPED = TypedSurface(
    conductivity="1000 uS/cm",
    temperature="20 C",
    compensation="off",
    volume="100 ml",
    area="500 cm2",
)


def result(**texts):
    return work_out(WashInputs((replace(TYPED, **texts).surface(),)))


def reading(us_cm, celsius):
    return ConductivityReading(us_cm * 1e-4, celsius, None)


@pytest.mark.parametrize(
    ("us_cm", "celsius", "sigma", "esdd"),
    [
        (190, 27, 0.016318, 0.04249),
        (251, 27.2, 0.021469, 0.07512),
        (356, 27, 0.030575, 0.13337),
        (170, 27.2, 0.014541, 0.03130),
        (226, 27.2, 0.019331, 0.06154),
        (311, 27, 0.026710, 0.10857),
        (181, 27, 0.015545, 0.03762),
        (231, 27.2, 0.019758, 0.06426),
        (320, 27, 0.027483, 0.11352),
    ],
)
def test_published_readings_with_the_table_and_a_blank(us_cm, celsius, sigma, esdd):
    sample = reading(us_cm, celsius)
    wash = replace(WashInputs.simple(sample, 1500, 1300, reading(111, 27)), b_source=BSource.TABLE)
    assert sigma_20(sample, BSource.TABLE) == pytest.approx(sigma, abs=1e-6)
    assert work_out(wash).esdd_mg_cm2 == pytest.approx(esdd, abs=1e-5)


def test_the_self_test_passes_and_would_notice_a_wrong_constant(monkeypatch):
    assert [trial.passed for trial in self_test()] == [True] * 12
    monkeypatch.setattr("calibration.salinity.factor_b", lambda *_: 0.02)
    assert not all(trial.passed for trial in self_test())


@given(st.floats(5, 30))
def test_table_and_polynomial_agree(celsius):
    by_table, by_polynomial = (sigma_20(reading(1000, celsius), source) for source in BSource)
    assert by_table == pytest.approx(by_polynomial, rel=0.0015)
    assert factor_b(27, BSource.TABLE) == pytest.approx(0.020166)


@given(st.floats(1, 3), st.sampled_from([20, 25]), st.floats(5, 30))
def test_compensation_is_undone(percent, reference, celsius):
    shown = 1000 / (1 + percent / 100 * (celsius - reference))
    compensated = inputs(shown, celsius, f"{percent} %/C at {reference} C")
    assert work_out(compensated).esdd_mg_cm2 == pytest.approx(
        work_out(inputs(1000, celsius)).esdd_mg_cm2
    )


@pytest.mark.parametrize(
    ("text", "setting", "assumed"),
    [
        ("OFF", None, ""),
        ("0 %/C", None, ""),
        ("2.1 %/C at 25 C", Compensation(2.1, 25), ""),
        ("1,9%/K, Tref 20°C", Compensation(1.9, 20), ""),
        ("20C", Compensation(2.1, 20), "linear at 2.1 %/K"),
        ("2 %", Compensation(2, 25), "referred to 25 °C"),
        ("Linear", Compensation(2.1, 25), "linear at 2.1 %/K, referred to 25 °C"),
    ],
)
def test_compensation_as_typed(text, setting, assumed):
    assert parse_compensation(text) == (setting, assumed)
    assert ("assumed" in result(compensation=text).working[0]) == bool(assumed)


@given(st.text("0125.,%/CKF° at-line", max_size=16))
def test_any_compensation_text_is_read_or_refused(text):
    try:
        setting, _ = parse_compensation(text)
    except CreepageError:
        return
    assert ConductivityReading(1, 0, setting).actual_s_m > 0


@pytest.mark.parametrize(
    ("texts", "says"),
    [
        ({"compensation": "nLF"}, "cannot be undone"),
        ({"compensation": "non-linear 25 C"}, "cannot be undone"),
        ({"compensation": ""}, "compensation is needed"),
        ({"compensation": "1"}, "not a compensation"),
        ({"compensation": "-"}, "compensation is needed"),
        ({"compensation": "1.2 %/F"}, "not a compensation"),
        ({"compensation": "-2 %"}, "not plausible"),
        ({"conductivity": "-5 uS/cm"}, "not plausible"),
        ({"conductivity": "702 S/m"}, "not plausible"),
        ({"conductivity": "0 uS/cm"}, "pure water"),
        ({"conductivity": "0.1 µS/m"}, "erratum"),
        ({"temperature": "77 C"}, "not plausible"),
        ({"temperature": "25 K"}, "not plausible"),
        ({"volume": "1.500 ml"}, "not plausible"),
        ({"area": "0 cm2"}, "not plausible"),
        ({"area": ""}, "Give the area"),
        ({"dilution": "0.1"}, "not plausible"),
        ({"blank_temperature": "20 C"}, "no blank"),
        ({"filter_after": "1 g"}, "before and after"),
        ({"filter_before": "1.1 g", "filter_after": "1 g"}, "swapped"),
    ],
)
def test_impossible_readings_are_refused(texts, says):
    with pytest.raises(CreepageError, match=says):
        result(**texts)


def test_a_stored_reading_is_offered_for_correction_in_the_unit_that_was_typed():
    offered = as_typed(replace(TYPED, conductivity="102,1 mS/cm", blank="2 uS/cm").surface())
    assert (offered.conductivity, offered.blank) == ("102.1 mS/cm", "2 µS/cm")


def test_nan_from_a_program_is_refused_too():
    with pytest.raises(CreepageError, match="not plausible"):
        WashInputs.simple(reading(math.nan, 20), 100, 500)


@pytest.mark.parametrize(
    ("texts", "says"),
    [
        ({"conductivity": "6 mS/cm"}, "Dilute"),
        ({"conductivity": "102 mS/cm"}, "check the unit"),
        ({"conductivity": "1.25 uS/cm"}, "check the unit"),
        ({"conductivity": "20 uS/cm"}, "below"),
        ({"conductivity": "7020 uS/m"}, "erratum"),
        ({"temperature": "35 C"}, "factor b"),
        ({"blank": "2 mS/cm"}, "exceeds the sample"),
        ({"volume": "100 l"}, "unusual"),
        ({"conductivity": "900 uS/cm"}, "from EB to EC"),
    ],
)
def test_doubtful_readings_are_flagged(texts, says):
    found = result(**texts)
    assert found.esdd_mg_cm2 >= 0
    assert any(says in flag for flag in found.flags)


def test_a_good_blank_is_not_flagged_and_takes_the_samples_temperature():
    found = result(blank="2 uS/cm", temperature="18 C")
    assert found.flags == []
    assert found.inputs.surfaces[0].blank.temperature_c == 18


def test_diluting_with_the_blanks_water_gives_the_same_esdd():
    strong, water = salinity(reading(3000, 20)), salinity(reading(100, 20))
    diluted = ((strong + 4 * water) / 5) ** (1 / 1.03) / 5.7
    found = result(conductivity=f"{diluted} S/m", blank="100 uS/cm", dilution="5x")
    assert found.esdd_mg_cm2 == pytest.approx((strong - water) * 100 / 500)
    assert found.budget[-1].source == "dilution"


def test_surfaces_are_weighted_by_area_and_survive_json():
    top = replace(TYPED, name="top", filter_before="1.000 g", filter_after="1050 mg")
    bottom = replace(top, name="bottom", conductivity="2 mS/cm", area="1500 cm2", blank="0 uS/cm")
    both = WashInputs((top.surface(), bottom.surface()), BSource.TABLE)
    found = work_out(WashInputs.from_json(json.loads(json.dumps(both.to_json()))))
    assert found.inputs == both
    assert found.esdd_mg_cm2 == pytest.approx((0.57**1.03 + 1.14**1.03) * 100 / 2000)
    assert found.nsdd_mg_cm2 == pytest.approx(0.05)
    assert "from the table" in "".join(found.working)
    with pytest.raises(CreepageError, match="own name"):
        WashInputs((top.surface(), top.surface()))


def test_the_budget_agrees_with_a_monte_carlo_of_the_formula():
    def drawn(value, sd, normal=np.random.default_rng(0).normal):  # noqa: B008
        return normal(value, sd, 200_000)

    def salt(s_m, celsius):
        t = drawn(celsius, 0.3)
        b = np.polyval([-3.2e-8, 1.032e-5, -8.272e-4, 3.544e-2], t)
        return (5.7 * drawn(s_m, s_m / 100) * (1 - b * (t - 20))) ** 1.03

    net = salt(0.019, 27) - salt(0.0111, 27)
    esdd = net * drawn(100, 0.5) / drawn(500, 15) * drawn(1, 0.03)
    found = result(conductivity="190 uS/cm", temperature="27 C", blank="111 uS/cm")
    assert found.uncertainty_mg_cm2 == pytest.approx(2 * esdd.std(), rel=0.01)


def test_a_value_is_rounded_to_its_uncertainty():
    assert with_uncertainty(0.112094, 0.00996) == "0.112 ± 0.010"
    assert with_uncertainty(0.049048, 0.00436) == "0.0490 ± 0.0044"


def test_the_scope_loads_the_shunt():
    assert amperes_per_volt(10e3) == pytest.approx(1.01e-4)
    with pytest.raises(CreepageError):
        amperes_per_volt(0)


def test_form_factor_of_a_rod_and_a_disc():
    assert form_factor_of([(0, 20), (100, 20)]) == pytest.approx(100 / (20 * math.pi))
    assert form_factor_of([(0, 20), (40, 100)]) == pytest.approx(math.log(5) / (2 * math.pi))
    with pytest.raises(CreepageError, match="must rise"):
        form_factor_of([(5, 20), (5, 20)])


def test_layer_conductivity_is_corrected_to_20_c():
    found = layer_conductivity(200, 2e-3, 1.5, 25)
    assert found.conductivity_20_s == pytest.approx(15e-6 * (1 - 0.020710 * 5))
