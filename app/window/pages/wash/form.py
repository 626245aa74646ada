"""The readings of a wash, for the whole specimen or for its top and bottom."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QTabWidget, QWidget

from app.window.file_dialogs import file_to_open
from app.window.forms import Form
from app.window.widgets import button, column, pane, row
from calibration.salinity import BSource
from calibration.typed_surface import TypedSurface
from calibration.wash_inputs import Uncertainties, WashInputs
from creepage.settings_file import load_toml
from protocols.prompts import READING, Field

READINGS = (
    *READING,
    Field("volume", "Wash water", hint="100 ml", unit="ml", repeats="wash water"),
    Field("area", "Washed area", hint="500 cm2", unit="cm²"),
    Field("blank", "Blank conductivity", hint="optional", unit="µS/cm"),
    Field("blank_temperature", "Blank's temperature", hint="if not the sample's", unit="°C"),
    Field("dilution", "Dilution factor", hint="optional"),
    Field("filter_before", "Dry filter, for NSDD", hint="optional", unit="g"),
    Field("filter_after", "Filter with residue", hint="optional", unit="g"),
)
HABITS = ("volume", "area", "compensation")


class WashForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = Form(READINGS, recall=True), Form(READINGS, recall=True)
        self.method = Form(
            [Field("b", "Factor b from the", choices=tuple(BSource), default=BSource.POLYNOMIAL)]
        )
        self.apart = QCheckBox("Top and bottom apart")
        self._uncertainties = Uncertainties()
        self._tabs = QTabWidget(documentMode=True, tabBarAutoHide=True)
        self._bottom = pane(column(self.second, None), 2)
        self._tabs.addTab(pane(column(self.first, None), 2), "Top")
        self.apart.toggled.connect(self._split)
        for form in (self.first, self.second, self.method):
            form.edited.connect(self.edited)
        options = row(self.apart, None, button("Uncertainties…", self._load_uncertainties))
        self.setLayout(column(self._tabs, self.method, options))

    @property
    def empty(self) -> bool:
        return not self.first.values()["conductivity"]

    def inputs(self) -> WashInputs:
        forms = (
            {"top": self.first, "bottom": self.second}
            if self.apart.isChecked()
            else {"": self.first}
        )
        surfaces = (
            TypedSurface(name=name, **form.values()).surface() for name, form in forms.items()
        )
        return WashInputs(tuple(surfaces), BSource(self.method.values()["b"]), self._uncertainties)

    def clear_readings(self) -> None:
        """So that one beaker's readings cannot label the next. The lab's habits stay."""
        self.first.remember()
        for form in (self.first, self.second):
            form.fill(**{name: "" for name in form.inputs if name not in HABITS})

    def _split(self, apart: bool) -> None:
        if apart:
            self._tabs.addTab(self._bottom, "Bottom")
            self.first.fill(area="")  # It held the area of both surfaces.
        else:
            self._tabs.removeTab(1)
        self.edited.emit()

    def _load_uncertainties(self) -> None:
        if path := file_to_open(self, "Open the lab's standard uncertainties", "TOML (*.toml)"):
            self._uncertainties = load_toml(path, Uncertainties)
            self.edited.emit()
