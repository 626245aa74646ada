"""What the engine asks of each instrument, whoever made it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from creepage.conductivity import ConductivityReading
from creepage.errors import CreepageError
from creepage.waveform import Waveform

#: Called between polls, chunks and ramp steps. It raises to cut the work short.
Interrupt = Callable[[], None]


def never() -> None:
    """The default `Interrupt`."""


class InstrumentError(CreepageError):
    """An instrument did not answer, or not as it should. Reconnect before asking again."""


class Unsupported(InstrumentError):
    """The instrument cannot do what was asked, so trying again will not help."""


class SourceTripped(InstrumentError):
    """The source was switched off for a fault, and stays off until the operator resets it."""


def model_name(identity: str) -> str:
    """The maker and the model, for people."""
    return " ".join(part.strip() for part in identity.split(",")[:2])


class Instrument(ABC):
    #: The instrument's own answer to "who are you".
    identity: str

    @property
    def simulated(self) -> bool:
        return "SIMULATED" in self.identity.upper()

    @abstractmethod
    def close(self) -> None:
        """Drop the link. It never raises, and leaves the instrument as it is."""


@dataclass(frozen=True)
class ChannelSetup:
    number: int
    #: The screen must span at least ± this many volts at the probe tip.
    peak_v: float
    probe: float = 1.0


@dataclass(frozen=True)
class ScopeSetup:
    channels: tuple[ChannelSetup, ...]
    duration_s: float
    min_rate_hz: float = 50_000.0


class Scope(Instrument):
    #: The most volts that one channel can show at 1:1.
    max_peak_v: ClassVar[float] = 20.0
    #: How long ago the last record had ended when `capture` returned it.
    transfer_s: float = 0.0

    @abstractmethod
    def capture(self, setup: ScopeSetup, interrupt: Interrupt = never) -> Waveform:
        """Apply `setup`, read it back, and take one fresh record at 1 MΩ.

        The record is at least as long and as fast as asked. Its channels come in the order of
        `setup.channels`, as raw codes scaled to volts at the probe tip. Its `details` hold
        `identity` and the settings that were read back.
        """


@dataclass(frozen=True)
class SampleBlock:
    #: Of its first sample, counted from `start`, lost samples included.
    index: int
    #: The positions in order, then the voltage if any, as integer codes scaled to volts at the
    #: probe tip. Its `details` hold `identity` and the settings that were read back.
    waveform: Waveform
    #: How long after the start of a scan each channel is sampled.
    skews_s: tuple[float, ...]
    #: Why samples are missing before `index`, in words.
    lost: str = ""


class Digitizer(Instrument):
    """It samples all the inputs of its bench, without a break and in real time."""

    @abstractmethod
    def start(self) -> None:
        """Apply the bench's settings, read them back, and start at index 0."""

    @abstractmethod
    def read(self, interrupt: Interrupt = never) -> SampleBlock:
        """The next 0.1 s or so. A block is never empty and has no gap inside it.

        It raises `InstrumentError` within 1.5 s on a dead or silent link, and on a loss of
        unknown length. Reconnect then, and time the gap by the clock.
        """


@dataclass(frozen=True)
class Climate:
    temperature_c: float
    humidity_pct: float
    running: bool = True
    #: Alarms and the reason for a stop, in words.
    alarms: tuple[str, ...] = ()
    #: The set points, where the chamber tells them.
    target: tuple[float, float] | None = None
    #: What needs attention although the chamber runs on, such as a low water tank.
    warnings: tuple[str, ...] = ()


class Chamber(Instrument):
    @abstractmethod
    def hold(self, temperature_c: float, humidity_pct: float) -> None:
        """Run at these set points, with humidity on, and read them back."""

    @abstractmethod
    def read(self) -> Climate:
        """The measured climate, in Celsius whatever the panel shows."""


class Meter(Instrument):
    @abstractmethod
    def read(self) -> ConductivityReading:
        """A reading that has been repeated and found stable."""


class Source(Instrument):
    """A programmable supply on the test transformer's primary. Connecting switches it off."""

    @abstractmethod
    def arm(self, kilovolts: float) -> None:
        """Verify 0 V, set the limits and the watchdog, and read them back. Nothing goes live."""

    @abstractmethod
    def energise(self, measure_kv: Callable[[], float], interrupt: Interrupt = never) -> None:
        """Ramp to the armed voltage, checking the ratio against `measure_kv` on the way.

        Any failure or interruption switches the output off. Each call needs its own `arm`.
        """

    @abstractmethod
    def check(self) -> None:
        """Feed the watchdog. On a trip or a current limit, switch off and raise `SourceTripped`."""

    @abstractmethod
    def off(self) -> None:
        """Switch off and read it back. If this raises, the state is unknown."""

    @abstractmethod
    def reset(self) -> None:
        """Clear a latched trip, with the output verified off first."""
