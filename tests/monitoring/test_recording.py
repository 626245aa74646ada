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


def test_an_offset_is_named_and_its_charge_keeps_its_sign(tmp_path):
    signal = Planted(rate=RATE, seconds=1, share=0)
    signal.amperes += 2e-3
    path = as_csv(tmp_path / "offset.csv", TIME_S[:RATE], signal)
    text = "\n".join(analyse_recording(path, RecordingSetup()).lines())
    assert "Little of leakage is at the mains frequency" in text
    assert " C, +0.0009" in text
