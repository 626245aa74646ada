"""The Dataset page: every capture, to filter, sort, compare and exclude."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit

from app.report.content.coating import trace
from app.report.content.snapshot import CampaignSnapshot
from app.window.corrections import correct_class
from app.window.file_dialogs import file_to_save, files_to_open, folder_to_use
from app.window.forms import Task, Values
from app.window.pages.dataset.columns import FIGURES, HEADINGS, CaptureRows, capture_rows
from app.window.pages.dataset.exporting import ask_export
from app.window.pages.dataset.importing import open_import_dialog
from app.window.pages.page import Page
from app.window.plots.esdd import EsddPlot
from app.window.plots.panels import Panel, side_by_side, stacked
from app.window.plots.pictures import STEADY_TOP_DB, WETTING_TOP_DB
from app.window.plots.signal_view import PlotRecord, SignalView
from app.window.plots.summaries import HarmonicsPlot
from app.window.plots.traces import PlotTrace
from app.window.tables import TableView
from app.window.widgets import (
    Actions,
    Chooser,
    Text,
    button,
    choice_box,
    column,
    menu_button,
    named,
    pane,
    row,
)
from app.window.workspace import Workspace
from creepage.analysis.cycles import analysis_record
from creepage.analysis.metrics import trusted_metrics
from creepage.campaign import dataset
from creepage.campaign.listing import Listed, listing, with_metrics
from creepage.campaign.records import Capture, Purpose, Status
from creepage.campaign.store import Campaign
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.exporting.selection import Selection, humidity_level
from creepage.exporting.single import export_capture
from creepage.progress import Cancelled, Progress
from creepage.waveform import CURRENT, Samples
from protocols.prompts import Field

SHOWN = {
    "Tests and references": (Purpose.TEST, Purpose.REFERENCE),
    "Tests": (Purpose.TEST,),
    "References": (Purpose.REFERENCE,),
    "Settling records": (Purpose.SETTLING,),
    "Wetting tests": (Purpose.MONITOR,),
}
MOST_OVERLAID = 8
CHOOSE_ONE = "Choose a capture in the table."
MEASURING = "Measuring the waveforms…"
NO_CAPTURES = "No captures to show. Change the filters, run a test on the Bench page, or import."


class DatasetPage(Page):
    needs_campaign = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._plotter, self._measurer = self.worker(), self.worker()
        self._request, self._rows = 0, capture_rows([])
        self._note, self._is_narrowed = "", False
        self.search = named(QLineEdit(placeholderText="Filter, such as: A1 EC accepted"), "Filter")
        self.purpose, self.status = (
            choice_box("Purpose", SHOWN, 17),
            choice_box("Status", ["Any status", *Status]),
        )
        self.voltage, self.humidity = (
            choice_box("Voltage", ["Any voltage"], 9),
            choice_box("Humidity", ["Any %RH"], 8),
        )
        self.against, self.figure = EsddPlot(), Chooser("Figure", list(FIGURES))
        self.table, self.count = (
            TableView("Captures", many=True, if_empty=NO_CAPTURES),
            Text(look="muted"),
        )
        self.signal, self.harmonics = SignalView(self, CHOOSE_ONE), HarmonicsPlot()
        self.harmonics.show_hint(CHOOSE_ONE)
        of_capture: Actions = {
            "Exclude…": partial(self._set_status, "Exclude", dataset.exclude),
            "Accept again…": partial(self._set_status, "Accept", dataset.include),
            "Correct its coating's class…": self._correct_class,
            "Trace everything behind it": self._trace,
            "Save as CSV…": self._save_capture,
        }
        self.export = button("Export…", self._export, "primary")
        tools = row(
            self.search,
            self.purpose,
            self.status,
            self.voltage,
            self.humidity,
            menu_button("Capture", of_capture),
            menu_button("Import", {"Files…": self._browse, "A folder…": self._browse_folder}),
            self.export,
        )
        harmonics = Panel(self.harmonics, Text("Harmonics", "heading", wrap=False))
        signal = self.signal
        signal.waveform.right.setWidth(12)
        plots = side_by_side(
            {signal.waveform_panel: 38, signal.spectrogram_panel: 42, harmonics: 20}
        )
        against = Panel(
            self.against, self.figure, Text("against ESDD (mg/cm²)", "heading", wrap=False)
        )
        overview = side_by_side({pane(column(self.table, self.count)): 70, against: 30})
        self.setLayout(layout := column(tools, stacked({overview: 1, plots: 1})))
        layout.setStretch(1, 1)
        self.search.textChanged.connect(self.table.filter)
        self.purpose.activated.connect(self.refresh)
        self.purpose.activated.connect(self._lock_colours)
        self._lock_colours()
        for box in (self.status, self.voltage, self.humidity):
            box.activated.connect(self.refresh)
        self.search.textChanged.connect(self._show_filtered)
        self.figure.changed.connect(self._show_filtered)
        self.against.picked.connect(self.table.choose)
        self.table.selected.connect(self._plot)

    def import_files(self, paths: list[Path]) -> None:
        open_import_dialog(self.workspace, paths)

    def refresh(self) -> None:
        """The records come at once. Figures that are not cached yet follow."""
        campaign, purposes = self.workspace.campaign, SHOWN[self.purpose.currentText()]
        selection = Selection(
            status=self.status.currentText() if self.status.currentIndex() else None,
            voltage_kv=self.voltage.currentData(),
            humidity_pct=self.humidity.currentData(),
        )
        self._request = request = self._request + 1

        def still_wanted(fraction: float, doing: str) -> None:
            if request != self._request:
                raise Cancelled("")

        def load() -> tuple[list[Listed], CaptureRows]:
            listed = [each for each in listing(campaign) if each.capture.purpose in purposes]
            return listed, capture_rows(selection.of(listed))

        def show(rows: CaptureRows, note: str) -> None:
            if request == self._request:
                before = self._chosen_captures()
                self._rows, self._note, self._is_narrowed = rows, note, selection != Selection()
                self.table.show_rows(HEADINGS, rows.cells, list(rows.by_id))
                self._show_filtered()
                if self._chosen_captures() != before:  # Corrected, or of another campaign.
                    self._plot()

        def measure_next(found: tuple[list[Listed], CaptureRows]) -> None:
            captures, rows = [each.capture for each in found[0]], found[1]
            _offer(self.voltage, (each.voltage_kv for each in captures), describe_voltage)
            _offer(
                self.humidity,
                (humidity_level(each.humidity_pct) for each in captures),
                "{:g} %RH".format,
            )
            show(rows, MEASURING)
            listed = list(rows.by_id.values())
            self._measurer.submit(
                lambda: capture_rows(with_metrics(campaign, listed, still_wanted)),
                lambda measured: show(measured, "Select up to eight to overlay them."),
            )

        self.loader.submit(load, measure_next)

    def _chosen_captures(self) -> list[Capture]:
        return [self._rows.by_id[id].capture for id in self.table.chosen()[:MOST_OVERLAID]]

    def _show_filtered(self) -> None:
        shown, heading = self.table.shown(), self.figure.text()
        self.count.setText(f"{len(shown)} captures. ESDD is in mg/cm². {self._note}")
        self.against.show_points(self._rows.points(shown, heading), heading)
        if self.against.hint and self._note == MEASURING:
            self.against.show_hint(MEASURING)

    def _export(self) -> None:
        is_filtered = self._is_narrowed or self.search.text().strip()
        ask_export(self.workspace, set(self.table.shown()) if is_filtered else None)

    def _lock_colours(self) -> None:
        wetting = Purpose.MONITOR in SHOWN[self.purpose.currentText()]
        self.signal.lock_colours(WETTING_TOP_DB if wetting else STEADY_TOP_DB)

    def _plot(self) -> None:
        campaign, ids = self.workspace.campaign, self.table.chosen()[:MOST_OVERLAID]
        self.against.mark(self.table.chosen())
        if not ids:
            self._plotter.forget()
            self.signal.clear(CHOOSE_ONE)
            self.harmonics.show_hint(CHOOSE_ONE)
            return

        def draw(found: tuple[list[PlotTrace], Samples | None]) -> None:
            traces, harmonics = found
            self.signal.show_record(PlotRecord(tuple(traces)))
            if harmonics is None:
                self.harmonics.show_hint("This capture is clipped, or shows no mains.")
            else:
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
        Task(
            self.workspace,
            f"{verb} {what}",
            [Field("reason", "Reason", hint="It is kept in the record.")],
            work,
        )

    def _correct_class(self) -> None:
        if not (coating := self._rows.by_id[self._chosen()[0]].capture.coating):
            raise CreepageError("A clean reference has no class. Choose another capture.")
        correct_class(self.workspace, coating)

    def _trace(self) -> None:
        campaign, id = self.workspace.campaign, self._chosen()[0]
        self.workspace.show_blocks(f"Behind {id}", lambda: trace(CampaignSnapshot(campaign), id))

    def _save_capture(self) -> None:
        campaign, id = self.workspace.campaign, self._chosen()[0]
        if path := file_to_save(self, "Save the capture", f"{id}.csv", "CSV (*.csv)"):
            write = partial(export_capture, campaign, id, path, replace=True)
            self.workspace.save(path, lambda progress: write(progress=progress))

    def _browse(self) -> None:
        if paths := files_to_open(self, "Import scope files, a manifest or a wash log"):
            self.import_files(paths)

    def _browse_folder(self) -> None:
        if folder := folder_to_use(self, "Import a folder of scope files"):
            self.import_files([folder])


def _offer(box: QComboBox, values: Iterable[float | None], words: Callable[[float], str]) -> None:
    """Put the values that occur after the first entry, and keep what is chosen."""
    chosen = box.currentData()
    wanted = sorted({value for value in (*values, chosen) if value is not None})
    if wanted != [box.itemData(at) for at in range(1, box.count())]:
        while box.count() > 1:
            box.removeItem(1)
        for value in wanted:
            box.addItem(words(value), value)
        box.setCurrentIndex(0 if chosen is None else 1 + wanted.index(chosen))


def _traces(campaign: Campaign, ids: list[str]) -> tuple[list[PlotTrace], Samples | None]:
    """One capture whole; several as aligned cycles, since their own phases are arbitrary."""
    captures = [campaign.get(Capture, id) for id in ids]
    waveforms = [campaign.waveform(capture) for capture in captures]
    if len(ids) == 1:
        traces = [PlotTrace(ids[0], waveforms[0].channel(CURRENT).values * 1e3, waveforms[0].rate)]
    else:
        records = map(analysis_record, waveforms, [capture.mains_hz for capture in captures])
        traces = [
            PlotTrace(id, each.current * 1e3, each.rate)
            for id, each in zip(ids, records, strict=True)
        ]
    metrics = trusted_metrics(waveforms[0], captures[0].mains_hz)
    return traces, None if math.isnan(metrics.thd) else metrics.harmonics_a
