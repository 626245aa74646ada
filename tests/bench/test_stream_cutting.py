"""A digitizer's blocks, dated and cut into segments, on clocks that the test moves."""

import math
import random
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from creepage.waveform import CURRENT, VOLTAGE, Channel, Waveform
from instruments.digitizers.skew import shifted
from instruments.roles import SampleBlock, Unsupported
from protocols.bench.stream import segments, timing
from protocols.bench.stream.segments import OVERRUN, StreamFeed
from protocols.bench.stream.timing import SKIPPED, SLEPT, Timeline

RATE, EPOCH = 2000, 1.8e9
#: Two currents and the voltage, spread evenly over the scan.
SKEWS_S = (0.0, 1 / 3 / RATE, 2 / 3 / RATE)


def mains(seconds):
    angle = math.tau * 50.2 * seconds
    return 20_000 * (np.sin(angle) + 0.012 * np.sin(5 * angle + 1) + 0.005 * np.sin(7 * angle))


class Stream:
    """Every input sees the mains. It is also the clock."""

    skips = flows = True

    def __init__(self, monkeypatch, min_rate_hz=RATE):
        self.real_s, self.skipped_s, self.slept_s, self.index = 100.0, 0.0, 0.0, 0
        monkeypatch.setattr(timing, "time", SimpleNamespace(monotonic=lambda: self.real_s))
        self.timeline, self.feed = Timeline(self), StreamFeed((1, 2), True, min_rate_hz)

    def monotonic(self):
        return self.real_s + self.skipped_s

    def now(self):
        return EPOCH + self.monotonic() + self.slept_s

    def deliver(self, samples=200, lost="", takes_s=None, clip_at=None):
        seconds = (self.index + np.arange(samples)) / RATE
        codes = [np.rint(mains(seconds + skew_s)).astype(np.int16) for skew_s in SKEWS_S]
        if clip_at is not None:
            codes[0][clip_at] = 32767
        channels = (Channel("in", "V", each, clipped=each.max() == 32767) for each in codes)
        self.real_s += samples / RATE if takes_s is None else takes_s
        block = SampleBlock(self.index, Waveform(tuple(channels), 1 / RATE), SKEWS_S, lost)
        self.index += samples
        self.feed.add(self.timeline.timed(block))

    def flow(self, seconds, **options):
        for _ in range(round(seconds * 10)):
            self.deliver(**options)

    def fail(self, cause):
        self.timeline.restart(cause)
        self.feed.end()
        self.index = 0

    def taken(self):
        found = []
        while (job := self.feed.next()).done():
            found.append(job.result())
        self.feed.fail(Unsupported("no more"))
        return found


@pytest.fixture
def stream(monkeypatch):
    return Stream(monkeypatch)


def gaps(found):
    return [
        (pytest.approx(b.start_s - a.start_s - a.duration_s, abs=1e-6), b.lost)
        for a, b in pairwise(found)
        if not b.follows
    ]


@pytest.mark.parametrize("seed", range(3))
def test_blocks_of_any_length_give_whole_seconds_with_the_voltage_at_each_currents_instants(
    stream, seed
):
    chance = random.Random(seed)
    while stream.index < 3.2 * RATE:
        stream.deliver(chance.choice([1, 2, 3, 199, 200, 777]))
    samples = stream.index
    stream.fail("cable")
    found = stream.taken()
    assert [each.raws[1].samples for each in found] == [RATE] * 3 + [samples - 3 * RATE]
    assert [(each.follows, each.is_last) for each in found] == [
        (index > 0, index == 3) for index in range(4)
    ]
    assert [each.start_s for each in found] == pytest.approx([100, 101, 102, 103])
    assert [each.at - EPOCH for each in found] == pytest.approx([100, 101, 102, 103])
    for position in (1, 2):
        current, voltage = (
            np.concatenate([each.raws[position].channel(name).codes for each in found])
            for name in (CURRENT, VOLTAGE)
        )
        assert (
            current == np.rint(mains(np.arange(len(current)) / RATE + SKEWS_S[position - 1]))
        ).all()
        error = np.abs(voltage - current) / 20_000
        assert error[3:-3].max() < 2e-4
        assert error.max() < 0.01  # Where the stream begins and ends, the voltage is extrapolated.


def test_a_shift_of_less_than_one_code_is_not_rounded_away():
    angle = math.tau * 50.2 * np.arange(-3, 50_003) / 50e3
    late = shifted(np.rint(500 * np.sin(angle)), 0.1, np.dtype(np.int16))
    inner = angle[3:-3]
    (sine, cosine), *_ = np.linalg.lstsq(np.c_[np.sin(inner), np.cos(inner)], late, rcond=None)
    assert cosine / sine == pytest.approx(0.1 * (angle[1] - angle[0]), rel=0.05)


def test_a_backlog_moves_no_time_and_a_counted_loss_is_exact(stream):
    stream.flow(2)
    stream.real_s += 8
    stream.flow(8, takes_s=0)
    stream.index, stream.real_s = stream.index + 123, stream.real_s + 123 / RATE
    stream.deliver(lost="overflow")
    stream.flow(1)
    found = stream.taken()
    assert gaps(found) == [(123 / RATE, "overflow")]
    assert [each.at - EPOCH for each in found] == pytest.approx([each.start_s for each in found])


def test_a_break_is_timed_by_the_clock_however_far_the_digitizers_crystal_has_drifted(stream):
    stream.flow(50, takes_s=0.1001)
    stream.fail("cable")
    stream.fail("still no answer")
    stream.real_s += 3
    stream.flow(1.5)
    *_, before, after = stream.taken()
    assert after.start_s - before.start_s - before.duration_s == pytest.approx(3, abs=0.02)
    assert (after.lost, after.at - EPOCH) == ("cable", pytest.approx(153.05))


def test_sleep_is_a_gap_and_what_was_buffered_before_it_keeps_its_date(stream):
    stream.flow(1)
    stream.real_s, stream.slept_s = stream.real_s + 0.5, 3600
    stream.flow(0.5, takes_s=0)
    stream.fail("cable")
    stream.flow(1.5)
    found = stream.taken()
    assert [each.at - EPOCH for each in found] == pytest.approx([100, 101, 3701.5])
    assert gaps(found) == [(3600, SLEPT)]


def test_setting_the_calendar_is_no_gap(stream):
    stream.flow(1)
    stream.slept_s = 3600
    stream.flow(4.5)
    found = stream.taken()
    assert not gaps(found)
    assert (found[-1].start_s, found[-1].at - EPOCH) == pytest.approx((104, 3704))


def test_a_skip_of_a_simulated_clock_is_time_unseen(stream):
    stream.flow(1.5)
    stream.skipped_s = 600
    stream.flow(1.5)
    found = stream.taken()
    assert gaps(found) == [(600, SKIPPED)]
    assert [each.at - EPOCH for each in found] == pytest.approx([100, 101, 701.5])


def test_a_full_queue_becomes_a_gap(stream, monkeypatch):
    monkeypatch.setattr(segments, "MOST_SEGMENTS", 3)
    stream.flow(5.5)
    found = stream.taken()
    stream.flow(2)
    assert gaps(found + stream.taken()) == [(2, OVERRUN)]


def test_a_segment_that_nobody_waited_for_comes_again(stream):
    stream.feed.next().abandoned = True
    stream.flow(2.5)
    assert [each.start_s for each in stream.taken()] == pytest.approx([100, 101])


def test_only_the_segment_that_holds_the_clipped_sample_is_clipped(stream):
    stream.deliver(RATE - 50)
    stream.deliver(clip_at=100)
    stream.flow(1)
    assert [each.raws[1].channel(CURRENT).clipped for each in stream.taken()] == [False, True]


def test_too_slow_a_rate_is_refused(monkeypatch):
    stream = Stream(monkeypatch, min_rate_hz=10e3)
    job = stream.feed.next()
    stream.deliver()
    with pytest.raises(
        Unsupported, match="takes 2,000 samples a second, and the recipe needs 10,000"
    ):
        job.result(0)
