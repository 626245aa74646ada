"""The result of a connection test: the signal, its figures, and a row for each finding."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QGridLayout,
    QHeaderView,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from app.window.plots.traces import PlotTrace, TracePlot
from app.window.widgets import Text, column, named, pane, row
from creepage.waveform import CURRENT, VOLTAGE
from instruments.doctor import Checkup
from instruments.trial_record import TrialRecord

INVITATION = (
    "The test connects to each instrument and shows the signal. It never energises. To have the"
    " wiring checked too, mount a specimen and switch the test voltage on first."
)
HEADERS = ("Part", "Result", "Details")


class CheckupView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.message = Text(INVITATION, "muted")
        self.plots = {CURRENT: TracePlot("Trial current"), VOLTAGE: TracePlot("Trial voltage")}
        self.figures: dict[str, Text] = {}
        self.model, self._grid = Text(look="heading"), QGridLayout()
        for plot in self.plots.values():  # Its own size hint would crowd out the findings.
            plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            plot.right.setWidth(12)
        signal = column(self.model, self._grid, row(*self.plots.values()))
        signal.setStretch(2, 1)
        self._signal = pane(signal)
        self.findings = named(QTableWidget(0, len(HEADERS)), "Findings")
        self.findings.setHorizontalHeaderLabels(HEADERS)
        self.findings.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.findings.setVerticalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.findings.setAlternatingRowColors(True)
        self.findings.setTabKeyNavigation(False)
        self.findings.verticalHeader().hide()
        self.findings.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.findings.horizontalHeader().setStretchLastSection(True)
        for header in (self.findings.horizontalHeader(), self.findings.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.setLayout(layout := column(self.message, self._signal, self.findings, None))
        layout.setStretch(1, 100)
        layout.setStretch(2, 100)
        self.clear(INVITATION)

    def clear(self, message: str) -> None:
        """So that an old result is never taken for that of the latest test."""
        self.message.say(message)
        self._signal.hide()
        self.findings.hide()
        self.findings.setRowCount(0)

    def show_checkup(self, checkup: Checkup) -> None:
        self.clear("")
        rows = checkup.rows()
        self.findings.setRowCount(len(rows))
        for place, (part, result, details) in enumerate(rows):
            for at, text in enumerate((part.capitalize(), result, details)):
                self.findings.setItem(place, at, item := QTableWidgetItem(text))
                font = item.font()
                font.setBold(text == result == "PROBLEM")
                item.setFont(font)
        self.findings.show()
        if checkup.record:
            self.model.setText(
                checkup.record.signal.scope_model + " (SIMULATED)" * checkup.simulated
            )
            self._show_record(checkup.record)

    def _show_record(self, record: TrialRecord) -> None:
        for at, (name, text) in enumerate(record.signal.table().rows):
            if name not in self.figures:
                self.figures[name] = Text(look="title", wrap=False)
                self._grid.addWidget(Text(name, "muted", wrap=False), 0, at)
                self._grid.addWidget(self.figures[name], 1, at)
            self.figures[name].setText(text)
        for name, scale, unit in ((CURRENT, 1e3, "mA"), (VOLTAGE, 1e-3, "kV")):
            channel, plot = record.waveform.find(name), self.plots[name]
            plot.setVisible(channel is not None)
            if channel:
                rate = record.waveform.rate
                plot.show_traces([PlotTrace(name, channel.values * scale, rate, unit)])
                plot.show_all()
        self._signal.show()
