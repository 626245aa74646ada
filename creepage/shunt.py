"""From the volts that the scope sees to the amperes through the specimen."""

from creepage.units import require_between


def amperes_per_volt(shunt_ohm: float, input_ohm: float = 1e6) -> float:
    """The scope's input is in parallel with the shunt: 10 kΩ into 1 MΩ would read 1 % low."""
    require_between(shunt_ohm, 1e-4, 1e7, "Ω", "A shunt")
    require_between(input_ohm, 1, float("inf"), "Ω", "An input resistance")
    return 1 / shunt_ohm + 1 / input_ohm


def usual_input_ohm(probe_ratio: float) -> float:
    """A passive probe divides by adding resistance to the scope's 1 MΩ."""
    return 1e6 * max(probe_ratio, 1)
