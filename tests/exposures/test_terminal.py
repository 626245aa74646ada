from creepage import open_campaign
from creepage.campaign.records import Outcome, Run
from instruments.bench import save_bench
from instruments.simulated.bench import SimulatedBench
from tests.app.terminal import Terminal


def read_until(terminal, words):
    shown = b""
    while words not in terminal.as_text(shown):
        more = terminal.read()
        assert more, terminal.as_text(shown)
        shown += more


def test_a_long_test_is_started_steered_and_ended_from_the_keyboard(tmp_path):
    bench, folder = tmp_path / "bench.toml", tmp_path / "campaign"
    with SimulatedBench(kind="plate", digitizer="labjack-t7", positions=3) as simulated:
        save_bench(bench, simulated.bench)
        specimens = ("--specimen", "A", "--specimen", "B", "--position", "3", "--position", "2")
        terminal = Terminal(
            "run", "inclined-plane", "--bench", bench, "--campaign", folder, *specimens
        )
        terminal.converse(until="Start recording. Then")
        terminal.type("yes")
        read_until(terminal, "Under voltage at 4.5 kV")
        terminal.type("failed 3 a hole")
        read_until(terminal, "seen to fail")
        terminal.type("positions")
        read_until(terminal, "ended: seen to fail")
        terminal.type("end the pump broke")
        assert terminal.converse() == 0
    assert "This test needs up to" in terminal.text
    with open_campaign(folder) as campaign:
        found = {campaign.get(Run, o.run).specimen: o for o in campaign.all(Outcome)}
    assert (found["A"].result, found["A"].note) == ("failed", "a hole")
    assert (found["B"].result, found["B"].summary["end"]) == ("cut short", "ended early")


def test_an_unsuitable_bench_is_refused_before_any_nameplate_is_asked_for(tmp_path):
    bench, folder = tmp_path / "bench.toml", tmp_path / "campaign"
    with SimulatedBench(kind="plate", positions=2, source="keysight-ac6800") as simulated:
        simulated.bench.source.max_kv = 4
        save_bench(bench, simulated.bench)
        terminal = Terminal(
            "run", "inclined-plane", "--bench", bench, "--campaign", folder, "--specimen", "A"
        )
        assert terminal.converse() != 0
    assert "At position 1, the recipe needs 4.5 kV" in terminal.text
    assert "Register A" not in terminal.text
