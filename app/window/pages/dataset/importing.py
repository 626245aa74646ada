"""Importing, always by way of a preview."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog

from app.window.forms import Form, Values
from app.window.jobs import BackgroundWorker
from app.window.pages.dataset.preview_table import PreviewTable
from app.window.tables import TableView
from app.window.widgets import Text, button, column, pane, row
from app.window.workspace import Workspace
from calibration.wash_log import import_wash_log, preview_wash_log
from creepage.errors import CreepageError
from creepage.importing.cells import is_bare_number
from creepage.importing.file_list import FileList, loose_files, parse_settings
from creepage.importing.files import import_files, preview_files
from creepage.importing.folder import file_names, read_folder
from creepage.importing.manifest import read_manifest
from creepage.importing.plan import Action, ImportPlan
from creepage.progress import Progress
from protocols.prompts import Field

FOLDER, SCOPE_FILES = "A folder of scope files", "Scope files"
MANIFEST, WASH_LOG = "A manifest of scope files", "A wash log"
PATTERN = Field(
    "pattern",
    "Name pattern",
    hint="such as {specimen}/ESDD{esdd_mg_cm2}_RH{humidity}_{voltage_kv}kV_{}.csv",
)
MORE = "more"
#: Three columns of fields. Each is named after the manifest's column that it fills.
SETTINGS = (
    (
        Field("specimen", "Specimen"),
        Field("coating", "Coating", hint="clean for a reference"),
        Field("esdd_mg_cm2", "ESDD", hint="if it is washed", unit="mg/cm²"),
        Field("voltage_kv", "Test voltage", unit="kV"),
    ),
    (
        Field("shunt_ohm", "Shunt", hint="for files in volts", unit="Ω"),
        Field("channel", "Current channel", hint="or all, for a matrix"),
        Field("unit", "Its unit", hint="if the files name none"),
        Field("interval_s", "Sample interval", hint="if the files have no times", unit="s"),
    ),
    (
        Field("voltage_channel", "Voltage channel"),
        Field("divider_ratio", "Divider ratio", hint="with a voltage channel"),
        Field("humidity", "Humidity", unit="%RH"),
        Field(MORE, "Other columns", hint="such as probe_ratio=10; mains_hz=400"),
    ),
)
NOT_YET = "Preview reads the files and checks them. Nothing is stored until you import."
Work = Callable[[Progress], ImportPlan]


def open_import_dialog(workspace: Workspace, paths: list[Path]) -> None:
    """If one is open for these files, it comes forward with all its edits."""
    for earlier in workspace.jobs.window().findChildren(ImportDialog):
        if earlier.isVisible() and set(earlier.paths) == set(paths):
            earlier.raise_()
            return earlier.activateWindow()
    ImportDialog(workspace, paths)


class ImportDialog(QDialog):
    def __init__(self, workspace: Workspace, paths: list[Path]) -> None:
        super().__init__(workspace.jobs.window())
        self.setWindowTitle("Import")
        self._workspace, self._campaign, self.paths = workspace, workspace.writer, paths
        #: Counts the edits, so that a preview of an earlier state allows no import.
        self._revision = 0
        self._lister = BackgroundWorker(self)
        kinds = _kinds(paths)
        what = f"“{paths[0].name[:40]}” is" if len(paths) == 1 else f"The {len(paths)} files are"
        self.source = Form([Field("kind", what, kinds[0], choices=kinds), PATTERN])
        self.settings = [Form(fields) for fields in SETTINGS]
        self._for_all = pane(
            column(Text("For all files that do not give it", "heading"), row(*self.settings))
        )
        self.table, self.washes, self.verdict = PreviewTable(), TableView("Washes"), Text()
        self.preview = button("Preview", self._preview)
        self.go = button("Import", self._import, "primary")
        self.untick = button("Untick the bad files", self._untick_bad_files)
        buttons = row(self.untick, None, button("Close", self.reject), self.preview, self.go)
        parts = (self.source, self._for_all, self.table, self.washes, self.verdict, buttons)
        self.setLayout(layout := column(*parts))
        for table in (self.table, self.washes):
            layout.setStretchFactor(table, 1)
        self.setContentsMargins(14, 14, 14, 14)
        self.preview.setDefault(True)
        self.resize(1200, 640)
        for form in (self.source, *self.settings):
            form.edited.connect(self._list_files)
        self.table.preview.edited.connect(self._edited)
        self._lister.failed.connect(self._no_files)
        workspace.closing.connect(self.reject)
        self.show()
        self._list_files(then_preview=kinds[0] in (MANIFEST, WASH_LOG))

    def _kind(self) -> str:
        return self.source.values()["kind"]

    def _edited(self) -> None:
        self._revision += 1
        self.go.setEnabled(False)
        self.untick.setEnabled(False)
        self.verdict.say(NOT_YET, "muted")

    def _list_files(self, *, then_preview: bool = False) -> None:
        """Show what the names or the manifest give. No recording is read for that."""
        self._edited()
        kind, revision = self._kind(), self._revision
        self.source.show_only(self.source.inputs if kind == FOLDER else ["kind"])
        self.washes.setVisible(kind == WASH_LOG)
        for widget in (self._for_all, self.table):
            widget.setVisible(kind != WASH_LOG)
        self.preview.setEnabled(False)

        def show(listing: tuple[FileList, str]) -> None:
            files, fault = listing
            self.table.preview.show_files(files)
            if fault:
                self._refuse(fault)
                return
            self.preview.setEnabled(not self._lister.busy)
            if kind != WASH_LOG:
                counts = f"Files: {len(files.rows)}. Left out: {len(files.unmatched_files)}."
                self.verdict.say(f"{counts} You can edit any cell. {NOT_YET}", "muted")
            if then_preview and revision == self._revision:
                self._preview()

        typed = {k: v for form in (self.source, *self.settings) for k, v in form.values().items()}
        self._lister.submit(partial(_listing, self.paths, typed), show)

    def _no_files(self, message: str) -> None:
        self.table.preview.show_files(FileList(()))
        self._refuse(message)

    def _work(self, *, store: bool) -> Work:
        campaign, operator = self._campaign, self._workspace.operator
        first, files = self.paths[0], self.table.preview.files()
        if self._kind() == WASH_LOG:
            if store:
                return lambda _: import_wash_log(campaign, first, operator=operator)
            return lambda _: preview_wash_log(campaign, first)
        if store:
            return lambda step: import_files(campaign, files, operator=operator, progress=step)
        return partial(preview_files, campaign, files)

    def _preview(self) -> None:
        revision = self._revision

        def show(plan: ImportPlan) -> None:
            if revision != self._revision:
                return
            self._show_plan(plan)
            if plan.problems:
                self._refuse(f"Rows to fix first: {len(plan.problems)}. {plan.problems[0]}")
                self.untick.setEnabled(0 < len(self.table.preview.bad_files()) < len(plan.rows))
            else:
                count = self.table.preview.unticked_count()
                self.verdict.say(plan.summary + f" Unticked: {count}." * bool(count), "heading")
                self.go.setEnabled(any(each.action is not Action.SKIP for each in plan.rows))

        self._workspace.jobs.start("Preview", self._work(store=False), show, self._refuse)

    def _untick_bad_files(self) -> None:
        self.preview.setFocus()
        self.table.preview.untick_bad_files()
        self._preview()

    def _show_plan(self, plan: ImportPlan) -> None:
        if self._kind() == WASH_LOG:
            cells = [(r.where, r.action, " ".join([r.text, *r.warnings])) for r in plan.rows]
            self.washes.show_rows(("Row", "Action", "What"), cells)
        else:
            self.table.preview.show_plan(plan)
            self.table.scrollTo(self.table.preview.first_problem())

    def _import(self) -> None:
        self.go.setEnabled(False)
        work = self._work(store=True)
        self._workspace.do(
            "Import", lambda progress: work(progress).summary, self.accept, self._come_back
        )

    def _come_back(self, message: str) -> None:
        """It may have been closed while the import ran."""
        self._refuse(message)
        self.show()

    def _refuse(self, message: str) -> None:
        self.verdict.say(message, "caution")


def _kinds(paths: list[Path]) -> tuple[str, ...]:
    """The likeliest first. That is only an offer: the form shows it, and the preview tests it."""
    if paths[0].is_dir():
        return (FOLDER,)
    if len(paths) > 1:
        return (SCOPE_FILES,)
    with paths[0].open(encoding="utf-8-sig", errors="ignore") as file:
        head = file.read(2_000).lower()
    likeliest = SCOPE_FILES
    if "coating" in head or "specimen" in head:
        likeliest = WASH_LOG if "conductivity" in head else MANIFEST
    elif paths[0].suffix.lower() == ".xlsx":
        likeliest = WASH_LOG
    return tuple(dict.fromkeys([likeliest, SCOPE_FILES, MANIFEST, WASH_LOG]))


def _listing(paths: list[Path], typed: Values) -> tuple[FileList, str]:
    """And any fault in what is typed. A folder's names stay in view, to write the pattern from."""
    try:
        return _file_list(paths, typed), ""
    except CreepageError as error:
        if typed["kind"] != FOLDER:
            raise
        return FileList((), unmatched_files=tuple(file_names(paths[0]))), str(error)


def _file_list(paths: list[Path], typed: Values) -> FileList:
    if typed["kind"] == WASH_LOG:
        return FileList(())
    if typed["kind"] == FOLDER:
        files = read_folder(
            paths[0], [text for text in typed["pattern"].split("|") if text.strip()]
        )
    else:
        files = read_manifest(paths[0]) if typed["kind"] == MANIFEST else loose_files(paths)
    if is_bare_number(typed["shunt_ohm"]):
        raise CreepageError("The shunt has no unit. Choose Ω, kΩ or MΩ beside it.")
    names = [field.name for fields in SETTINGS for field in fields if field.name != MORE]
    settings = [f"{name}={typed[name]}" for name in names if typed[name]]
    settings += [text for text in typed[MORE].split(";") if text.strip()]
    return files.with_settings(parse_settings(settings))
