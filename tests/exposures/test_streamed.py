"""On a digitizer, which runs in real time."""

import subprocess
import sys
import time

import numpy as np
import pytest

from creepage.campaign.records import Run, Series
from creepage.campaign.series_file import SeriesFile, open_series
from creepage.monitoring.samples import stored_samples
from creepage.monitoring.series import stored_records
from instruments.simulated.fast_clock import FastClock
from protocols.engine.exposure_course import exposure_course
from protocols.engine.exposure_requests import EndTest
from protocols.journal.events import Ending
from tests.conftest import ROOT
from tests.exposures.rigs import at_times, long_recipe, outcomes_of
from tests.lab import recipe_with

DIGITIZERS = ["labjack-t7", "ni-daqmx"]


def open_streaming(open_lab, digitizer="labjack-t7"):
    return open_lab(kind="plate", digitizer=digitizer, positions=2, clock=FastClock())


class Planted:
    """2 mA at each position. Position 2 has a surge of 30 mA in every seventh half cycle."""

    def __init__(self, rig):
        self._rig, self._time_s = rig, 0.0

    def __call__(self, samples, interval_s, skews_s):
        times_s = self._time_s + interval_s * np.arange(samples)
        self._time_s += samples * interval_s
        volts = {}
        for key in (0, 1, 2):
            halves = 100 * (times_s + skews_s.get(key, 0.0))
            surging = (halves.astype(int) % 7 == 0) & (key == 2)
            peak_v = np.where(surging, 0.3, 0.02) if key else 4.5 * np.sqrt(2)
            volts[key] = peak_v * np.sin(np.pi * halves) * bool(self._rig.voltage_kv)
        return volts


@pytest.mark.parametrize("digitizer", DIGITIZERS)
def test_each_surge_is_counted_once_and_each_loss_is_a_gap(open_lab, digitizer):
    lab = open_streaming(open_lab, digitizer)
    server = lab.servers["digitizer"]
    server.signal = Planted(lab.rig)
    runs = lab.expose(long_recipe(4, keep_everything=True), {1: "P1", 2: "P2"})
    faults = {0.5: lambda: server.inject("overflow"), 2: lambda: server.inject("drop")}
    assert lab.work(runs[0], listener=at_times(runs[0], faults)) is Ending.FINISHED
    quiet, surging = (outcome.summary for outcome in outcomes_of(lab, runs))
    gaps = exposure_course(lab.campaign, runs[0].id).gaps
    assert len(gaps) == surging["gaps"] == 2
    assert surging["covered_s"] + surging["gap_s"] == pytest.approx(surging["elapsed_s"], abs=0.01)
    assert surging["coverage"] == pytest.approx(
        1 - surging["gap_s"] / surging["under_voltage_s"], 0.01
    )

    series = lab.campaign.find(Series, run=runs[1].id)
    kept = [raw for _, raw in stored_samples(open_series(lab.campaign, series, samples=True))]
    assert sum(raw.duration_s for raw in kept) == pytest.approx(surging["covered_s"], abs=0.01)
    is_high = np.abs(np.concatenate([raw.channel("current").values for raw in kept])) > 0.2
    planted = np.count_nonzero(np.diff(is_high, prepend=False) & is_high)
    assert planted > 20
    assert surging["surges_seen"][3] == planted
    assert not any(quiet["surges_seen"][1:])


KILLED = """
import sys
from instruments.simulated.fast_clock import FastClock
from protocols.journal.events import Monitored
from tests.exposures.rigs import long_recipe
from tests.lab import Lab

lab = Lab(sys.argv[1], kind="plate", digitizer="labjack-t7", positions=2, clock=FastClock())
runs = lab.expose(long_recipe(600), {1: "P1", 2: "P2"})
lab.work(runs[0], listener=lambda logged: isinstance(logged.event, Monitored) and print(flush=True))
"""


def test_a_kill_loses_under_two_seconds_and_is_listed_once_the_test_goes_on(open_lab, tmp_path):
    command = [sys.executable, "-c", KILLED, tmp_path / "campaign"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        try:
            assert all(process.stdout.readline() for _ in range(4))
            time.sleep(0.7)
        finally:
            process.kill()
    lab = open_streaming(open_lab)
    runs = lab.campaign.all(Run)
    *_, last = stored_records(lab.campaign, runs[1].id)
    assert last.result.end_s > 1.9
    lab.clock.advance(100)
    end = {100: lambda: lab.requests.submit(EndTest("enough"))}
    assert lab.work(runs[1], listener=at_times(runs[1], end)) is Ending.FINISHED
    assert lab.asked[:3] == ["switch-off", "earth", "resume"]
    course = exposure_course(lab.campaign, runs[1].id)
    (interruption,) = course.interruptions
    assert interruption.cause == "Creepage or its computer stopped."
    assert interruption.from_s == pytest.approx(last.result.end_s, abs=1.1)
    assert interruption.to_s > 100
    assert course.positions[1].totals["under_voltage_s"] < 15


def test_a_shipped_wetting_recipe_runs_on_several_positions_at_the_default_rate(open_lab):
    lab = open_lab(kind="trough", digitizer="labjack-t7", positions=2, clock=FastClock())
    runs = lab.expose(recipe_with("trough", wetting={"duration_min": 0.025}), {1: "T1", 2: "T2"})
    assert lab.work(runs[0]) is Ending.FINISHED
    for outcome in outcomes_of(lab, runs):
        assert outcome.summary["cycles_seen"] > 70
        assert outcome.summary["mean_ma"] > 10


def test_a_disk_that_cannot_sync_each_second_takes_several_at_once(open_lab, monkeypatch):
    lab, append, sizes = open_streaming(open_lab), SeriesFile.append, []

    def slow_at_first(file, *blocks):
        sizes.append(len(blocks))
        deadline = time.monotonic() + 8
        while len(sizes) == 1 and time.monotonic() < deadline:
            if lab.bench.activity.exposure.time_s >= 2:
                break
            time.sleep(0.05)
        append(file, *blocks)

    monkeypatch.setattr(SeriesFile, "append", slow_at_first)
    runs = lab.expose(long_recipe(2), {1: "P1", 2: "P2"})
    assert lab.work(runs[0]) is Ending.FINISHED
    assert max(sizes) > 1
    times_s = [record.result.time_s for record in stored_records(lab.campaign, runs[1].id)]
    assert times_s == sorted(set(times_s)) and len(times_s) >= 3
