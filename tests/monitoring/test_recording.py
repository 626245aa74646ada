import json
import tracemalloc

import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat, wavfile

from creepage import CreepageError
from creepage.monitoring import overview
from creepage.monitoring.recording import analyse_recording
from creepage.monitoring.recording_setup import RecordingSetup
from creepage.readers import parts
from tests.monitoring.test_analyser import Planted, charges

RATE = 4_000
SIGNAL = Planted(rate=RATE, hz=59.9, seconds=12)
TIME_S = np.arange(12 * RATE) / RATE
HEADER = "time (s),leakage (mA),U (kV)"


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 150_000)
    monkeypatch.setattr(parts, "PART_SAMPLES", 15_000)


def as_csv(path, time_s=TIME_S, signal=SIGNAL, rows=slice(None)):
    table = np.c_[time_s, signal.amperes * 1e3, signal.volts / 1e3][rows]
    np.savetxt(path, table, "%.5f", ",", header=HEADER, comments="")
    return path


def saved_as(path):
    both = np.c_[SIGNAL.amperes * 10, SIGNAL.volts / 2e3]
    wired = {"channels": ["CH1"], "voltage_channel": "CH2", "shunt_ohm": 10, "voltage_v": 7778}
    if path.suffix == ".csv":
        as_csv(path)
    elif path.suffix == ".mat":
        savemat(path, {"current_A": SIGNAL.amperes, "voltage_V": SIGNAL.volts, "fs": RATE})
    elif path.suffix == ".npy":
        np.save(path, both.T)
        return RecordingSetup(**wired, unit="V", interval_s=1 / RATE)
    elif path.suffix == ".wav":
        wavfile.write(path, RATE, (both / 10 * 2**15).round().astype(np.int16))
        return RecordingSetup(**wired, unit="10 V")
    else:
        with TdmsWriter(path) as file:
            for part in np.split(np.arange(len(TIME_S)), 12):
                file.write_segment(
                    [
                        ChannelObject(
                            "test",
                            name,
                            values[part],
                            {"wf_increment": 1 / RATE, "unit_string": unit},
                        )
                        for name, values, unit in (
                            ("A", SIGNAL.amperes, "A"),
                            ("B", SIGNAL.volts, "V"),
                        )
                    ]
                )
    return RecordingSetup()


@pytest.mark.parametrize("suffix", [".csv", ".mat", ".npy", ".wav", ".tdms"])
def test_every_format_gives_the_planted_figures(tmp_path, suffix):
    setup = saved_as(path := tmp_path / f"long{suffix}")
    assert len(list(parts.read_parts(path, setup.interval_s))) > 5
    found = analyse_recording(path, setup).to_json()
    (channel,) = found["channels"]
    assert (found["duration_s"], found["gaps"]) == (pytest.approx(12), [])
    assert channel["surges"] == SIGNAL.surges
    true = charges(SIGNAL.resistive, RATE)
    assert [channel["positive_c"], channel["negative_c"]] == pytest.approx(true, rel=0.01)
    halves = SIGNAL.peaks_ma[: 2 * channel["cycles"]].reshape(-1, 2)
    rms = np.sqrt((halves**2).mean(axis=1) / 2 + 0.4**2 / 2)
    inputs = [7778, rms[:10].mean(), rms.mean(), rms.max(), rms.std()]
    assert list(channel["inputs"].values()) == pytest.approx(inputs, rel=0.01)


def test_a_break_in_the_times_is_a_gap_wherever_the_parts_are_cut(tmp_path):
    path = as_csv(tmp_path / "long.csv", 100 + TIME_S)
    seam = next(parts.read_parts(path)).waveform.samples
    for row in (seam, seam + 777):
        as_csv(path, 100 + TIME_S + 60 * (np.arange(len(TIME_S)) >= row))
        found = analyse_recording(path, RecordingSetup())
        (gap,) = found.gaps
        assert (gap.time_s, gap.duration_s) == pytest.approx((row / RATE, 60))
        assert (found.duration_s, found.totals[0].covered_s) == pytest.approx((72, 12))


def test_a_faulty_row_far_into_the_file_is_named(tmp_path):
    lines = (path := as_csv(tmp_path / "long.csv")).read_text().splitlines()
    path.write_text("\n".join([*lines[:40_000], "10,over,1", *lines[40_001:]]))
    with pytest.raises(CreepageError, match=r"long\.csv: line 40001 has 'over'"):
        analyse_recording(path, RecordingSetup())


def test_time_with_the_voltage_off_stays_out_of_the_inputs(tmp_path):
    signal = Planted(rate=RATE, seconds=12, share=0, wet_ma=10, capacitive_ma=0)
    signal.amperes[: 4 * RATE] = signal.volts[: 4 * RATE] = 0
    found = analyse_recording(as_csv(tmp_path / "late.csv", signal=signal), RecordingSetup())
    inputs = found.to_json()["channels"][0]["inputs"]
    assert [inputs["initial_ma"], inputs["mean_ma"]] == pytest.approx([7.07, 7.07], rel=0.01)


def test_memory_does_not_grow_with_the_recording(tmp_path, monkeypatch):
    monkeypatch.setattr(overview, "MOST_POINTS", 16)
    peaks = []
    for seconds in (30, 30, 150):
        np.save(path := tmp_path / "long.npy", Planted(rate=2_000, seconds=seconds).amperes)
        tracemalloc.start()
        found = analyse_recording(path, RecordingSetup(unit="A", interval_s=1 / 2_000))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
    points = found.channels[0].overview.points
    assert len(points) <= 16
    assert max(point.peak_ma for point in points) == found.totals[0].peak_ma


def test_the_command(creepage, tmp_path):
    path = as_csv(tmp_path / "long.csv")
    done = creepage("analyse", path, "--json", "--bins", "1, 100", "--plot", tmp_path / "long.png")
    (channel,) = json.loads(done.stdout)["channels"]
    assert channel["surges"] == [sum(SIGNAL.surges[:5]), sum(SIGNAL.surges[5:])]
    assert (tmp_path / "long.png").stat().st_size
    text = creepage("analyse", path, "--voltage", "8 kV", "--creepage", "32 cm").stdout
    assert "voltage_v 8000" in text
    assert "danger. A peak reached 72 mA" in text
    assert "Choose from" in creepage("analyse", path, "--channels", "I2", ok=False).stderr
    np.savetxt(path, np.c_[np.arange(99), np.ones(99)], "%g", ",", header="time_s,current_mA")
    assert "cannot show the half cycles" in creepage("analyse", path, ok=False).stderr


def figures(path, milliamperes, volts=None):
    header = HEADER if volts is not None else HEADER.rpartition(",")[0]
    table = np.c_[TIME_S[: len(milliamperes)], milliamperes]
    table = table if volts is None else np.c_[table, volts / 1e3]
    np.savetxt(path, table, "%.5f", ",", header=header, comments="")
    return analyse_recording(path, RecordingSetup())


@pytest.mark.parametrize("has_voltage", [True, False])
@pytest.mark.parametrize("offset_ma", [2, -0.3])
def test_an_offset_changes_no_figure(tmp_path, has_voltage, offset_ma):
    signal = Planted(rate=RATE, seconds=3)
    volts = signal.volts if has_voltage else None
    clean, found = (
        figures(tmp_path / "a.csv", signal.amperes * 1e3 + each, volts) for each in (0, offset_ma)
    )
    assert "offset" not in "".join(clean.warnings)
    assert "which was subtracted" in "".join(found.warnings)
    assert found.channels[0].offset_a * 1e3 == pytest.approx(offset_ma, rel=0.02)
    (wanted,), (totals,) = clean.totals, found.totals
    assert totals.surges == wanted.surges
    for name in ("rms_ma", "peak_ma", "positive_c", "negative_c"):
        assert getattr(totals, name) == pytest.approx(getattr(wanted, name), rel=2e-3)


@pytest.mark.parametrize("other_way", [0, 0.5, 0.9])
def test_the_direct_current_of_unequal_half_cycles_is_kept(tmp_path, other_way):
    wave = np.sin(2 * np.pi * 50 * TIME_S[:RATE])
    found = figures(tmp_path / "a.csv", 10 * np.maximum(wave, other_way * wave), 1e4 * wave)
    assert found.channels[0].offset_a == 0
    assert found.totals[0].positive_c == pytest.approx(10e-3 / np.pi, rel=0.01)


@pytest.mark.parametrize("noise_ma", [0, 0.02])
@pytest.mark.parametrize("limit_ma", [20, 40])
def test_peaks_that_are_cut_flat_are_flagged_also_under_noise(tmp_path, noise_ma, limit_ma):
    cut = (30 * np.sin(2 * np.pi * 50.03 * TIME_S[:RATE])).clip(-limit_ma, limit_ma)
    found = figures(tmp_path / "a.csv", np.random.default_rng(0).normal(cut, noise_ma))
    assert found.to_json()["channels"][0]["clipped"] == (limit_ma < 30)


def test_a_channel_without_mains_keeps_its_level_and_is_named(tmp_path):
    found = figures(tmp_path / "a.csv", np.random.default_rng(0).normal(2, 0.01, RATE))
    assert found.totals[0].rms_ma == pytest.approx(2, rel=0.01)
    assert "Little of leakage is at the mains frequency" in found.warnings[-1]
