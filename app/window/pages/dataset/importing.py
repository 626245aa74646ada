"""Importing, always by way of a preview."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QDialog

from app.window.forms import Form, Values
from app.window.tables import TableView
from app.window.widgets import Text, button, column, row
from app.window.workspace import Workspace
from calibration.wash_log import import_wash_log, preview_wash_log
from creepage.errors import CreepageError
from creepage.importing.file_list import FileRow
from creepage.importing.files import Files, import_files, preview_files
from creepage.importing.manifest import read_manifest
from creepage.importing.plan import Action, ImportPlan
from creepage.importing.scope_file import Wiring
from creepage.progress import Progress
from creepage.units import parse_number, parse_quantity
from protocols.prompts import Field

SCOPE_FILES, MANIFEST, WASH_LOG = "Scope files", "A manifest of scope files", "A wash log"
FACTS = (
    Field("specimen", "Specimen"),
    Field("coating", "Coating", hint="its name, or clean for a reference"),
    Field("voltage", "Test voltage", hint="10 kV"),
    Field("shunt", "Shunt", "10 kΩ", "empty if the files are in amperes"),
    Field("esdd", "ESDD", hint="0.12 mg/cm2, or empty if it is not washed yet"),
    Field("channel", "Current channel", hint="if a file has several"),
    Field("unit", "Its unit", hint="if the files name none"),
    Field("interval", "Sample interval", hint="if the files have no times"),
    Field("voltage_channel", "Voltage channel", hint="optional"),
    Field("divider", "Divider ratio", hint="with a voltage channel"),
)


class ImportDialog(QDialog):
    def __init__(self, workspace: Workspace, paths: list[Path]) -> None:
        super().__init__(workspace.jobs.window())
        self.setWindowTitle("Import")
        self._workspace, self._campaign, self._paths = workspace, workspace.writer, paths
        kinds = (SCOPE_FILES, MANIFEST, WASH_LOG) if len(paths) == 1 else (SCOPE_FILES,)
        what = paths[0].name[:40] if len(paths) == 1 else f"{len(paths)} files"
        self.form = Form([Field("kind", what, _likely_kind(paths[0]), choices=kinds), *FACTS])
        self.rows, self.verdict = TableView("Preview"), Text()
        self.preview = button("Preview", self._preview)
        self.go = button("Import", self._import, "primary")
        buttons = row(None, button("Close", self.reject), self.preview, self.go)
        self.setLayout(column(self.form, self.rows, self.verdict, buttons))
        self.setContentsMargins(14, 14, 14, 14)
        self.preview.setDefault(True)
        self.resize(960, 620)
        self.form.edited.connect(self._edited)
        self._edited()
        self.show()
        if self.form.values()["kind"] != SCOPE_FILES:
            self._preview()

    def _edited(self) -> None:
        loose = self.form.values()["kind"] == SCOPE_FILES
        self.form.show_only(self.form.inputs if loose else ["kind"])
        self.go.setEnabled(False)
        self.verdict.say(
            "Preview shows what would be stored. Nothing is stored until you import.", "muted"
        )

    def _work(self, *, store: bool) -> Callable[[Progress], ImportPlan]:
        typed, campaign, operator = self.form.values(), self._campaign, self._workspace.operator

        def work(progress: Progress) -> ImportPlan:
            first = self._paths[0]
            if typed["kind"] == WASH_LOG:
                if store:
                    return import_wash_log(campaign, first, operator=operator)
                return preview_wash_log(campaign, first)
            rows: Files
            if typed["kind"] == MANIFEST:
                rows = read_manifest(first)
            else:
                rows = [_file_row(path, typed) for path in self._paths]
            if store:
                return import_files(campaign, rows, operator=operator, progress=progress)
            return preview_files(campaign, rows, progress)

        return work

    def _preview(self) -> None:
        typed = self.form.values()

        def show(plan: ImportPlan) -> None:
            cells = [
                (each.where, each.action, " ".join([each.text, *each.warnings]))
                for each in plan.rows
            ]
            self.rows.show_rows(("Row", "Action", "What"), cells)
            if plan.problems:
                self._refuse(f"Rows to fix first: {len(plan.problems)}. {plan.problems[0]}")
            else:
                self.verdict.say(plan.summary, "heading")
                adds = any(each.action is not Action.SKIP for each in plan.rows)
                self.go.setEnabled(adds and typed == self.form.values())

        self._workspace.jobs.start("Preview", self._work(store=False), show, self._refuse)

    def _import(self) -> None:
        self.go.setEnabled(False)
        work = self._work(store=True)
        self._workspace.do(
            "Import", lambda progress: work(progress).summary, self.accept, self._refuse
        )

    def _refuse(self, message: str) -> None:
        self.verdict.say(message, "caution")
        self.show()


def _likely_kind(path: Path) -> str:
    """Only a first offer: the form shows it, and the preview tests it."""
    with path.open(encoding="utf-8-sig", errors="ignore") as file:
        head = file.read(2_000).lower()
    if "coating" not in head:
        return WASH_LOG if path.suffix.lower() == ".xlsx" else SCOPE_FILES
    return WASH_LOG if "conductivity" in head else MANIFEST


def _file_row(path: Path, typed: Values) -> FileRow:
    def optional(name: str, unit: str, what: str) -> float | None:
        return parse_quantity(typed[name], unit, what) if typed[name] else None

    if not (typed["specimen"] and typed["coating"] and typed["voltage"]):
        raise CreepageError("Give the specimen, the coating and the test voltage.")
    return FileRow(
        file=path,
        specimen=typed["specimen"],
        coating=typed["coating"],
        voltage_kv=parse_quantity(typed["voltage"], "kV", "test voltage"),
        esdd_mg_cm2=optional("esdd", "mg/cm^2", "ESDD"),
        wiring=Wiring(
            shunt_ohm=optional("shunt", "ohm", "shunt"),
            channel=typed["channel"],
            unit=typed["unit"],
            interval_s=optional("interval", "s", "sample interval"),
            voltage_channel=typed["voltage_channel"],
            divider_ratio=parse_number(typed["divider"]) if typed["divider"] else None,
        ),
    )
