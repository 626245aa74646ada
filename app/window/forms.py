"""Forms of typed values. They keep what was typed when it is refused."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from app.form_memory import FormMemory, keep_values
from app.window.document import Answer
from app.window.entries import Entry, make_entry, show_text, text_of
from app.window.widgets import Text, button, column, row, tab_through
from app.window.workspace import Workspace
from creepage.errors import CreepageError
from creepage.progress import Progress
from creepage.units import parse_number
from protocols.prompts import Field

Values = Mapping[str, str]

#: In a narrow form, an entry with a longer hint gets a line of its own.
LONGEST_BESIDE_LABEL = 25


def whole_number(text: str) -> int:
    if not (number := parse_number(text)).is_integer():
        raise CreepageError(f"{text} is not a whole number.")
    return int(number)


class Form(QWidget):
    edited = Signal()
    entered = Signal()

    def __init__(
        self, fields: Iterable[Field] = (), label_px: int = 0, *, recall: bool = False
    ) -> None:
        """With `label_px`, labels wrap at that width.

        With `recall`, fields that repeat start with the values that `remember` last kept.
        """
        super().__init__()
        self._label_px, self._recall = label_px, recall
        self._fields: tuple[Field, ...] = ()
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._rows.setVerticalSpacing(4)
        self.inputs: dict[str, Entry] = {}
        self.show_fields(fields)

    def show_fields(self, fields: Iterable[Field]) -> None:
        while self._rows.rowCount():
            self._rows.removeRow(0)
        self.inputs, self._fields = {}, tuple(fields)
        for field in self._fields:
            entry = self.inputs[field.name] = self._entry(field)
            label = Text(field.label, wrap=bool(self._label_px))
            if self._label_px and len(field.hint) > LONGEST_BESIDE_LABEL:
                self._rows.addRow(label)
                self._rows.addRow(entry)
                continue
            if self._label_px:
                label.setFixedWidth(self._label_px)
            self._rows.addRow(label, entry)
        tab_through(self, self.inputs.values())
        if self._recall and any(field.repeats for field in self._fields):
            self._offer_last_values()

    def remember(self) -> None:
        """Call it when the values are handed in."""
        typed = self.values()
        keep_values({field.repeats: typed[field.name] for field in self._fields if field.repeats})

    def values(self) -> dict[str, str]:
        return {name: text_of(entry) for name, entry in self.inputs.items()}

    def fill(self, **texts: str) -> None:
        for name, text in texts.items():
            show_text(self.inputs[name], text)

    def show_only(self, names: Iterable[str]) -> None:
        shown = set(names)
        for name, entry in self.inputs.items():
            self._rows.setRowVisible(entry, name in shown)

    def _entry(self, field: Field) -> Entry:
        entry = make_entry(field, self.edited.emit)
        if isinstance(entry, QLineEdit):
            entry.returnPressed.connect(self.entered)
        return entry

    def _offer_last_values(self) -> None:
        memory, filled, changed = FormMemory.load(), [], []
        for field in self._fields:
            entry = self.inputs[field.name]
            if (last := memory.value(field.repeats)) and last != text_of(entry):
                show_text(entry, last)
                if field.default:
                    changed.append(f"{field.label} {last}, not {field.default}")
                else:
                    filled.append(field.label)
        if changed:  # At the top, since its field may be scrolled out of sight.
            self._rows.insertRow(0, Text(f"As last time: {'; '.join(changed)}.", "calm"))
        if filled:
            self._rows.addRow(Text(f"As last time: {'; '.join(filled)}.", "muted"))


class FormDialog(QDialog):
    """A form that is handed to `submit`. That must end by calling `accept` or `refuse`."""

    def __init__(
        self,
        workspace: Workspace,
        title: str,
        fields: Iterable[Field],
        submit: Callable[[Values], object],
        note: str = "",
    ) -> None:
        super().__init__(workspace.jobs.window())
        self.setWindowTitle(title)
        self._window = workspace.jobs.window()
        self._hand_on, self._question = submit, (title, fields := tuple(fields), note)
        self.form, self.error, about = Form(fields), Text(look="caution"), Text()
        self.go = button(title, self._submit, "primary")
        buttons = row(None, button("Close", self.reject), self.go)
        self.setLayout(column(about, self.form, self.error, None, buttons))
        self.setContentsMargins(14, 14, 14, 14)
        self.setMinimumWidth(560)
        self.go.setDefault(True)
        about.say(note)
        self.error.hide()
        self.finished.connect(self._dispose)
        if workspace.reader:  # The next campaign has other records under the same ids.
            workspace.closing.connect(self.reject)
        self.show()
        QTimer.singleShot(0, self, self._take_over)  # By then its maker has filled it in.

    def accept(self) -> None:
        self.go.setEnabled(True)
        super().accept()

    def refuse(self, message: str) -> None:
        """It stays open, or comes back, with the cause and all that was typed."""
        self.go.setEnabled(True)
        self.error.say(message)
        self.show()
        self.adjustSize()

    def _take_over(self) -> None:
        """A form that is asked for again replaces the open one, and keeps what was typed there."""
        for other in self._window.findChildren(FormDialog):
            if other is self:
                break
            if other._question == self._question and other.isVisible() and other.go.isEnabled():
                self.form.fill(**other.form.values())
                self.move(other.pos())
                other.reject()

    def _dispose(self) -> None:
        if self.go.isEnabled():  # While its work goes on, it may have to come back.
            self.deleteLater()

    def _submit(self) -> None:
        self.go.setEnabled(False)
        self._hand_on(self.form.values())


class Task(FormDialog):
    """A form whose values go to long work."""

    def __init__(
        self,
        workspace: Workspace,
        title: str,
        fields: Iterable[Field],
        work: Callable[[Values, Progress], Answer],
        note: str = "",
    ) -> None:
        def submit(typed: Values) -> None:
            workspace.do(title, partial(work, typed), self.accept, self.refuse)

        super().__init__(workspace, title, fields, submit, note)
