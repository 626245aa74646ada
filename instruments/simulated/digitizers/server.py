"""What the simulated digitizers share: a sample clock in real time, and their faults."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar, Self

import numpy as np

from creepage.waveform import Samples

#: As `Rig.stream`: samples, their interval and each key's skew → each key's next volts.
Signal = Callable[[int, float, Mapping[int, float]], Mapping[int, Samples]]


class StreamFault(StrEnum):
    #: The buffer overflows, as if nobody had read it.
    OVERFLOW = "overflow"
    #: One packet, or one reply with samples, never arrives.
    LOST_PACKET = "lost_packet"
    #: The stream falls silent until it is started again.
    STALL = "stall"
    #: Every connection is closed.
    DROP = "drop"
    #: As a drop, and new connections are turned away for a while.
    REFUSE = "refuse"


@dataclass
class _Injection:
    fault: StreamFault
    due_s: float
    every_s: float
    times: float
    delay_s: float


@dataclass(frozen=True)
class Scan:
    """What a running stream samples."""

    inputs: Sequence[int]
    interval_s: float
    skews_s: Sequence[float]


class DigitizerServer(ABC):
    """`wiring` gives the key of `signal` that each input number sees. Others are at 0 V."""

    #: How much signal is made at a time.
    chunk_s: ClassVar[float]
    possible_faults = tuple(StreamFault)
    address: str

    def __init__(self, signal: Signal, wiring: Mapping[int, int]) -> None:
        #: It may be replaced at any time.
        self.signal = signal
        self.wiring = wiring
        #: The ratio of any probe between a key's signal and its input.
        self.attenuation: dict[int, float] = {}
        self.fired: list[StreamFault] = []
        #: Scans since the stream was last started, lost ones included.
        self.scans = 0
        self._changed = threading.Condition()
        self._scan: Scan | None = None
        self._started_at = self._streamed_s = self._refusing_until = 0.0
        self._waiting: list[_Injection] = []
        self._is_closed = False
        threading.Thread(target=self._keep_sampling, daemon=True).start()

    def inject(
        self, fault: StreamFault | str, *, after: float = 0, times: float = 1, delay_s: float = 0.5
    ) -> None:
        """Fail after `after` more seconds of streaming, and as often again, `times` in all.

        An overflow loses `delay_s` of samples, and a refusal lasts that long or until `heal`.
        """
        with self._changed:
            due_s = self._streamed_s + after
            self._waiting.append(
                _Injection(StreamFault(fault), due_s, max(after, 1), times, delay_s)
            )
            self._fire_due()

    def heal(self) -> None:
        """Forget every fault that has not happened yet."""
        with self._changed:
            self._waiting.clear()
            self._refusing_until = 0.0

    def close(self) -> None:
        with self._changed:
            self._is_closed, self._scan = True, None
            self._changed.notify_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def _acquire(self, volts: Samples) -> None:
        """Convert and store these scans, which have a row for each input of the scan."""

    @abstractmethod
    def _upset(self, fault: StreamFault, delay_s: float) -> None:
        """Make the fault happen now."""

    @property
    def _is_refusing(self) -> bool:
        return self._is_closed or time.monotonic() < self._refusing_until

    def _start(self, scan: Scan) -> None:
        """Hold `_changed`, as for the two methods above."""
        self._scan, self.scans, self._started_at = scan, 0, time.monotonic()
        self._changed.notify_all()

    def _keep_sampling(self) -> None:
        while not self._is_closed:
            if not (scan := self._next_due()):
                continue
            volts = self._volts(scan)  # Unlocked, so that a slow signal does not delay replies.
            with self._changed:
                if scan is self._scan:
                    self._acquire(volts)
                    self.scans += volts.shape[1]
                    self._streamed_s += volts.shape[1] * scan.interval_s
                    self._fire_due()
                    self._changed.notify_all()

    def _next_due(self) -> Scan | None:
        """The scan, if a chunk of it is due. If not, it waits a while."""
        with self._changed:
            left_s = 1.0
            if scan := self._scan:
                ends_s = (self.scans + self._chunk_scans(scan)) * scan.interval_s
                if (left_s := self._started_at + ends_s - time.monotonic()) <= 0:
                    return scan
            self._changed.wait(left_s)
            return None

    def _chunk_scans(self, scan: Scan) -> int:
        return math.ceil(self.chunk_s / scan.interval_s - 1e-6)

    def _volts(self, scan: Scan) -> Samples:
        keys = [self.wiring.get(number) for number in scan.inputs]
        skews_s = {key: s for key, s in zip(keys, scan.skews_s, strict=True) if key is not None}
        count = self._chunk_scans(scan)
        signals, volts = self.signal(count, scan.interval_s, skews_s), np.zeros((len(keys), count))
        for row, key in zip(volts, keys, strict=True):
            if key is not None and key in signals:
                np.divide(signals[key], self.attenuation.get(key, 1), out=row)
        return volts

    def _fire_due(self) -> None:
        for injection in list(self._waiting):
            needs_stream = injection.fault not in (StreamFault.DROP, StreamFault.REFUSE)
            if injection.due_s > self._streamed_s or (needs_stream and not self._scan):
                continue
            injection.due_s, injection.times = (
                injection.due_s + injection.every_s,
                injection.times - 1,
            )
            if injection.times < 1:
                self._waiting.remove(injection)
            if injection.fault is StreamFault.REFUSE:
                lasts_s = math.inf if injection.times == math.inf else injection.delay_s
                self._refusing_until = time.monotonic() + lasts_s
            self.fired.append(injection.fault)
            self._upset(injection.fault, injection.delay_s)
            self._changed.notify_all()
