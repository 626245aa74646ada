"""Small widgets and layouts that every page uses."""

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

W = TypeVar("W", bound=QWidget)
Actions = Mapping[str, Callable[[], object]]
#: In a row or a column, None is the space that stretches.
Part = QWidget | QLayout | None

MARGIN_PX = 12


def left_column_width(window_px: int) -> int:
    """Of the banner, and of the Bench page's cards below it."""
    return min(max(330, window_px // 4), 480)


class Text(QLabel):
    """A label that never reads users' text as markup."""

    def __init__(self, text: str = "", look: str = "", *, wrap: bool = True) -> None:
        super().__init__(wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("look", look)
        self.setText(text)

    def say(self, text: str, look: str | None = None) -> None:
        """With nothing to say, it takes no room."""
        self.setText(text)
        self.setVisible(bool(text))
        if look is not None:
            restyle(self, "look", look)


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet reads."""
    if value != widget.property(name):
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Line(Text):
    """One line that is cut short where it does not fit, so that it never pushes anything aside."""

    def __init__(self, text: str = "", look: str = "", *, right: bool = False) -> None:
        super().__init__(text, look, wrap=False)
        side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
        self.setAlignment(side | Qt.AlignmentFlag.AlignVCenter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width()
        )
        self.setToolTip("" if shown == self.text() else plain_tip(self.text()))
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


def plain_tip(text: str) -> str:
    """A tool tip that wraps, and in which users' text stays text."""
    return f"<p>{html.escape(text)}</p>"


def paint_hint(viewport: QWidget, hint: str) -> None:
    """In the middle of a view that has nothing to show."""
    with QPainter(viewport) as painter:
        painter.setPen(viewport.palette().placeholderText().color())
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(viewport.rect().adjusted(20, 0, -20, 0), centred, hint)


def named(widget: W, name: str) -> W:
    """For screen readers, where no label stands beside it."""
    widget.setAccessibleName(name)
    return widget


class _ChoiceBox(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling a form past it must not change the choice.


def choice_box(name: str, choices: Iterable[str] = (), width: int = 10) -> QComboBox:
    """About `width` letters wide at least. A long choice does not widen the window."""
    box = named(_ChoiceBox(minimumContentsLength=width, maxVisibleItems=25), name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.addItems(list(choices))
    return box


def button(text: str, pressed: Callable[[], object], look: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=True)
    made.setProperty("look", look)
    made.clicked.connect(partial(_call, pressed))
    return made


def toggle(text: str, changed: Callable[[], object], *, on: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setCheckable(True)
    made.setChecked(on)
    made.toggled.connect(partial(_call, changed))
    return made


class Chooser(QPushButton):
    """A button that shows one of a few choices, and offers the others in a menu."""

    changed = Signal()

    def __init__(self, name: str, choices: Sequence[str], first: str = "") -> None:
        super().__init__(first or choices[0])
        self.setAccessibleName(name)
        _give_menu(self, {choice: partial(self.choose, choice) for choice in choices})
        self.setMinimumWidth(max(map(self.fontMetrics().horizontalAdvance, choices)) + 38)

    def choose(self, choice: str) -> None:
        self.setText(choice)
        self.changed.emit()


def row(*parts: Part) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts)


def column(*parts: Part) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts)


def card(*parts: Part) -> QFrame:
    frame = QFrame()
    frame.setProperty("look", "card")
    frame.setLayout(column(*parts))
    frame.setContentsMargins(12, 10, 12, 10)
    return frame


def tab_through(anchor: QWidget, widgets: Iterable[QWidget]) -> None:
    """Put widgets that were made late at `anchor`'s place in the Tab order, not at its end."""
    anchor.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    for before, after in pairwise([anchor, *widgets]):
        QWidget.setTabOrder(before, after)
    anchor.setFocusPolicy(Qt.FocusPolicy.NoFocus)


def pane(layout: QLayout, margin: int = 0) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    widget.setContentsMargins(margin, margin, margin, margin)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setProperty("look", "bare")
    area.setWidget(content)
    content.setAutoFillBackground(False)
    return area


def _message(parent: QWidget, text: str, bad: bool) -> QMessageBox:
    """It does not block, since Pause must stay within reach."""
    for earlier in parent.window().findChildren(QMessageBox):
        if earlier.text() == text:
            earlier.close()
    box = QMessageBox(parent.window(), text=text, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("Creepage")
    box.setIcon(QMessageBox.Icon.Warning if bad else QMessageBox.Icon.Information)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setModal(False)
    return box


def tell(parent: QWidget, text: str, *, bad: bool = False) -> None:
    _message(parent, text, bad).show()


def dialog(parent: QWidget, title: str, content: QLayout) -> QDialog:
    """It replaces an open one of the same title, whose content may be out of date."""
    for earlier in parent.window().findChildren(QDialog, title):
        earlier.close()
    made = QDialog(parent.window())
    made.setObjectName(title)
    made.setWindowTitle(title)
    made.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    made.setLayout(content)
    made.setContentsMargins(12, 12, 12, 12)
    made.show()
    return made


def menu_button(text: str, actions: Actions) -> QPushButton:
    made = QPushButton(text)
    _give_menu(made, actions)
    return made


def _give_menu(owner: QPushButton, actions: Actions) -> None:
    owner.setProperty("opens", True)
    owner.setMenu(menu := QMenu(owner))
    for name, act in actions.items():
        add_action(menu, name, act)


def add_action(owner: QWidget, text: str, act: Callable[[], object], key: str = "") -> QAction:
    action = QAction(text, owner)
    action.setShortcut(key)
    action.triggered.connect(partial(_call, act))
    owner.addAction(action)
    return action


def every(interval_ms: int, owner: QObject, act: Callable[[], object]) -> QTimer:
    timer = QTimer(owner, interval=interval_ms)
    timer.timeout.connect(act)
    timer.start()
    return timer


def _call(act: Callable[[], object], *_: object) -> None:
    act()


def confirm(
    parent: QWidget,
    text: str,
    action: str,
    then: Callable[[], object],
    way_out: str = "Cancel",
    *,
    others: Actions | None = None,
    bad: bool = True,
) -> None:
    """Enter, Space and Esc all take the way out."""
    box = _message(parent, text, bad)
    for name, act in {action: then, **(others or {})}.items():
        box.addButton(name, QMessageBox.ButtonRole.AcceptRole).clicked.connect(partial(_call, act))
    box.setDefaultButton(safe := box.addButton(way_out, QMessageBox.ButtonRole.RejectRole))
    box.setEscapeButton(safe)
    box.show()  # Last, because Qt crashes on Esc if the buttons of a shown box are replaced.


def _fill(layout: QBoxLayout, parts: tuple[Part, ...]) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            fills = isinstance(part, Line) and isinstance(layout, QHBoxLayout)
            layout.addWidget(part, stretch=int(fills))
    return layout
