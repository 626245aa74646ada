"""The Dataset page: every capture, to filter, sort, compare and exclude."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit

from app.report.content.coating import trace
from app.report.content.snapshot import CampaignSnapshot
from app.window.forms import Task, Values
from app.window.pages.dataset.exporting import ask_export
from app.window.pages.dataset.importing import ImportDialog
from app.window.pages.page import Page
from app.window.plots.panels import Panel, side_by_side, stacked
from app.window.plots.pictures import STEADY_TOP_DB, WETTING_TOP_DB
from app.window.plots.signal_view import PlotRecord, SignalView
from app.window.plots.summaries import HarmonicsPlot
from app.window.plots.traces import PlotTrace
from app.window.tables import Cell, TableView
from app.window.widgets import (
    Actions,
    Text,
    button,
    choice_box,
    column,
    file_to_save,
    menu_button,
    named,
    pane,
    row,
)
from app.window.workspace import Workspace
from creepage.analysis.cycles import analysis_record
from creepage.analysis.metrics import measure
from creepage.campaign import dataset
from creepage.campaign.listing import Listed, listing, matching, with_metrics
from creepage.campaign.records import Capture, Purpose, Status
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.exporting.single import export_capture
from creepage.progress import Cancelled, Progress
from creepage.waveform import CURRENT, Samples
from protocols.prompts import Field

#: Heading → the listing's field, and the factor that puts it in the heading's unit.
COLUMNS = {
    "Capture": ("id", None),
    "Specimen": ("specimen", None),
    "Coating": ("coating", None),
    "Status": ("status", None),
    "kV": ("voltage_kv", 1.0),
    "ESDD": ("esdd_mg_cm2", 1.0),
    "Class": ("severity_class", None),
    "RMS mA": ("rms_a", 1e3),
    "Peak mA": ("peak_a", 1e3),
    "THD %": ("thd", 100.0),
    "Phase °": ("phase_deg", 1.0),
    "Resistive mA": ("resistive_peak_a", 1e3),
    "Its 3rd mA": ("resistive_third_a", 1e3),
}
SHOWN = {
    "Tests and references": (Purpose.TEST, Purpose.REFERENCE),
    "Tests": (Purpose.TEST,),
    "References": (Purpose.REFERENCE,),
    "Settling records": (Purpose.SETTLING,),
    "Wetting tests": (Purpose.MONITOR,),
}
MOST_OVERLAID = 8
CHOOSE_ONE = "Choose a capture in the table."


class DatasetPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._plotter, self._measurer = self.worker(), self.worker()
        self._request = 0
        self.search = named(QLineEdit(placeholderText="Filter, such as: A1 EC accepted"), "Filter")
        self.purpose, self.status = (
            choice_box("Purpose", SHOWN, 17),
            choice_box("Status", ["Any status", *Status]),
        )
        self.table, self.count = TableView("Captures", many=True), Text(look="muted")
        self.signal, self.harmonics = SignalView(self, CHOOSE_ONE), HarmonicsPlot()
        self.harmonics.show_hint(CHOOSE_ONE)
        of_capture: Actions = {
            "Exclude…": partial(self._set_status, "Exclude", dataset.exclude),
            "Accept again…": partial(self._set_status, "Accept", dataset.include),
            "Trace everything behind it": self._trace,
            "Save as CSV…": self._save_capture,
        }
        self.export = button("Export…", partial(ask_export, workspace), "primary")
        tools = row(
            self.search,
            self.purpose,
            self.status,
            menu_button("Capture", of_capture),
            button("Import…", self._browse),
            self.export,
        )
        harmonics = Panel(self.harmonics, Text("Harmonics", "heading", wrap=False))
        signal = self.signal
        signal.waveform.right.setWidth(12)
        plots = side_by_side(
            {signal.waveform_panel: 38, signal.spectrogram_panel: 42, harmonics: 20}
        )
        self.setLayout(
            layout := column(tools, stacked({pane(column(self.table, self.count)): 1, plots: 1}))
        )
        layout.setStretch(1, 1)
        self.search.textChanged.connect(self.table.filter)
        self.purpose.activated.connect(self.refresh)
        self.purpose.activated.connect(self._lock_colours)
        self._lock_colours()
        self.status.activated.connect(self.refresh)
        self.table.selected.connect(self._plot)

    def import_files(self, paths: list[Path]) -> None:
        ImportDialog(self.workspace, paths)

    def refresh(self) -> None:
        """The records come at once. Figures that are not cached yet follow."""
        campaign, purposes = self.workspace.campaign, SHOWN[self.purpose.currentText()]
        status = self.status.currentText() if self.status.currentIndex() else None
        self._request = request = self._request + 1

        def chosen() -> list[Listed]:
            return [
                each
                for each in matching(listing(campaign), status=status)
                if each.capture.purpose in purposes
            ]

        def still_wanted(fraction: float, doing: str) -> None:
            if request != self._request:
                raise Cancelled("")

        def measured(listed: list[Listed]) -> None:
            self._show(request, _cells(listed), "Measuring the waveforms…")
            self._measurer.submit(
                lambda: _cells(with_metrics(campaign, listed, still_wanted)),
                lambda cells: self._show(request, cells, "Select up to eight to overlay them."),
            )

        self.loader.submit(chosen, measured)

    def _show(self, request: int, cells: list[tuple[Cell, ...]], note: str) -> None:
        if request == self._request:
            self.table.show_rows((*COLUMNS, "Remarks"), cells, [str(each[0]) for each in cells])
            self.count.setText(f"{len(cells)} captures. ESDD is in mg/cm². {note}")

    def _lock_colours(self) -> None:
        wetting = Purpose.MONITOR in SHOWN[self.purpose.currentText()]
        self.signal.lock_colours(WETTING_TOP_DB if wetting else STEADY_TOP_DB)

    def _plot(self) -> None:
        campaign, ids = self.workspace.campaign, self.table.chosen()[:MOST_OVERLAID]
        if not ids:
            self._plotter.forget()
            self.signal.clear(CHOOSE_ONE)
            self.harmonics.show_hint(CHOOSE_ONE)
            return

        def draw(found: tuple[list[PlotTrace], Samples]) -> None:
            traces, harmonics = found
            self.signal.show_record(PlotRecord(tuple(traces)))
            self.harmonics.show_harmonics(harmonics)

        self._plotter.submit(lambda: _traces(campaign, ids), draw)

    def _chosen(self) -> list[str]:
        if chosen := self.table.chosen():
            return chosen
        raise CreepageError("Choose a capture first.")

    def _set_status(self, verb: str, change: Callable[[Campaign, str, str, str], Capture]) -> None:
        campaign, ids = self.workspace.writer, self._chosen()

        def work(typed: Values, progress: Progress) -> str:
            with campaign.transaction():
                for id in ids:
                    change(campaign, id, typed["reason"], self.workspace.operator)
            return "Done. Earlier exports and models are now stale."

        what = ids[0] if len(ids) == 1 else f"{len(ids)} captures"
        Task(self.workspace, f"{verb} {what}", [Field("reason", "Reason")], work)

    def _trace(self) -> None:
        campaign, id = self.workspace.campaign, self._chosen()[0]
        self.workspace.show_blocks(f"Behind {id}", lambda: trace(CampaignSnapshot(campaign), id))

    def _save_capture(self) -> None:
        campaign, id = self.workspace.campaign, self._chosen()[0]
        if path := file_to_save(self, "Save the capture", f"{id}.csv", "CSV (*.csv)"):

            def write(progress: Progress) -> str:
                export_capture(campaign, id, path, replace=True, progress=progress)
                return f"Wrote {path}."

            self.workspace.do("Saving", write)

    def _browse(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(
            self, "Import scope files, a manifest or a wash log"
        )
        if names:
            self.import_files(list(map(Path, names)))


def _cells(listed: list[Listed]) -> list[tuple[Cell, ...]]:
    def cell(each: Listed, name: str, factor: float | None) -> Cell:
        value = each[name]
        if name == "coating":
            return value or "clean"
        return value * factor if factor and value is not None else value

    return [(*(cell(each, *how) for how in COLUMNS.values()), each.remarks) for each in listed]


def _traces(campaign: Campaign, ids: list[str]) -> tuple[list[PlotTrace], Samples]:
    """One capture whole; several as aligned cycles, since their own phases are arbitrary."""
    waveforms = [campaign.waveform(id) for id in ids]
    if len(ids) == 1:
        traces = [PlotTrace(ids[0], waveforms[0].channel(CURRENT).values * 1e3, waveforms[0].rate)]
    else:
        records = map(analysis_record, waveforms)
        traces = [
            PlotTrace(id, each.current * 1e3, each.rate)
            for id, each in zip(ids, records, strict=True)
        ]
    return traces, measure(waveforms[0]).harmonics_a
