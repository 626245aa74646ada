"""Where a run waits for time, the operator or an instrument, and never without watching."""

from collections.abc import Callable
from enum import Enum
from typing import Any, NoReturn, TypeVar

from creepage.errors import CreepageError
from instruments.roles import InstrumentError, Unsupported
from instruments.station import Station
from protocols.bench.display import Display, span
from protocols.engine.journal import Journal, Kind
from protocols.prompts import PAUSE, Answer, Operator, Prompt, ask_until_valid

T = TypeVar("T")

ATTEMPTS = 3
CLOCK_JUMP_S = 30


class Stop(Enum):
    PAUSE = "pause"
    ABORT = "abort"


class Stopped(Exception):
    """The operator asked to pause or abort."""


class RunFault(CreepageError):
    """The run cannot go on until someone has looked at the bench."""


class Control:
    """Pause and abort, from any thread."""

    def __init__(self) -> None:
        self.wanted: Stop | None = None

    def pause(self) -> None:
        self.wanted = self.wanted or Stop.PAUSE

    def abort(self) -> None:
        self.wanted = Stop.ABORT


class StepContext:
    def __init__(
        self,
        station: Station,
        journal: Journal,
        operator: Operator,
        display: Display,
        control: Control,
    ) -> None:
        self.station = station
        self.clock = station.clock
        self.journal = journal
        self.operator = operator
        self.display = display
        self.control = control
        #: Checks that run during every wait. Each may raise to stop the step.
        self.watchers: list[Callable[[], None]] = []

    def say(self, doing: str, progress: float | None = None) -> None:
        self.display.doing, self.display.progress = doing, progress

    def check_stop(self) -> None:
        self.display.now = self.clock.now()
        if self.control.wanted:
            raise Stopped

    def tick(self) -> None:
        self.check_stop()
        for watch in self.watchers:
            watch()

    def wait(self, seconds: float) -> None:
        end = self.clock.monotonic() + seconds
        self.tick()
        while (left := end - self.clock.monotonic()) > 0:
            self.clock.sleep(left)
            self.tick()

    def count_down(self, seconds: float, doing: str, stride_s: float = 60) -> None:
        """The step's timer. Drying does not stop for a pause or a crash, so neither does this."""
        left = self.journal.remaining_s(self.journal.step, self.clock.now())
        if left is None:
            left = seconds
            self.journal.write(Kind.TIMER, f"{doing} for {span(seconds)}.", remaining_s=left)
        end = self.clock.monotonic() + left
        offset = self.clock.now() - self.clock.monotonic()
        while (left := end - self.clock.monotonic()) > 0:
            jump = self.clock.now() - self.clock.monotonic() - offset
            if abs(jump) > CLOCK_JUMP_S:
                offset += jump
                text = f"The clock moved by {span(jump)}. The timer ignores that."
                self.journal.write(Kind.TIMER, text, remaining_s=left)
            self.say(f"{doing}: {span(left)} left.", 1 - left / max(seconds, left))
            self.tick()
            self.clock.sleep(min(left, stride_s))

    def ask(self, prompt: Prompt) -> Answer:
        self.check_stop()
        self.say("")
        answer = self.operator.ask(prompt, self.tick)
        confirmed = prompt.checks if answer.action == prompt.actions[0] else ()
        typed = [f"{field.label}: {answer.values.get(field.name, '')}." for field in prompt.fields]
        text = " ".join([prompt.text, *confirmed, *typed, f"→ {answer.action}"])
        self.journal.write(Kind.ANSWER, text, key=prompt.key, action=answer.action)
        return answer

    def ask_or_pause(self, prompt: Prompt) -> Answer:
        answer = self.ask(prompt)
        if answer.action == PAUSE:
            self.pause()
        return answer

    def pause(self) -> NoReturn:
        self.control.pause()
        raise Stopped

    def ask_for(self, prompt: Prompt, read: Callable[[Answer], T]) -> T:
        return ask_until_valid(prompt, self.ask, read)

    def instrument(self, role: str) -> Any:
        """The one in a role that is not manual."""
        instrument = self.station.instrument(role)
        if instrument.simulated and not self.journal.run.simulated:
            raise Unsupported(f"The {role} is simulated, and the run is not. Check the bench file.")
        return instrument

    def use(self, role: str, action: Callable[[Any], T]) -> T:
        """Try a few times. After a fault the link is out of step, so each attempt reconnects."""
        for attempt in range(1, ATTEMPTS + 1):
            try:
                result = action(self.instrument(role))
            except InstrumentError as error:
                self.station.drop(role)
                if attempt == ATTEMPTS or isinstance(error, Unsupported):
                    raise
                self.display.problem = f"{error} Reconnecting."
                self.journal.write(Kind.FAULT, self.display.problem)
                self.wait(1)
            else:
                if attempt > 1:
                    self.display.problem = ""
                break
        return result
