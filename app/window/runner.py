"""A run, or driving by hand, on a thread of its own, with the window as its operator."""

import queue
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from app.window.jobs import describe_failure
from creepage.campaign.records import Run
from protocols.bench.control import Control
from protocols.prompts import Answer, Prompt

if TYPE_CHECKING:
    from protocols.engine.step_control import StepRequests


class Runner(QObject):
    #: A `Prompt`, or None once it is answered or withdrawn.
    prompted = Signal(object)
    #: A `Logged` event of the journal.
    logged = Signal(object)
    started = Signal()
    #: The `Run` of a batch that has the bench from now on.
    turned = Signal(object)
    #: Why a change to the steps was not made.
    change_refused = Signal(str)
    #: How it ended, in words; and whether that was a failure.
    stopped = Signal(str, bool)
    _asked = Signal(object)
    _finished = Signal(str, bool)

    def __init__(self, parent: QObject, name: str) -> None:
        super().__init__(parent)
        #: The operator, who may change with the shift in the middle of a run.
        self.name = name
        self.control = Control()
        #: Made anew with each start.
        self.requests: StepRequests
        self.active = False
        #: None while the source is driven by hand.
        self.run: Run | None = None
        self.prompt: Prompt | None = None
        self._answers: queue.Queue[tuple[Prompt, Answer]] = queue.Queue()
        self.turned.connect(self._turn_to)
        self._asked.connect(self._show_prompt)
        self._finished.connect(self._finish)

    def start(self, work: Callable[[Control], str], run: Run | None = None) -> None:
        """`work` says how it ended."""
        from protocols.engine.step_control import StepRequests

        self.control, self.active, self.run = Control(), True, run
        self.requests = StepRequests(self.change_refused.emit)
        threading.Thread(target=self._work, args=(work,), name="engine", daemon=True).start()
        self.started.emit()

    def pause(self) -> None:
        self.control.pause()

    def answer(self, prompt: Prompt, answer: Answer) -> None:
        self._answers.put((prompt, answer))

    def ask(self, prompt: Prompt, waiting: Callable[[], None]) -> Answer:
        self._asked.emit(prompt)
        try:
            while True:
                try:
                    answered, answer = self._answers.get(timeout=0.05)
                except queue.Empty:
                    waiting()
                else:
                    if answered is prompt:  # A late click on a withdrawn prompt answers nothing.
                        return answer
        finally:
            self._asked.emit(None)

    def _work(self, work: Callable[[Control], str]) -> None:
        try:
            message = work(self.control)
        except Exception as error:
            self._finished.emit(describe_failure(error), True)
        else:
            self._finished.emit(message, False)

    def _turn_to(self, run: Run) -> None:
        self.run = run
        self.started.emit()

    def _show_prompt(self, prompt: Prompt | None) -> None:
        self.prompt = prompt
        self.prompted.emit(prompt)

    def _finish(self, message: str, failed: bool) -> None:
        self.active = False
        self.stopped.emit(message, failed)
