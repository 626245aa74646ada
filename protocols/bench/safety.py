"""The thread that switches off. It owns the programmable source, and waits for nothing else.

This is not a safety system: interlocks, earthing and the emergency stop are hardware.
"""

import logging
from collections.abc import Callable
from functools import partial

from instruments.roles import InstrumentError, Source
from instruments.station import Station
from protocols.bench.acquisition import Acquisition
from protocols.bench.control import SourceFault, Stopped
from protocols.bench.status import HighVoltageState
from protocols.bench.supervisor import Supervisor
from protocols.bench.worker import Job, Worker
from protocols.journal.events import VoltageChanged

log = logging.getLogger(__name__)

WATCH_S = 0.02
#: Each check also feeds the source's watchdog.
SOURCE_CHECK_S = 0.5
ATTEMPTS = 3


class Safety(Worker):
    def __init__(self, station: Station, supervisor: Supervisor, acquisition: Acquisition) -> None:
        super().__init__("safety")
        self._role, self._clock = station.source, station.clock
        self._supervisor, self._acquisition = supervisor, acquisition
        #: From arming until the source has been told to switch off.
        self._armed = False
        self._checked_at = 0.0
        self._off_failure = ""

    @property
    def check_is_due(self) -> bool:
        return self._armed and self._clock.monotonic() - self._checked_at >= SOURCE_CHECK_S

    def arm(self, kilovolts: float) -> Job[None]:
        def work(source: Source) -> None:
            self._off_failure = ""
            source.arm(kilovolts)
            self._set_armed(True)

        return self.submit(partial(self._drive, work))

    def energise(self) -> Job[None]:
        return self.submit(
            partial(self._drive, lambda source: source.energise(self._measure_kv, self._interrupt))
        )

    def check(self) -> Job[None]:
        """Any trip becomes the supervisor's fault."""
        return self.submit(self._check)

    def switch_off(self) -> Job[str]:
        """Its result is why the source could not be switched off; empty if it read back as off."""

        def work() -> str:
            # After a failure just now, the operator must be told without more delay.
            failure, self._off_failure = self._off_failure, ""
            return failure or self._command_off()

        return self.submit(work)

    def reset(self) -> Job[None]:
        def work() -> None:
            assert self._role is not None
            try:
                self._role.get().reset()
            except InstrumentError:
                self._role.drop()
                raise

        return self.submit(work)

    def _routine_due_s(self) -> float:
        return WATCH_S

    def _routine(self) -> None:
        self._supervisor.assess()
        if self._armed and self._supervisor.alarm:
            self._obey_alarm()
        elif self.check_is_due:
            self._check()

    def _release(self) -> None:
        if self._armed:
            self._command_off()
        if self._role:
            self._role.drop()

    def _interrupt(self) -> None:
        super()._interrupt()
        self._supervisor.assess()
        if self._supervisor.alarm:
            raise Stopped

    def _set_armed(self, armed: bool) -> None:
        self._armed, self._checked_at = armed, self._clock.monotonic()
        self._supervisor.note_armed(armed)

    def _drive(self, action: Callable[[Source], None]) -> None:
        """After any fault of the source, energising is a new human act. So there is no retry."""
        assert self._role is not None
        try:
            action(self._role.get())
        except InstrumentError as error:
            self._supervisor.demand_off(SourceFault(error))

    def _check(self) -> None:
        if self._armed:
            self._checked_at = self._clock.monotonic()
            self._drive(lambda source: source.check())

    def _measure_kv(self) -> float:
        """For the ramp's check of the transformer ratio. A stop is obeyed meanwhile."""
        assert self._role is not None
        for _ in range(ATTEMPTS):
            job = self._acquisition.short_record()
            while not job.is_done_within(WATCH_S):
                self._interrupt()
                if self.check_is_due:
                    self._checked_at = self._clock.monotonic()
                    self._role.get().check()
            if not isinstance(job.exception(), InstrumentError):
                break
        return job.result().measured_kv or 0.0

    def _obey_alarm(self) -> None:
        self._off_failure = self._command_off()
        state, kilovolts = HighVoltageState.OFF, 0.0
        if self._off_failure:
            state, kilovolts = HighVoltageState.UNKNOWN, self._supervisor.set_kv
        change = VoltageChanged(state=state, kilovolts=kilovolts)
        self._supervisor.claim(change, self._acquisition.begun + 1)

    def _command_off(self) -> str:
        assert self._role is not None
        self._set_armed(False)
        for _ in range(2):
            try:
                self._role.get().off()
            except Exception as error:  # Whatever a driver raises, the operator must be told.
                log.exception("The source could not be switched off")
                failure = str(error) or repr(error)
                self._role.drop()
            else:
                return ""
        return failure
