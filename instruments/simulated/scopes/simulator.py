"""What every simulated oscilloscope does: its inputs, its run state and its memory."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from instruments.simulated.scpi import Flag, Number, Request, ScpiError, ScpiSimulator, command

Volts = NDArray[np.float64]
#: (samples, interval in seconds) → volts at each input that is wired.
Inputs = Callable[[int, float], Mapping[int, Volts]]

SERIAL = "SIMULATED"

#: Settings that the front end reads by name, under whatever header a family gives them.
ON = Flag("on")
INVERT = Flag("invert")
PROBE = Number("probe", 1.0, 0.001, 10_000)
SCALE = Number("scale", 1.0, 1e-6, 1e6)
OFFSET = Number("offset", 0.0, -1e6, 1e6)
TIMEBASE = Number("timebase", 1e-3, 1e-9, 100)
DELAY = Number("delay", 0.0, -1e3, 1e3)
LEVEL = Number("level", 0.0)

#: Keysight's and Rigol's queries for the last six fields of their preambles.
PREAMBLE_QUERIES = [
    f"WAVeform:{axis}{field}?" for axis in "XY" for field in ("INCrement", "ORigin", "REFerence")
]

_FIFTY_OHM_GAIN = 50 / 10_050  # across a 10 kΩ shunt
_CONVERTER_DIVISIONS = 5.2
#: Deeper records are interpolated, so that a leftover depth cannot exhaust the computer.
_MOST_SAMPLES = 1_400_000
_MOST_POINTS_SENT = 25_000_000


class Phase(Enum):
    RUNNING = auto()
    #: Told to arm, but its status still says "stopped".
    ARMING = auto()
    ARMED = auto()
    STOPPED = auto()


@dataclass(frozen=True)
class ScopeMemory:
    volts: dict[int, Volts]
    span_s: float
    points: int


def block(data: bytes, digits: int = 0) -> bytes:
    length = str(len(data)).zfill(digits)
    return f"#{len(length)}{length}".encode() + data


class ScopeSimulator(ScpiSimulator):
    """A shot ends as soon as its armed state has been seen, or its data are asked for.

    The settings `coupling`, `impedance`, `mode` and `source` are understood through the words
    below, and a family without one of them leaves it out.
    """

    channels = 4
    sends_blocks = True
    divisions: ClassVar[int] = 10
    most_volts_per_division: ClassVar[float] = 10.0
    #: The first status after arming still describes the old record.
    status_lags: ClassVar[bool] = False
    #: Settings that it drops without a word while stopped.
    frozen_when_stopped: ClassVar[tuple[str, ...]] = ()
    #: What a careless last user might leave behind, in the scope's own commands.
    hostile: ClassVar[tuple[str, ...]]

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self._inputs = inputs
        #: Clear it for a scope on batteries, whose line trigger never fires.
        self.has_mains = True
        #: Records taken with 50 Ω across the shunt.
        self.shots_at_fifty_ohm = 0
        self.restart()
        self.put("on", True, 2)  # as the bench was left, though not the default

    @abstractmethod
    def depth(self) -> int:
        """The points that a shot would hold now."""

    def samples_to_take(self) -> int:
        return self.depth()

    def span_s(self) -> float:
        return self.divisions * self.get("timebase")

    def rolls(self) -> bool:
        return self.word("sweep_mode") == "ROLL"

    def centre_v(self, number: int) -> float:
        """The voltage in the middle of the screen."""
        return -self.get("offset", number)

    def probe_factor(self, number: int) -> float:
        return self.get("probe", number)

    def is_fifty_ohm(self, number: int) -> bool:
        return self.word("impedance", number) == "FIFTY" or "50" in self.word("coupling", number)

    def word(self, name: str, number: int = 1) -> str:
        return str(self.get(name, number)).upper() if name in self._defaults else ""

    def shares_memory(self) -> bool:
        """Whether both channels of a pair are on."""
        return any(self.get("on", first) and self.get("on", first + 1) for first in (1, 3))

    def transfer_source(self) -> int:
        return int(self.get("transfer_source")[-1])

    def channels_on(self) -> list[int]:
        return [number for number in range(1, self.channels + 1) if self.get("on", number)]

    def leave_hostile_settings(self) -> None:
        for line in self.hostile:
            self.handle(line)
        if self.errors:
            raise self.errors.popleft()

    def restart(self) -> None:
        super().restart()
        self.phase = Phase.RUNNING
        #: Latched by each record, until a client reads it.
        self.new_record = False
        self._record: ScopeMemory | None = None
        self._last_seen: Phase | None = None
        self.put("on", True)

    def put(self, name: str, value: Any, number: int = 1) -> None:
        super().put(name, value, number)
        if self.phase is Phase.RUNNING:
            self._record = None

    def change(self, name: str, value: Any, number: int) -> None:
        if name in self.frozen_when_stopped and self.phase is Phase.STOPPED:
            return
        if name == "probe":
            for follower in ("scale", "offset"):
                if follower in self._defaults:
                    at_input = self.get(follower, number) / self.get("probe", number)
                    self.put(follower, at_input * value, number)
        if name == "scale":
            probe = self.probe_factor(number)
            value = min(max(value, 1e-3 * probe), self.most_volts_per_division * probe)
        super().change(name, value, number)

    def run(self) -> None:
        self.phase = Phase.RUNNING

    def halt(self) -> None:
        if self.phase is Phase.RUNNING:
            self._record = None  # taken only if someone asks for it
        self.phase = Phase.STOPPED

    def arm(self) -> None:
        self.phase = Phase.ARMING if self.status_lags else Phase.ARMED
        self._last_seen = None

    def force_trigger(self) -> None:
        if self.phase in (Phase.ARMING, Phase.ARMED) and not self.rolls():
            self.shoot()

    def poll(self) -> Phase:
        """The state that a status query shows."""
        if self._last_seen is self.phase is Phase.ARMING:
            self.phase = Phase.ARMED
        elif self._last_seen is self.phase is Phase.ARMED:
            self.await_trigger()
        self._last_seen = self.phase
        return self.phase

    def await_trigger(self) -> None:
        source = self.word("source")
        on_line = source in ("LINE", "AC", "ACLINE")
        if self.has_mains if on_line else source.startswith("C"):
            self.force_trigger()

    def record(self, *, refresh: bool = False) -> ScopeMemory:
        """The record in memory. While running, `refresh` moves on to a newer one."""
        # A client that trusted the lagging status gets the old record.
        if self._last_seen is not Phase.ARMING:
            self.await_trigger()
        if self._record is None or (refresh and self.phase is Phase.RUNNING):
            self._record = self._sample()
        return self._record

    def shoot(self) -> None:
        self._record = self._sample()
        self.phase, self.new_record = Phase.STOPPED, True

    def take_new_record_flag(self) -> bool:
        if self._last_seen is not Phase.ARMING:
            self.await_trigger()
        flag, self.new_record = self.new_record, False
        return flag

    def screen(self, number: int, points: int) -> Volts:
        """A channel's record on `points` samples, in divisions above the middle of the screen."""
        volts = self.record().volts.get(number)
        if volts is None or points > _MOST_POINTS_SENT:
            raise ScpiError(-221, "Settings conflict")
        if points != len(volts):
            positions = np.arange(points) * (len(volts) / points)
            volts = np.interp(positions, np.arange(len(volts)), volts)
        return (volts - self.centre_v(number)) / self.get("scale", number)

    def overrun(self, number: int, divisions: float) -> tuple[bool, bool]:
        """Whether the record went more than this far above, and below, the middle."""
        volts = self.record().volts.get(number, np.array([self.centre_v(number)]))
        centre_v, reach_v = self.centre_v(number), divisions * self.get("scale", number)
        return bool(volts.max() > centre_v + reach_v), bool(volts.min() < centre_v - reach_v)

    def start_running(self, request: Request) -> None:
        if self.word("sweep") == "SINGLE":
            self.arm()
        else:
            self.run()

    def stop(self, request: Request) -> None:
        self.halt()

    def force(self, request: Request) -> None:
        self.force_trigger()

    @command("*OPC?")
    def operation_complete(self, request: Request) -> str:
        if not self.status_lags:
            self.await_trigger()
        return "1"

    def _sample(self) -> ScopeMemory:
        samples = min(self.samples_to_take(), _MOST_SAMPLES)
        wired = self._inputs(samples, self.span_s() / samples)
        self.shots_at_fifty_ohm += any(map(self.is_fifty_ohm, self.channels_on()))
        volts = {
            number: self._front_end(number, wired[number] if number in wired else np.zeros(samples))
            for number in self.channels_on()
        }
        return ScopeMemory(volts, self.span_s(), self.depth())

    def _front_end(self, number: int, at_input: Volts) -> Volts:
        coupling, mode = self.word("coupling", number), self.word("mode")
        gain = self.probe_factor(number) * (-1 if self.get("invert", number) else 1)
        if self.is_fifty_ohm(number):
            gain *= _FIFTY_OHM_GAIN
        if mode.startswith("AVE"):
            gain /= 2  # with an earlier shot, taken before the signal came
        volts = at_input * (0.0 if coupling == "GND" else gain)
        if coupling.startswith("A"):
            volts -= volts.mean()
        if mode.startswith(("PEAK", "PDET")):
            volts[: len(volts) // 2 * 2].reshape(-1, 2).sort(axis=1)
        centre_v, reach_v = self.centre_v(number), _CONVERTER_DIVISIONS * self.get("scale", number)
        return np.clip(volts, centre_v - reach_v, centre_v + reach_v, out=volts)
