from types import SimpleNamespace

from instruments.simulated.bench import SimulatedBench
from protocols.bench.supervisor import describe_seen
from protocols.recipes.recipe import load_recipe
from protocols.recipes.suitability import unsuitable


def test_a_live_trough_is_described_in_volts():
    seen = SimpleNamespace(trusted_kv=0.2301, metrics=SimpleNamespace(rms_a=0.002))
    assert describe_seen(seen) == "230 V and 2 mA"


def test_a_source_too_weak_for_a_trough_is_described_in_volts():
    with SimulatedBench(kind="trough", source="keysight-ac6800") as simulated:
        simulated.bench.source.max_kv = 0.15
        reason = unsuitable(simulated.bench, load_recipe("trough"))
    assert "230 V, and the source's ceiling is 150 V" in reason
