import math
import time
from itertools import pairwise

import pytest

from creepage.progress import Cancelled
from instruments.roles import InstrumentError, SourceTripped, Unsupported
from instruments.simulated.bench import SimulatedBench
from instruments.station import Station
from tests.instruments.wiring import overheard
from tests.scopes.contract import STYLES


class Lab:
    def __init__(self, simulated, station):
        self.rig, self.station, self.settings = simulated.rig, station, simulated.bench.source
        self.server = simulated.servers["source"]
        self.simulator = self.server.simulator
        self.history = [(self.rig.clock.monotonic(), 0.0)]
        set_voltage = self.rig.set_voltage

        def noted(kv):
            self.history.append((self.rig.clock.monotonic(), kv))
            set_voltage(kv)

        self.rig.set_voltage = noted

    @property
    def source(self):
        return self.station.source.get()

    @property
    def highest_kv(self):
        return max(kv for _, kv in self.history)

    def energise(self, kilovolts=11, **more):
        self.source.arm(kilovolts)
        self.source.energise(lambda: self.rig.voltage_kv, **more)

    def assert_off(self):
        assert (self.rig.voltage_kv, self.simulator.volts, self.simulator.get("on")) == (
            0,
            0,
            False,
        )

    def assert_latched(self, words):
        self.assert_off()
        self.station.source.drop()
        for act in (self.source.check, lambda: self.source.arm(10)):
            with pytest.raises(SourceTripped, match=words):
                act()
        self.source.reset()
        self.assert_off()


@pytest.fixture
def lab():
    with (
        SimulatedBench(source="keysight-ac6800", chamber="manual") as simulated,
        Station(simulated.bench) as station,
    ):
        yield Lab(simulated, station)


def test_arming_sets_the_limits_and_nothing_goes_live(lab):
    heard = overheard(lab.simulator)
    lab.simulator.put("coupling", "DC")
    lab.source.arm(11)
    assert "OUTP ON" not in heard and lab.highest_kv == 0
    expected = {"coupling": "AC", "hertz": 50, "amperes": 5, "watchdog_s": 30, "highest": 110.11}
    assert {name: lab.simulator.get(name) for name in expected} == expected
    assert all(lab.simulator.get(name) for name in ("watchdog", "trips", "limited"))


@pytest.mark.parametrize("kilovolts", [0.5, 11, 20])
def test_the_ramp_is_bounded_even_after_delays(lab, kilovolts):
    lab.energise(kilovolts, interrupt=lambda: lab.rig.clock.advance(len(lab.history) % 7 == 0))
    assert lab.rig.voltage_kv == lab.highest_kv == pytest.approx(kilovolts)
    for (before_s, before_kv), (after_s, after_kv) in pairwise(lab.history):
        assert 0 < after_kv - before_kv <= 0.21
        assert after_s - before_s >= 0.199
    lab.source.check()
    lab.source.off()
    lab.assert_off()


def test_each_energising_needs_its_own_arming(lab):
    lab.energise()
    lab.source.off()
    for undo in (lambda: None, lab.source.off, lambda: lab.station.source.drop()):
        undo()
        with pytest.raises(Unsupported, match="not armed"):
            lab.source.energise(lambda: 0)
        lab.source.arm(10)
    lab.assert_off()


@pytest.mark.parametrize("kilovolts", [20.1, 0, -1, math.nan, math.inf])
def test_the_ceiling(lab, kilovolts):
    with pytest.raises(Unsupported, match="max_kv"):
        lab.energise(kilovolts)
    assert lab.highest_kv == 0


def test_more_than_the_source_can_give_is_refused(lab):
    lab.settings.max_kv = 50
    with pytest.raises(Unsupported, match="400 V"):
        lab.energise(40)


@pytest.mark.parametrize("true_ratio", [1000, 120, 80, 0])
def test_a_wrong_ratio_trips_before_the_test_voltage_is_passed(lab, true_ratio):
    lab.simulator.transformer_ratio = true_ratio
    with pytest.raises(SourceTripped, match="transformer_ratio"):
        lab.energise(11)
    assert lab.highest_kv <= 11
    lab.assert_latched("was due")


def test_a_ratio_within_tolerance_cannot_carry_it_past_the_ceiling(lab):
    lab.simulator.transformer_ratio = 108
    with pytest.raises(SourceTripped):
        lab.energise(20)
    assert lab.highest_kv < 20


def test_a_measurement_that_is_no_number_trips(lab):
    lab.source.arm(11)
    with pytest.raises(SourceTripped):
        lab.source.energise(lambda: math.nan)
    lab.assert_off()


@pytest.mark.parametrize("stop", [Cancelled, KeyboardInterrupt])
def test_stop_cuts_through_the_ramp(lab, stop):
    def interrupt():
        if lab.rig.voltage_kv > 3:
            raise stop

    with pytest.raises(stop):
        lab.energise(interrupt=interrupt)
    lab.assert_off()
    assert lab.highest_kv < 3.3


def test_connecting_switches_it_off(lab):
    lab.simulator.handle("VOLT 100,90,110;VOLT:LIM:STAT ON;:OUTP ON")
    assert lab.rig.voltage_kv == 10
    lab.station.source.get()
    lab.assert_off()


def test_only_checks_feed_the_watchdog(lab):
    lab.energise()
    for _ in range(5):
        lab.rig.clock.advance(20)
        lab.source.check()
    heard = overheard(lab.simulator)
    lab.rig.clock.advance(31)
    while lab.rig.voltage_kv:
        time.sleep(0.01)
    assert not heard
    with pytest.raises(SourceTripped, match="watchdog"):
        lab.source.check()
    lab.assert_latched("watchdog")


def test_a_day_switched_off_does_not_trip_the_watchdog(lab):
    lab.energise()
    lab.source.off()
    lab.rig.clock.advance(86400)
    lab.energise()
    assert lab.rig.voltage_kv == 11


def test_resetting_a_trip_does_not_bring_the_output_back(lab):
    lab.energise()
    lab.server.inject("alarm")
    tripped_at = len(lab.history)
    with pytest.raises(SourceTripped, match="over-current"):
        lab.source.check()
    lab.assert_latched("over-current")
    assert len(lab.history) == tripped_at
    lab.energise()
    assert lab.rig.voltage_kv == 11


def test_the_sources_own_trip_outlives_the_program(lab):
    lab.server.inject("alarm")
    with Station(lab.station.bench) as other, pytest.raises(SourceTripped):
        other.source.get().arm(10)


def test_a_short_sag_between_checks_is_a_trip(lab):
    lab.energise()
    with lab.server.lock:
        lab.simulator.put("trips", False)
        for lab.simulator.load_ohm in (10, 400):
            lab.simulator.update()
    with pytest.raises(SourceTripped, match="sagged"):
        lab.source.check()
    lab.assert_latched("sagged")


@pytest.mark.parametrize("command", ["VOLT 50", "OUTP OFF", "OUTP:PROT:WDOG OFF", "*RST"])
def test_a_change_from_elsewhere_is_a_trip(lab, command):
    lab.energise()
    with lab.server.lock:
        lab.simulator.handle(command)
    with pytest.raises(SourceTripped, match="changed its settings"):
        lab.source.check()
    lab.assert_off()


def test_a_reset_between_arming_and_energising_does_not_lose_the_limits(lab):
    lab.source.arm(11)
    lab.server.inject("reset")
    lab.source.energise(lambda: lab.rig.voltage_kv)
    assert lab.simulator.get("watchdog") and lab.simulator.get("hertz") == 50


def test_closing_a_live_link_is_a_trip(lab):
    lab.energise()
    lab.station.source.drop()
    lab.assert_latched("closed while it was live")


def test_without_a_watchdog_it_is_not_energised(lab):
    lab.server.inject("ignore", on="WDOG ON", times=math.inf)
    with pytest.raises(InstrumentError, match="WDOG ON"):
        lab.energise()
    assert lab.highest_kv == 0
    lab.simulator.identity = "Agilent,AC6802A,SIMULATED,1"
    lab.station.source.drop()
    with pytest.raises(Unsupported, match="no watchdog"):
        lab.station.source.get()


def test_a_lost_link_is_unknown_and_then_latched(lab):
    lab.energise()
    lab.server.inject("refuse", times=math.inf)
    for act in (lab.source.check, lab.source.off):
        with pytest.raises(InstrumentError, match="unknown: treat it as live") as raised:
            act()
        assert not isinstance(raised.value, SourceTripped)
    lab.server.heal()
    lab.source.off()
    lab.assert_latched("closed the connection")


def test_a_stall_while_live_ends_off(hastened, lab):
    lab.energise()
    lab.server.inject("stall")
    with pytest.raises(SourceTripped, match="did not answer"):
        lab.source.check()
    lab.assert_off()


@pytest.mark.parametrize("fault", ["garbage", "drop", "restart", "reset", "alarm"])
def test_a_fault_at_any_command_ends_at_the_voltage_or_off(lab, fault):
    lab.station.source.get()
    before = lab.server.commands
    lab.energise(0.3)
    for after in range(lab.server.commands - before):
        lab.server.heal()
        lab.source.reset()
        lab.server.inject(fault, after=after)
        try:
            lab.energise(0.3)
            lab.source.check()
        except InstrumentError:
            lab.assert_off()
        else:
            assert lab.rig.voltage_kv == pytest.approx(0.3)
            assert all(lab.simulator.get(name) for name in ("watchdog", "trips", "limited"))
            assert lab.simulator.get("hertz") == 50
    assert lab.highest_kv == pytest.approx(0.3)


def test_the_low_range_can_follow_the_high_one(lab):
    lab.source.arm(20)
    lab.source.off()
    lab.energise(10)
    assert (lab.simulator.get("range"), lab.simulator.get("limited")) == (155, True)


@pytest.mark.parametrize("style", STYLES, ids=str)
def test_headers_and_long_words_in_replies(lab, style):
    lab.simulator.fixed_style = style
    lab.energise(2)
    lab.source.check()
    assert lab.rig.voltage_kv == pytest.approx(2)
    lab.source.off()
    lab.assert_off()
