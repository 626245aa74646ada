"""The rules for energising, which hold whoever made the supply.

This is not a safety system: interlocks, earthing and the emergency stop are hardware.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass

from creepage.condition import describe_voltage
from instruments.bench_tables import SourceSettings
from instruments.driver import Driver, wait_until
from instruments.roles import InstrumentError, Interrupt, Source, SourceTripped, Unsupported, never

STEP_S = 0.2
#: The ratio is first checked low, where even a tenfold mistake stays within the test voltage.
CHECKPOINTS = (0.1, 0.5, 1.0)
#: What the divider and the scope may add to a reading at the ceiling.
MEASURING_ERROR = 0.03


class Supply(Driver[SourceSettings]):
    """A programmable AC supply. Volts are rms, on the transformer's primary."""

    @abstractmethod
    def switch_off(self) -> None:
        """Output off and 0 V, both read back; then the watchdog off."""

    @abstractmethod
    def prepare(self, volts: float, hertz: float) -> None:
        """With the output off, set range, limits and watchdog for `volts`, and read them back."""

    @abstractmethod
    def switch_on(self) -> None: ...

    @abstractmethod
    def set_volts(self, volts: float) -> None: ...

    @abstractmethod
    def faults(self, volts: float | None) -> list[str]:
        """Trips and limits in words, and any way in which it is not giving `volts` (None: off)."""

    @abstractmethod
    def clear(self) -> None:
        """Clear its own trips. The output has been verified off."""


@dataclass
class Latch:
    """Why the source tripped. The station keeps it, so that it outlives a connection."""

    cause: str = ""


class GuardedSource(Source):
    def __init__(self, connect: Callable[[], Supply], mains_hz: float, latch: Latch) -> None:
        self._connect, self._mains_hz, self._latch = connect, mains_hz, latch
        self._armed_kv: float | None = None
        #: What the supply should be giving; None while its output should be off.
        self._volts: float | None = None
        self._supply = self._connect_off()
        self._settings, self._clock = self._supply.settings, self._supply.clock
        self.identity = self._supply.identity

    def arm(self, kilovolts: float) -> None:
        self.off()
        if not 0 < kilovolts <= self._settings.max_kv:
            raise Unsupported(
                f"The source cannot be armed for {describe_voltage(kilovolts)}:"
                f" max_kv in the bench file is {describe_voltage(self._settings.max_kv)}."
                " Choose a voltage above zero and within it."
            )
        self._prepare(kilovolts)
        self._armed_kv = kilovolts

    def energise(self, measure_kv: Callable[[], float], interrupt: Interrupt = never) -> None:
        kilovolts, self._armed_kv = self._armed_kv, None
        if kilovolts is None:
            raise Unsupported("The source is not armed. Arm it, then energise.")
        try:
            interrupt()
            # It may have been reset or retuned while it waited for the operator.
            self.off()
            self._prepare(kilovolts)
            with self._tripping():
                self._volts = 0.0
                self._supply.switch_on()
            reached_kv = 0.0
            for fraction in CHECKPOINTS:
                self._ramp(reached_kv, fraction * kilovolts, interrupt)
                reached_kv = fraction * kilovolts
                self._check_ratio(reached_kv, measure_kv(), kilovolts)
        except BaseException:
            self.off()
            raise

    def check(self) -> None:
        if self._latch.cause:
            raise self._trip(self._latch.cause)
        with self._tripping():
            faults = self._supply.faults(self._volts)
        if faults:
            raise self._trip(" ".join(faults))

    def off(self) -> None:
        self._armed_kv = self._volts = None
        try:
            self._supply.switch_off()
        except InstrumentError:
            self._supply.close()
            self._supply = self._connect_off()

    def reset(self) -> None:
        self.off()
        self._supply.clear()
        self._latch.cause = ""
        self.check()

    def close(self) -> None:
        """A live source is never just left, and whoever reconnects learns that it went off."""
        if self._volts is not None:
            with suppress(InstrumentError):
                self._trip("Its link was closed while it was live.")
        self._supply.close()

    def _connect_off(self) -> Supply:
        try:
            with ExitStack() as unless_off:
                supply = unless_off.enter_context(closing(self._connect()))
                supply.switch_off()
                unless_off.pop_all()
        except InstrumentError as error:
            unknown = "The state of the source is unknown: treat it as live."
            raise type(error)(f"{unknown} {error}") from error
        return supply

    def _primary_v(self, kilovolts: float) -> float:
        return kilovolts * 1000 / self._settings.transformer_ratio

    def _prepare(self, kilovolts: float) -> None:
        self.check()
        self._supply.prepare(self._primary_v(kilovolts), self._mains_hz)

    def _ramp(self, from_kv: float, to_kv: float, interrupt: Interrupt) -> None:
        # Each step waits afresh, so that a delay is never made up by a jump.
        steps = math.ceil((to_kv - from_kv) / (self._settings.ramp_kv_s * STEP_S))
        for step in range(1, steps + 1):
            wait_until(self._clock, self._clock.monotonic() + STEP_S, interrupt)
            self.check()
            if self._volts is None:
                raise InstrumentError("The source was switched off during its ramp. Arm it again.")
            with self._tripping():
                self._volts = self._primary_v(from_kv + (to_kv - from_kv) * step / steps)
                self._supply.set_volts(self._volts)
        wait_until(self._clock, self._clock.monotonic() + STEP_S, interrupt)
        self.check()

    def _check_ratio(self, expected_kv: float, measured_kv: float, armed_kv: float) -> None:
        self.check()
        share = measured_kv / expected_kv
        within_ceiling = share * armed_kv <= self._settings.max_kv * (1 + MEASURING_ERROR)
        if not (abs(share - 1) * 100 <= self._settings.ratio_tolerance_pct and within_ceiling):
            raise self._trip(
                f"The scope measured {describe_voltage(measured_kv, '.3g')} where"
                f" {describe_voltage(expected_kv, '.3g')} was due."
                " Check transformer_ratio and divider_ratio in the bench file, and the wiring."
            )

    @contextmanager
    def _tripping(self) -> Iterator[None]:
        """Losing touch with a live source is a trip too."""
        try:
            yield
        except InstrumentError as error:
            if self._volts is None:
                raise
            raise self._trip(str(error)) from error

    def _trip(self, cause: str) -> SourceTripped:
        """The error to raise. If the source cannot be switched off, that is raised instead."""
        self._latch.cause = cause
        self.off()
        return SourceTripped(f"The source tripped, and is off until it is reset. {cause}")
