"""A long test, or a wetting test of several specimens, as it is stored."""

from collections.abc import Callable

from PySide6.QtCore import Signal

from app.window.exposure.faces import stored_face
from app.window.exposure.lines import stored_timeline
from app.window.exposure.view import ExposureView
from app.window.jobs import BackgroundWorker
from app.window.plots.axes import elapsed_text
from app.window.tables import Cell, TableView
from app.window.wetting.waveform import WaveformPanel
from app.window.workspace import Workspace
from app.wording import calendar_time
from creepage.monitoring.summary import describe_totals
from protocols.engine.exposure_course import ExposureCourse
from protocols.engine.voltage_time import Interruption
from protocols.wording import span

INTERRUPTION_HEADERS = ("Began", "Into the test", "Lasted", "Cause")


class StoredExposure(ExposureView):
    #: The `Run` whose position the user has chosen.
    run_chosen = Signal(object)

    def __init__(self, workspace: Workspace, new_worker: Callable[[], BackgroundWorker]) -> None:
        figures = TableView("Figures")
        interruptions = TableView("Interruptions", if_empty="It was not interrupted.")
        super().__init__(workspace, new_worker, WaveformPanel(), (figures, interruptions))
        self.figures, self.interruptions = figures, interruptions
        self.course: ExposureCourse | None = None
        self._is_showing = False
        self.cards.clicked.connect(self.open_worst_event)

    def clear(self, hint: str) -> None:
        super().clear(hint)
        self.course = None

    def show_course(self, course: ExposureCourse, run: str) -> None:
        long_test = course.recipe.long_test
        self.course, self._is_showing = course, True
        self.trend.plot.limit_ma = long_test.limit_ma if long_test else None
        runs = {each.run.position: each.run.id for each in course.positions}
        self.trend.open(self._workspace.campaign, runs, growing=False)
        self.cards.show_faces(list(map(stored_face, course.positions)))
        self.show_timeline(stored_timeline(course))
        self.choose(run)
        self._is_showing = False
        self.open_worst_event()

    def choose(self, run: str) -> bool:
        """Returns whether the run is one of those on show."""
        for each in self.course.positions if self.course else ():
            if each.run.id == run:
                self.cards.choose(each.run.position)
                return True
        return False

    def _show_position(self, position: int) -> None:
        super()._show_position(position)
        if (course := self.course) is None:
            return
        own = next(each for each in course.positions if each.run.position == position)
        self.show_surges(own.totals["bins_ma"], own.totals["surges_seen"])
        self.figures.show_rows(("Figure", "Value"), describe_totals(own.totals))
        rows = [_row(each, course.started_at or 0) for each in own.interruptions]
        self.interruptions.show_rows(INTERRUPTION_HEADERS, rows)
        if not self._is_showing:
            self.run_chosen.emit(own.run)


def _row(interruption: Interruption, started_at: float) -> list[Cell]:
    from_s, to_s = interruption.from_s, interruption.to_s
    lasted = "not resumed" if to_s is None else span(to_s - from_s)
    return [calendar_time(started_at + from_s), elapsed_text(from_s), lasted, interruption.cause]
