"""A scope's records as the segments of a test."""

import pytest

from creepage.waveform import CURRENT, VOLTAGE
from instruments.roles import InstrumentError
from instruments.scopes.ranging import full_scale_v, range_used
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.rig import salt_for
from protocols.bench.controller import BenchController
from protocols.bench.feed import FeedRequest


def test_ranges_wait_for_the_voltage_and_a_failure_is_named():
    clock = FastClock(flows=False)
    with (
        SimulatedBench(kind="trough", clock=clock) as simulated,
        BenchController(simulated.bench) as bench,
        bench.acquisition.feed(FeedRequest([1], 0.2, 10e3, 400, 0.23)) as feed,
    ):
        simulated.rig.mount("T", "trough", 11.1, "c", salt_for(0.5, "trough"))
        simulated.rig.wet()
        idle = [feed.next().result() for _ in range(2)]
        simulated.rig.set_voltage(0.23)
        first, second = (feed.next().result() for _ in range(2))
        assert second.start_s == pytest.approx(clock.monotonic() - second.duration_s)
        simulated.servers["scope"].inject("drop")
        with pytest.raises(InstrumentError) as failure:
            feed.next().result()
        after = feed.next().result()

    assert [channel.name for channel in first.raws[1].channels] == [CURRENT, VOLTAGE]
    ranges = [full_scale_v(each.raws[1], 0) for each in (*idle, first, second)]
    assert ranges[0] == ranges[1] == ranges[2] > ranges[3]
    assert (second.is_last, second.follows, second.lost) == (True, False, "")
    assert after.lost == str(failure.value)


def test_each_of_three_positions_has_its_own_range():
    with (
        SimulatedBench(kind="trough", positions=3, clock=FastClock(flows=False)) as simulated,
        BenchController(simulated.bench) as bench,
    ):
        rig, acquisition = simulated.rig, bench.acquisition
        for position, esdd in ((1, 0.5), (3, 5.0)):
            rig.mount("T", "trough", 11.1, "c", salt_for(esdd, "trough"), position)
        rig.wet()
        rig.set_voltage(0.23)
        acquisition.shown_position = 3
        with acquisition.feed(FeedRequest([1, 3], 0.2, 10e3, 400, 0.23)) as feed:
            *_, segment = (feed.next().result() for _ in range(3))
        assert acquisition.latest.raw is segment.raws[3]
        recent = acquisition.recent(1, 0.1)
        acquisition.shown_position = 2
        empty = bench.next_record().result()

    light, heavy = segment.raws.values()
    assert full_scale_v(heavy, 0) > 3 * full_scale_v(light, 0)
    assert all(0.1 < range_used(raw, 0) < 0.5 for raw in (light, heavy))
    assert light.channel(VOLTAGE).values.std() == pytest.approx(2.3, rel=0.02)
    assert (recent.duration_s, recent.channel(CURRENT).unit) == (pytest.approx(0.1), "A")
    assert (empty.position, empty.live) == (2, True)
