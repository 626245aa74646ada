"""What is wrong with a record, found while the specimen is still mounted."""

from creepage.capture_flags import open_lead, voltage_out_of_tolerance
from instruments.roles import Climate
from instruments.scopes.ranging import range_used
from protocols.bench.status import Measurement
from protocols.engine.chamber import within
from protocols.recipes.recipe import Recipe, Voltage
from protocols.wording import describe_climate

MAINS_TOLERANCE = 0.03


def capture_faults(
    record: Measurement, recipe: Recipe, kilovolts: float, climate: Climate, mains_hz: float
) -> list[str]:
    """Each starts with a fixed phrase and a colon, so that a dataset can be filtered by it."""
    found = clipped_channels(record)
    metrics, wanted = record.metrics, recipe.record
    if no_current := open_lead(metrics.harmonics_a[0] * 1e3, wanted.min_current_ma):
        found.append(no_current)
    elif abs(metrics.fundamental_hz / mains_hz - 1) > MAINS_TOLERANCE:
        found.append(f"wrong frequency: {metrics.fundamental_hz:.1f} Hz, not {mains_hz:g} Hz")
    elif (used_pct := 100 * range_used(record.raw, 0)) < wanted.min_range_pct:
        found.append(f"poor range: the current fills {used_pct:.0f} % of the screen")
    if record.raw.rate < wanted.min_rate_hz * 0.999:
        found.append(f"slow sampling: {record.raw.rate:.0f} S/s, not {wanted.min_rate_hz:.0f}")
    if wrong := wrong_voltage(record.measured_kv, kilovolts, recipe.voltage):
        found.append(wrong)
    if recipe.climate and not within(climate, recipe.climate):
        measured_climate = describe_climate(climate.temperature_c, climate.humidity_pct)
        found.append(f"climate out of tolerance: {measured_climate}")
    return found


def clipped_channels(record: Measurement) -> list[str]:
    return [
        f"clipped: the {channel.name} channel ran off the screen"
        for channel in record.raw.channels
        if channel.clipped
    ]


def wrong_voltage(measured_kv: float | None, kilovolts: float, wanted: Voltage) -> str:
    return voltage_out_of_tolerance(measured_kv, kilovolts, wanted.tolerance_pct)
