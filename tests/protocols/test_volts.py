from types import SimpleNamespace

from creepage.capture_flags import voltage_out_of_tolerance
from creepage.overvoltage import OvervoltageRating, describe_curve, parse_curve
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


def test_flags_and_ratings_give_low_voltages_in_volts():
    assert voltage_out_of_tolerance(0.2, 0.23, 5).endswith("200 V, not 230 V")
    refusal = OvervoltageRating(0.275).refusal(0.4, 10)
    assert "400 V is above" in refusal and "of 275 V" in refusal
    curve = [[0.335, 5], [0.4, 1]]
    assert describe_curve(curve) == "335 V for 5 s; 400 V for 1 s"
    assert parse_curve(describe_curve(curve), 0.275) == curve
