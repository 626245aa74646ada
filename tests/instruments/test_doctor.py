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
