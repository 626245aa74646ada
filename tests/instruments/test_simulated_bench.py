import json
import os
import subprocess
import sys
import threading
import tomllib
from contextlib import contextmanager

import pytest

from creepage.errors import CreepageError
from instruments.bench import load_bench, save_bench
from instruments.roles import InstrumentError
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.rig import RIGS
from instruments.simulated.staging import inject, make_live, publish
from instruments.station import Station
from tests.app.terminal import Terminal
from tests.conftest import ROOT


@contextmanager
def simulate(path, *arguments):
    command = [sys.executable, "-m", "app", "simulate", "--bench", str(path), *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, **pipes) as process:
        try:
            assert any(b"Ctrl-C" in line for line in process.stdout), process.stderr.read()
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("ending", ["SIGINT"] if os.name == "nt" else ["SIGINT", "SIGTERM"])
def test_simulate_serves_until_it_is_told_to_end(creepage, tmp_path, ending):
    path = tmp_path / "Prüfstand.toml"
    terminal, shown = Terminal("simulate", "--bench", path, "--chamber", "Espec", "--live"), b""
    try:
        while b"Ctrl-C" not in shown:
            fresh = terminal.read()
            assert fresh, shown
            shown += fresh
        tables = {k: v for k, v in tomllib.loads(path.read_text()).items() if isinstance(v, dict)}
        assert list(tables) == ["scope", "chamber", "simulation"]
        assert all("::127.0.0.1::" in table["address"] for table in tables.values())
        assert "running at 28 °C" in creepage("doctor", "--bench", path).stdout
    finally:
        terminal.send(ending)
    assert terminal.converse() == 0
    assert "Traceback" not in terminal.text
    dead = creepage("doctor", "--bench", path, "--json", ok=False)
    assert json.loads(dead.stdout)["ok"] is False


def test_hands_and_clock_reach_another_process_and_the_clock_outlives_it(tmp_path):
    path = tmp_path / "bench.toml"
    with simulate(path) as process, Station(load_bench(path)) as station:
        remote, clock = station.remote, station.clock
        assert station.simulated
        start = clock.now()
        remote.mount('µ"1\n', "arrester", 900, "C1", 30)
        remote.set_climate(28, 75)
        sleeper = threading.Thread(target=clock.sleep, args=(86400,))
        sleeper.start()
        sleeper.join()
        assert clock.now() - start >= 86400
        assert remote.climate() == pytest.approx((28, 75), abs=0.3)
        assert station.chamber.get().read().temperature_c == pytest.approx(28, abs=0.2)
        remote.wash(100, blank=True)
        blank_s_m = remote.beaker()[0]
        remote.wash(100)
        assert remote.beaker()[0] > 10 * blank_s_m
        with pytest.raises(CreepageError, match="bushing"):
            remote.mount("S", "bushing", 900, None, 0)

        process.kill()
        process.wait()
        before = clock.monotonic()
        clock.sleep(0.01)
        assert clock.monotonic() >= before + 0.005 > 86400
        with pytest.raises(InstrumentError, match="creepage simulate"):
            remote.wet()


def test_only_a_simulated_bench_file_is_replaced(tmp_path):
    path = tmp_path / "bench.toml"
    with SimulatedBench() as first, SimulatedBench() as second:
        path.touch()
        for simulated in (first, second):
            publish(simulated, path)
            assert load_bench(path) == simulated.bench
        edited = first.bench.model_copy(deep=True)
        edited.scope.address = "ASRL3::INSTR"
        for real in (edited, first.bench.model_copy(update={"simulation": None}), None):
            save_bench(path, real, replace=True) if real else path.write_text("my notes")
            before = path.read_bytes()
            with pytest.raises(CreepageError, match="Choose another name"):
                publish(second, path)
            assert path.read_bytes() == before
        with pytest.raises(CreepageError, match="does not exist"):
            publish(first, tmp_path / "gone" / "bench.toml")


@pytest.mark.parametrize("kind", RIGS)
def test_each_kind_can_start_live(kind):
    with SimulatedBench(kind=kind) as simulated:
        make_live(simulated)
        assert simulated.bench.shunt_ohm == simulated.rig.shunt_ohm
        assert simulated.rig.inputs(10_000, 2e-5)[2].std() > 1


@pytest.mark.parametrize("option", ["scope", "chamber", "meter", "source", "kind"])
def test_an_unknown_name_lists_the_known_ones(option):
    with pytest.raises(CreepageError, match="Choose from"):
        SimulatedBench(**{option: "acme"})


def test_faults_as_typed():
    with SimulatedBench() as simulated, Station(simulated.bench) as station:
        inject(simulated, "Chamber:alarm:2:always")
        assert not station.chamber.get().read().running
        assert len(simulated.servers["chamber"].fired) > 1
        for typed in ("stall", "scope:alarm", "meter:stall", "scope:stall:-1", "scope:stall:1:0"):
            with pytest.raises(CreepageError, match=r"Choose from|Write it like"):
                inject(simulated, typed)
