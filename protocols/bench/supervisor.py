"""What is known of the high voltage, and whether it must go off.

It only thinks: it never waits for an instrument, the disk or a person, so any thread may ask it.
This is not a safety system: interlocks, earthing and the emergency stop are hardware.
"""

import logging
import math
import threading
import time
from collections.abc import Callable

from creepage.condition import describe_voltage
from creepage.overvoltage import OvervoltageRating
from creepage.waveform import VOLTAGE
from instruments.clock import Clock, Instant
from protocols.bench.control import Control, RunFault
from protocols.bench.overvoltage import OvervoltageTimer
from protocols.bench.status import HighVoltageState as State
from protocols.bench.status import Measurement, VoltageStatus
from protocols.journal.events import Gap, VoltageChanged
from protocols.wording import span

log = logging.getLogger(__name__)

#: After this long, someone else may have been at the rig, so the operator is asked again.
CONFIRMATION_HOLDS_S = 900
CLOCK_JUMP_S = 30
#: Up to this factor above the voltage that was asked for, a measurement counts as that voltage.
SETTING_ERROR = 1.02
#: The range widens fivefold after each clipped record, so after this many it cannot.
CLIPPED_RECORDS = 4
OVER_RANGE = (
    "The voltage is beyond the {}'s range, so the time above Uc cannot be judged. Use a larger"
    " divider ratio, or a 10:1 probe."
)
STOP_ASKED = "The test was stopped."


class Supervisor:
    def __init__(
        self,
        clock: Clock,
        engine_patience_s: float,
        trouble: Callable[[], str],
        instrument: str = "scope",
    ) -> None:
        """`trouble` says why the other threads cannot be relied on, or is empty."""
        self._clock, self._patience_s, self._trouble = clock, engine_patience_s, trouble
        self._instrument = instrument
        self._lock = threading.RLock()
        #: What the operator or the source last vouched for, when, and at what voltage.
        self._claim, self._set_kv = State.UNKNOWN, 0.0
        self._claimed: Instant | None = None
        #: The latest record, if it shows voltage and was armed after that claim.
        self._seen: Measurement | None = None
        self._first_record = self._clipped_records = 0
        self._armed: Instant | None = None
        self._control: Control | None = None
        self._timer = OvervoltageTimer(OvervoltageRating(None), None, Instant.of(clock), 0)
        self._beat_at = self._assessed_at = time.monotonic()
        self._assessed = Instant.of(clock)
        self._guarding = False
        self._gaps: list[Gap] = []
        #: From the first word of energising, or the first sight of voltage, until it is confirmed
        #: off and that is on its way to the journal.
        self.may_be_live = False
        self.alarm = ""
        #: Why the voltage had to go off, until the engine takes it.
        self.fault: RunFault | None = None

    @property
    def state(self) -> State:
        return State.LIVE if self._seen else self._claim

    @property
    def set_kv(self) -> float:
        return self._set_kv

    def status(self) -> VoltageStatus:
        now = Instant.of(self._clock)
        with self._lock:
            claimed_at = self._claimed.at if self._claimed else None
            is_fresh = self._timer.has_cooled(now)
            limit_s = math.inf if is_fresh else self._timer.limit_s
            return VoltageStatus(
                self.state,
                self._seen.ended_at if self._seen else claimed_at,
                self._set_kv,
                0.0 if is_fresh else self._timer.spent_s(now),
                limit_s if math.isfinite(limit_s) else None,
                self.alarm,
            )

    def begin_turn(self, control: Control, follows_on: bool = False) -> None:
        with self._lock:
            self._control, self._guarding, self.fault, self._gaps = control, False, None, []
            # Whatever an earlier run confirmed, someone may have touched the rig since.
            if not (follows_on and self.is_earthed()):
                self._claim, self._claimed, self._set_kv = State.UNKNOWN, None, 0.0
            self.may_be_live, self.alarm = self._seen is not None, ""
            self.beat()

    def end_turn(self) -> None:
        with self._lock:
            self._control, self._guarding = None, False
            if not self.may_be_live:
                self.alarm = ""
                self.time_specimen(OvervoltageRating(None), None, 0)

    def time_specimen(
        self, rating: OvervoltageRating, last: VoltageChanged | None, cooling_s: float
    ) -> None:
        now = Instant.of(self._clock)
        with self._lock:
            self._timer = OvervoltageTimer(rating, last, now, cooling_s)
            if self._seen:
                self._follow(now)

    def rerate(self, rating: OvervoltageRating) -> None:
        self._timer.rating = rating

    def guard(self) -> None:
        """From now on in this turn, a voltage that nobody asked for is a fault."""
        self._guarding = True

    def beat(self) -> None:
        """The engine is making progress."""
        self._beat_at = time.monotonic()

    def note_armed(self, armed: bool) -> None:
        self._armed = Instant.of(self._clock) if armed else None

    def claim(self, change: VoltageChanged, first_record: int) -> VoltageChanged:
        """Records from `first_record` on can overrule it. The result goes in the journal."""
        now = Instant.of(self._clock)
        with self._lock:
            self._claim, self._claimed, self._set_kv = change.state, now, change.kilovolts
            if not change.state.in_doubt:
                self._seen, self._first_record, self.alarm = None, first_record, ""
            self._follow(now)
            return self._timer.stamp(change, now)

    def observe(self, measurement: Measurement) -> None:
        """Measurement outranks claims. But seeing nothing proves nothing."""
        now = Instant.of(self._clock)
        with self._lock:
            if measurement.number < self._first_record:
                return
            self._seen = measurement if measurement.live else None
            self._clipped_records = self._clipped_records + 1 if measurement.clipped(VOLTAGE) else 0
            if self._seen:
                expected = self._claim.in_doubt and self.may_be_live
                if not self._claim.in_doubt:
                    self._claim, self._claimed = State.UNKNOWN, now
                self.may_be_live |= self._control is not None
                if self._guarding and not expected:
                    seen = describe_seen(measurement)
                    text = f"The {self._instrument} measures {seen}, and none was asked for."
                    self.demand_off(RunFault(text))
            elif self._control is None:  # An alarm outlives its turn only while it is borne out.
                self.alarm = ""
            self._follow(now)

    def assess(self) -> None:
        """Raise the alarm if there is any reason to switch off."""
        with self._lock:
            now = Instant.of(self._clock)
            gap_s = self._gap_s(now)
            energised = self._armed or (self.may_be_live and self.state.in_doubt)
            if self.alarm or not (self._control and energised):
                return
            if self._control.wanted:
                self.alarm = STOP_ASKED
            elif reason := self._reason_to_stop(now, gap_s):
                self.demand_off(RunFault(reason))

    def demand_off(self, fault: RunFault) -> None:
        with self._lock:
            log.warning("Switching off: %s", fault)
            self.fault = self.fault or fault
            self.alarm = self.alarm or str(fault)

    def raise_alarm(self, reason: str = STOP_ASKED) -> None:
        """The engine is stopping for a reason of its own."""
        with self._lock:
            if self.may_be_live and self.state.in_doubt:
                self.alarm = self.alarm or reason

    def take_fault(self) -> RunFault | None:
        with self._lock:
            fault, self.fault = self.fault, None
            return fault

    def take_gaps(self) -> list[Gap]:
        with self._lock:
            gaps, self._gaps = self._gaps, []
            return gaps

    def is_earthed(self) -> bool:
        """And confirmed lately enough to be believed."""
        now, since = Instant.of(self._clock), self._claimed
        recent = since is not None and now.longest_since(since) < CONFIRMATION_HOLDS_S
        return self.state is State.EARTHED and recent

    def overvoltage_left_s(self, kilovolts: float) -> float:
        with self._lock:
            return self._timer.left_s(kilovolts, Instant.of(self._clock))

    @property
    def cooling_s(self) -> float:
        return self._timer.cooling_s

    def rested_s(self) -> float:
        return self._timer.rested_s(Instant.of(self._clock))

    def note_cooled(self) -> None:
        with self._lock:
            self._timer.cooled()

    def _follow(self, now: Instant) -> None:
        measured_kv = (self._seen and self._seen.measured_kv) or 0.0
        kilovolts = measured_kv if measured_kv > SETTING_ERROR * self._set_kv else self._set_kv
        on = self._seen is not None or self._claim is State.LIVE
        self._timer.follow(kilovolts, on or (self.may_be_live and self._claim.in_doubt), now)

    def _gap_s(self, now: Instant) -> float:
        """How long the computer slept or stood still since the last look, if it did."""
        real_now = time.monotonic()
        gap_s = now.jump_since(self._assessed) + real_now - self._assessed_at
        self._assessed, self._assessed_at = now, real_now
        if gap_s < CLOCK_JUMP_S:
            return 0.0
        text = f"The computer slept, or its clock was set: nothing was watched for {span(gap_s)}."
        log.warning("%s", text)
        if self._control:
            self._gaps.append(Gap(text=text, gap_s=gap_s))
        return gap_s

    def _reason_to_stop(self, now: Instant, gap_s: float) -> str:
        if excess := self._timer.excess(now):
            return excess
        if self._clipped_records >= CLIPPED_RECORDS and self._timer.rating.continuous_kv:
            return OVER_RANGE.format(self._instrument)
        if gap_s:
            return f"The computer slept, or its clock was set, so {span(gap_s)} went unwatched."
        if time.monotonic() - self._beat_at > self._patience_s:
            return "Creepage stopped responding while the voltage was on."
        waiting = self._armed if self._claim is State.OFF else None
        if waiting and now.longest_since(waiting) >= CONFIRMATION_HOLDS_S:
            return (
                f"The source was left armed for {span(CONFIRMATION_HOLDS_S)}, so it was disarmed."
                " Check the test area again."
            )
        return self._trouble()


def describe_seen(measurement: Measurement) -> str:
    """What a live record shows, such as "10.9 kV and 0.61 mA"."""
    current = f"{measurement.metrics.rms_a * 1e3:.3g} mA"
    kilovolts = measurement.trusted_kv
    return current if kilovolts is None else f"{describe_voltage(kilovolts, '.3g')} and {current}"
