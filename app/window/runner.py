"""The engine on a thread of its own, with the window as its operator."""

import logging
import queue
import threading
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from app.window.jobs import describe_failure
from creepage.campaign.records import Entry, Run
from creepage.campaign.store import Campaign
from creepage.monitoring.monitor import Forecaster
from instruments.station import Station
from protocols.bench.display import Display
from protocols.engine.context import Control
from protocols.engine.execution import execute
from protocols.prompts import Answer, Prompt

log = logging.getLogger(__name__)


class Runner(QObject):
    #: A `Prompt`, or None once it is answered or withdrawn.
    prompted = Signal(object)
    logged = Signal(object)
    started = Signal()
    #: How it ended, in words; and whether that was a failure.
    stopped = Signal(str, bool)
    _finished = Signal(str, bool)

    def __init__(self, parent: QObject, name: str) -> None:
        super().__init__(parent)
        #: The operator, who may change with the shift in the middle of a run.
        self.name = name
        self.display = Display()
        self.control = Control()
        self.active = False
        self.run: Run | None = None
        self._answers: queue.Queue[tuple[Prompt, Answer]] = queue.Queue()
        self._finished.connect(self._finish)

    def start(
        self, campaign: Campaign, station: Station, run: Run, forecaster: Forecaster | None
    ) -> None:
        """From here on the station belongs to the engine's thread, which closes it."""
        self.control, self.active, self.run = Control(), True, run
        threading.Thread(
            target=self._work, args=(campaign, station, run, forecaster), daemon=True
        ).start()
        self.started.emit()

    def answer(self, prompt: Prompt, answer: Answer) -> None:
        self._answers.put((prompt, answer))

    def ask(self, prompt: Prompt, waiting: Callable[[], None]) -> Answer:
        self.prompted.emit(prompt)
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
            self.prompted.emit(None)

    def _work(
        self, campaign: Campaign, station: Station, run: Run, forecaster: Forecaster | None
    ) -> None:
        try:
            with station:
                ending = execute(
                    campaign, run, station, self, self.display, self.control, self._log, forecaster
                )
        except Exception as error:
            self._finished.emit(describe_failure(error), True)
        else:
            self._finished.emit(f"The run of {run.specimen} is {ending}.", False)

    def _log(self, entry: Entry) -> None:
        if "text" in entry.data:
            log.info("%s %s: %s", entry.run, entry.step, entry.data["text"])
        self.logged.emit(entry)

    def _finish(self, message: str, failed: bool) -> None:
        self.active = False
        self.display.doing = ""
        self.stopped.emit(message, failed)
