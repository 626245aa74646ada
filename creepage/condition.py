"""The condition of a record: its voltage, and the air round the specimen."""

from dataclasses import dataclass


def describe_voltage(kilovolts: float, form: str = "g") -> str:
    """A trough is tested at a few hundred volts, and nobody calls those kilovolts."""
    return f"{kilovolts * 1e3:{form}} V" if 0 < kilovolts < 1 else f"{kilovolts:{form}} kV"


@dataclass(frozen=True)
class Condition:
    voltage_kv: float
    #: None where it is not known, as in many imported files.
    temperature_c: float | None = None
    humidity_pct: float | None = None
    #: The climate is what a recipe asked for. Otherwise it is a reading, which scatters.
    nominal: bool = False

    def __str__(self) -> str:
        """Such as "10 kV (28 °C, 70 %RH)"."""
        climate = ((self.temperature_c, "°C"), (self.humidity_pct, "%RH"))
        known = [f"{round(value, 1):g} {unit}" for value, unit in climate if value is not None]
        return describe_voltage(self.voltage_kv) + (f" ({', '.join(known)})" if known else "")
