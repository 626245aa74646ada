"""What a prompt asks a person to do on the rig, as values. Its text says the same in words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mount:
    specimen: str
    kind: str
    area_cm2: float
    coating: str | None
    salt_g_per_l: float
    position: int = 1


@dataclass(frozen=True)
class TakeOut:
    position: int


@dataclass(frozen=True)
class SetVoltage:
    kilovolts: float
    #: The voltage is being measured, and the prompt goes away once it holds.
    watched: bool = False


@dataclass(frozen=True)
class Wet:
    """Start the fog, or pour the trough."""


@dataclass(frozen=True)
class SetClimate:
    temperature_c: float
    humidity_pct: float


@dataclass(frozen=True)
class ReadClimate:
    pass


@dataclass(frozen=True)
class ReadNameplate:
    pass


@dataclass(frozen=True)
class MeasureBeaker:
    washed: Mount
    volume_ml: float
    #: It holds the clean wash water alone.
    blank: bool = False


Task = Mount | TakeOut | SetVoltage | Wet | SetClimate | ReadClimate | ReadNameplate | MeasureBeaker
