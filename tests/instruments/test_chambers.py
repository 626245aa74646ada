import math
import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage.errors import CreepageError
from instruments.chambers.controller import HUMIDITY_OFF, faults
from instruments.roles import InstrumentError, Unsupported
from instruments.simulated.bench import CHAMBERS
from instruments.simulated.chambers.binder import BinderSimulator
from instruments.simulated.chambers.cts import CtsSimulator
from instruments.simulated.chambers.espec import EspecSimulator
from instruments.simulated.chambers.thermotron import Thermotron2800Simulator, ThermotronSimulator
from instruments.simulated.chambers.watlow import WatlowSimulator
from instruments.simulated.chambers.weiss import WeissSimulator
from tests.instruments.wiring import SHORT_S, Canned, new_rig, overheard, wired

every_chamber = pytest.mark.parametrize("name", CHAMBERS)
#: test_chambers_without_lines.py spoils the replies of the others.
with_lines = pytest.mark.parametrize("name", [n for n in CHAMBERS if n not in ("cts", "binder")])


def chamber_named(name, **settings):
    rig = new_rig()
    return wired("chamber", CHAMBERS[name](rig), rig.clock, driver=name, panel_unit="C", **settings)


def assert_true_to(air, climate):
    assert climate.temperature_c == pytest.approx(air.temperature_c, abs=0.1)
    assert climate.humidity_pct == pytest.approx(air.humidity_pct, abs=0.6)
    assert climate.running == air.running
    assert climate.target in (None, pytest.approx((air.target_c, air.target_pct), abs=0.06))


def assert_holds(station, air):
    for target in ((28, 75), (41.5, 70)):
        station.chamber.get().hold(*target)
        station.clock.sleep(3600)
        assert (air.temperature_c, air.humidity_pct) == pytest.approx(target, abs=0.3)
        climate = station.chamber.get().read()
        assert_true_to(air, climate)
        assert climate.alarms == ()


@every_chamber
def test_it_reaches_its_set_points_and_is_left_running(name):
    with chamber_named(name) as (station, server):
        assert not faults(station.chamber.get().read())
        assert_holds(station, server.simulator.air)
        station.close()
        assert server.simulator.air.running


@pytest.mark.parametrize(
    ("terminator", "acknowledges", "fahrenheit", "order"),
    list(
        product(
            [("CR", b"\r"), ("LF", b"\n"), ("CRLF", b"\r\n")],
            [False, True],
            [False, True],
            ["at once", "while running", "at next run"],
        )
    ),
)
def test_thermotron_in_every_configuration(terminator, acknowledges, fahrenheit, order):
    rig = new_rig()
    simulator = ThermotronSimulator(
        rig,
        terminator=terminator[1],
        acknowledges=acknowledges,
        fahrenheit=fahrenheit,
        set_points=order,
    )
    simulator.options = 1 + 8 + 1024
    with wired("chamber", simulator, rig.clock, terminator=terminator[0]) as (station, _):
        assert_holds(station, rig.air)
    assert simulator.options == 2 + 8 + 1024
    assert (simulator.acknowledges, simulator.fahrenheit) == (acknowledges, fahrenheit)


@pytest.mark.parametrize(
    ("kind", "quirks", "settings"),
    [
        (ThermotronSimulator, {"model": 3800}, {}),
        (ThermotronSimulator, {"model": 8200, "acknowledges": True}, {}),
        (
            Thermotron2800Simulator,
            {"fahrenheit": True},
            {"driver": "thermotron-2800", "panel_unit": "f"},
        ),
        (EspecSimulator, {"separator": ", "}, {"driver": "espec"}),
        (WatlowSimulator, {"fahrenheit": True}, {"driver": "watlow"}),
        (WatlowSimulator, {"humidity_event": 2}, {"driver": "watlow", "humidity_event": 2}),
        (WeissSimulator, {"fahrenheit": True}, {"driver": "weiss"}),
        (CtsSimulator, {}, {"driver": "cts", "framing": "serial", "humidity_flag": 2}),
        (
            BinderSimulator,
            {"model": "MB1", "unit": 7},
            {"driver": "binder", "registers": "mb1", "unit_id": 7},
        ),
    ],
)
def test_other_models_and_wirings(kind, quirks, settings):
    rig = new_rig()
    with wired("chamber", kind(rig, **quirks), rig.clock, **settings) as (station, _):
        assert_holds(station, rig.air)


@pytest.mark.parametrize("name", ["thermotron", "watlow", "weiss"])
def test_the_unit_may_be_changed_during_a_run(name):
    with chamber_named(name) as (station, server):
        station.chamber.get().hold(28, 75)
        server.simulator.fahrenheit ^= True
        assert_true_to(server.simulator.air, station.chamber.get().read())


def test_a_2800_whose_unit_nobody_gave_is_refused():
    rig = new_rig()
    simulator = Thermotron2800Simulator(rig)
    with (
        wired("chamber", simulator, rig.clock, driver="thermotron-2800") as (station, _),
        pytest.raises(Unsupported, match="panel_unit"),
    ):
        station.chamber.get()


def test_a_thermotron_on_hold_is_resumed():
    with chamber_named("thermotron") as (station, server):
        station.chamber.get().hold(28, 75)
        server.simulator.held = True
        station.chamber.get().hold(28, 70)
        assert not server.simulator.held


def test_the_wrong_terminator_is_named_as_a_cause():
    rig = new_rig()
    simulator = ThermotronSimulator(rig, terminator=b"\n")
    with (
        wired("chamber", simulator, rig.clock, timeout_s=SHORT_S) as (station, _),
        pytest.raises(InstrumentError, match="terminator"),
    ):
        station.chamber.get()


@pytest.mark.parametrize("name", ["thermotron", "espec", "weiss"])
def test_a_chamber_without_humidity_is_refused(name):
    with chamber_named(name) as (station, server):
        server.simulator.humidity_fitted = False
        with pytest.raises(Unsupported, match="no humidity"):
            station.chamber.get()


@pytest.mark.parametrize("name", ["thermotron", "espec", "weiss", "binder"])
def test_humidity_switched_off_on_the_panel_is_reported(name):
    with chamber_named(name) as (station, server):
        station.chamber.get().hold(28, 75)
        server.simulator.air.set(humidity_on=False)
        assert station.chamber.get().read().alarms == (HUMIDITY_OFF,)


@pytest.mark.parametrize("name", ["thermotron", "thermotron-2800", "espec", "weiss", "cts"])
def test_someone_elses_program_is_left_alone(name):
    with chamber_named(name) as (station, server):
        server.simulator.air.set(target_c=60, running=True)
        server.simulator.program = True
        with pytest.raises(Unsupported, match="program"):
            station.chamber.get().hold(28, 75)
        assert server.simulator.air.target_c == 60


@every_chamber
def test_a_set_point_that_is_not_taken_is_an_error(name):
    with chamber_named(name) as (station, _):
        with pytest.raises(InstrumentError, match="limits"):
            station.chamber.get().hold(195, 75)
        with pytest.raises(CreepageError, match="not plausible"):
            station.chamber.get().hold(28, math.nan)


@pytest.mark.parametrize("name", ["espec", "binder"])
def test_a_locked_chamber_says_so(name):
    with chamber_named(name) as (station, server):
        server.simulator.protected = True
        with pytest.raises(InstrumentError, match="Unlock"):
            station.chamber.get().hold(28, 75)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("thermotron", "above its upper limit. A process alarm stopped it"),
        ("thermotron-2800", "panel shows why"),
        ("espec", "Alarm 7 is active"),
        ("watlow", "humidity sensor has failed"),
        ("weiss", "It reports: Test specimen protection tripped."),
        ("cts", "It reports: Temp. limiter (SIMULATED)."),
        ("binder", "it is idle"),
    ],
)
def test_an_alarm_comes_in_words(name, words):
    with chamber_named(name) as (station, server):
        station.chamber.get().hold(28, 75)
        server.inject("alarm")
        climate = station.chamber.get().read()
        assert not climate.running
        assert words in " ".join(climate.alarms)
        assert server.fired == ["alarm"]
        assert_holds(station, server.simulator.air)


def test_a_lasting_alarm_keeps_the_chamber_from_starting_until_it_is_healed():
    with chamber_named("thermotron") as (station, server):
        server.inject("alarm", after=3, times=math.inf)
        with pytest.raises(InstrumentError, match=r"did not start.*process alarm"):
            station.chamber.get().hold(28, 75)
        server.heal()
        assert_holds(station, server.simulator.air)


def test_a_power_cut_is_told_after_reconnecting():
    with chamber_named("thermotron") as (station, server):
        station.chamber.get().hold(28, 75)
        server.inject("restart")
        with pytest.raises(InstrumentError):
            station.chamber.get().read()
        station.chamber.drop()
        assert faults(station.chamber.get().read()) == ["A power failure stopped it."]


def commands_in_a_read(station, server):
    station.chamber.get().hold(28, 75)
    station.clock.sleep(3600)
    before = server.commands
    station.chamber.get().read()
    return server.commands - before


@every_chamber
@pytest.mark.parametrize("fault", ["garbage", "drop", "refuse"])
def test_a_fault_at_any_command_is_never_a_reading(name, fault):
    with chamber_named(name) as (station, server):
        for after in range(commands_in_a_read(station, server)):
            server.inject(fault, after=after)
            with pytest.raises(InstrumentError):
                station.chamber.get().read()
            server.heal()
            station.chamber.drop()
            assert_true_to(server.simulator.air, station.chamber.get().read())


@every_chamber
@pytest.mark.parametrize("fault", ["stall", "late", "cut_block"])
def test_a_reply_that_does_not_come_in_time_is_never_a_later_reading(hastened, name, fault):
    with chamber_named(name) as (station, server):
        station.chamber.get()
        server.inject(fault, after=1)
        for _ in range(2):
            with pytest.raises(InstrumentError):
                station.chamber.get().read()
        station.chamber.drop()
        assert_true_to(server.simulator.air, station.chamber.get().read())


@with_lines
@pytest.mark.parametrize("stray", [b"0", b"1", b"130", b"28.0"])
def test_a_stray_line_at_any_point_is_never_a_reading(name, stray):
    with chamber_named(name) as (station, server):
        simulator, handle = server.simulator, server.simulator.handle
        for place in range(commands_in_a_read(station, server)):
            extra = iter([b""] * place + [stray + getattr(simulator, "command_end", b"\n")])
            simulator.handle = lambda command, extra=extra: next(extra, b"") + handle(command)
            try:
                assert_true_to(simulator.air, station.chamber.get().read())
            except InstrumentError as error:
                assert "answered" in str(error)
            station.chamber.drop()
            simulator.handle = handle
            station.chamber.get()


@with_lines
def test_fuzzed_replies_give_a_plausible_reading_or_a_message(name):
    with chamber_named(name) as (station, server):
        simulator, handle = server.simulator, server.simulator.handle
        count = commands_in_a_read(station, server)
        words = st.sampled_from(
            ["nan", "inf", "1e999", "-0", "٣", "²", "1_0", "OFF", "RUN", "", "7"]
        )
        fields = words | st.text("0123456789.-+eE ;:", max_size=6)

        @given(st.integers(0, count - 1), st.lists(fields, min_size=1, max_size=5).map(",".join))
        def check(place, text):
            simulator.handle = handle
            station.chamber.drop()
            chamber = station.chamber.get()
            line = (text.strip() or "?").encode() + simulator.command_end
            replies = iter([None] * place + [line])
            simulator.handle = lambda command: next(replies, None) or handle(command)
            try:
                climate = chamber.read()
            except InstrumentError as error:
                assert server.address in str(error)
            else:
                assert -102 <= climate.temperature_c <= 250 and -2 <= climate.humidity_pct <= 105

        check()


@every_chamber
def test_reading_sends_no_setting(name):
    with chamber_named(name) as (station, server):
        heard = overheard(server.simulator)
        station.chamber.get().read()
        queries = r".*\?|D.*|SIM|[AFS]\d?|0103.*|(?!11001|14001)\d{5}¶.*"
        assert heard and all(re.fullmatch(queries, command) for command in heard)


def test_espec_is_paced_by_the_clock():
    with chamber_named("espec") as (station, server):
        times, handle = [], server.simulator.handle
        server.simulator.handle = lambda c: (
            times.append((c, station.clock.monotonic())) or handle(c)
        )
        station.chamber.get().hold(28, 75)
    for (command, at), (_, following) in zip(times, times[1:], strict=False):  # noqa: RUF007
        assert following - at > (0.1 if command.endswith("?") else 0.4)


@pytest.mark.parametrize(("model", "pause_s"), [(3800, 1), (8800, 0)])
def test_a_3800_rests_after_each_setting(model, pause_s):
    rig, pauses = new_rig(), []
    with wired("chamber", ThermotronSimulator(rig, model=model), rig.clock) as (station, server):
        heard = overheard(server.simulator)
        rig.clock.sleep = lambda seconds: pauses.append(seconds) or rig.clock.advance(seconds)
        station.chamber.get().hold(28, 75)
    settings = [command for command in heard if not command.endswith("?")]
    assert pauses == pytest.approx([1] * pause_s * len(settings), abs=0.5)


def test_the_published_espec_replies():
    replies = {
        "TYPE?": b"T,T,S2,160.0\r\n",
        "ROM?": b"JSC-S2 1.00\r\n",
        "TEMP?": b"24.1,-20.0,165.0,-45.0\r\n",
        "HUMI?": b"100,95,100,0\r\n",
        "MON?": b"24.1,100,CONSTANT,0\r\n",
    }
    with wired("chamber", Canned(b"\r\n", replies), new_rig().clock, driver="espec") as (
        station,
        _,
    ):
        climate = station.chamber.get().read()
    assert (climate.temperature_c, climate.humidity_pct, climate.target) == (24.1, 100, (-20, 95))


@pytest.mark.parametrize("name", ["weiss", "cts"])
def test_a_warning_is_told_and_is_no_alarm(name):
    with chamber_named(name) as (station, server):
        server.simulator.warning = True
        assert_holds(station, server.simulator.air)
        (warning,) = station.chamber.get().read().warnings
        assert re.fullmatch(r"The chamber warns: .*water.*\.", warning)
        server.simulator.raise_alarm()
        assert "water" not in " ".join(station.chamber.get().read().alarms)
        server.simulator.run()
        server.simulator.warning = False
        assert station.chamber.get().read().warnings == ()


def test_a_lasting_warning_does_not_slow_each_reading_of_a_weiss():
    with chamber_named("weiss") as (station, server):
        server.simulator.warning = True
        first = station.chamber.get().read()
        heard = overheard(server.simulator)
        assert station.chamber.get().read().warnings == first.warnings
        assert not [command for command in heard if command.startswith("17")]


@every_chamber
def test_an_idle_chamber_is_not_left_running_at_the_last_users_temperature(name):
    with chamber_named(name) as (station, server):
        server.simulator.air.set(target_c=150)
        server.simulator.target_c = lambda typed: 150
        what_happens = "stopped again" if name == "thermotron" else "not started"
        with pytest.raises(InstrumentError, match=f"150 °C.*{what_happens}"):
            station.chamber.get().hold(28, 75)
        assert not server.simulator.air.running


@every_chamber
def test_a_simulator_is_known_without_the_bench_files_word_for_it(name):
    with chamber_named(name) as (station, _):
        station.chamber.get()
        assert station.remote is None and station.simulated


@pytest.mark.parametrize(
    ("names", "settings"),
    [
        (("rel. Feuchte", "Feuchte"), {}),
        (("Vlhkost", "Vlhkost"), {"humidity_variable": 3, "humidity_switch": 3}),
    ],
)
def test_a_weiss_finds_humidity_and_touches_no_other_switch(names, settings):
    rig = new_rig()
    simulator = WeissSimulator(
        rig,
        variables=("Temperatur", "Lüfter", names[0]),
        switches=("Entfeuchter", "Cap. humidity sensor", names[1]),
        humidity=(3, 3),
    )
    with wired("chamber", simulator, rig.clock, driver="weiss", **settings) as (station, _):
        assert_holds(station, rig.air)
    assert set(simulator.outputs.values()) == {"0"}


def test_a_captured_watlow_identity():
    replies = {"*IDN?": b'"Watlow Electric","F4T1L2EAA2E1017",15930,"4.07"\n'}
    with wired("chamber", Canned(b"\n", replies), new_rig().clock, driver="watlow") as (station, _):
        assert station.chamber.get().identity == "Watlow Electric,F4T1L2EAA2E1017,15930,4.07"
        assert not station.simulated
