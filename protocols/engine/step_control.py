"""Changes to the steps of the run that has the bench. The engine makes them while it waits."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from protocols.engine.context import StepContext
from protocols.engine.exposure_requests import ExposureRequest
from protocols.engine.journal import Note
from protocols.engine.progress import steps_to_do
from protocols.engine.step_changes import ChangeRefused, RunSteps, StepRequest
from protocols.journal.events import Change
from protocols.journal.history import History
from protocols.recipes.plan import Step
from protocols.recipes.recipe import Recipe

TOO_LATE = "The run has stopped, so that change was not made. Ask for it again."
NO_EXPOSURE = "No test is being recorded now, so that was not done."


class StepsChanged(Exception):
    """The step in hand is no longer the one to do."""


class StepRequests:
    """From the window or the keyboard to the engine. A change that is made is in the journal."""

    def __init__(self, refused: Callable[[str], object] = lambda why: None) -> None:
        self.refused = refused
        self._waiting: deque[StepRequest] = deque()
        self._of_exposure: deque[ExposureRequest] = deque()
        self._lock, self._closed, self._serves_exposure = threading.Lock(), False, False

    def submit(self, request: StepRequest | ExposureRequest) -> None:
        with self._lock:
            if isinstance(request, StepRequest):
                if not self._closed:
                    return self._waiting.append(request)
            elif self._serves_exposure:
                return self._of_exposure.append(request)
        self.refused(TOO_LATE if self._closed else NO_EXPOSURE)

    @contextmanager
    def of_exposure(self) -> Iterator[deque[ExposureRequest]]:
        """Outside, these are refused, so that none takes effect at some later moment."""
        self._serves_exposure = True
        try:
            yield self._of_exposure
        finally:
            with self._lock:
                self._serves_exposure, unserved = False, len(self._of_exposure)
                self._of_exposure.clear()
            for _ in range(unserved):
                self.refused(TOO_LATE)

    def take(self) -> StepRequest | None:
        return self._waiting.popleft() if self._waiting else None

    def close(self) -> None:
        with self._lock:
            self._closed = True
        while self.take():
            self.refused(TOO_LATE)


class StepControl:
    def __init__(
        self, context: StepContext, history: History, recipe: Recipe, requests: StepRequests
    ) -> None:
        self._context, self._history, self._recipe = context, history, recipe
        self._requests = requests
        self._in_hand: Step | None = None
        #: The preparing steps of this session whose work still stands.
        self.in_place: set[str] = set()
        context.watchers.append(self.serve)

    def next_step(self) -> Step | None:
        self.show()
        to_do = self._context.read(lambda: steps_to_do(self._history, self._recipe, self.in_place))
        return to_do[0] if to_do else None

    def show(self) -> None:
        """Bring the list of steps in the bench's status up to date."""
        history = self._history
        steps, coating = self._context.read(lambda: (RunSteps(history).statuses(), history.coating))
        self._context.show(steps=steps, coating=coating)

    @contextmanager
    def doing(self, step: Step) -> Iterator[None]:
        """Inside, any wait may raise `StepsChanged`."""
        self._in_hand = step
        try:
            yield
        finally:
            self._in_hand = None

    def serve(self) -> None:
        while request := self._requests.take():
            self.change(request)

    def change(self, *requests: StepRequest) -> None:
        operator, in_hand = self._context.operator.name, self._in_hand
        refusals: list[str] = []

        def store(note: Note) -> bool:
            """True if the step in hand has to start again, or to stop."""
            affected = False
            for request in requests:
                try:
                    changed = RunSteps(self._history).change(request, operator)
                except ChangeRefused as refusal:
                    refusals.append(str(refusal))
                    continue
                note(changed)
                if in_hand and in_hand.id in changed.steps:
                    affected |= changed.change is not Change.ADD
            return affected

        affected = self._context.store(store)
        for why in refusals:
            self._requests.refused(why)
        if (self.next_step() != in_hand or affected) and in_hand:
            raise StepsChanged
