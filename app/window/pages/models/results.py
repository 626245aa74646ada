"""A study's overview, and all its tables and plots one at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QStackedWidget, QTabWidget, QWidget

from app.window.file_dialogs import file_to_save
from app.window.jobs import BackgroundWorker
from app.window.pages.models.overview import Overview, Study
from app.window.pages.models.picture import picture
from app.window.tables import TableView
from app.window.theme import colours
from app.window.widgets import Text, button, choice_box, column, pane, row, scrolling
from app.window.workspace import Workspace
from creepage.text_table import TextTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INVITATION = "Press Score on held-out data. The scores, tables and plots appear here."


class Results(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._tables: Sequence[TextTable] = ()
        self._plots: Sequence[Callable[[], Figure]] = ()
        self.summary, self.warnings = Text(INVITATION, "muted"), Text(look="caution")
        self.summary.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.overview, self.tabs = Overview(), QTabWidget()
        self.choice = choice_box("Table or plot")
        self.table, self.picture = (
            TableView("Results"),
            QLabel(alignment=Qt.AlignmentFlag.AlignCenter),
        )
        self._area, self._stack = scrolling(self.picture), QStackedWidget()
        self._area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._stack.addWidget(self.table)
        self._stack.addWidget(self._area)
        self._save = button("Save the plot…", self._save_plot)
        self._painter = BackgroundWorker(self)
        self._painter.failed.connect(self.warnings.say)
        chooser = row(self.choice, self._save)
        chooser.setStretch(0, 1)
        self.tabs.addTab(pane(column(self.overview), 2), "Overview")
        self.tabs.addTab(pane(column(chooser, self._stack), 2), "All tables and plots")
        self.setLayout(layout := column(self.summary, self.warnings, self.tabs))
        layout.setStretch(2, 1)
        self.tabs.hide()
        self.warnings.hide()
        self._save.setEnabled(False)
        self.choice.currentIndexChanged.connect(self._show_choice)

    def show_study(
        self, study: Study, tables: Sequence[TextTable], plots: Mapping[str, Callable[[], "Figure"]]
    ) -> None:
        self.summary.say(study.summary, "heading")
        self.summary.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.warnings.say(" ".join(study.warnings))
        self.overview.show_study(study)
        self.tabs.show()
        self.choice.clear()
        self._tables, self._plots = tables, list(plots.values())
        self.choice.addItems(
            [*(table.title for table in tables), *(f"Plot: {name}" for name in plots)]
        )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            QTimer.singleShot(0, self, lambda: self._show_choice(self.choice.currentIndex()))
        super().changeEvent(event)

    def _show_choice(self, index: int) -> None:
        is_plot = index >= len(self._tables)
        self._stack.setCurrentIndex(is_plot)
        self._save.setEnabled(is_plot)
        if is_plot:
            self.picture.setText("Drawing…")
            draw, ratio = self._plots[index - len(self._tables)], self.devicePixelRatioF()
            room = (self._stack.width() - 24, self._stack.height() - 8)
            theme = colours()
            self._painter.submit(
                lambda: picture(draw(), room, ratio, theme),
                lambda image: self.picture.setPixmap(QPixmap.fromImage(image)),
            )
        elif index >= 0:
            self.table.show_rows(self._tables[index].header, self._tables[index].rows)

    def _save_plot(self) -> None:
        # Imported here, because matplotlib is slow to load.
        from app.figures.waveform import save_figure

        draw = self._plots[self.choice.currentIndex() - len(self._tables)]
        if path := file_to_save(self, "Save the plot", "plot.png", "Images (*.png *.svg *.pdf)"):
            self._workspace.save(path, lambda _: save_figure(draw(), path, replace=True))
