"""The operator at a terminal."""

import math
import os
import queue
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from app.commands.exposure_words import (
    EXPOSURE_HELP,
    VERBS,
    currents_in_brief,
    exposure_request,
    position_lines,
)
from app.commands.steps import step_lines
from app.home import bench_logs
from app.signals import stop_on_signals, typed_lines
from app.support import start_log
from app.terminal_text import ring_bell
from app.wording import ALARM_SOUNDS_EVERY_S, alarm_text, status_line
from creepage.campaign.records import login_name
from creepage.errors import CreepageError, explain
from instruments.bench import load_bench
from protocols.bench.control import Control, Stopped
from protocols.bench.controller import BenchController
from protocols.bench.status import Alarm, BenchStatus
from protocols.engine.acknowledgement import journal_acknowledgement
from protocols.engine.step_changes import StepRequest
from protocols.engine.step_control import StepRequests
from protocols.journal.events import Answered, Change, Logged, StepChanged, Stored
from protocols.prompts import Answer, Prompt

LOOK_EVERY_S = 0.1
#: Figures that have hardly changed are shown again only this often.
STATUS_EVERY_S = 10
#: A reading that has moved by this share is shown at once.
VOLTAGE_STEP, CURRENT_STEP = 0.005, 0.25
HOW_TO_ACKNOWLEDGE = "Type ack to acknowledge it."


class Screen:
    """Standard output. Once that is lost, nobody can follow the run, so the run is paused."""

    def __init__(self, control: Control) -> None:
        self.control = control
        self.lost = False

    def show(self, text: str, end: str = "\n") -> None:
        try:
            print(text + end, end="", flush=True)
        except OSError:
            self._lose()
            # Or Python would fail again when it flushes on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def show_event(self, logged: Logged[Any]) -> None:
        event = logged.event
        if isinstance(event, Stored):
            self.show(f"stored {event.capture}")
        elif event.text and not isinstance(event, Answered):
            self.show(f"  {event.text}")

    def ring(self) -> None:
        if not self.lost:
            ring_bell()

    def _lose(self) -> None:
        self.control.pause()
        self.lost = True


class TerminalOperator(Screen):
    """The keyboard and the readings each have a thread, so that neither holds up the engine."""

    def __init__(self, name: str, bench: BenchController, control: Control) -> None:
        super().__init__(control)
        self.name = name
        self._bench = bench
        self.requests = StepRequests(lambda why: self._interject([f"  {why}"]))
        self._lines: queue.Queue[str] = queue.Queue()
        #: The question that is waiting for its answer.
        self._question = ""
        self._wants_text = False
        self._shown, self._shown_at = bench.status(), time.monotonic()
        #: The alarms that have been on screen. Only those can be acknowledged.
        self._announced: tuple[Alarm, ...] = ()
        self._rang_at = -math.inf
        self._screen = threading.RLock()
        self._closed = threading.Event()
        threading.Thread(target=self._read_keyboard, daemon=True).start()
        threading.Thread(target=self._report_status, daemon=True).start()

    def ask(self, prompt: Prompt, waiting: Callable[[], None]) -> Answer:
        with self._screen:
            self._shown, self._shown_at = self._bench.status(), time.monotonic()
            lines = ["", *self._alarm_lines(self._shown), f"[{status_line(self._shown)}]"]
            self.show("\n".join([*lines, prompt.error or prompt.text]))
        action = self._choose(prompt, waiting) if len(prompt.actions) > 1 else prompt.actions[0]
        if action != prompt.actions[0]:
            return Answer(action)
        values = {}
        for field in prompt.fields:
            offer = f" [{field.default}]" if field.default else f" ({field.hint or 'optional'})"
            typed = self._line(f"  {field.label}{offer}: ", waiting, wants_text=True)
            values[field.name] = typed or field.default
        lone = () if prompt.fields or len(prompt.actions) > 1 else (f"{action}.",)
        for statement in prompt.checks or lone:
            while self._line(f"  {statement} Type yes: ", waiting).lower() not in ("y", "yes"):
                self.show("  If you cannot confirm it, type pause.")
        return Answer(action, values)

    def show_event(self, logged: Logged[Any]) -> None:
        if isinstance(logged.event, StepChanged):
            self._interject([f"  {logged.event.text}"])
        else:
            super().show_event(logged)

    def _choose(self, prompt: Prompt, waiting: Callable[[], None]) -> str:
        choices = {str(number): action for number, action in enumerate(prompt.actions, 1)}
        for number, action in choices.items():
            self.show(f"  {number}. {action}")
        while (typed := self._line("  Type a number: ", waiting)) not in choices:
            pass
        return choices[typed]

    def _line(self, question: str, waiting: Callable[[], None], wants_text: bool = False) -> str:
        while not self._lines.empty():  # What was typed before a question does not answer it.
            self._lines.get()
        with self._screen:
            self._question, self._wants_text = question, wants_text
            self.show(question, end="")
        try:
            while not self.lost:
                with suppress(queue.Empty):
                    return self._lines.get(timeout=0.05)
                waiting()
            raise Stopped
        except Exception:
            self.show("")
            raise
        finally:
            self._question, self._wants_text = "", False

    def _read_keyboard(self) -> None:
        words = {"pause": self.control.pause, "abort": self.control.abort, "ack": self._acknowledge}
        with (
            suppress(OSError),  # The terminal was closed.
            open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard,
        ):
            for line in typed_lines(keyboard, self.control.pause):
                typed = line.decode(sys.stdin.encoding, "replace").strip()
                if act := words.get(typed.lower()):
                    act()
                elif not (self._control_exposure(typed) or self._control_steps(typed)):
                    self._question = ""
                    self._lines.put(typed)
        self._lose()

    def _control_exposure(self, typed: str) -> bool:
        """False if it is an answer."""
        activity = self._bench.status().activity
        if self._wants_text or not (activity and (activity.exposure or activity.wetting)):
            return False
        if typed.lower() == "positions" and activity.exposure:
            self._interject(position_lines(activity.exposure))
        elif request := exposure_request(typed):
            self.requests.submit(request)
        elif typed.partition(" ")[0].lower() in VERBS:
            self._interject([f"  {EXPOSURE_HELP}"])
        else:
            return False
        return True

    def _control_steps(self, typed: str) -> bool:
        """False if it is an answer. A reason such as "repeat it tomorrow" must stay one."""
        activity = self._bench.status().activity
        if not (activity and activity.run):
            return False
        if typed.lower() == "steps":
            self._interject(step_lines(activity.steps, activity.step))
            return True
        verb, target, reason = [*typed.split(maxsplit=2), "", "", ""][:3]
        if verb.lower() not in list(Change):
            return False
        names = {name.lower() for step in activity.steps for name in (step.id, *step.captures)}
        if self._wants_text and target.lower() not in names and not target.isdigit():
            return False
        self.requests.submit(StepRequest(Change(verb.lower()), target, reason))
        return True

    def _interject(self, lines: Iterable[str]) -> None:
        """The question that is waiting is shown again below them."""
        with self._screen:
            question = self._question
            self.show("\n".join([""] * bool(question) + [*lines, question]), end="")

    def _report_status(self) -> None:
        while not (self.lost or self._closed.wait(LOOK_EVERY_S)):
            with self._screen:
                status, shown = self._bench.status(), self._shown
                is_live = status.voltage.state.in_doubt and status.voltage.set_kv
                is_due = time.monotonic() > self._shown_at + STATUS_EVERY_S
                if _has_news(shown, status) or (is_due and (is_live or _doing(status))):
                    self._show_status(shown, status)
                periods_s = (ALARM_SOUNDS_EVERY_S[alarm.level] for alarm in status.alarms)
                if time.monotonic() - self._rang_at > min(periods_s, default=math.inf):
                    self.ring()

    def ring(self) -> None:
        self._rang_at = time.monotonic()
        super().ring()

    def close(self) -> None:
        """An alarm that nobody has acknowledged is the last thing on screen."""
        self._closed.set()
        with self._screen:
            for alarm in reversed(self._bench.status().alarms):
                self.show(f"Not acknowledged: {alarm_text(alarm)}")

    def _alarm_lines(self, status: BenchStatus) -> list[str]:
        lines = []
        for alarm in reversed(status.alarms):
            lines.append(f"  !!! {alarm_text(alarm)} {HOW_TO_ACKNOWLEDGE}")
            if alarm not in self._announced:
                self.ring()
        self._announced = status.alarms
        return lines

    def _acknowledge(self) -> None:
        with self._screen:
            seen, self._announced = self._announced, ()
            for alarm in seen:
                self._bench.alarms.acknowledge(alarm, self.name)
                self._bench.writer.submit(partial(self._journal, alarm, self._bench.clock.now()))
            said = "Acknowledged." if seen else "There is no alarm to acknowledge."
            self.show(f"  {said}\n{self._question}", end="")

    def _journal(self, alarm: Alarm, now: float) -> None:
        try:
            journal_acknowledgement(alarm, self.name, now, self._bench.climate_log.campaign)
        except (CreepageError, OSError) as error:
            self._interject([f"  The acknowledgement is not in the journal. {explain(error)}"])

    def _show_status(self, shown: BenchStatus, status: BenchStatus) -> None:
        self._shown, self._shown_at = status, time.monotonic()
        lines = [f"  {trouble}" for trouble in status.troubles if trouble not in shown.troubles]
        lines.append(f"  [{status_line(status)}] {_doing(status)}".rstrip())
        if status.activity and (exposure := status.activity.exposure) and exposure.is_counting:
            lines.append(f"  {currents_in_brief(exposure)}")
        lines += self._alarm_lines(status)
        if status.voltage.alarm and not shown.voltage.alarm:
            by_source = self._bench.settings.source and not status.problems
            order = "Switching off." if by_source else "SWITCH OFF NOW."
            lines.append(f"  {order} {status.voltage.alarm}")
            self.ring()
        self._interject(lines)


@contextmanager
def at_the_bench(
    bench_file: Path, name: str | None
) -> Iterator[tuple[BenchController, TerminalOperator]]:
    """The connected bench and a person to work it. Signals stop the work in good order."""
    settings, name = load_bench(bench_file), name or login_name()
    if not sys.stdin.isatty():
        raise CreepageError(
            "This needs a person at a terminal, because energising is a human act. Run it"
            " without a pipe, or use `creepage demo --headless` for a scripted, simulated session."
        )
    start_log()
    control = Control()
    with (
        stop_on_signals(control.pause),
        BenchController(settings, bench_logs(), lambda: name) as bench,
    ):
        operator = TerminalOperator(name, bench, control)
        try:
            yield bench, operator
        finally:
            operator.close()


def _doing(status: BenchStatus) -> str:
    return status.activity.doing if status.activity else ""


def _has_news(shown: BenchStatus, status: BenchStatus) -> bool:
    """A new activity, state, alarm or problem, or a reading that has moved."""

    def without_figures(text: str) -> str:
        return re.sub(r"\d", "", text)

    if not set(status.alarms) <= set(shown.alarms):
        return True
    old, new = shown.measurement, status.measurement
    is_exposure = status.activity and status.activity.exposure
    if old and new and (old.live or new.live):
        volts = (old.measured_kv or 0, new.measured_kv or 0)
        if not math.isclose(*volts, rel_tol=VOLTAGE_STEP, abs_tol=0.002):
            return True
        currents = (old.metrics.rms_a, new.metrics.rms_a)
        if not (is_exposure or math.isclose(*currents, rel_tol=CURRENT_STEP)):  # Arcs never rest.
            return True
        if new.is_old(status.now) and not old.is_old(shown.now):
            return True
    return (
        (_doing(status) != "" and without_figures(_doing(status)) != without_figures(_doing(shown)))
        or status.voltage.alarm not in ("", shown.voltage.alarm)
        or not set(status.troubles) <= set(shown.troubles)
    )
