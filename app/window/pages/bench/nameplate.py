"""A specimen's nameplate, in a dialog that has room for all of it."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QWidget

from app.window.forms import Form
from app.window.widgets import Text, button, column, row
from protocols.specimens import CURVE

WIDTH_PX = 620
ABOUT = (
    "Take the values from its nameplate and the maker's data sheet. For the time allowed above the"
    " continuous operating voltage, give the points of the maker's curve, with ; between them."
)


class NameplateDialog(QDialog):
    """It keeps what was typed while it is closed."""

    def __init__(self, parent: QWidget, start: Callable[[], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Nameplate")
        self._title, self._about = Text(look="title"), Text(ABOUT, "muted")
        self.form, self.error = Form(recall=True), Text(look="caution")
        self.go = button("Start the test", start, "primary")
        self.back = button("Back", self.reject)
        parts = (self._title, self._about, self.form, self.error, None)
        self.setLayout(layout := column(*parts, row(None, self.back, self.go)))
        layout.setSpacing(10)
        self.setContentsMargins(16, 14, 16, 14)
        self.setMinimumWidth(WIDTH_PX)
        self.go.setDefault(True)

    def ask(self, specimen: str, error: str = "") -> None:
        self._title.setText(f"Nameplate of {specimen}")
        self._about.setVisible(CURVE in self.form.inputs)
        self.error.say(error)
        self.show()
        self.adjustSize()
        self.activateWindow()
        entries, typed = self.form.inputs, self.form.values()
        if not error:
            next((entries[name] for name in entries if not typed[name]), self.go).setFocus()
