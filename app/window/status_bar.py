"""The status bar that every page shows: high voltage, climate, their ages, and the operator."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QLineEdit

from app.window.widgets import Text, named, row
from app.window.workspace import Workspace
from creepage.campaign.records import login_name
from protocols.bench.chamber import describe
from protocols.bench.display import HighVoltageState, span

LOOKS = {
    HighVoltageState.LIVE: "danger",
    HighVoltageState.UNKNOWN: "caution",
    HighVoltageState.OFF: "calm",
    HighVoltageState.EARTHED: "calm",
}


class StatusBar(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setProperty("look", "status")
        self._workspace = workspace
        self.voltage, self.overvoltage = Text(look="calm", wrap=False), Text(wrap=False)
        self.climate, self.badge = Text(wrap=False), Text(look="simulated", wrap=False)
        self.operator = named(QLineEdit(workspace.operator, maxLength=60), "Operator")
        self.operator.setFixedWidth(140)
        self.operator.textEdited.connect(self._change_operator)
        self.operator.editingFinished.connect(workspace.preferences.save)
        parts = (self.voltage, self.overvoltage, self.climate, None, Text("Operator", "muted"))
        self.setLayout(layout := row(*parts, self.operator, self.badge))
        layout.setSpacing(12)
        layout.setSizeConstraint(layout.SizeConstraint.SetNoConstraint)
        layout.setContentsMargins(10, 6, 10, 6)
        self.setMinimumWidth(600)
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self.refresh)
        timer.start()
        self.refresh()

    def refresh(self) -> None:
        workspace = self._workspace
        display = workspace.runner.display
        now = display.now if workspace.runner.active else workspace.now()
        state = display.high_voltage
        words = f"LIVE at {display.voltage_kv:g} kV" if state is HighVoltageState.LIVE else state
        self.voltage.say(f"High voltage {words}{_age(display.high_voltage_at, now)}", LOOKS[state])
        spent = f"Above Uc: {display.overvoltage_s:.0f} of {display.overvoltage_limit_s or 0:g} s"
        shown = display.overvoltage_s and workspace.runner.active
        self.overvoltage.say(spent if shown else "")
        if climate := display.climate:
            reading = describe(climate.temperature_c, climate.humidity_pct)
            self.climate.say(f"Chamber {reading}{_age(display.climate_at, now)}")
        else:
            self.climate.say("Chamber not read")
        holds = "HOLDS SIMULATED DATA" if workspace.holds_simulated_data else ""
        self.badge.say("SIMULATED" if workspace.simulated else holds)

    def _change_operator(self, name: str) -> None:
        self._workspace.runner.name = name.strip() or login_name()
        self._workspace.preferences.operator = name.strip()


def _age(at: float | None, now: float) -> str:
    return "" if at is None else f" ({span(max(0, now - at))} ago)"
