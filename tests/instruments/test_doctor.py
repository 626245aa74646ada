import json
import math

import numpy as np
import pytest

from creepage.progress import Cancelled
from instruments.bench import ROLES, load_bench, save_bench
from instruments.doctor import examine
from instruments.simulated.bench import CHOICES, SimulatedBench
from instruments.simulated.scopes.catalogue import serve_scope
from instruments.simulated.staging import make_live
from instruments.transcript import Replay
from tests.instruments.wiring import SHORT_S, overheard

FULL = {"meter": "orion-star", "source": "keysight-ac6800"}


def problems(checkup):
    return {finding.role: finding.text for finding in checkup.findings if not finding.ok}


def test_a_scope_with_too_little_memory_is_told_what_it_can_record():
    with SimulatedBench(scope="tektronix-tbs1000") as simulated:
        assert "2,500 points" in problems(examine(simulated.bench))["scope"]


@pytest.mark.parametrize("scope", ["keysight", "tektronix", "rigol-dho", "siglent", "lecroy"])
def test_a_scope_passes_with_no_signal_and_with_one(scope):
    with SimulatedBench(scope=scope) as simulated:
        assert not problems(examine(simulated.bench))
        make_live(simulated)
        checkup = examine(simulated.bench)
    assert checkup.ok and checkup.simulated
    divider_v = float(checkup.findings[0].text.split("divider, shows ")[1].split()[0])
    assert divider_v == pytest.approx(10, rel=0.06)


@pytest.mark.parametrize("chamber", CHOICES["chamber"])
@pytest.mark.parametrize("running", [False, True])
def test_it_neither_energises_nor_disturbs_the_chamber(chamber, running):
    with SimulatedBench(chamber=chamber, **FULL) as simulated:
        air = simulated.rig.air
        air.set(target_c=31, target_pct=62, running=running, humidity_on=running)
        heard = overheard(simulated.servers["source"].simulator)
        assert not problems(examine(simulated.bench))
    assert (air.target_c, air.target_pct, air.running) == (31, 62, running)
    assert {c for c in heard if c.startswith(("OUTP ", "VOLT "))} == {"OUTP OFF", "VOLT 0"}


@pytest.mark.parametrize("fault", ["refuse", "stall", "late", "garbage", "cut_block", "drop"])
def test_a_fault_on_every_link_is_told_for_each(hastened, fault):
    with SimulatedBench(**FULL) as simulated:
        for server in simulated.servers.values():
            server.inject(fault, times=math.inf)
        found = problems(examine(simulated.bench))
        assert tuple(found) == ROLES
        assert all(simulated.servers[role].address in found[role] for role in ROLES)
    assert "treat it as live" in found["source"]


def test_a_silent_chamber_is_told_with_the_controller_that_was_tried():
    with SimulatedBench(chamber="cts", timeout_s=SHORT_S) as simulated:
        simulated.bench.chamber.driver = "weiss"
        text = problems(examine(simulated.bench))["chamber"]
    assert text.endswith("It was tried with the driver weiss, whose usual port is 2049.")


@pytest.mark.parametrize("turn", [1, 2, 3])
def test_addresses_of_the_wrong_kind(turn):
    with SimulatedBench(timeout_s=SHORT_S, **FULL) as simulated:
        for role, other in zip(ROLES, ROLES[turn:] + ROLES[:turn], strict=True):
            simulated.bench.connections[role].address = simulated.servers[other].address
        assert tuple(problems(examine(simulated.bench))) == ROLES
        assert simulated.rig.voltage_kv == 0


def test_alarms_and_trips_are_unhealthy():
    with SimulatedBench(**FULL) as simulated:
        for role in ("chamber", "source"):
            simulated.servers[role].inject("alarm")
        found = problems(examine(simulated.bench))
    assert list(found) == ["chamber", "source"]
    assert "process alarm" in found["chamber"] and "over-current" in found["source"]


def test_a_signal_too_large_for_the_scope_is_unhealthy():
    def inputs(samples, interval_s):
        return dict.fromkeys((1, 2), 90 * np.sin(np.arange(samples) * interval_s * 314))

    with SimulatedBench() as simulated, serve_scope("keysight", inputs) as server:
        simulated.bench.scope.address = server.address
        assert "10:1 probe" in problems(examine(simulated.bench))["scope"]


def test_it_can_be_cancelled():
    def cancel(fraction, doing):
        raise Cancelled

    with SimulatedBench() as simulated, pytest.raises(Cancelled):
        examine(simulated.bench, progress=cancel)


def test_a_saved_transcript_replays_with_the_instruments_gone(creepage, tmp_path):
    bench, wire = tmp_path / "bench.toml", tmp_path / "wire.jsonl"
    with SimulatedBench(**FULL) as simulated:
        save_bench(bench, simulated.bench)
        simulated.servers["chamber"].inject("garbage", on="PVAR2")
        done = creepage("doctor", "--bench", bench, "--transcript", wire, "--json", ok=False)
        for server in simulated.servers.values():
            server.close()
        replayed = examine(load_bench(bench), Replay.load(wire))
    assert json.loads(done.stdout) == json.loads(json.dumps(replayed.to_json()))
    assert list(problems(replayed)) == ["chamber"]
    again = creepage("doctor", "--bench", bench, "--transcript", wire, ok=False)
    assert "already exists" in again.stderr


def faults(checkup):
    return [doubt.partition(":")[0] for doubt in checkup.wiring.doubts]


@pytest.mark.parametrize("scope", [name for name in CHOICES["scope"] if "tbs1000" not in name])
def test_every_scope_shows_the_signal_and_finds_swapped_channels(scope):
    with SimulatedBench(scope=scope, mains_hz=60) as simulated:
        silent = examine(simulated.bench)
        make_live(simulated)
        right = examine(simulated.bench)
        simulated.bench.scope.current_channel, simulated.bench.scope.voltage_channel = 2, 1
        swapped = examine(simulated.bench)
    assert silent.ok and not silent.wiring.checked
    assert "could not be checked" in silent.wiring.advice
    assert silent.record.signal.frequency_hz is silent.record.signal.phase_deg is None
    signal = right.record.signal
    assert right.verdict == "No fault found"
    assert signal.scope_model.split()[-1] in right.findings[0].identity
    assert signal.voltage_kv == pytest.approx(10, rel=0.03)
    assert signal.frequency_hz == pytest.approx(60, abs=0.2)
    assert signal.capacitance_pf == pytest.approx(110, rel=0.2)
    assert 0.4 < signal.current_ma < 0.8 and 30 < signal.phase_deg < 90
    assert faults(swapped) == ["Swapped channels"] and not swapped.ok


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"current_channel": 3}, "Voltage without current"),
        ({"voltage_channel": 4}, "Current without voltage"),
        ({"current_probe": 1000}, "Wrong probe or ratio"),
        ({"voltage_probe": 1000}, "Wrong probe or ratio"),
    ],
)
def test_a_wrong_setting_of_the_scope_is_named(change, fault):
    with SimulatedBench() as simulated:
        make_live(simulated)
        simulated.bench.scope = simulated.bench.scope.model_copy(update=change)
        assert faults(examine(simulated.bench)) == [fault]


def test_a_scale_that_cannot_be_checked_is_put_to_the_user():
    with SimulatedBench() as simulated:
        make_live(simulated)
        simulated.bench.divider_ratio = 2000
        checkup = examine(simulated.bench)
    assert checkup.ok
    assert f"Compare {checkup.record.signal.voltage_kv:.3g} kV with your" in checkup.wiring.advice


def test_the_command_shows_the_signal_and_fails_on_a_doubt(creepage, tmp_path):
    bench = tmp_path / "bench.toml"
    with SimulatedBench() as simulated:
        save_bench(bench, simulated.bench.model_copy(update={"mains_hz": 60}))
        assert "wiring could not be checked" in creepage("doctor", "--bench", bench).stdout
        make_live(simulated)
        text = creepage("doctor", "--bench", bench, ok=False).stdout
        printed = json.loads(creepage("doctor", "--bench", bench, "--json", ok=False).stdout)
    assert all(word in text for word in ("at 50 Hz", " mA", " kV", "leads by", "3024T"))
    assert printed["signal"]["frequency_hz"] == pytest.approx(50, abs=0.2)
    assert not printed["ok"] and printed["wiring"]["doubts"][0].startswith("Wrong mains")
