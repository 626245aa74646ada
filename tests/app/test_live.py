"""`live`, `chamber` and `energise`, and signals, through the real program."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from creepage import open_campaign, read_waveform
from creepage.campaign.records import Capture, Purpose, Wash
from creepage.settings_file import save_toml
from instruments.bench import save_bench
from instruments.clock import WallClock
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.staging import make_live
from protocols.journal.events import StepDone, TimerSet
from tests.app.terminal import ENDED_WELL, STOP_SIGNALS, Terminal
from tests.bench.real_time import wait_for
from tests.lab import recipe_with, spoil


@pytest.fixture
def bench_file(lab, tmp_path):
    save_bench(tmp_path / "bench.toml", lab.simulated.bench)
    return ("--bench", tmp_path / "bench.toml")


def test_live_gives_the_true_readings_and_saves_one(lab, bench_file, creepage, tmp_path):
    make_live(lab.simulated)
    lab.clock.advance(30)
    saving = ("--save", tmp_path / "one.csv", "--specimen", "A1")
    shown = json.loads(creepage("live", *bench_file, "--seconds", 1, "--json", *saving).stdout)
    readings = shown["readings"]
    assert (shown["simulated"], shown["doubts"], len(readings) >= 3) == (True, [], True)
    assert (np.diff([reading["time_s"] for reading in readings]) > 0).all()
    true_a = (lab.rig.inputs(10_000, 2e-5)[1] * 10 * lab.simulated.bench.current_gain).std()
    for reading in readings:
        assert reading["voltage_rms_v"] == pytest.approx(10_000, rel=0.03)
        assert reading["rms_a"] == pytest.approx(true_a, rel=0.05)
    assert read_waveform(tmp_path / "one.csv").channels[0].values.std() == pytest.approx(
        true_a, rel=0.05
    )
    assert "LIVE" in creepage("live", *bench_file, "--seconds", 0.1).stdout


def test_live_gives_no_figure_that_the_record_lacks(lab, bench_file, creepage):
    def first():
        done = creepage("live", *bench_file, "--seconds", 0.1, "--json")
        return json.loads(done.stdout)["readings"][0]

    quiet = first()
    assert (quiet["live"], quiet["thd"], quiet["fundamental_hz"]) == (False, None, None)
    make_live(lab.simulated)
    spoil(lab, lambda volts: {**volts, 1: volts[1] * 1000})
    clipped = first()
    assert (clipped["rms_a"], clipped["voltage_rms_v"]) == (None, pytest.approx(1e4, rel=0.03))


def test_live_leaves_the_source_alone_and_names_a_dead_scope(open_lab, creepage, tmp_path):
    lab = open_lab(source="keysight-ac6800")
    save_bench(tmp_path / "bench.toml", lab.simulated.bench)
    live = ("live", "--bench", tmp_path / "bench.toml", "--seconds")
    creepage(*live, 0.1)
    assert lab.servers["source"].commands == 0
    assert "above zero" in creepage(*live, "nan", ok=False).stderr
    lab.servers["scope"].close()
    assert "refused the connection" in creepage(*live, 1, ok=False).stderr


def test_chamber_reads_sets_and_asks_before_it_interrupts_a_drying(lab, bench_file, creepage):
    lab.work(lab.start(), listener=lab.pause_at(TimerSet, "dry"))
    lab.campaign.close()
    assert json.loads(creepage("chamber", *bench_file, "--json").stdout)["target"] == [28, 75]
    fog = ("--temperature", "30 C", "--humidity", "95 %", "--campaign", lab.campaign.folder)
    assert "A1" in creepage("chamber", *bench_file, *fog, ok=False).stderr
    assert lab.rig.air.target_pct == 75
    assert "30 °C and 95 %RH" in creepage("chamber", *bench_file, *fog, "--interrupt").stdout
    assert "interrupted" in creepage("board", *fog[-2:]).stdout


def test_wash_warns_of_a_missing_voltage_and_ends_the_run(lab, creepage):
    lab.work(lab.start(), listener=lab.pause_at(StepDone, "test/10kV"))
    lab.campaign.close()
    reading = ("--conductivity", "700 uS/cm", "--temperature", "20 C", "--compensation", "off")
    where = ("--campaign", lab.campaign.folder)
    done = creepage("wash", "C0001", *reading, "--volume", "100 ml", *where)
    assert "no accepted capture at 11 kV" in done.stderr
    with open_campaign(lab.campaign.folder) as campaign:
        assert campaign.journal()[-1].kind == "ended"


@pytest.mark.parametrize("name", STOP_SIGNALS)
def test_each_signal_switches_a_source_off_and_is_logged(tmp_path, name):
    with SimulatedBench(source="keysight-ac6800", clock=WallClock()) as simulated:
        bench = simulated.bench.model_copy(update={"simulation": None})
        bench.source.ramp_kv_s = 10
        save_bench(tmp_path / "bench.toml", bench)
        wanted = ("--bench", tmp_path / "bench.toml", "--specimen", "A1", "--voltage", "5 kV")
        terminal = Terminal("energise", *wanted)
        terminal.converse(until="is giving", replies={"Continuous": "9 kV"})
        assert simulated.rig.voltage_kv == 5
        terminal.send(name)
        wait_for(lambda: simulated.rig.voltage_kv == 0)
        assert terminal.converse() in ENDED_WELL
    log = (Path(os.environ["CREEPAGE_HOME"]) / "creepage.log").read_text(encoding="utf-8")
    assert "read back as off" in log


@pytest.mark.parametrize("recipe", ["arrester", "trough"])
def test_the_same_seed_gives_the_same_data(creepage, tmp_path, recipe, monkeypatch):
    short = recipe_with(
        recipe, **({"wetting": {"duration_min": 0.1}} if recipe == "trough" else {})
    )
    save_toml(tmp_path / "short.toml", short)

    def data(name, seed):
        options = ("--coatings", 1, "--seed", seed, "--recipe", tmp_path / "short.toml")
        creepage("demo", "--headless", "--campaign", tmp_path / name, *options)
        with open_campaign(tmp_path / name) as campaign:
            captures = [c for c in campaign.all(Capture) if c.purpose is not Purpose.SETTLING]
            samples = [campaign.waveform(c).channels[0].values.tobytes() for c in captures]
            climate = [capture.humidity_pct for capture in captures]
            return samples, climate, [wash.esdd_mg_cm2 for wash in campaign.all(Wash)]

    first = data("a", 8)
    assert first[0]
    monkeypatch.setenv("PYTHONHASHSEED", "1")  # Nor may the order of a set matter.
    assert data("b", 8) == first
    monkeypatch.delenv("PYTHONHASHSEED")
    if recipe == "arrester":
        assert data("c", 9) != first
