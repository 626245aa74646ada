"""A waveform over its spectrogram, zooming together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from PySide6.QtCore import QObject, Signal

from app.window.jobs import BackgroundWorker
from app.window.plots.cursors import CursorPair
from app.window.plots.images import ImagePlot
from app.window.plots.panels import Panel
from app.window.plots.pictures import (
    MOST_COLUMNS,
    Comparison,
    Picture,
    PictureMaker,
    Viewport,
    whole_band,
)
from app.window.plots.traces import PlotTrace, TracePlot
from app.window.widgets import Chooser, Part, Text, toggle
from creepage.analysis.spectrogram import Spacing
from creepage.waveform import CURRENT, VOLTAGE, Waveform

SPACINGS: dict[str, Spacing] = {"Log frequency": "log", "Linear frequency": "linear"}
LOCK_WORDS = {True: "Colours locked", False: "Colours follow"}


@dataclass(frozen=True, eq=False)
class PlotRecord:
    """What the two plots show. The spectrogram is of the first trace."""

    traces: tuple[PlotTrace, ...]
    voltage: PlotTrace | None = None
    comparison: Comparison | None = None
    #: Why there is no spectrogram, if there is none.
    no_picture: str = ""

    @classmethod
    def of(cls, waveform: Waveform) -> Self:
        """Its current in mA, and any voltage in kV."""
        milliamperes = waveform.channel(CURRENT).scaled(1e3, CURRENT, "mA").values
        voltage = None
        if channel := waveform.find(VOLTAGE):
            kilovolts = channel.scaled(1e-3, VOLTAGE, "kV").values
            voltage = PlotTrace("Voltage", kilovolts, waveform.rate, "kV")
        return cls((PlotTrace("Current", milliamperes, waveform.rate),), voltage)


class SignalView(QObject):
    """Owns the two plots and their panels, which a page lays out as it likes."""

    drawn = Signal()
    #: The user has moved or zoomed the plots.
    zoomed = Signal()

    def __init__(self, parent: QObject, hint: str, *views: Part) -> None:
        """`views` head the spectrogram in place of its title."""
        super().__init__(parent)
        self.waveform, self.spectrogram = TracePlot(), ImagePlot("Stockwell spectrogram")
        self.record: PlotRecord | None = None
        self.cursors = CursorPair(self.waveform)
        self.use_cursors = toggle("Cursors", lambda: self.cursors.show(not self.cursors.shown))
        self.spacing = Chooser("Frequency axis", list(SPACINGS))
        self.lock = toggle(LOCK_WORDS[True], self._lock_toggled, on=True)
        self.lock.setMinimumWidth(self.lock.sizeHint().width())
        self.lock.setToolTip("Locked, a colour means the same size in every record.")
        self.title = Text("Current", "heading", wrap=False)
        self.waveform_panel = Panel(self.waveform, self.title, tools=(self.use_cursors,))
        self.spectrogram_panel = Panel(
            self.spectrogram,
            *(views or [Text("Stockwell", "heading", wrap=False)]),
            tools=(self.spacing, self.lock),
        )
        self._worker, self._maker = BackgroundWorker(self), PictureMaker()
        self._worker.failed.connect(self.spectrogram.show_hint)
        self._top_db: float | None = None
        self._remark = ""
        #: The views are being set to suit a record, which is no zoom by the user.
        self._arranging = False
        self._zooms = 0
        self.waveform.view.sigXRangeChanged.connect(self._waveform_zoomed)
        self.spectrogram.view.sigRangeChanged.connect(self._spectrogram_zoomed)
        self.spacing.changed.connect(self._spacing_chosen)
        self.cursors.moved.connect(self._write_note)
        self.clear(hint)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    @property
    def span_s(self) -> tuple[float, float]:
        start_s, stop_s = self.waveform.view.viewRange()[0]
        return start_s, stop_s

    def show_record(self, record: PlotRecord) -> None:
        """The waveform at once, and its spectrogram when that is ready.

        The zoom stays as long as the records are of one length.
        """
        before_s, now_s = (each and each.traces[0].duration_s for each in (self.record, record))
        same = before_s and now_s and abs(now_s - before_s) <= 0.01 * now_s
        self._worker.forget()
        self._arrange(record, self.span_s if same else None)
        self.spectrogram.show_picture(None)
        self._redraw()

    def show_live(
        self,
        prepare: Callable[[], PlotRecord],
        span_s: tuple[float, float],
        then: Callable[[], object],
    ) -> None:
        """Both plots at one moment. Records that come faster than they are drawn are skipped."""
        port, zooms = self._viewport(span_s), self._zooms

        def work() -> tuple[PlotRecord, Picture | None]:
            return (record := prepare()), self._picture(record, port)

        def draw(made: tuple[PlotRecord, Picture | None]) -> None:
            if zooms == self._zooms:  # Otherwise it would put the old zoom back.
                self._arrange(made[0], span_s)
                self._draw(made[1])
                then()

        self._worker.submit(work, draw)

    def clear(self, hint: str) -> None:
        self._worker.forget()
        self.record, self._maker = None, PictureMaker()
        self.waveform.show_traces([])
        self.spectrogram.show_picture(None)
        self.remark("")
        self.spectrogram_panel.note.setText("")
        for plot in (self.waveform, self.spectrogram):
            plot.show_hint(hint)

    def remark(self, words: str) -> None:
        """Said over the waveform, unless the cursors need the room."""
        self._remark = words
        self._write_note()

    def lock_colours(self, top_db: float | None) -> None:
        """Where a locked scale ends; with None, where the next picture needs it."""
        self._top_db = top_db

    def _arrange(self, record: PlotRecord, span_s: tuple[float, float] | None) -> None:
        self._arranging, self.record, first = True, record, record.traces[0]
        self.waveform.show_traces(record.traces, record.voltage)
        start_s, stop_s = extent = self.waveform.extent
        for plot in (self.waveform, self.spectrogram):
            # Set past pyqtgraph, which would move the view to suit each limit in turn.
            plot.view.state["limits"].update(
                xLimits=[start_s, stop_s], xRange=[8 / first.rate, None]
            )
            if tuple(plot.view.viewRange()[0]) != (wanted := span_s or extent):
                plot.view.setXRange(*wanted, padding=0)
        spacing = SPACINGS[self.spacing.text()]
        self.spectrogram.set_band(whole_band(first, spacing), spacing)
        self.waveform.show_hint("")
        self.spectrogram.show_hint(record.no_picture)
        self._write_note()
        self._arranging = False

    def _viewport(self, span_s: tuple[float, float]) -> Viewport:
        # Few different widths, since each needs a plan of its own.
        columns = min(MOST_COLUMNS, 200 * round(self.spectrogram.view.width() / 200 + 0.5))
        top_db = self._top_db if self.lock.isChecked() else None
        spacing = SPACINGS[self.spacing.text()]
        return Viewport(span_s, self.spectrogram.zoomed_band, spacing, max(200, columns), top_db)

    def _picture(self, record: PlotRecord, port: Viewport) -> Picture | None:
        if record.no_picture:
            return None
        return self._maker.make(record.traces[0], record.comparison, port)

    def _redraw(self) -> None:
        if record := self.record:
            port = self._viewport(self.span_s)
            self._worker.submit(lambda: self._picture(record, port), self._draw)

    def _draw(self, picture: Picture | None) -> None:
        if picture and picture.spacing != self.spectrogram.spacing:
            return
        if picture and not picture.is_phase and (self._top_db is None or not self.lock.isChecked()):
            self._top_db = picture.levels[1]
        self.spectrogram.show_picture(picture)
        self.spectrogram_panel.note.setText(picture.unit if picture else "")
        self.drawn.emit()

    def _waveform_zoomed(self) -> None:
        if not self._arranging:
            self.spectrogram.view.setXRange(*self.span_s, padding=0)

    def _spectrogram_zoomed(self) -> None:
        if not self._arranging:
            self._arranging = True
            self.waveform.view.setXRange(*self.spectrogram.view.viewRange()[0], padding=0)
            self._arranging = False
            self._zooms += 1
            self._redraw()
            self.zoomed.emit()

    def _spacing_chosen(self) -> None:
        if self.record:
            self.show_record(self.record)

    def _lock_toggled(self) -> None:
        self.lock.setText(LOCK_WORDS[self.lock.isChecked()])
        self._redraw()

    def _write_note(self) -> None:
        self.waveform_panel.note.setText(self.cursors.text() or self._remark)
