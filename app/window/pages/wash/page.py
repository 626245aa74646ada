"""The Wash page: an ESDD with its working, and those recorded so far."""

from dataclasses import dataclass
from functools import partial

from app.window import corrections
from app.window.answers import layer_blocks
from app.window.document import Answer
from app.window.forms import Task, Values
from app.window.pages.page import Page
from app.window.pages.wash.form import READINGS, WashForm
from app.window.pages.wash.result_view import ResultView
from app.window.reports import save_report
from app.window.tables import Cell, TableView
from app.window.widgets import (
    Text,
    button,
    card,
    choice_box,
    column,
    confirm,
    menu_button,
    row,
    scrolling,
)
from app.window.workspace import Workspace
from calibration.layer import layer_conductivity
from calibration.register import when
from calibration.wash import with_uncertainty, work_out
from calibration.wash_inputs import WashInputs
from creepage.campaign.records import Coating, Specimen, Wash
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.progress import Progress
from creepage.severity import PAPER, ClassScheme, scheme_of
from creepage.units import parse_number, parse_quantity
from protocols.engine.board import InFlight, board
from protocols.prompts import Field
from protocols.washing import warnings_before_wash, wash_coating

HEADERS = ("Coating", "Specimen", "ESDD, mg/cm²", "Class", "NSDD", "Read", "Operator", "Flags")
NO_COATING = "None: only work it out"
NONE_RECORDED = "None yet. Choose a coating, type its readings and press Record the ESDD."


@dataclass(frozen=True)
class _Records:
    """What the page needs of the campaign, read off the window's thread."""

    scheme: ClassScheme
    in_flight: list[InFlight]
    #: Both by coating.
    specimens: dict[str, Specimen]
    washes: dict[str, Wash]


class WashPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._records, self._wanted = _Records(PAPER, [], {}, {}), ""
        self._checker = self.worker()
        self.coating = choice_box("Coating")
        self.coating.addItem(NO_COATING, "")
        self.form, self.warnings = WashForm(), Text(look="caution")
        self.go = button("Record the ESDD", self._record, "large")
        self.result = ResultView()
        self.labels = TableView("Recorded ESDDs", many=True, if_empty=NONE_RECORDED)
        chooser = row(Text("Coating", wrap=False), self.coating)
        chooser.setStretch(1, 1)
        entry = scrolling(card(chooser, self.warnings, self.form, None, self.go))
        entry.setFixedWidth(450)
        fixes = {
            "The readings…": lambda: corrections.correct_readings(
                workspace, self._chosen(), READINGS
            ),
            "An imported ESDD…": lambda: corrections.correct_esdd(workspace, self._chosen()[0]),
            "Swapped beakers…": lambda: corrections.swap_beakers(workspace, self._chosen()),
            "Stored on the wrong coating…": lambda: corrections.move_wash(
                workspace, self._chosen()[0]
            ),
            "The slurry's NaCl…": lambda: corrections.correct_salt(workspace, self._chosen()[0]),
            "The specimen's area…": lambda: corrections.correct_area(
                workspace, self._specimen(self._chosen()[0]).id
            ),
        }
        tools = row(
            Text("Recorded ESDDs", "heading", wrap=False),
            None,
            menu_button("Correct", fixes),
            button("Report…", lambda: save_report(workspace, self._chosen()[0])),
            button("Layer conductivity…", partial(_ask_layer, workspace)),
        )
        right = column(self.result, card(tools, self.labels))
        right.setStretch(0, 7)
        right.setStretch(1, 4)
        self.setLayout(row(entry, right))
        self.warnings.hide()
        self.form.edited.connect(self._work_out)
        self.coating.activated.connect(self._coating_chosen)
        self.labels.selected.connect(self._work_out)
        workspace.closing.connect(lambda: self._show(_Records(PAPER, [], {}, {})))
        self._work_out()

    def choose(self, coating: str) -> None:
        self._wanted = coating
        self.refresh()

    def refresh(self) -> None:
        if campaign := self.workspace.reader:
            now = self.workspace.now()
            self.loader.submit(lambda: _read_records(campaign, now), self._show)

    def _show(self, records: _Records) -> None:
        before = self.coating.currentData()
        is_corrected = self._records.specimens.get(before) != records.specimens.get(before)
        self._records, labels = records, _labels(records)
        self.labels.show_rows(HEADERS, list(labels.values()), list(labels))
        self.coating.clear()
        self.coating.addItem(NO_COATING, "")
        for each in records.in_flight:
            if each.coating:
                self.coating.addItem(
                    f"{each.coating} on {each.specimen}: {each.state}", each.coating
                )
        self.coating.setCurrentIndex(max(0, self.coating.findData(self._wanted or before)))
        self._wanted = ""
        if self.coating.currentData() != before or is_corrected:
            self._coating_chosen()
        self._work_out()

    def _coating_chosen(self) -> None:
        self._checker.forget()
        self.warnings.hide()
        if coating := self.coating.currentData():
            area_cm2, campaign = self._specimen(coating).area_cm2, self.workspace.campaign
            if not self.form.apart.isChecked():
                self.form.first.fill(area=f"{area_cm2:g} cm2" if area_cm2 else "")
            self._checker.submit(
                lambda: " ".join(warnings_before_wash(campaign, coating)), self.warnings.say
            )
        self._work_out()

    def _work_out(self) -> None:
        self.go.setEnabled(False)
        try:
            result = work_out(self.form.inputs(), self._records.scheme)
        except CreepageError as error:
            self.result.clear("" if self.form.empty else str(error))
            self._show_stored()
        else:
            self.result.show_result(result, result.flags)
            self.go.setEnabled(bool(self.coating.currentData()))

    def _show_stored(self) -> None:
        if (chosen := self.labels.chosen()) and self.form.empty:
            wash, scheme = self._records.washes[chosen[0]], self._records.scheme
            if wash.inputs.get("surfaces"):
                result = work_out(WashInputs.from_json(wash.inputs), scheme)
                self.result.show_result(result, wash.flags, wash.coating)
            else:
                self.result.show_imported(wash, scheme.classify(wash.esdd_mg_cm2))

    def _record(self) -> None:
        workspace, coating, inputs = self.workspace, self.coating.currentData(), self.form.inputs()
        campaign, runner = workspace.writer, workspace.runner

        def store(progress: Progress) -> str:
            active = runner.run.id if runner.active and runner.run else ""
            wash = wash_coating(
                campaign,
                coating,
                inputs,
                operator=workspace.operator,
                at=workspace.now(),
                active_run=active,
            )
            return f"The ESDD of {coating} is recorded as {wash.id}."

        def warn_first(warnings: list[str]) -> None:
            if runner.active and runner.run and runner.run.specimen == self._specimen(coating).id:
                text = f"{coating} is in the run on the Bench page. Go on there, or pause it."
                workspace.jobs.complain(text)
            elif warnings:
                text = f"{' '.join(warnings)} Recording its ESDD ends this coating's test."
                confirm(self, text, "Record it", go)
            else:
                go()

        go = partial(workspace.do, "Recording the ESDD", store, self.form.clear_readings)
        workspace.read(partial(warnings_before_wash, coating=coating), warn_first)

    def _chosen(self) -> list[str]:
        if chosen := self.labels.chosen():
            return chosen
        raise CreepageError("Choose a row of the recorded ESDDs first.")

    def _specimen(self, coating: str) -> Specimen:
        return self._records.specimens[coating]


def _read_records(campaign: Campaign, now: float) -> _Records:
    in_flight = board(campaign, now)
    with campaign.transaction():
        by_id = {specimen.id: specimen for specimen in campaign.all(Specimen)}
        specimens = {coating.id: by_id[coating.specimen] for coating in campaign.all(Coating)}
        washes = {wash.coating: wash for wash in campaign.all(Wash)}
        return _Records(scheme_of(campaign), in_flight, specimens, washes)


def _labels(records: _Records) -> dict[str, tuple[Cell, ...]]:
    scheme = records.scheme
    return {
        wash.coating: (
            *(wash.coating, records.specimens[wash.coating].id),
            with_uncertainty(wash.esdd_mg_cm2, wash.uncertainty_mg_cm2),
            *(scheme.classify(wash.esdd_mg_cm2), wash.nsdd_mg_cm2, when(wash.at), wash.operator),
            " ".join(["SIMULATED."] * wash.simulated + wash.flags),
        )
        for wash in reversed(records.washes.values())
    }


def _ask_layer(workspace: Workspace) -> None:
    def work(typed: Values, progress: Progress) -> Answer:
        layer = layer_conductivity(
            parse_quantity(typed["voltage"], "V", "voltage"),
            parse_quantity(typed["current"], "A", "current"),
            parse_number(typed["form_factor"]),
            parse_quantity(typed["temperature"], "degC", "temperature"),
        )
        return layer_blocks(layer)

    fields = (
        Field("voltage", "Voltage across the wet layer", hint="250 V", unit="V"),
        Field("current", "Current through it", hint="3.2 mA", unit="mA"),
        Field("form_factor", "Form factor", hint="0.8"),
        Field("temperature", "Its temperature", hint="23 C", unit="°C"),
    )
    Task(workspace, "Work out the layer's conductivity", fields, work)
