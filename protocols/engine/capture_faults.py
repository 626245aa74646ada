"""What is wrong with a record, found while the specimen is still mounted."""

import numpy as np

from creepage.analysis.faults import clipped_channels, mains_fault
from creepage.capture_flags import voltage_out_of_tolerance
from creepage.monitoring.analyser import converter_step
from creepage.waveform import CURRENT, Waveform
from instruments.bench import Bench
from instruments.roles import Climate
from instruments.scopes.ranging import FIXED_RANGE, range_used
from protocols.bench.status import Measurement
from protocols.engine.chamber import within
from protocols.recipes.plan import Step
from protocols.recipes.recipe import Recipe
from protocols.wording import describe_climate

#: From the bottom of an 8-bit scope's screen to its top.
SCOPE_STEPS = 256


def capture_faults(
    record: Measurement, recipe: Recipe, step: Step, climate: Climate, bench: Bench
) -> list[str]:
    """Each starts with a fixed phrase and a colon, so that a dataset can be filtered by it."""
    found = clipped_channels(record.raw)
    metrics, wanted = record.metrics, recipe.record
    if fault := mains_fault(record.waveform, metrics, wanted.min_current_ma, bench.mains_hz):
        found.append(fault)
    elif poor := poor_range(record.raw, wanted.min_range_pct):
        found.append(poor)
    least_hz = wanted.least_rate_hz(on_digitizer=bench.digitizer is not None)
    if record.raw.rate < least_hz * 0.999:
        found.append(f"slow sampling: {record.raw.rate:.0f} S/s, not {least_hz:.0f}")
    if step.kilovolts and (
        wrong := voltage_out_of_tolerance(
            record.measured_kv, step.kilovolts, recipe.voltage.tolerance_pct
        )
    ):
        found.append(wrong)
    if recipe.climate and step.climate and not within(climate, step.climate, recipe.climate):
        measured_climate = describe_climate(climate.temperature_c, climate.humidity_pct)
        found.append(f"climate out of tolerance: {measured_climate}")
    return found


def poor_range(raw: Waveform, least_pct: float) -> str:
    """A digitizer's range is fixed, so its current must span as many steps as a scope's would."""
    if FIXED_RANGE not in raw.details:
        used_pct = 100 * range_used(raw, 0)
        text = f"poor range: the current fills {used_pct:.0f} % of the screen"
        return text if used_pct < least_pct else ""
    current = raw.channel(CURRENT)
    steps = np.ptp(current.values) / converter_step(current)
    if steps >= SCOPE_STEPS * least_pct / 100:
        return ""
    return f"poor range: the current spans only {steps:.0f} steps of the digitizer"
