"""A digitizer in the scope's place, through its driver and a socket, in real time."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise

import numpy as np
import pytest

from creepage.analysis.metrics import measure
from creepage.campaign.records import Capture
from creepage.campaign.store import open_campaign
from creepage.errors import CreepageError
from creepage.waveform import CURRENT, Channel, Waveform, calibrated
from instruments.bench import save_bench
from instruments.roles import InstrumentError, Unsupported
from instruments.scopes.ranging import FIXED_RANGE
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.digitizers.catalogue import DIGITIZERS
from instruments.simulated.digitizers.server import StreamFault
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.rig import DIVIDER, salt_for
from protocols.bench.controller import BenchController
from protocols.bench.feed import FeedRequest
from protocols.engine.capture_faults import poor_range
from protocols.journal.events import Ending
from tests.bench.real_time import wait_for
from tests.lab import Lab, quick_recipe


class Capacitors:
    """A pure capacitor at every position, on a supply with a fifth harmonic."""

    def __init__(self):
        self._elapsed_s = 0.0

    def __call__(self, samples, interval_s, skews_s):
        seconds = self._elapsed_s + np.arange(samples) * interval_s
        self._elapsed_s += samples * interval_s
        angles = {key: math.tau * 50.1 * (seconds + skew_s) for key, skew_s in skews_s.items()}
        return {
            key: 7 * (np.sin(a) + 0.012 * np.sin(5 * a))
            if key == DIVIDER
            else 2 * (np.cos(a) + 0.06 * np.cos(5 * a))
            for key, a in angles.items()
        }


@contextmanager
def connected(digitizer="labjack-t7", **options):
    with (
        SimulatedBench(digitizer=digitizer, **options) as simulated,
        BenchController(simulated.bench) as bench,
    ):
        yield simulated, bench


def at_once(check, cases):
    """They mostly wait for real time."""
    with ThreadPoolExecutor(len(cases)) as pool:
        for result in [pool.submit(check, *case) for case in cases]:
            result.result()


def test_a_pure_capacitor_shows_no_resistive_current_on_any_multiplexed_channel():
    def check(digitizer, rate_hz):
        with (
            connected(digitizer, positions=8, rate_hz=rate_hz, signal=Capacitors()) as (_, bench),
            bench.acquisition.feed(FeedRequest([1, 8], 1, 2000, 1, 5)) as feed,
        ):
            acquisition = bench.acquisition
            records = [acquisition.record(0.2, 2000, n).result(20).waveform for n in (1, 8)]
            while (segment := feed.next().result(20)).is_last:
                pass  # On a busy computer, the simulator's buffer may overflow.
            records += [calibrated(raw, 1.0, 1.0) for raw in segment.raws.values()]
            while (recent := acquisition.recent(8, 0.5)).duration_s < 0.4:
                bench.next_record().result(20)
            records.append(recent)
        for record in records:
            metrics = measure(record, 50)
            assert metrics.resistive_peak_a < 0.005 * metrics.peak_a, (digitizer, rate_hz)
            assert metrics.phase_deg == pytest.approx(90, abs=0.02), (digitizer, rate_hz)

    at_once(check, [(name, rate_hz) for name in DIGITIZERS for rate_hz in (2000, 10_000)])


def test_each_fault_is_one_gap_with_its_cause_and_the_stream_goes_on():
    def check(digitizer, fault):
        with (
            connected(digitizer, rate_hz=2000, signal=Capacitors()) as (simulated, bench),
            bench.acquisition.feed(FeedRequest([1], 1, 2000, 1, 5)) as feed,
        ):
            found = [feed.next().result(20)]
            simulated.servers["digitizer"].inject(fault, delay_s=0.6)
            while not found[-1].lost:
                with suppress(InstrumentError):
                    found.append(feed.next().result(20))
            now_s = bench.clock.monotonic()
            assert bench.next_record().result(20).live
        *unbroken, gap_s = [b.start_s - a.start_s - a.duration_s for a, b in pairwise(found)]
        assert unbroken == pytest.approx([0] * len(unbroken), abs=1e-6)
        assert gap_s > (0.3 if fault == "refuse" else 0), (digitizer, fault)
        assert found[-1].start_s < now_s
        assert [each.follows for each in found] == [False, *[True] * len(unbroken), False]
        assert not any(each.raws[1].channel(CURRENT).clipped for each in found)

    at_once(check, [(name, fault) for name in DIGITIZERS for fault in StreamFault])


def test_a_record_is_armed_after_its_request_and_any_position_makes_the_bench_live():
    with connected(kind="trough", positions=3) as (simulated, bench):
        rig, acquisition = simulated.rig, bench.acquisition
        assert not bench.next_record().result(20).live
        rig.clock.advance(86_400)
        rig.set_voltage(0.03)  # Too low to count as a test voltage, so only a current can tell.
        rig.mount("T", "trough", 11.1, "c", salt_for(30, "trough"), 3)
        rig.wet()
        asked_at = rig.clock.now()
        record = acquisition.record(0.3, 10e3, position=3).result(20)
        assert asked_at <= record.at < record.ended_at <= rig.clock.now()
        assert record.raw.samples == 3000
        cycles = record.waveform.channel(CURRENT).values.reshape(15, -1).std(axis=1)
        assert cycles.min() > 0.9 * cycles.max()
        shown = bench.next_record().result(20)
        assert (shown.position, shown.has_current, shown.live) == (1, False, True)
        with pytest.raises(Unsupported, match="takes 10,000 samples a second"):
            acquisition.record(0.2, 50e3).result(20)


def test_a_digitizer_that_has_gone_is_a_problem_until_it_is_back():
    with connected() as (simulated, bench):
        bench.identify()
        simulated.servers["digitizer"].inject("refuse", times=math.inf)
        with bench.acquisition.feed(FeedRequest([1], 1, 2000, 1, 5)) as feed:
            wait_for(lambda: isinstance(feed.next().exception(20), InstrumentError))
        wait_for(lambda: "digitizer" in " ".join(bench.status().problems))
        simulated.servers["digitizer"].heal()
        wait_for(lambda: not bench.status().problems)


def test_the_steady_state_test_with_a_programmable_source(tmp_path):
    lab = Lab(
        tmp_path / "campaign",
        digitizer="labjack-t7",
        rate_hz=50e3,
        source="keysight-ac6800",
        clock=FastClock(),
    )
    try:
        run = lab.start(quick_recipe(voltage={"levels_kv": [10]}))
        assert lab.work(run) is Ending.FINISHED, lab.problem
        captures = lab.tests()
    finally:
        lab.close()
    assert captures
    for capture in captures:
        assert capture.measured_kv == pytest.approx(10, rel=0.03)
        assert "T7" in capture.source
        assert not capture.flags


@pytest.mark.parametrize(("peak_v", "is_poor"), [(0.002, True), (0.02, False)])
def test_the_range_is_judged_by_the_steps_that_the_current_spans(peak_v, is_poor):
    codes = np.rint(peak_v / 3e-4 * np.sin(np.arange(2000) / 32) + 700).astype(np.int16)
    raw = Waveform((Channel(CURRENT, "V", codes, 3e-4),), 1e-4, details={FIXED_RANGE: "yes"})
    assert poor_range(raw, 10) == is_poor * (
        "poor range: the current spans only 14 steps of the digitizer"
    )


def test_live_shows_and_saves_the_position_that_is_asked_for(lab, creepage, tmp_path):
    specimen, folder = lab.start().specimen, lab.campaign.folder
    lab.close()
    with SimulatedBench(digitizer="labjack-t7", positions=2, signal=Capacitors()) as simulated:
        settings = simulated.bench
        settings.positions[1].shunt_ohm = 1000
        save_bench(tmp_path / "bench.toml", settings)
        live = ("live", "--bench", tmp_path / "bench.toml", "--seconds", 0.1, "--position")
        saving = ("--campaign", folder, "--specimen", specimen, "--json")
        shown = json.loads(creepage(*live, 2, *saving).stdout)
        assert "no position 3" in creepage(*live, 3, ok=False).stderr
    assert shown["position"] == 2
    assert shown["readings"][0]["rms_a"] == pytest.approx(20 / 1000 / 2**0.5, rel=0.01)
    with open_campaign(folder) as campaign:
        assert campaign.get(Capture, shown["stored"]).shunt_ohm == 1000


def test_a_digitizer_that_is_too_slow_is_refused_before_the_run_begins(open_lab):
    lab = open_lab(digitizer="labjack-t7", rate_hz=10e3)
    with pytest.raises(CreepageError, match="needs 50,000 samples a second"):
        lab.start()
