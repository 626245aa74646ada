"""The next step in plain words, with one large button."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QProgressBar, QWidget

from app.window.forms import Form
from app.window.pages.bench.action_card import LABEL_PX, ActionCard, CardButton
from app.window.pages.bench.gauge import VoltageGauge
from app.window.runner import Runner
from app.window.widgets import Text, column, named, pane, row, tab_through
from creepage.monitoring.warning import DANGER, FORECAST, SECURE
from protocols.bench.status import Activity, BenchStatus
from protocols.prompts import Answer, Prompt

ALERT_LOOKS = {SECURE: "calm", FORECAST: "caution", DANGER: "danger"}
#: Questions that stand apart from the step in which they come, and their titles.
INTERRUPTIONS = {
    "switch-off": "Switch off",
    "fault": "Stopped by a fault",
    "abort": "Abort",
    "handover": "Handover note",
    "flagged": "Flagged capture",
}
NOTHING_TO_DO = "Nothing to do now"
SWITCHING_OFF = "The voltage must go off. If it stays on, switch it off by hand."


class StepCard(ActionCard):
    def __init__(self, runner: Runner) -> None:
        self.text, self.alert, self.estimate = Text(look="large"), Text(look="calm"), Text()
        self.form, self.gauge, self.warning = (
            Form(label_px=LABEL_PX, recall=True),
            VoltageGauge(),
            Text(look="caution"),
        )
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self._bar.setFixedHeight(7)
        self._check_rows, self.caution = column(), Text(look="caution")
        # What changes while a question stands comes last, below the controls.
        following = (self.gauge, self._bar, self.alert, self.warning, self.estimate)
        super().__init__(self._go, self.text, self.caution, self.form, self._check_rows, *following)
        self._runner = runner
        self.prompt: Prompt | None = None
        self.checks: list[QCheckBox] = []
        self.others: list[CardButton] = []
        self._extras: list[QWidget] = []
        self._answered = False
        for widget in following:
            widget.hide()
        self.form.entered.connect(self.go.click)
        runner.prompted.connect(self._show_prompt)
        self._show_prompt(runner.prompt)

    @property
    def is_about_safety(self) -> bool:
        return self.prompt is not None and self.prompt.safety

    def follow(self, status: BenchStatus) -> None:
        activity, prompt = status.activity or Activity(""), self.prompt
        self.context.setText(_subject(activity))
        titles = (step.title for step in activity.steps if step.id == activity.step)
        title = next(titles, "Test" if activity.run else "By hand" if status.activity else "")
        is_stopping = prompt is None and bool(status.voltage.alarm)
        if prompt and prompt.key in INTERRUPTIONS:
            title = INTERRUPTIONS[prompt.key]
        elif is_stopping:
            title = INTERRUPTIONS["switch-off"]
        self.title.setText(title[:1].upper() + title[1:])
        if prompt is None:
            self.text.setText(SWITCHING_OFF if is_stopping else activity.doing or "Working…")
            self.go.say("Switching off…" if is_stopping else NOTHING_TO_DO)
            self._bar.setValue(round(1000 * min(1, activity.progress or 0)))
        self._bar.setVisible(prompt is None and activity.progress is not None)
        self.gauge.setVisible(activity.band is not None)
        if activity.band:
            self.gauge.show_status(status, activity.band)
        alert = status.alert
        self.alert.say(alert.text if alert else "", ALERT_LOOKS[alert.stage] if alert else None)
        troubles = (prompt.error if prompt else "", status.voltage.alarm, activity.problem)
        unsaid = (each for each in (*troubles, *status.troubles) if each not in self.text.text())
        self.show_error(next(unsaid, ""))

    def enable(self) -> None:
        ready = self.prompt is not None and self.settled and not self._answered
        unchecked = [box for box in self.checks if not box.isChecked()]
        self.go.setEnabled(ready and not unchecked)
        for control in self._extras:
            control.setEnabled(ready)
        is_ticking = unchecked and any(box.hasFocus() for box in self.checks)
        is_typing = not unchecked and any(entry.hasFocus() for entry in self.form.inputs.values())
        if ready and self.isVisible() and not (is_ticking or is_typing):
            # As with Tab, typing replaces an offered number, and does not go in front of it.
            first = next(iter([*unchecked, *self.form.inputs.values()]), self.go)
            first.setFocus(Qt.FocusReason.TabFocusReason)

    def _show_prompt(self, prompt: Prompt | None) -> None:
        if self.isAncestorOf(self.window().focusWidget() or self.window()):
            self.setFocus()  # Or it would pass to another button, for a stray key to press.
        self.prompt, self._answered = prompt, False
        for extra in self._extras:
            extra.hide()
            extra.deleteLater()
        self._extras, self.checks, self.others = [], [], []
        self.form.show_fields(prompt.fields if prompt else ())
        self.form.setVisible(bool(prompt and prompt.fields))
        self.show_error(prompt.error if prompt else "")
        self.caution.say(prompt.caution if prompt else "")
        self.go.say(prompt.actions[0] if prompt else NOTHING_TO_DO)
        if prompt:
            self.text.setText(prompt.text.replace(prompt.caution, "").strip())
            for statement in prompt.checks:
                self._add_check(statement)
            for action in prompt.actions[1:]:
                self._add_other(action)
            controls = [*self.form.inputs.values(), *self.checks, self.go, *self.others]
            tab_through(self.form, controls)
            for control in controls[: len(self.form.inputs) + len(self.checks)]:
                self.guard(control)
        self.settle()

    def _add_check(self, statement: str) -> None:
        # A check box cannot wrap its own text.
        box, words = named(QCheckBox(), statement), Text(statement)
        box.toggled.connect(self.enable)
        words.mousePressEvent = lambda event: box.toggle()  # type: ignore[method-assign]
        line = pane(layout := row(box, words))
        layout.setStretch(1, 1)
        self._check_rows.addWidget(line)
        self._extras.append(line)
        self.checks.append(box)

    def _add_other(self, action: str) -> None:
        other = CardButton(partial(self._answer, action))
        self._others.addWidget(other)
        other.say(action)
        self.guard(other)
        self._extras.append(other)
        self.others.append(other)

    def _go(self) -> None:
        if self.prompt:
            self._answer(self.prompt.actions[0])

    def _answer(self, action: str) -> None:
        if self.prompt:
            self._runner.answer(self.prompt, Answer(action, self.form.values()))
            self.form.remember()
            self._answered = True
            self.setFocus()
            self.enable()


def _subject(activity: Activity) -> str:
    if activity.partners:  # One name would stand over questions about the others.
        return f"{activity.partners + 1} specimens together"
    coating = activity.coating and f"coating {activity.coating}"
    return " · ".join(filter(None, (activity.specimen, coating)))
