"""The banner, the readouts and the way to switch off, on every page."""

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtWidgets import QDialog, QSizePolicy, QStackedWidget, QWidget

from app.window.header import readings
from app.window.header.alarm_box import AlarmBox
from app.window.header.banner import Banner
from app.window.header.readout import Reading, Readout
from app.window.widgets import MARGIN_PX, button, every, left_column_width, pane, row
from app.window.workspace import Workspace
from protocols.bench.status import BenchStatus

PAUSE_KEYS = "Ctrl+Shift+P"
PAUSE_TIP = (
    f"Switches off and pauses the test ({PAUSE_KEYS}). A wetting test cannot go on afterwards."
    " This is not an emergency stop."
)
ALARM_TICK_MS = 100


class InstrumentsBar(QWidget):
    #: A new `Alarm` is on show.
    alarmed = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.banner = Banner()
        self.voltage, self.rms = Readout("Voltage", "voltage"), Readout("Current, RMS", "current")
        self.peak, self.thd = Readout("Peak"), Readout("THD", large=False)
        self.chamber = Readout("Chamber", large=False)
        self.overvoltage = Readout("Time above Uc", large=False)
        self.chosen_rms = Readout("Current, RMS", "current", large=False)
        self.under_voltage = Readout("Under voltage", large=False)
        self.recorded = Readout("Recorded", large=False)
        #: While each position has a card, its test's readouts take the place of one's current.
        self._in_exposure = {self.under_voltage: True, self.recorded: True, self.chosen_rms: True}
        self._in_exposure |= {self.rms: False, self.peak: False, self.thd: False}
        #: Each readout, where its reading comes from, and its share of the width.
        self._readouts = (
            (self.voltage, readings.voltage, 16),
            (self.rms, readings.rms, 17),
            (self.peak, readings.peak, 17),
            (self.under_voltage, readings.under_voltage, 23),
            (self.recorded, readings.recorded, 11),
            (self.thd, readings.thd, 10),
            (self.chosen_rms, readings.rms, 13),
            (self.chamber, readings.chamber, 19),
            (self.overvoltage, readings.overvoltage, 12),
        )
        self.switch_off = button("Switch off", workspace.switch_off, "stop")
        self.switch_off.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.switch_off.setToolTip(PAUSE_TIP)
        self.switch_off.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Expanding)
        self.switch_off.setFixedWidth(96)
        self.setLayout(layout := row(self.banner))
        layout.addSpacing(12)
        minor = row()
        for place, (readout, _, share) in enumerate(self._readouts):
            (layout if place < 5 else minor).addWidget(readout, share)
        # An alarm takes the place of the minor readouts, so that nothing on the page moves.
        self.alarm_box, self._corner = AlarmBox(workspace), QStackedWidget()
        self._corner.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._corner.addWidget(pane(minor))
        self._corner.addWidget(self.alarm_box)
        layout.addWidget(self._corner, 43)
        layout.addWidget(self.switch_off)
        layout.setContentsMargins(MARGIN_PX, 8, MARGIN_PX, 0)
        workspace.connection.ticked.connect(self.refresh)
        every(ALARM_TICK_MS, self, self._follow_alarms)  # Also while nothing is connected.
        self.refresh()

    def fit(self, window: QSize) -> None:
        """The figures grow with the window."""
        self.setFixedHeight(8 + max(54, min(window.height() // 13, window.width() // 24)))
        self.banner.setFixedWidth(left_column_width(window.width()))

    def refresh(self) -> None:
        status = self._workspace.connection.status
        self.banner.show_status(status)
        is_exposure = bool(status and status.activity and status.activity.exposure)
        for readout, wanted in self._in_exposure.items():
            readout.setVisible(wanted == is_exposure)
        self._name_position(status)
        for readout, read, _ in self._readouts:
            readout.show_reading(read(status) if status else Reading())
        may_be_live = status is not None and status.voltage.state.in_doubt
        self.switch_off.setEnabled(may_be_live)

    def _name_position(self, status: BenchStatus | None) -> None:
        bench, record = self._workspace.connection.controller, status and status.measurement
        position = record.position if record else 1
        is_one_of_several = bench and bench.settings.position_count > 1
        self.rms.entitle(f"Position {position}, RMS" if is_one_of_several else "Current, RMS")
        self.chosen_rms.entitle(self.rms.title)

    def _follow_alarms(self) -> None:
        before, alarm = (
            self.alarm_box.alarm,
            next(iter(self._workspace.connection.alarms.held), None),
        )
        self.alarm_box.show_alarm(alarm)
        self._corner.setCurrentIndex(int(alarm is not None))
        if alarm and alarm is not before:
            self._move_dialogs_away()
            self.alarmed.emit(alarm)

    def _move_dialogs_away(self) -> None:
        """They stay on top of the window, where they would hide the alarm and Switch off."""
        bar = QRect(self.mapToGlobal(self.rect().topLeft()), self.size())
        for dialog in self.window().findChildren(QDialog):
            if dialog.isVisible() and dialog.frameGeometry().intersects(bar):
                dialog.move(dialog.x(), bar.bottom() + 1)
