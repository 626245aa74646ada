"""A card that asks for one thing, with a main button that never moves."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy, QWidget

from app.window.widgets import (
    Line,
    Part,
    Text,
    column,
    left_column_width,
    pane,
    plain_tip,
    scrolling,
)

#: The second half of a double click must not answer the next question.
DOUBLE_CLICK_MS = 400
#: Nor may a click that was meant for something else confirm that the rig is safe.
SAFETY_MS = 1_000
MAIN_BUTTON_PX, ERROR_PX, LABEL_PX = 48, 76, 142


class CardButton(QPushButton):
    """Its text neither sets its size nor names a shortcut."""

    def __init__(self, pressed: Callable[[], object], look: str = "") -> None:
        super().__init__(autoDefault=True)
        self.setProperty("look", look)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: pressed())

    def say(self, text: str) -> None:
        self.ensurePolished()
        room = left_column_width(self.window().width()) - 24
        shown = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room - 14)
        self.setText(shown.replace("&", "&&"))
        self.setToolTip("" if shown == text else plain_tip(text))
        self.setAccessibleName(text)


class ActionCard(QFrame):
    """The page gives it its size. The body hangs from the top and scrolls, and all else stands on
    the bottom, so nothing that appears moves a control.
    """

    def __init__(self, go: Callable[[], object], *body: Part) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.context, self.title = Line(look="muted"), Line(look="title")
        self.error = Text(look="caution")
        self.go = CardButton(go, "large")
        self.go.setFixedHeight(MAIN_BUTTON_PX)
        self._body, self._error_area = (
            scrolling(pane(column(*body, None))),
            scrolling(pane(column(self.error))),
        )
        self._body.setMinimumHeight(1)
        self._error_area.hide()
        self._others = column()
        self._others.setSpacing(4)
        parts = (self.context, self.title, self._body, self._error_area, self._others, self.go)
        self.setLayout(layout := column(*parts))
        layout.setStretch(2, 1)
        layout.setSpacing(5)
        self.setContentsMargins(12, 10, 12, 12)
        self._settling = QTimer(self, singleShot=True)
        self._settling.timeout.connect(self.enable)
        self.guard(self.go)

    @property
    def settled(self) -> bool:
        return not self._settling.isActive()

    @property
    def is_about_safety(self) -> bool:
        return False

    def settle(self) -> None:
        """Ignore input for a moment."""
        self._settling.start(SAFETY_MS if self.is_about_safety else DOUBLE_CLICK_MS)
        self.enable()

    def enable(self) -> None:
        self.go.setEnabled(self.settled)

    def show_error(self, text: str) -> None:
        self.error.setText(text)
        self._error_area.setVisible(bool(text))
        if text:
            needed = self.error.heightForWidth(self.width() - 24)
            self._error_area.setFixedHeight(min(ERROR_PX, needed))

    def guard(self, control: QWidget) -> None:
        control.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A key that is held down would answer one question after another."""
        return isinstance(event, QKeyEvent) and event.isAutoRepeat() and event.key() in _ANSWERING

    def showEvent(self, event: QShowEvent) -> None:
        self.settle()


_ANSWERING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class NoticeCard(ActionCard):
    """Where no test can start yet: why not, and the way on."""

    def __init__(self) -> None:
        self.text = Text(look="large")
        self._act: Callable[[], object] = lambda: None
        super().__init__(lambda: self._act(), self.text)

    def offer(self, title: str, text: str, action: str, act: Callable[[], object]) -> None:
        if title != self.title.text():
            self.settle()
        self._act = act
        self.title.setText(title)
        self.text.setText(text)
        self.go.say(action)
