import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage import CreepageError
from creepage.analysis.metrics import measure
from creepage.waveform import Channel, Waveform
from tests.analysis.signals import DISTORTED, angles, series, waveform


@given(
    hz=st.floats(49, 61),
    rate=st.sampled_from([10e3, 62.5e3, 250e3]),
    duration_s=st.sampled_from([0.05, 0.2, 0.7]),
    trigger=st.floats(0, 7),
)
def test_figures_of_a_known_current(hz, rate, duration_s, trigger):
    angle = angles(hz, rate, duration_s, trigger)
    found = measure(waveform(series(angle + 0.5, DISTORTED), 100 * np.sin(angle), rate))
    expected = np.array([DISTORTED.get(order, [0])[0] for order in range(1, 26)]) / np.sqrt(2)
    np.testing.assert_allclose(found.harmonics_a, expected, atol=1e-3)
    assert found.rms_a == pytest.approx(np.linalg.norm(expected), rel=1e-3)
    assert found.thd == pytest.approx(np.linalg.norm(expected[1:]) / expected[0], rel=2e-3)
    assert found.phase_deg == pytest.approx(np.degrees(0.5), abs=0.1)
    assert found.voltage_rms_v == pytest.approx(100 / np.sqrt(2), rel=1e-3)


def test_supply_harmonics_are_not_taken_for_resistive_current():
    angle = angles()
    voltage = np.sin(angle) + 0.02 * np.sin(3 * angle)
    found = measure(waveform(np.cos(angle) + 0.06 * np.cos(3 * angle) + 0.1 * voltage, voltage))
    assert found.resistive_peak_a == pytest.approx(0.1 * voltage.max(), rel=1e-3)
    assert found.resistive_third_a == pytest.approx(0.002 / np.sqrt(2), rel=1e-2)


@given(
    seed=st.integers(0, 999),
    duration_s=st.sampled_from([0.06, 0.2, 1]),
    offset=st.sampled_from([0, 0.3]),
    noise=st.sampled_from([0, 1e-3]),
)
def test_an_open_lead_beside_a_live_voltage_has_no_thd_or_phase(seed, duration_s, offset, noise):
    angle = angles(50.1, 25e3, duration_s)
    current = np.random.default_rng(seed).normal(offset, noise, len(angle))
    found = measure(waveform(current, np.sin(angle), 25e3))
    assert np.isnan([found.thd, found.phase_deg]).all()
    weak = measure(waveform(current + 1e-3 * np.cos(angle), np.sin(angle), 25e3))
    assert weak.phase_deg == pytest.approx(90, abs=10)


def test_no_resistive_current_is_given_without_a_voltage():
    angle = angles(trigger=2)
    found = measure(waveform(3 * np.sin(angle) + 0.2 * np.sin(3 * angle)))
    assert found.resistive_peak_a is found.resistive_third_a is found.phase_deg is None
    assert found.third_a == pytest.approx(0.2 / np.sqrt(2), rel=1e-3)


@pytest.mark.parametrize("hz", [16.7, 25, 100, 400])
@pytest.mark.parametrize("duration_s", [0.2, 0.33, 1])
@pytest.mark.parametrize("third", [0, 0.1, 0.5])
def test_another_supply_is_measured_only_at_its_stated_frequency(hz, duration_s, third):
    for trigger in range(6):
        angle = angles(hz, 100e3, duration_s, trigger)
        hum = 0.02 * np.sin(angles(50, 100e3, duration_s))
        record = waveform(np.sin(angle) + third * np.sin(3 * angle) + hum, rate=100e3)
        unknown, stated = measure(record), measure(record, hz)
        assert np.isnan([unknown.fundamental_hz, unknown.thd, *unknown.harmonics_a]).all()
        assert np.isnan(measure(record, 50).thd)
        assert stated.fundamental_hz == pytest.approx(hz, rel=2e-3)
        assert stated.thd == pytest.approx(third, abs=0.025)


@pytest.mark.parametrize("hz", [100, 400])
@pytest.mark.parametrize("hum_hz", [50, 60])
@pytest.mark.parametrize("hum", [0.21, 0.6])
def test_strong_hum_is_not_taken_for_an_unstated_supply(hz, hum_hz, hum):
    found = measure(waveform(np.sin(angles(hz)) + hum * np.sin(angles(hum_hz, trigger=1))))
    assert np.isnan([found.fundamental_hz, found.thd]).all()


@pytest.mark.parametrize("order", [3, 5, 7])
def test_a_harmonic_may_be_stronger_than_its_fundamental(order):
    angle = angles(49.6)
    found = measure(waveform(np.sin(angle) + 3 * np.sin(order * angle)))
    assert (found.fundamental_hz, found.thd) == pytest.approx((49.6, 3), rel=1e-3)


def test_a_drifting_or_bursting_current_still_shows_its_mains():
    angle = angles(duration_s=0.2)
    ramp = np.linspace(0, 1, len(angle))
    for extra in (
        5 * ramp,
        3.0 * (ramp > 0.4),
        20 * np.sin(angle).clip(0) * (abs(ramp - 0.5) < 0.1),
    ):
        assert measure(waveform(np.sin(angle) + extra)).fundamental_hz == pytest.approx(50, abs=1.5)


def test_the_offset_and_the_ac_rms_are_both_given():
    found = measure(waveform(3e-4 * np.sin(angles(49.7, duration_s=0.25)) + 1e-4))
    assert (found.offset_a, found.ac_rms_a) == pytest.approx((1e-4, 3e-4 / np.sqrt(2)), rel=1e-3)
    assert found.rms_a == pytest.approx(np.hypot(found.offset_a, found.ac_rms_a))


def test_orders_above_half_the_sample_rate_are_unknown():
    found = measure(waveform(series(angles(rate=1030), DISTORTED), rate=1030))
    assert np.isfinite(found.harmonics_a).tolist() == [True] * 10 + [False] * 15


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.ones(100), "needs a Waveform"),
        (Waveform((Channel("current", "V", np.ones(100)),), 1e-3), "is in V, not in A"),
        (
            Waveform((Channel("CH1", "V", np.ones(100)),), 1e-3),
            "no channel 'current' among CH1.*read_current",
        ),
    ],
)
def test_only_amperes_are_measured(given, message):
    with pytest.raises(CreepageError, match=message):
        measure(given)


def test_drift_does_not_smear_the_harmonics_of_a_long_record():
    time = np.arange(200_000) / 10e3
    angle = 2 * np.pi * (49.95 * time + 0.0025 * time**2)
    found = measure(waveform(series(angle, DISTORTED), rate=10e3))
    assert found.harmonics_a[6] == pytest.approx(0.3 / np.sqrt(2), rel=0.01)


@pytest.mark.parametrize("size", [0, 1])
def test_noise_and_zeros_give_harmonics_only_at_a_stated_frequency(size):
    current, voltage = size * np.random.default_rng(0).normal(size=(2, 20_000))
    found = measure(waveform(current, voltage), 50)
    assert found.rms_a == pytest.approx(size, abs=0.02)
    assert (found.harmonics_a < 0.05).all()
    assert np.isnan([found.thd, found.fundamental_hz]).all()
    assert found.phase_deg is None


@pytest.mark.parametrize("samples", [2, 3, 400])
def test_less_than_a_cycle_has_no_harmonics(samples):
    found = measure(waveform(np.ones(samples)))
    assert found.rms_a == found.peak_a == 1
    assert np.isnan(found.thd)


def test_measuring_does_not_load_scipy_signal():
    code = "import sys, creepage.analysis.metrics; sys.exit('scipy.signal' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(("on_s", "off_s"), [(0.1, 1), (0, 0.08), (0.05, 0.15)])
def test_a_supply_that_is_on_for_part_of_the_record_keeps_its_frequency(on_s, off_s):
    angle = angles(trigger=1)
    times = angles() / (2 * np.pi * 50)
    noise = np.random.default_rng(0).normal(0, 1e-3, len(angle))
    current = np.sin(angle) * (on_s < times) * (times < off_s) + noise
    assert measure(waveform(current)).fundamental_hz == pytest.approx(50, abs=0.5)


def test_a_part_of_a_cycle_shows_no_offset():
    found = measure(waveform(np.sin(angles(duration_s=0.01))))
    assert np.isnan([found.offset_a, found.ac_rms_a]).all()
