from dataclasses import replace

import numpy as np
import pytest

from creepage.monitoring.current_limit import HeldCurrent
from creepage.monitoring.events import ARCING, FLASHOVER, NO_VOLTAGE, OVER_LIMIT
from creepage.monitoring.record import StoredRecord
from creepage.monitoring.stress import Stress
from creepage.waveform import Channel, Waveform
from tests.monitoring.long_tests import FOG, PLATE, begun, cycles, feed, new_monitor


@pytest.mark.parametrize("hz", [50, 60])
@pytest.mark.parametrize(
    ("middle", "fails"),
    [
        ([(61, 2.0)], True),
        ([(130, 2.0)], True),
        ([(61, 1.96)], False),
        ([(59, 4)], False),
        ([(61, 1), (5, 0.1), (61, 0.9)], True),
        ([(61, 1.5), (5, 0.14), (61, 1.5)], False),
        ([(70, 0.04), (10, 0.08)] * 25, False),
        ([(200, 0.04), (10, 0.08)] * 25, True),
    ],
)
def test_the_limit_must_last(hz, middle, fails):
    monitor = new_monitor(replace(PLATE, mains_hz=hz))
    results = feed(monitor, cycles((20, 0.7), *middle, (1, 1.5), hz=hz))
    assert begun(results) == [OVER_LIMIT] * fails


def test_the_held_level_agrees_with_a_plain_timer():
    dice = np.random.default_rng(1)
    for _ in range(20):
        rms_ma = np.repeat(dice.uniform(96, 100, 60), dice.integers(1, 9, 60))
        held = HeldCurrent(0.5)
        level = max(held.add(part, 50) for part in np.array_split(rms_ma, dice.integers(1, 30)))
        for limit, fails in ((level, True), (level + 1e-9, False)):
            over = np.flatnonzero(rms_ma >= limit)
            runs = np.split(over, np.flatnonzero(np.diff(over) > 6) + 1)
            assert any(len(run) and run[-1] - run[0] + 1 >= 25 for run in runs) == fails


def test_the_timer_never_spans_a_gap():
    monitor = new_monitor(PLATE)
    results = feed(monitor, cycles((70, 1.5))) + feed(monitor, cycles((70, 1.5)), 1.58)
    assert begun(results) == [] and [each.after_gap for each in results].count(True) == 1


@pytest.mark.parametrize(
    ("dip_ma", "lost", "fails"), [(70, False, True), (30, False, False), (70, True, False)]
)
def test_a_scope_is_timed_across_its_dead_time_between_records_that_are_over(dip_ma, lost, fails):
    monitor, angle = new_monitor(replace(PLATE, continuous=False)), np.arange(1000) * np.pi / 20
    for time_s, rms_ma in ((0, cycles((70, 0.5))), (1.8, cycles((70, 0.4), (dip_ma, 0.1)))):
        amperes = np.repeat(rms_ma, 40) * np.sqrt(2) * np.sin(angle) / 1e3
        channels = Channel("current", "A", amperes), Channel("voltage", "V", 6364 * np.sin(angle))
        result = monitor.add(time_s, Waveform(channels, 1 / 2000), after_gap=lost)
    assert (OVER_LIMIT in result.events) == fails


def test_the_warning_speaks_of_the_limit():
    monitor = new_monitor(PLATE)
    results = feed(monitor, cycles((35, 2), (45, 2), (65, 1)))
    assert [results[at].stage for at in (0, 3, 4)] == ["secure", "forecast", "danger"]
    said = " ".join([monitor.alert.text, *monitor.rules()])
    assert "limit of 60 mA" in said and "lashover" not in said


@pytest.mark.parametrize(
    ("surge_ma", "then_s", "events"),
    [(5000, 0, [FLASHOVER]), (90, 0.5, [NO_VOLTAGE]), (5, 0, [NO_VOLTAGE])],
)
def test_only_the_position_that_flashed_over_is_blamed_for_the_trip(surge_ma, then_s, events):
    monitor = new_monitor(FOG)
    rms_ma = cycles((5, 1.1), (surge_ma, 0.06), (5, then_s), (0, 0.7 - then_s))
    results = feed(monitor, rms_ma, share=rms_ma > 0, clip_ma=100)
    assert (begun(results), monitor.flashovers) == (events, events.count(FLASHOVER))


@pytest.mark.parametrize(("then", "events"), [(0, [FLASHOVER]), (1, [])])
def test_on_a_scopes_low_range_a_square_record_is_a_flashover_only_before_a_trip(then, events):
    monitor = new_monitor(replace(FOG, continuous=False))
    results = feed(monitor, cycles((5000, 0.5)), clip_ma=20)
    results += feed(monitor, cycles((5 * then, 0.5)), 0.7, share=then)
    assert [event for event in begun(results) if event != "dry band"] == events


@pytest.mark.parametrize("continuous", [True, False])
@pytest.mark.parametrize("before_s", [0.3, 0.8], ids=["within a record", "at its end"])
@pytest.mark.parametrize(
    ("surge_ma", "then_ma", "clip_ma", "flashovers"),
    [(400, 20, 100, 0), (200, 0, 100, 0), (5000, 0, 100, 1), (5000, 20, 1000, 1)],
)
def test_a_surge_beyond_a_small_range_is_a_flashover_only_if_it_opens_the_fuse(
    continuous, before_s, surge_ma, then_ma, clip_ma, flashovers
):
    monitor = new_monitor(replace(FOG, continuous=continuous))
    first = cycles((5, before_s), (surge_ma, 0.2), (then_ma, 0.8 - before_s))
    feed(monitor, first, clip_ma=clip_ma)
    feed(monitor, cycles((then_ma, 1)), 1, clip_ma=clip_ma)
    assert monitor.flashovers == flashovers


def test_each_flashover_is_counted_once_also_straight_after_an_interruption():
    monitor = new_monitor(FOG)
    feed(monitor, cycles((5, 0.9), (5000, 0.2)), clip_ma=1000)
    feed(monitor, cycles((5000, 0.2)), 600, clip_ma=1000)
    assert monitor.totals()["flashovers"] == 2


@pytest.mark.parametrize("series", [PLATE, FOG])
@pytest.mark.parametrize(("share", "event"), [(1, ARCING), (0, NO_VOLTAGE)])
def test_the_remainder_before_a_gap_is_no_event(series, share, event):
    monitor, results = new_monitor(series), []
    for at, seconds in enumerate([1, 1.02, 0.02, 1.04, 0.04, 1.06, 1]):
        results += feed(monitor, cycles((20 * share, seconds)), 2 * at, share=share, arcs=True)
    assert begun(results) == [event]
    assert {result.ends_live for result in results} == {bool(share)}


def test_time_without_current_counts_only_under_voltage():
    monitor = new_monitor(PLATE)
    rms_ma, share = cycles((5, 2), (0, 10), (5, 2)), cycles((1, 5), (0, 4), (1, 5))
    feed(monitor, rms_ma, share=share)
    assert monitor.totals()["longest_without_current_s"] == pytest.approx(6, abs=1.01)


def test_a_divider_at_the_supply_gets_no_drop_added():
    monitor = new_monitor(PLATE)
    stress = Stress(monitor.circuit)
    for result in feed(monitor, cycles((30, 4)), share=0.85):
        stress.add(StoredRecord(0, "", 0.85 * 4.5, result))
    assert stress.usual_share == 0.85
