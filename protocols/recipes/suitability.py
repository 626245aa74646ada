"""Whether a bench can serve a run."""

import math
from typing import Any

from creepage.campaign.key_words import describe_key, describe_value
from creepage.condition import describe_voltage
from creepage.overvoltage import OvervoltageRating
from instruments.bench import Bench
from protocols.recipes.recipe import Recipe

HEAVY_LEAKAGE_MA = 250.0
#: A short circuit under this share of what the recipe's shunt must carry is as small as leakage.
LEAST_SHORT_CIRCUIT_SHARE = 0.1
#: The settings of a bench file, or of its scope, on which stored numbers depend.
_CIRCUIT = (
    "mains_hz",
    "shunt_ohm",
    "series_ohm",
    "divider_ratio",
    "current_probe",
    "voltage_probe",
    "current_input",
    "voltage_input",
)


def unsuitable(whole: Bench, recipe: Recipe, position: int = 1) -> str:
    """Why this bench must not energise this recipe there; empty if it may."""
    if position > whole.position_count:
        return f"The bench has no position {position}. Use the bench file that the test began with."
    bench = whole.at(position)
    shunt, most_kv = recipe.shunt, max(recipe.voltage.levels_kv)
    name = bench.input_role
    least_hz = recipe.record.least_rate_hz(on_digitizer=True)
    if bench.shunt_ohm > shunt.max_ohm:
        lack = (
            f"a shunt of at most {shunt.max_ohm:g} Ω, and the bench's is {bench.shunt_ohm:g} Ω,"
            f" which would cap the current and put the test voltage on the {name}"
        )
    elif bench.shunt_rated_ma and bench.shunt_rated_ma < shunt.rated_ma:
        lack = f"a shunt rated for {shunt.rated_ma:g} mA, not {bench.shunt_rated_ma:g} mA"
    elif shunt.isolating_transformer and not bench.isolating_transformer:
        lack = f"an isolating transformer, without which the {name} would be tied to the mains"
    elif bench.source and most_kv > bench.source.max_kv:
        ceiling = describe_voltage(bench.source.max_kv)
        lack = f"{describe_voltage(most_kv)}, and the source's ceiling is {ceiling}"
    elif recipe.long_test and not bench.has_voltage:
        lack = "a voltage input, since only the time under voltage counts"
    elif resistor := _series_resistor_lacking(bench, recipe):
        lack = resistor
    elif _leakage_lowers_the_reading(bench, recipe):
        lack = (
            "the divider before the series resistor (voltage_at_supply), where the leakage current"
            " does not lower its reading"
        )
    elif peak := _peak_out_of_range(bench, recipe):
        lack = f"the digitizer to reach a peak of {peak}"
    elif bench.digitizer and bench.digitizer.rate_hz < least_hz:
        return (
            f"The recipe needs {least_hz:,.0f} samples a second, and the digitizer is set to"
            f" {bench.digitizer.rate_hz:,.0f}. Raise rate_hz in the bench file, or lower the"
            " recipe's record.min_digitizer_rate_hz."
        )
    else:
        return ""
    the = f"At position {position}, the" if whole.position_count > 1 else "The"
    return f"{the} recipe needs {lack}. Change the rig, then its bench file."


def _series_resistor_lacking(bench: Bench, recipe: Recipe) -> str:
    """Flashovers and verdicts are judged by it, and its default is that of an arrester's rig."""
    if recipe.withstand and not bench.series_ohm:
        return (
            "the short-circuit current for its verdict, so series_ohm cannot be 0: it includes the"
            " impedance of the transformer"
        )
    limit_ma = recipe.long_test.limit_ma if recipe.long_test else None
    most_ma = 1e6 * max(recipe.voltage.levels_kv) / (bench.series_ohm + bench.shunt_ohm)
    least_ma = limit_ma or LEAST_SHORT_CIRCUIT_SHARE * recipe.shunt.rated_ma
    if not recipe.watched or most_ma >= least_ma:
        return ""
    harm = "leakage would pass for a flashover"
    if limit_ma:
        harm = f"the limit of {limit_ma:g} mA could never be reached"
    return (
        f"a smaller series resistor: the bench's {bench.series_ohm:g} Ω lets only {most_ma:.3g} mA"
        f" through, so {harm}"
    )


def _leakage_lowers_the_reading(bench: Bench, recipe: Recipe) -> bool:
    """By so much that a long test's time would stop counting."""
    if bench.voltage_at_supply or not recipe.long_test:
        return False
    drop_kv = (recipe.long_test.limit_ma or HEAVY_LEAKAGE_MA) * bench.series_ohm / 1e6
    return drop_kv > min(recipe.voltage.levels_kv) * recipe.voltage.tolerance_pct / 100


def _peak_out_of_range(bench: Bench, recipe: Recipe) -> str:
    """A clipped signal reads low, so a failure or too high a voltage would go unseen."""
    inputs, wanted, voltage = bench.digitizer, recipe.long_test, recipe.voltage
    if not (inputs and wanted):
        return ""
    peak_ma = math.sqrt(2) * (wanted.limit_ma or 0)
    if peak_ma > 1e3 * inputs.range_v * inputs.current_probe * bench.current_gain:
        return f"{peak_ma:.0f} mA, which takes a smaller shunt or an attenuator"
    peak_kv = math.sqrt(2) * max(voltage.levels_kv) * (1 + voltage.tolerance_pct / 100)
    if 1e3 * peak_kv > inputs.range_v * inputs.voltage_probe * bench.divider_ratio:
        return f"{describe_voltage(peak_kv, '.3g')}, which takes an attenuator after the divider"
    return ""


def circuit_changes(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """Between two benches as they are stored."""
    old, new = _with_inputs(before), _with_inputs(after)
    return [
        f"{describe_key(key)} from {describe_value(key, old[key])}"
        f" to {describe_value(key, new[key])}"
        for key in _CIRCUIT
        if old[key] != new[key]
    ]


def _with_inputs(bench: dict[str, Any]) -> dict[str, Any]:
    if not (scope := bench["scope"]):
        return {**bench, **bench["digitizer"]}
    inputs = {"current_input": scope["current_channel"], "voltage_input": scope["voltage_channel"]}
    return {**bench, **scope, **inputs}


def overvoltage_refusal(rating: OvervoltageRating, recipe: Recipe) -> str:
    """Why this specimen must not have this recipe's voltages; empty if it may."""
    return rating.refusal(max(recipe.voltage.levels_kv), recipe.least_energised_s)
