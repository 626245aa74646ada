"""A study's tables and plots, one at a time."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QScrollArea, QStackedWidget, QWidget

from app.window.file_dialogs import file_to_save
from app.window.jobs import BackgroundWorker
from app.window.tables import TableView
from app.window.widgets import Text, button, choice_box, column, row

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Printable(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def header(self) -> Sequence[str]: ...
    @property
    def rows(self) -> Sequence[Sequence[str]]: ...


class Results(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._tables: Sequence[Printable] = ()
        self._plots: Sequence[Callable[[], Figure]] = ()
        self.summary, self.warnings = (
            Text("Scores, tables and plots appear here.", "muted"),
            Text(look="caution"),
        )
        self.choice = choice_box("Table or plot")
        self.table, self.picture = (
            TableView("Results"),
            QLabel(alignment=Qt.AlignmentFlag.AlignCenter),
        )
        self._area, self._stack = QScrollArea(widgetResizable=True), QStackedWidget()
        self._area.setWidget(self.picture)
        self._stack.addWidget(self.table)
        self._stack.addWidget(self._area)
        self._save = button("Save the plot…", self._save_plot)
        self._painter = BackgroundWorker(self)
        self._painter.failed.connect(self.warnings.say)
        chooser = row(self.choice, self._save)
        chooser.setStretch(0, 1)
        self.setLayout(column(self.summary, self.warnings, chooser, self._stack))
        self.warnings.hide()
        self._save.setEnabled(False)
        self.choice.currentIndexChanged.connect(self._show_choice)

    def show_study(
        self,
        summary: str,
        warnings: Sequence[str],
        tables: Sequence[Printable],
        plots: Mapping[str, Callable[[], "Figure"]],
    ) -> None:
        self.summary.say(summary, "heading")
        self.warnings.say(" ".join(warnings))
        self.choice.clear()
        self._tables, self._plots = tables, list(plots.values())
        self.choice.addItems(
            [*(table.title for table in tables), *(f"Plot: {name}" for name in plots)]
        )

    def _show_choice(self, index: int) -> None:
        is_plot = index >= len(self._tables)
        self._stack.setCurrentIndex(is_plot)
        self._save.setEnabled(is_plot)
        if is_plot:
            self.picture.setText("Drawing…")
            draw, ratio = self._plots[index - len(self._tables)], self.devicePixelRatioF()
            room = (self._stack.width() - 24, self._stack.height() - 8)
            self._painter.submit(
                lambda: _image(draw(), room, ratio),
                lambda image: self.picture.setPixmap(QPixmap.fromImage(image)),
            )
        elif index >= 0:
            self.table.show_rows(self._tables[index].header, self._tables[index].rows)

    def _save_plot(self) -> None:
        # Imported here, because matplotlib is slow to load.
        from app.figures.waveform import save_figure

        draw = self._plots[self.choice.currentIndex() - len(self._tables)]
        if path := file_to_save(self, "Save the plot", "plot.png", "Images (*.png *.svg *.pdf)"):
            save_figure(draw(), path, replace=True)


def _image(figure: "Figure", room: tuple[int, int], pixel_ratio: float) -> QImage:
    """As large as fits. A tall sheet stays legible, and scrolls."""
    width, height = figure.get_size_inches()
    dpi = min(room[0] / width, max(room[1] / height, 70))
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=dpi * pixel_ratio)
    image = QImage.fromData(png.getvalue())
    image.setDevicePixelRatio(pixel_ratio)
    return image
