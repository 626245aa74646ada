"""The next step in plain words, with one large button."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QProgressBar, QPushButton, QWidget

from app.window.forms import Form
from app.window.runner import Runner
from app.window.widgets import Text, button, column, named, pane, row, tab_through
from protocols.prompts import Answer, Prompt

#: The second half of a double click must not answer the next question.
DOUBLE_CLICK_MS = 400


class StepCard(QWidget):
    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self._runner = runner
        self.prompt: Prompt | None = None
        self.text, self.error = Text(look="large"), Text(look="caution")
        self.form = Form()
        self.checks: list[QCheckBox] = []
        self.others: list[QPushButton] = []
        self.go = button("", self._go, "large")
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self._bar.setFixedHeight(10)
        self._check_rows, self._other_rows = column(), column()
        self._extras: list[QWidget] = []
        parts = (self.form, self._check_rows, self.error, self._bar, self.go, self._other_rows)
        self.setLayout(column(self.text, *parts))
        self._settling = QTimer(self, singleShot=True)
        self._settling.timeout.connect(self._enable)
        self.form.entered.connect(self.go.click)
        runner.prompted.connect(self._show_prompt)
        self._show_prompt(None)

    def follow(self) -> None:
        """Between prompts, say what the engine is doing."""
        display = self._runner.display
        self._bar.setVisible(self.prompt is None and display.progress is not None)
        if self.prompt is None:
            self.text.say(display.doing or "Working…")
            self._bar.setValue(round(1000 * min(1, display.progress or 0)))

    def _show_prompt(self, prompt: Prompt | None) -> None:
        self.prompt = prompt
        for extra in self._extras:
            extra.hide()
            extra.deleteLater()
        self._extras, self.checks, self.others = [], [], []
        self.form.show_fields(prompt.fields if prompt else ())
        self.form.setVisible(bool(prompt and prompt.fields))
        self.error.say(prompt.error if prompt else "")
        self.go.setVisible(prompt is not None)
        self.follow()
        if prompt is None:
            return
        self.text.say(prompt.text)
        self.go.setText(prompt.actions[0])
        for statement in prompt.checks:
            self._add_check(statement)
        for action in prompt.actions[1:]:
            other = button(action, partial(self._answer, action))
            self._other_rows.addWidget(other)
            self.others.append(other)
        self._extras += self.others
        tab_through(self.form, [*self.form.inputs.values(), *self.checks, self.go, *self.others])
        self._settling.start(DOUBLE_CLICK_MS)
        self._enable()

    def _add_check(self, statement: str) -> None:
        # A check box cannot wrap its own text.
        box, words = named(QCheckBox(), statement), Text(statement)
        box.toggled.connect(self._enable)
        words.mousePressEvent = lambda event: box.toggle()  # type: ignore[method-assign]
        line = pane(layout := row(box, words))
        layout.setStretch(1, 1)
        self._check_rows.addWidget(line)
        self._extras.append(line)
        self.checks.append(box)

    def _enable(self) -> None:
        settled = not self._settling.isActive()
        unchecked = [box for box in self.checks if not box.isChecked()]
        self.go.setEnabled(settled and not unchecked)
        for other in self.others:
            other.setEnabled(settled)
        if self.prompt and settled and self.isVisible():
            next(iter([*unchecked, *self.form.inputs.values()]), self.go).setFocus()

    def _go(self) -> None:
        if self.prompt:
            self._answer(self.prompt.actions[0])

    def _answer(self, action: str) -> None:
        if self.prompt:
            self._runner.answer(self.prompt, Answer(action, self.form.values()))
            self.go.setEnabled(False)
