"""The banner, the readouts and the way to switch off, on every page."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from app.window.header import readings
from app.window.header.banner import Banner
from app.window.header.readout import Reading, Readout
from app.window.widgets import MARGIN_PX, button, left_column_width, row
from app.window.workspace import Workspace

PAUSE_KEYS = "Ctrl+Shift+P"
PAUSE_TIP = (
    f"Switches off and pauses the test ({PAUSE_KEYS}). A wetting test cannot go on afterwards."
    " This is not an emergency stop."
)


class InstrumentsBar(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.banner = Banner()
        self.voltage, self.rms = Readout("Voltage", "voltage"), Readout("Current, RMS", "current")
        self.peak, self.thd = Readout("Peak"), Readout("THD", large=False)
        self.chamber = Readout("Chamber", large=False)
        self.overvoltage = Readout("Time above Uc", large=False)
        #: Each readout, where its reading comes from, and its share of the width.
        self._readouts = (
            (self.voltage, readings.voltage, 16),
            (self.rms, readings.rms, 17),
            (self.peak, readings.peak, 17),
            (self.thd, readings.thd, 10),
            (self.chamber, readings.chamber, 19),
            (self.overvoltage, readings.overvoltage, 12),
        )
        self.switch_off = button("Switch off", workspace.runner.pause, "stop")
        self.switch_off.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.switch_off.setToolTip(PAUSE_TIP)
        self.switch_off.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Expanding)
        self.switch_off.setFixedWidth(96)
        self.setLayout(layout := row(self.banner))
        layout.addSpacing(12)
        for readout, _, share in self._readouts:
            layout.addWidget(readout, share)
        layout.addWidget(self.switch_off)
        layout.setContentsMargins(MARGIN_PX, 8, MARGIN_PX, 0)
        workspace.connection.ticked.connect(self.refresh)
        self.refresh()

    def fit(self, window: QSize) -> None:
        """The figures grow with the window."""
        self.setFixedHeight(8 + max(54, min(window.height() // 13, window.width() // 24)))
        self.banner.setFixedWidth(left_column_width(window.width()))

    def refresh(self) -> None:
        status = self._workspace.connection.status
        self.banner.show_status(status)
        for readout, read, _ in self._readouts:
            readout.show_reading(read(status) if status else Reading())
        may_be_live = status is not None and status.voltage.state.in_doubt
        self.switch_off.setEnabled(may_be_live and self._workspace.runner.active)
