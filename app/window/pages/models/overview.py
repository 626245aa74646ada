"""A study at a glance: its scores, a confusion matrix, and estimated against measured ESDD."""

import math
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QWidget

from app.window.plots.esdd import EsddPlot, Point, esdd_ticks
from app.window.tables import Cell, Share, TableView, with_bars
from app.window.theme import colours
from app.window.widgets import Line, column, pane, row
from creepage.prediction.flashover.results import Study as FlashoverStudy
from creepage.prediction.severity.results import RecordPrediction
from creepage.prediction.severity.results import Study as SeverityStudy

Study = SeverityStudy | FlashoverStudy
#: More methods than this scroll.
MOST_SCORES_SHOWN = 5


class EstimatePlot(EsddPlot):
    """Both axes are logarithmic. A perfect estimate lies on the dashed line."""

    def __init__(self) -> None:
        self._diagonal = pg.InfiniteLine(angle=45)
        super().__init__()
        self.setAccessibleName("Estimated against measured ESDD")
        self.left.ticker = esdd_ticks
        self.view.addItem(self._diagonal, ignoreBounds=True)

    def show_predictions(self, predictions: Sequence[RecordPrediction]) -> None:
        points = [
            Point(
                each.capture,
                each.measured_mg_cm2,
                math.log10(each.estimated_mg_cm2),
                each.classes["default"] == each.measured_class,
            )
            for each in predictions
            if each.measured_mg_cm2 and each.estimated_mg_cm2
        ]
        self.show_points(points, "Estimated, mg/cm²")

    def reading_at(self, x: float, y: float) -> str:
        point, _ = self._nearest(x, y)
        return f"{point.capture}: {10**point.value:.3g}, measured {point.esdd_mg_cm2:.3g} mg/cm²"

    def recolour(self) -> None:
        super().recolour()
        self._diagonal.setPen(pg.mkPen(colours().muted, style=Qt.PenStyle.DashLine))


class Overview(QWidget):
    """The confusion matrix is that of the method chosen among the scores."""

    def __init__(self) -> None:
        super().__init__()
        self._study: Study | None = None
        self.scores, self.confusion = TableView("Held-out scores"), TableView("Confusion matrix")
        self.estimates, self._confusion_title = EstimatePlot(), Line(look="heading")
        self.confusion.setAlternatingRowColors(False)
        self.confusion.horizontalHeader().setSectionsClickable(False)
        self.confusion.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
        self.confusion.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._estimates_pane = pane(
            column(
                Line("default: estimated against measured ESDD", "heading"),
                self.estimates,
                Line("Measured, mg/cm².   ● right class   ✕ wrong class", "muted", right=True),
            )
        )
        below = row(pane(column(self._confusion_title, self.confusion)), self._estimates_pane)
        below.setSpacing(16)
        for at in range(2):
            below.setStretch(at, 1)
        self.setLayout(layout := column(self.scores, below))
        layout.setStretch(1, 1)
        self.scores.selected.connect(self._show_confusion)

    def show_study(self, study: Study) -> None:
        self._study, table = study, study.tables()[0]
        methods = [cells[0] for cells in table.rows]
        accuracies = [study.methods[method].accuracy for method in methods]
        self.scores.show_rows(table.header, with_bars(table.rows, 1, accuracies), methods)
        self.scores.fit_height(min(len(methods), MOST_SCORES_SHOWN))
        self.scores.choose(methods[0])
        self._show_confusion()
        self.estimates.show_predictions(
            study.predictions if isinstance(study, SeverityStudy) else ()
        )
        self._estimates_pane.setVisible(bool(self.estimates.points))

    def _show_confusion(self) -> None:
        if self._study and (chosen := self.scores.chosen()):
            table = self._study.method_tables(chosen[0])[-1]
            matrix = self._study.methods[chosen[0]].confusion
            rows: list[list[Cell]] = [
                [cells[0], *(Share(str(n), n / (sum(counts) or 1), shaded=True) for n in counts)]
                for cells, counts in zip(table.rows, matrix, strict=True)
            ]
            self._confusion_title.setText(table.title)
            self.confusion.show_rows(table.header, rows)
            header = self.confusion.horizontalHeader()
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
