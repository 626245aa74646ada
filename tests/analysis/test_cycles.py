import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import next_fast_len

from creepage.analysis.cycles import analysis_record, cycle_edges, cycle_rms, fundamental_hz
from creepage.analysis.resampling import fast_length
from creepage.errors import CreepageError
from tests.analysis.signals import DISTORTED, angles, series, waveform

mains = st.floats(49, 51) | st.floats(59, 61)
triggers = st.floats(0, 2 * np.pi)


@given(
    hz=mains,
    rate=st.sampled_from([5e3, 12_345.0, 50e3, 62.5e3, 1e6]),
    duration_s=st.sampled_from([0.04, 0.05, 0.1, 0.2, 0.33]),
    trigger=triggers,
    offset=st.floats(-5, 5),
    with_voltage=st.booleans(),
)
def test_rate_length_and_trigger_do_not_change_the_record(
    hz, rate, duration_s, trigger, offset, with_voltage
):
    angle = angles(hz, rate, duration_s, trigger)
    lead = 0.7 if with_voltage else 0
    voltage = np.sin(angle) if with_voltage else None
    record = analysis_record(waveform(series(angle + lead, DISTORTED) + offset, voltage, rate))
    cycles = 10 if hz < 55 else 12
    aligned = 2 * np.pi * cycles * np.arange(10_000) / 10_000
    assert record.fundamental_hz == pytest.approx(hz, abs=0.02)
    assert record.cycles == cycles
    np.testing.assert_allclose(
        record.current, series(aligned + lead, DISTORTED) + offset, atol=0.02
    )
    if with_voltage:
        np.testing.assert_allclose(record.voltage, np.sin(aligned), atol=0.003)


@pytest.mark.parametrize(("hz", "repeated"), [(50, False), (49.9, False), (49.5, True)])
def test_repeated_cycles_are_reported(hz, repeated):
    record = analysis_record(waveform(np.sin(angles(hz, trigger=2))))
    assert any("repeated" in warning for warning in record.warnings) == repeated


def test_a_long_record_is_not_wrapped_or_repeated():
    angle = angles(duration_s=1, trigger=-1)
    record = analysis_record(waveform(np.sin(angle) + angle / 100, np.sin(angle)))
    expected = np.sin(angles()) + angles() / 100
    np.testing.assert_allclose(record.current, expected, atol=1e-4)


@pytest.mark.parametrize("tone_hz", [26_000, 49_850, 210_000])
def test_fast_interference_is_filtered_out_not_aliased(tone_hz):
    angle = angles(rate=1e6, duration_s=0.3, trigger=1)
    tone = np.sin(angles(tone_hz, 1e6, 0.3))
    record = analysis_record(waveform(np.sin(angle) + tone, np.sin(angle), 1e6))
    np.testing.assert_allclose(record.current, np.sin(angles()), atol=0.005)


def test_a_dead_voltage_channel_does_not_set_the_phase():
    noise = np.random.default_rng(0).normal(size=10_000)
    record = analysis_record(waveform(np.sin(angles(60, trigger=1)), noise))
    assert record.fundamental_hz == pytest.approx(60)
    assert "voltage channel shows no mains" in record.warnings[0]


def test_one_cycle_is_enough_and_less_is_refused():
    record = analysis_record(waveform(np.sin(angles(duration_s=0.02, trigger=1))))
    np.testing.assert_allclose(record.current, np.sin(angles()), atol=0.01)
    with pytest.raises(CreepageError, match="one whole mains cycle"):
        analysis_record(waveform(np.sin(angles(duration_s=0.01))))


def test_the_wrong_nominal_frequency_does_no_harm():
    assert fundamental_hz(np.sin(angles(60.2)), 50e3, 50) == pytest.approx(60.2, abs=1e-3)
    assert fundamental_hz(np.sin(angles(49.8)), 50e3, 60) == pytest.approx(49.8, abs=1e-3)


def test_noise_gives_the_nominal_frequency():
    assert fundamental_hz(np.random.default_rng(1).normal(size=50_000), 50e3, 60) == 60
    assert fundamental_hz(np.full(50_000, 0.1), 50e3) == 50


def test_cycle_rms_follows_a_step():
    angle = angles(50.3, trigger=-1)
    values = np.sin(angle) * np.where(angle < 8 * np.pi, 1, 3)
    edges = cycle_edges(values, 50e3, 50.3)
    np.testing.assert_allclose(angle[edges], 2 * np.pi * np.arange(10), atol=0.01)
    expected = np.array([1] * 4 + [3] * 5) / np.sqrt(2)
    np.testing.assert_allclose(cycle_rms(values, 50e3, 50.3), expected, rtol=1e-4)


@given(st.integers(1, 10**9) | st.integers(1, 300))
def test_the_fast_length_is_that_of_scipy(count):
    assert fast_length(count) == next_fast_len(count, real=True)
