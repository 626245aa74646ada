"""The line below a running test: what it is, when it ends, and what the operator can do to it."""

import time
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QFrame

from app.window.forms import FormDialog, Values
from app.window.widgets import Line, Text, button, restyle, row, toggle
from app.window.workspace import Workspace
from creepage.condition import describe_voltage
from protocols.bench.status import BenchStatus, ExposureStatus
from protocols.engine.exposure_requests import (
    AddNote,
    EndTest,
    ExposureRequest,
    Interrupt,
    TakeOutRequest,
)
from protocols.prompts import Field

FAILED, CUT_SHORT = "It has failed", "It has not failed: its test is cut short"
TAKE_OUT = (
    "Its test ends for good, and the others go on. THE VOLTAGE STAYS ON: to touch the specimen,"
    " interrupt the test first."
)
INTERRUPT = (
    "The voltage goes off, and the time stops counting. You can resume the test afterwards, also"
    " after closing Creepage. The interruption is listed in the report."
)
END = "The voltage goes off, and the test of every specimen is cut short. It cannot go on again."
NEEDED = "Give the reason. It goes into the report."


class ExposureBar(QFrame):
    def __init__(
        self,
        workspace: Workspace,
        details_toggled: Callable[[], object],
        leave: Callable[[], object],
    ) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self._workspace = workspace
        self._test: ExposureStatus | None = None
        #: The position that Take out offers first.
        self.position = 1
        self.title, self.doing = Text(look="subtitle", wrap=False), Line(look="muted")
        self.title.setMaximumWidth(330)
        self.details = toggle("Details", details_toggled)
        self.details.setToolTip("The steps, the journal and the recipe")
        self.note, self.take_out = (
            button("Add a note…", self._note),
            button("Take out…", self._take),
        )
        self.interrupt = button("Interrupt…", self._interrupt)
        self.end = button("End the test…", self._end)
        self.to_scope = button("Scope view", leave)
        self.to_scope.setToolTip("The large waveform, spectrogram and harmonics. The test goes on.")
        controls = (self.to_scope, self.details, self.note, self.take_out, self.interrupt, self.end)
        for control in controls:
            control.setFixedHeight(32)
        self.setLayout(layout := row(self.title, self.doing, None, *controls))
        layout.setStretch(1, 1_000)
        layout.insertSpacing(1, 8)
        self.setContentsMargins(14, 8, 12, 8)

    def follow(self, status: BenchStatus, test: ExposureStatus) -> None:
        self._test = test
        level = describe_voltage(test.kilovolts)
        self.title.setText(test.title if f" {level}" in test.title else f"{test.title}, {level}")
        troubles = (status.activity.problem if status.activity else "", *status.troubles)
        trouble = next(filter(None, troubles), "")
        self.doing.setText(trouble or _outlook(test, status.now))
        restyle(self.doing, "look", "fault" if trouble else "muted")

    def offer(self, test: ExposureStatus | None, *, is_alone: bool) -> None:
        """`test` is None once the run has stopped. It `is_alone` while the step card can go."""
        is_going = test is not None and any(not position.end for position in test.positions)
        for control in (self.note, self.take_out, self.end):
            control.setVisible(is_going)
        self.interrupt.setVisible(is_going and test is not None and test.can_interrupt)
        for part in (self.details, self.doing):
            part.setVisible(is_alone)

    def _note(self) -> None:
        field = Field("text", "Note")
        about = "It is kept with the time, in the events and in the report."
        self._ask("Add the note", about, [field], lambda typed: AddNote(typed["text"]), "text")

    def _take(self) -> None:
        going = [each for each in self._test.positions if not each.end] if self._test else []
        names = {f"{each.number} · {each.specimen}": each.number for each in going}
        offered = next((name for name, n in names.items() if n == self.position), next(iter(names)))
        fields = [
            Field("position", "Position", offered, choices=tuple(names)),
            Field("result", "Result", CUT_SHORT, choices=(CUT_SHORT, FAILED)),
            Field("reason", "Reason"),
        ]

        def request(typed: Values) -> TakeOutRequest:
            failed = typed["result"] == FAILED
            return TakeOutRequest(names[typed["position"]], typed["reason"], failed)

        self._ask("Take the specimen out", TAKE_OUT, fields, request, "reason")

    def _interrupt(self) -> None:
        field = Field("reason", "Reason", "Inspection")
        self._ask("Switch off and interrupt", INTERRUPT, [field], lambda t: Interrupt(t["reason"]))

    def _end(self) -> None:
        field = Field("reason", "Reason")
        self._ask("Switch off and end", END, [field], lambda t: EndTest(t["reason"]), "reason")

    def _ask(
        self,
        title: str,
        about: str,
        fields: Sequence[Field],
        request: Callable[[Values], ExposureRequest],
        needed: str = "",
    ) -> None:
        requests = self._workspace.runner.requests  # A late answer must not reach the next run.

        def submit(typed: Values) -> None:
            typed = {name: text.strip() for name, text in typed.items()}
            if needed and not typed[needed]:
                return dialog.refuse(NEEDED if needed == "reason" else "The note is empty.")
            requests.submit(request(typed))
            dialog.accept()

        dialog = FormDialog(self._workspace, title, fields, submit, about)


def _outlook(test: ExposureStatus, now: float) -> str:
    ends_at = now + test.planned_s - test.under_voltage_s
    is_today = time.localtime(ends_at)[:3] == time.localtime(now)[:3]
    when = time.strftime(
        "at %H:%M" if is_today else "on %a %d %b at %H:%M", time.localtime(ends_at)
    )
    return f"Ends {when}. Nothing to do now."
