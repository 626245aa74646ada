import numpy as np
import pytest

from creepage import CreepageError, measure, read_current


def saved(path, header, *amplitudes):
    times = np.arange(5_000) / 25_000
    columns = np.outer(np.sqrt(2) * np.sin(100 * np.pi * times), amplitudes)
    np.savetxt(path, np.c_[times, columns], "%.6g", ",", header=header, comments="")
    return str(path)


def test_a_current_under_any_name_can_be_measured(tmp_path):
    path = saved(tmp_path / "a.csv", "t (s),U (kV),I (mA)", 10, 2)
    waveform = read_current(path, voltage_channel="U", divider_ratio=1)
    metrics = measure(waveform)
    assert (metrics.rms_a, metrics.voltage_rms_v) == pytest.approx((2e-3, 1e4), rel=1e-4)
    assert waveform.rate == 25_000


def test_volts_need_the_shunt(tmp_path):
    path = saved(tmp_path / "a.csv", "t (s),CH1 (V)", 2)
    with pytest.raises(CreepageError, match="`shunt_ohm`"):
        read_current(path)
    assert measure(read_current(path, shunt_ohm=10)).rms_a == pytest.approx(0.2, rel=1e-4)
