"""The list of steps, with what can be done to the chosen one until the wash."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from app.window.forms import FormDialog, Values
from app.window.jobs import BackgroundWorker
from app.window.pages.bench.steps import StepList
from app.window.widgets import button, column, row
from app.window.workspace import Workspace
from creepage.campaign.records import Run
from protocols.bench.status import StepStatus
from protocols.engine.step_changes import RunSteps, StepRequest, change_paused_run
from protocols.journal.events import Change, Event, Logged, StepChanged
from protocols.journal.history import History
from protocols.prompts import Field

#: Change → the title of its dialog, and what it does.
WORDS = {
    Change.RETAKE: ("Retake the capture", "The old capture is kept, but leaves the dataset."),
    Change.ADD: ("Add a capture", "One more capture is taken at this condition."),
    Change.REPEAT: ("Repeat the step", "Any captures of it are kept, but leave the dataset."),
    Change.SKIP: ("Skip the step", "Skipping a climate also skips its records."),
}
WHILE_LIVE = "If this changes what comes next, the voltage goes off first."


class StepPanel(QWidget):
    #: The `Run`. No engine is there to announce the change.
    changed_while_paused = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._runner = workspace, workspace.runner
        self._loader = BackgroundWorker(self)
        self._loader.failed.connect(workspace.said)
        #: The dialog whose request the engine has yet to answer.
        self._asking: FormDialog | None = None
        #: Whose steps are listed.
        self.run: Run | None = None
        self.list = StepList()
        self.buttons = {change: self._button(change) for change in Change}
        self.setLayout(layout := column(self.list, buttons := row(*self.buttons.values())))
        for each in (layout, buttons):
            each.setSpacing(4)
        self.list.itemSelectionChanged.connect(self._enable)
        self.list.shown.connect(self._enable)
        self._runner.logged.connect(self._note)
        self._runner.change_refused.connect(self._refused)
        self._enable()

    def clear(self) -> None:
        self._loader.forget()
        self.run = None
        self.list.show_steps((), "", 0)

    def show_stopped_run(self) -> None:
        """The steps of a paused run can be changed too."""
        run, campaign = self.run, self._workspace.reader
        if run and campaign and not self._runner.active:
            self._loader.submit(
                lambda: RunSteps(History(campaign, run)).statuses(),
                lambda steps: self.list.show_steps(steps, "", self._workspace.now()),
            )

    def _button(self, change: Change) -> QPushButton:
        made = button(f"{change.capitalize()}…", partial(self._ask, change))
        made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        made.setStyleSheet("padding: 3px 0")
        made.setToolTip(f"{WORDS[change][0]}. Choose a step in the list first.")
        return made

    def _enable(self) -> None:
        step = self.list.chosen
        for change, each in self.buttons.items():
            each.setEnabled(step is not None and change in step.changes)

    def _ask(self, change: Change) -> None:
        step, run, workspace = self.list.chosen, self.run, self._workspace
        if not (step and run):
            return
        title, effect = WORDS[change]

        def submit(typed: Values) -> None:
            request = StepRequest(change, typed.get("capture", step.id), typed["reason"])
            if self._runner.active and self._runner.run and self._runner.run.id == run.id:
                self._asking = dialog
                self._runner.requests.submit(request)
                return
            who, now = workspace.operator, workspace.now()
            workspace.do(
                title,
                lambda _: change_paused_run(workspace.writer, run, request, who, now).text,
                partial(self._changed_while_paused, dialog),
                dialog.refuse,
            )

        note = f"{run.specimen}: {step.title}. {effect} {WHILE_LIVE * self._runner.active}"
        dialog = FormDialog(workspace, title, _fields(change, step), submit, note.strip())

    def _changed_while_paused(self, dialog: FormDialog) -> None:
        dialog.accept()
        self.show_stopped_run()
        if run := self.run:
            self.changed_while_paused.emit(run)

    def _note(self, logged: Logged[Event]) -> None:
        if isinstance(logged.event, StepChanged):
            self._workspace.said.emit(logged.event.text)
            if dialog := self._take_dialog():
                dialog.accept()

    def _refused(self, why: str) -> None:
        if dialog := self._take_dialog():
            dialog.refuse(why)
        else:
            self._workspace.jobs.complain(why)

    def _take_dialog(self) -> FormDialog | None:
        dialog, self._asking = self._asking, None
        return dialog


def _fields(change: Change, step: StepStatus) -> list[Field]:
    reason = Field("reason", "Reason", hint="needed" if change is Change.SKIP else "optional")
    if change is Change.RETAKE:
        return [Field("capture", "Capture", step.captures[-1], choices=step.captures), reason]
    return [reason]
