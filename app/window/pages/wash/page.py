"""The Wash page: an ESDD with its working, and the labels recorded so far."""

from functools import partial

from app.window import corrections
from app.window.forms import Task, Values
from app.window.menus import save_report
from app.window.pages.page import Page
from app.window.pages.wash.form import READINGS, WashForm
from app.window.tables import Cell, TableView
from app.window.widgets import (
    Text,
    button,
    card,
    choice_box,
    column,
    confirm,
    fixed_text,
    menu_button,
    row,
    scrolling,
)
from app.window.workspace import Workspace
from calibration.layer import layer_conductivity
from calibration.register import when
from calibration.uncertainty import budget_lines
from calibration.wash import WashResult, record_wash, with_uncertainty, work_out
from calibration.wash_inputs import WashInputs
from creepage.campaign.records import Coating, Specimen, Wash
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.progress import Progress
from creepage.severity import PAPER, scheme_of
from creepage.units import parse_number, parse_quantity
from protocols.engine.board import InFlight, board, warnings_before_wash
from protocols.prompts import Field

HEADERS = ("Coating", "Specimen", "ESDD, mg/cm²", "Class", "NSDD", "Read", "Operator", "Flags")
NO_COATING = "None: only work it out"


class WashPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._scheme, self._wanted = PAPER, ""
        self._checker = self.worker()
        self.coating = choice_box("Coating")
        self.coating.addItem(NO_COATING, "")
        self.form, self.warnings = WashForm(), Text(look="caution")
        self.go = button("Record the label", self._record, "large")
        self.result, self.flags = Text(look="title"), Text(look="caution")
        self.working, self.labels = fixed_text("Working"), TableView("Labels", many=True)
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
            "The slurry's NaCl…": lambda: corrections.correct_salt(workspace, self._chosen()[0]),
            "The specimen's area…": lambda: corrections.correct_area(
                workspace, self._specimen(self._chosen()[0]).id
            ),
        }
        tools = row(
            Text("Labels", "heading", wrap=False),
            None,
            menu_button("Correct", fixes),
            button("Report…", lambda: save_report(workspace, self._chosen()[0])),
            button("Layer conductivity…", partial(_ask_layer, workspace)),
        )
        right = column(card(self.result, self.flags, self.working), card(tools, self.labels))
        right.setStretch(0, 3)
        right.setStretch(1, 2)
        self.setLayout(row(entry, right))
        self.warnings.hide()
        self.form.edited.connect(self._work_out)
        self.coating.activated.connect(self._coating_chosen)
        self.labels.selected.connect(self._show_stored)
        self._work_out()

    def choose(self, coating: str) -> None:
        self._wanted = coating
        self.refresh()

    def refresh(self) -> None:
        if campaign := self.workspace.reader:
            now = self.workspace.now()
            self._scheme = scheme_of(campaign)
            self.loader.submit(
                lambda: (board(campaign, now), _labels(campaign)), lambda found: self._show(*found)
            )

    def _show(self, in_flight: list[InFlight], labels: dict[str, tuple[Cell, ...]]) -> None:
        before = self.coating.currentData()
        self.coating.clear()
        self.coating.addItem(NO_COATING, "")
        for each in in_flight:
            if each.coating:
                self.coating.addItem(
                    f"{each.coating} on {each.specimen}: {each.stage}", each.coating
                )
        self.coating.setCurrentIndex(max(0, self.coating.findData(self._wanted or before)))
        self._wanted = ""
        if self.coating.currentData() != before:
            self._coating_chosen()
        self.labels.show_rows(HEADERS, list(labels.values()), list(labels))
        self._show_stored()

    def _coating_chosen(self) -> None:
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
            result = work_out(self.form.inputs(), self._scheme)
        except CreepageError as error:
            self.result.setText("ESDD")
            self.flags.say("" if self.form.empty else str(error))
            self.working.setPlainText(
                "Type the readings, each with its unit. The working appears here."
            )
        else:
            self._show_result(result, result.flags)
            self.go.setEnabled(bool(self.coating.currentData()))

    def _show_stored(self) -> None:
        if (chosen := self.labels.chosen()) and self.form.empty:
            wash = self.workspace.campaign.all(Wash, coating=chosen[0])[0]
            if wash.inputs.get("surfaces"):
                self._show_result(
                    work_out(WashInputs.from_json(wash.inputs), self._scheme), wash.flags
                )
                self.result.setText(f"{wash.coating}: {self.result.text()}")
            else:
                self._work_out()

    def _show_result(self, result: WashResult, flags: list[str]) -> None:
        self.result.setText(result.summary)
        self.flags.say(" ".join(flags))
        self.working.setPlainText("\n".join([*result.working, *budget_lines(result.budget)]))

    def _record(self) -> None:
        workspace, coating, inputs = self.workspace, self.coating.currentData(), self.form.inputs()
        campaign, runner = workspace.writer, workspace.runner
        if runner.active and runner.run and runner.run.specimen == self._specimen(coating).id:
            raise CreepageError(
                f"{coating} is in the run on the Bench page. Go on there, or pause it."
            )

        def store(progress: Progress) -> str:
            wash = record_wash(
                campaign, coating, inputs, operator=workspace.operator, at=workspace.now()
            )
            return f"The label of {coating} is recorded as {wash.id}."

        go = partial(workspace.do, "Label", store, self.form.clear_readings)
        if warnings := warnings_before_wash(campaign, coating):
            confirm(
                self, f"{' '.join(warnings)} A label ends this coating's test.", "Record it", go
            )
        else:
            go()

    def _chosen(self) -> list[str]:
        if chosen := self.labels.chosen():
            return chosen
        raise CreepageError("Choose a row of the labels first.")

    def _specimen(self, coating: str) -> Specimen:
        campaign = self.workspace.campaign
        return campaign.get(Specimen, campaign.get(Coating, coating).specimen)


def _labels(campaign: Campaign) -> dict[str, tuple[Cell, ...]]:
    with campaign.transaction():
        scheme, washes = scheme_of(campaign), campaign.all(Wash)
        specimens = {coating.id: coating.specimen for coating in campaign.all(Coating)}
    return {
        wash.coating: (
            *(wash.coating, specimens[wash.coating]),
            with_uncertainty(wash.esdd_mg_cm2, wash.uncertainty_mg_cm2),
            *(scheme.classify(wash.esdd_mg_cm2), wash.nsdd_mg_cm2, when(wash.at), wash.operator),
            " ".join(["SIMULATED."] * wash.simulated + wash.flags),
        )
        for wash in reversed(washes)
    }


def _ask_layer(workspace: Workspace) -> None:
    def work(typed: Values, progress: Progress) -> str:
        layer = layer_conductivity(
            parse_quantity(typed["voltage"], "V", "voltage"),
            parse_quantity(typed["current"], "A", "current"),
            parse_number(typed["form_factor"]),
            parse_quantity(typed["temperature"], "degC", "temperature"),
        )
        return "\n".join([*layer.working, *layer.flags])

    fields = (
        Field("voltage", "Voltage across the wet layer", hint="250 V"),
        Field("current", "Current through it", hint="3.2 mA"),
        Field("form_factor", "Form factor", hint="0.8"),
        Field("temperature", "Its temperature", hint="23 C"),
    )
    Task(workspace, "Work out the layer's conductivity", fields, work)
