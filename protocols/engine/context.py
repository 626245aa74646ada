"""Where a step waits for time, the operator, an instrument or the disk. Every wait is watched."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn, TypeVar

from creepage.campaign.records import Run
from instruments.roles import InstrumentError, Unsupported
from protocols.bench.control import Control, SourceFault, Stopped
from protocols.bench.controller import BenchController
from protocols.bench.safety import ATTEMPTS, WATCH_S
from protocols.bench.status import Activity, Measurement
from protocols.bench.worker import Job
from protocols.engine.journal import Journal, Note
from protocols.journal.events import Answered, Event, Faulted
from protocols.prompts import PAUSE, Answer, Operator, Prompt, ask_until_valid
from protocols.technician import SimulatedTechnician

T = TypeVar("T")

#: A record this young still shows the rig as it is.
RECENT_S = 0.6
IDLE_CLIMATE_EVERY_S = 900.0


class _Withdrawn(Exception):
    """What the prompt asked for has been measured."""


class StepContext:
    def __init__(
        self, bench: BenchController, journal: Journal, operator: Operator, control: Control
    ) -> None:
        self.bench = bench
        self.clock = bench.clock
        self.supervisor = bench.supervisor
        self.journal = journal
        rig = bench.station.remote
        self.operator: Operator = SimulatedTechnician(operator, rig) if rig else operator
        self.control = control
        self._finishing = False
        #: On a clock that skips, how much of its time may pass between readings of the chamber.
        self.climate_every_s = IDLE_CLIMATE_EVERY_S
        #: Checks that run during every wait. Each may raise to stop the step.
        self.watchers: list[Callable[[], None]] = []

    @property
    def activity(self) -> Activity:
        assert self.bench.activity is not None
        return self.bench.activity

    @property
    def has_tripped(self) -> bool:
        """The source has switched itself off, and the next `check` will say so."""
        fault = self.supervisor.fault
        return isinstance(fault, SourceFault) and fault.is_off

    def show(self, **changes: Any) -> None:
        self.bench.activity = replace(self.activity, **changes)

    def say(self, doing: str, progress: float | None = None) -> None:
        self.show(doing=doing, progress=progress)

    def check(self, despite_trip: bool = False) -> None:
        """Raise if the work must stop."""
        supervisor = self.supervisor
        supervisor.assess()
        supervisor.beat()
        for gap in supervisor.take_gaps():
            self.journal.post(gap)
        if self.control.wanted:
            raise Stopped
        if not (despite_trip and self.has_tripped) and (fault := supervisor.take_fault()):
            raise fault
        if (run := self.journal.run) and not run.simulated:  # An instrument may answer late.
            self.bench.require_same_world(run.simulated, f"Run {run.id}")
        self.journal.deliver()

    def tick(self) -> None:
        """`check`, and the watchers too."""
        self.journal.send()
        self.check()
        if self.clock.skips:  # The other threads keep real time, so they have to catch up.
            if self.bench.safety.check_is_due:
                self.result(self.bench.safety.check())
            if self.bench.climate.is_due(self.climate_every_s):
                self._watch_until_done(self.bench.climate.read(), self.check)
        for watch in self.watchers:
            watch()

    def wait(self, seconds: float) -> None:
        end = self.clock.monotonic() + seconds
        self.tick()
        # A microsecond is below what a clock's float can still add.
        while (left := end - self.clock.monotonic()) > 1e-6:
            self.clock.sleep(left)
            self.tick()

    def pause(self) -> NoReturn:
        self.control.pause()
        raise Stopped

    def result(self, job: Job[T], despite_trip: bool = False) -> T:
        self._watch_until_done(job, lambda: self.check(despite_trip))
        self.check(despite_trip)
        return job.result()

    def result_while_stopping(self, job: Job[T]) -> T:
        """Nothing interrupts the way to off."""
        self._watch_until_done(job, self.supervisor.beat)
        return job.result()

    def use(self, request: Callable[[], Job[T]], despite_trip: bool = False) -> T:
        """Try an instrument a few times. Its thread reconnects for each."""
        for attempt in range(1, ATTEMPTS + 1):
            try:
                result = self.result(request(), despite_trip)
            except InstrumentError as error:
                if attempt == ATTEMPTS or isinstance(error, Unsupported):
                    raise
                self.show(problem=f"{error} Reconnecting.")
                self.journal.post(Faulted(text=self.activity.problem))
                self.wait(1)
            else:
                if attempt > 1:
                    self.show(problem="")
                break
        return result

    def recent_record(self) -> Measurement | None:
        """What the scope sees now; None if it does not answer."""
        latest = self.bench.acquisition.latest
        if latest and 0 <= self.clock.now() - latest.ended_at < RECENT_S:
            return latest
        return self.await_record(self.bench.next_record(only_new=False), self.check)

    def await_record(self, job: Job[Measurement], watch: Callable[[], None]) -> Measurement | None:
        """None if the scope fails or hangs, which must not keep anyone from switching off."""
        while not job.is_done_within(WATCH_S):
            watch()
            if self.bench.scope_has_hung:
                return None
        watch()
        return None if job.exception() else job.result()

    def read(self, query: Callable[[], T]) -> T:
        """Read the campaign while the voltage may be on, when no wait may go unwatched."""
        self.journal.send()
        job = self.bench.writer.submit(query)
        self._await_disk(job)
        self.journal.deliver()
        return job.result()

    def write(self, event: Event) -> None:
        """It is on disk when this returns."""
        self.journal.post(event)
        self.flush()

    def store(self, change: Callable[[Note], T], only: Run | None = None) -> T:
        self.journal.send()  # An answer is kept even if its change is refused.
        job = self.journal.post_change(change, only)
        self.flush()
        return job.result()

    def flush(self) -> None:
        self.journal.send()
        if job := self.journal.last_job:
            self._await_disk(job)
        self.journal.deliver()

    def finish(self) -> None:
        """All that can be done about the voltage has been. Now nothing interrupts the writing."""
        self._finishing = True
        self.say("")
        self.flush()

    def go_on(self) -> None:
        """The operator took a stop back, after `finish`."""
        self._finishing = False

    def ask(self, prompt: Prompt) -> Answer:
        self.journal.send()
        self.check()
        self.say("")
        answer = self.operator.ask(prompt, self.tick)
        confirmed = prompt.checks if answer.action == prompt.actions[0] else ()
        values = ((field.label, answer.values.get(field.name)) for field in prompt.fields)
        typed = [f"{label}: {value}." for label, value in values if value]
        text = " ".join([prompt.text, *confirmed, *typed, f"→ {answer.action}"])
        self.journal.add(Answered(text=text, key=prompt.key, action=answer.action))
        return answer

    def ask_until_measured(self, prompt: Prompt, measured: Callable[[], str]) -> None:
        """The prompt is withdrawn once `measured` has words for the journal."""

        def watch() -> None:
            if words := measured():
                raise _Withdrawn(words)

        self.watchers.append(watch)
        try:
            self.ask(prompt)
        except _Withdrawn as withdrawn:
            text = f"{prompt.text} → {withdrawn}"
            self.journal.add(Answered(text=text, key=prompt.key, action="measured"))
        finally:
            self.watchers.remove(watch)

    def ask_or_pause(self, prompt: Prompt) -> Answer:
        answer = self.ask(prompt)
        if answer.action == PAUSE:
            self.pause()
        return answer

    def ask_for(self, prompt: Prompt, read: Callable[[Answer], T]) -> T:
        return ask_until_valid(prompt, self.ask, read)

    def _await_disk(self, job: Job[Any]) -> None:
        """Only an alarm cuts it short. What was posted is still written."""

        def watch() -> None:
            self.supervisor.beat()
            if self.supervisor.alarm and not self._finishing:
                self.check()

        self._watch_until_done(job, watch)

    def _watch_until_done(self, job: Job[Any], watch: Callable[[], None]) -> None:
        try:
            while not job.is_done_within(WATCH_S):
                watch()
        except BaseException:
            job.abandoned = True
            raise
