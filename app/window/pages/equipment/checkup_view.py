"""The result of a connection test: the signal, its figures, and a row for each finding."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from app.window.document import DocumentView
from app.window.figures import Figure, Figures
from app.window.plots.signal_view import PlotRecord
from app.window.plots.traces import TracePlot
from app.window.widgets import Text, column, pane
from creepage.text_table import TextTable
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
        self.model, self.figures = Text(look="heading"), Figures("title")
        self.plot, self.findings = TracePlot("Trial record"), DocumentView("Findings")
        # Its own size hint would crowd out the findings.
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        signal = column(self.model, self.figures, self.plot)
        signal.setStretch(2, 1)
        self._signal = pane(signal)
        self.setLayout(layout := column(self.message, self._signal, self.findings, None))
        layout.setStretch(1, 100)
        layout.setStretch(2, 110)
        self.clear(INVITATION)

    def clear(self, message: str) -> None:
        """So that an old result is never taken for that of the latest test."""
        self.message.say(message)
        self._signal.hide()
        self.findings.hide()
        self.findings.show_blocks(())

    def show_checkup(self, checkup: Checkup) -> None:
        self.clear("")
        rows = [(part.capitalize(), result, details) for part, result, details in checkup.rows()]
        self.findings.show_blocks([TextTable(HEADERS, rows)])
        self.findings.show()
        if checkup.record:
            model = checkup.record.signal.scope_model + " (SIMULATED)" * checkup.simulated
            self.model.setText(model + ", position 1" * (len(checkup.records) > 1))
            self._show_record(checkup.record)

    def _show_record(self, record: TrialRecord) -> None:
        self.figures.show_figures([Figure(*cells) for cells in record.signal.table().rows])
        shown = PlotRecord.of(record.waveform)
        self.plot.show_traces(shown.traces, shown.voltage)
        self.plot.show_all()
        self._signal.show()
