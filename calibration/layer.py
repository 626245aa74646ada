"""The conductivity of a wet pollution layer, from its conductance and the specimen's shape."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from calibration.salinity import at_20_c, factor_b, temperature_flags
from calibration.working import Step
from creepage.errors import CreepageError
from creepage.readers.table import read_table
from creepage.units import require_between


@dataclass(frozen=True)
class Layer:
    conductivity_20_s: float
    steps: list[Step]
    flags: list[str]

    @property
    def working(self) -> list[str]:
        return [step.line for step in self.steps]


def layer_conductivity(
    volts: float, amperes: float, form_factor: float, temperature_c: float
) -> Layer:
    """K = F·I/U, corrected to 20 °C. The current must be the layer's own, resistive one."""
    require_between(volts, 1, 1e6, "V", "A voltage")
    require_between(amperes, 1e-9, 100, "A", "A current")
    require_between(form_factor, 0.01, 1000, "", "A form factor")
    require_between(temperature_c, 0, 50, "°C", "A layer temperature")
    conductance_us = 1e6 * amperes / volts
    layer_us = form_factor * conductance_us
    corrected_us = at_20_c(layer_us, temperature_c)
    correction = f"Kθ·[1 − {factor_b(temperature_c):.6f} × ({temperature_c:g} − 20)]"
    steps = [
        Step("G", ["I/U", f"{amperes:g} A / {volts:g} V"], f"{conductance_us:.5g} µS"),
        Step("Kθ", ["F·G", f"{form_factor:.5g} × {conductance_us:.5g}"], f"{layer_us:.5g} µS"),
        Step("K20", [correction], f"{corrected_us:.4g} µS"),
    ]
    return Layer(corrected_us / 1e6, steps, temperature_flags("layer", temperature_c))


def form_factor_of(profile: Sequence[tuple[float, float]]) -> float:
    """∫ dl / (π·d), over points (distance along the creepage path, diameter) in one unit.

    Between points the surface is taken as a cone, for which the integral is exact.
    """
    if len(profile) < 2 or min(diameter for _, diameter in profile) <= 0:
        raise CreepageError("A profile needs two points or more, each with a diameter above 0.")
    total = 0.0
    for (start, near), (stop, far) in pairwise(profile):
        if stop <= start:
            raise CreepageError(
                f"The profile goes from {start:g} to {stop:g}. Distances must rise."
            )
        mean = near if math.isclose(near, far) else (far - near) / math.log(far / near)
        total += (stop - start) / (math.pi * mean)
    return total


def read_profile(path: Path) -> list[tuple[float, float]]:
    rows = read_table(path, ("distance_mm", "diameter_mm"))
    return [(row.number("distance_mm"), row.number("diameter_mm")) for row in rows]
