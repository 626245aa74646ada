"""Headers and time columns that could be read in a way that is wrong by a plausible factor."""

import numpy as np
import pytest
from scipy.io import savemat

from creepage import CreepageError, read_waveform

TIMES = np.arange(400) * 1e-4


def sine(times):
    return np.sin(2 * np.pi * 50 * times + 0.1)


def read(folder, header, *columns):
    np.savetxt(folder / "a.csv", np.transpose(columns), "%.9g", ",", header=header, comments="")
    return read_waveform(folder / "a.csv")


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("tms,ImA", "A"),
        ("TimeMs,UmV", "V"),
        ("Time-ms,Current-mA", "A"),
        ("time.ms,shunt.mV", "V"),
        ("Time {ms},I {mA}", "A"),
        ("Time_ms_rel,CH1-mV", "V"),
        ("ms_time,I_mA", "A"),
    ],
)
def test_a_prefix_is_read_however_it_is_joined(tmp_path, header, unit):
    found = read(tmp_path, header, TIMES * 1e3, sine(TIMES))
    assert (found.rate, found.channels[0].unit) == (pytest.approx(1e4), unit)
    assert found.channels[0].values == pytest.approx(sine(TIMES) / 1e3)


@pytest.mark.parametrize("name", ["Phase-A", "U-V", "I_10kV", "MA-1", "T1"])
def test_a_name_is_no_unit(tmp_path, name):
    (channel,) = read(tmp_path, f"Time (s),{name}", TIMES, sine(TIMES)).channels
    assert (channel.name, channel.unit) == (name, None)


@pytest.mark.parametrize("rate", ["Sampling rate = 10,000 Hz", "Sample rate: 44.100"])
def test_a_rate_with_a_thousands_mark_is_not_guessed(tmp_path, rate):
    with pytest.raises(CreepageError, match="interval"):
        read(tmp_path, f"{rate}\nI (mA)", sine(TIMES))


@pytest.mark.parametrize("header", ["Time (s),I (A),Time (s),U (V)", "t1,I (A),t2,U (V)"])
def test_channels_with_times_of_their_own_keep_their_phase(tmp_path, header):
    later = TIMES + 1e-3
    found = read(tmp_path, header, TIMES, sine(TIMES), later, sine(later))
    current, voltage = found.channels
    assert current.values == pytest.approx(voltage.values, abs=1e-6)
    assert "0.001 s apart" in found.warnings[0]


@pytest.mark.parametrize(
    "content",
    [
        {"i": sine(TIMES), "fs": 1e4, "dt": 0.1},
        {"t1": TIMES, "i1": sine(TIMES), "t2": 2 * TIMES, "i2": sine(TIMES)},
        {"t1": TIMES, "t2": TIMES + 1e-3, "i1": sine(TIMES), "i2": sine(TIMES)},
    ],
)
def test_arrays_that_disagree_on_their_times_are_refused(tmp_path, content):
    savemat(tmp_path / "a.mat", content)
    with pytest.raises(CreepageError, match=r"disagree|different times"):
        read_waveform(tmp_path / "a.mat")


def test_a_variable_may_name_the_unit_of_time(tmp_path):
    savemat(tmp_path / "a.mat", {"t": TIMES * 1e3, "i": sine(TIMES), "time_unit": "ms"})
    assert read_waveform(tmp_path / "a.mat").rate == pytest.approx(1e4)
