"""The steps of the run, with when each was done and what it stored."""

from datetime import UTC, datetime

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from app.window.theme import colours
from app.window.widgets import paint_hint, plain_tip
from protocols.bench.status import NOT_NEEDED, StepStatus

#: What fits in a row, of a title and the words beside it.
ROW_CHARACTERS = 41


def local_time(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC).astimezone()


def _day(at: float, now: float) -> str:
    """Empty for today."""
    then = local_time(at)
    days = (local_time(now).date() - then.date()).days
    return "" if days == 0 else "yesterday" if days == 1 else f"{then:%d %b}"


def _when(at: float | None, now: float) -> str:
    return "" if at is None else f"{_day(at, now)} {local_time(at):%H:%M}".strip()


def _asides(step: StepStatus, now: float) -> list[str]:
    """What to write beside a step, from the fullest to the shortest."""
    if step.skipped:
        return ["skipped"]
    if step.not_needed:
        return ["not needed", "–"]
    brief = step.flags or step.captures
    first = f"{brief[0]}{' …' * (len(brief) > 1)}" if brief else ""
    if step.flags:
        return [first, "flagged"]
    if step.done_at is None:
        return [first, ""]
    when = _when(step.done_at, now)
    return [f"{first}  {when}".strip(), when, _day(step.done_at, now) or when]


class StepList(QTreeWidget):
    shown = Signal()

    def __init__(self) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setAccessibleName("Steps")
        self.setProperty("look", "bare")
        self.setSelectionMode(QTreeWidget.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.header().setMaximumSectionSize(400)
        self._listed: object = None
        self._current = ""
        self._steps: tuple[StepStatus, ...] = ()

    @property
    def chosen(self) -> StepStatus | None:
        rows = [self.indexOfTopLevelItem(item) for item in self.selectedItems()]
        return self._steps[rows[0]] if rows else None

    def show_steps(self, steps: tuple[StepStatus, ...], current: str, now: float) -> None:
        listed = (steps, current, local_time(now).date(), colours())
        if listed == self._listed:
            return
        chosen, place = self.chosen, self.verticalScrollBar().value()
        self.clear()
        self._listed, self._steps = listed, steps
        items = {step.id: self._add(step, step.id == current, now) for step in steps}
        if chosen and chosen.id in items:
            self.setCurrentItem(items[chosen.id])
        moved, self._current = current != self._current, current
        # The list stays still under a hand that is about to choose a step.
        if moved and current in items and not self.underMouse():
            self.scrollToItem(items[current], QTreeWidget.ScrollHint.PositionAtCenter)
        else:
            self.doItemsLayout()
            self.verticalScrollBar().setValue(place)
        self.shown.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._steps:
            paint_hint(self.viewport(), "The steps of a run are listed here once it starts.")

    def _add(self, step: StepStatus, is_current: bool, now: float) -> QTreeWidgetItem:
        theme, done = colours(), step.done_at is not None
        finished = "↷" if step.skipped or step.not_needed else "!" if step.flags else "✓"
        mark = "▶" if is_current else finished if done else "○"
        when = NOT_NEEDED if step.not_needed else _when(step.done_at, now)
        # The condition at the end of a title matters most, so no title is cut short for an aside.
        room = ROW_CHARACTERS - max(len(each.title) for each in self._steps)
        asides = _asides(step, now)
        aside = next((each for each in asides if len(each) <= room), asides[-1])
        title = step.title[:1].upper() + step.title[1:]
        item = QTreeWidgetItem(self, [f"{mark}  {title}", aside])
        item.setFirstColumnSpanned(not aside)  # Bold, the current title needs the whole row.
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        whole = ", ".join(filter(None, (title, when, *step.captures, *step.flags, step.skipped)))
        for column, usual in enumerate(
            (theme.text if done or is_current else theme.muted, theme.muted)
        ):
            item.setToolTip(column, plain_tip(whole))
            item.setForeground(column, QColor(theme.voltage if step.flags else usual))
            if is_current:
                item.setBackground(column, QColor(theme.chosen))
        font = item.font(0)
        font.setBold(is_current)
        item.setFont(0, font)
        return item
