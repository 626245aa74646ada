"""A scope file's waveform and spectrogram."""

from functools import partial
from pathlib import Path

from app.window.forms import Task, Values
from app.window.pages.page import Page
from app.window.plots.panels import stacked
from app.window.plots.signal_view import PlotRecord, SignalView
from app.window.plots.traces import PlotTrace
from app.window.widgets import Text, choice_box, column, row, tell
from app.window.workspace import Workspace
from creepage.progress import Progress
from creepage.readers.reading import read_waveform
from creepage.readers.traces import NO_INTERVAL
from creepage.units import parse_quantity
from creepage.waveform import Waveform
from protocols.prompts import Field

QUANTITIES = {"A": "Current", "V": "Voltage"}


class ViewerPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.waveform: Waveform | None = None
        self.title, self.facts = Text(look="heading", wrap=False), Text(look="muted", wrap=False)
        self.title.setMinimumWidth(100)
        self.warnings = Text(look="caution")
        self.channel = choice_box("Channel", width=20)
        self.channel.currentIndexChanged.connect(self._draw)
        self.signal = SignalView(self, "Open a scope file from the File menu, or drop one here.")
        top = row(self.title, self.facts, None, Text("Channel"), self.channel)
        panels = stacked({self.signal.waveform_panel: 2, self.signal.spectrogram_panel: 3})
        self.setLayout(layout := column(top, self.warnings, panels))
        layout.setStretch(2, 1)
        self.warnings.hide()

    def refresh(self) -> None:
        """A file does not depend on the campaign."""

    def open(self, path: Path, interval_s: float | None = None) -> None:
        def read(progress: Progress) -> Waveform:
            return read_waveform(path, interval_s)

        def failed(message: str) -> None:
            if NO_INTERVAL in message:
                self._ask_interval(path)
            else:
                tell(self, message, bad=True)

        self.workspace.jobs.start(f"Reading {path.name}", read, partial(self._show, path), failed)

    def _ask_interval(self, path: Path) -> None:
        def seconds(typed: Values) -> float:
            return parse_quantity(typed["interval"], "s", "sample interval")

        fields = [Field("interval", "Sample interval", hint="20 µs", unit="µs")]
        note = f"{path.name} does not say how far apart its samples are."
        task = Task(self.workspace, "Open", fields, lambda typed, _: f"{seconds(typed):g} s", note)
        task.accepted.connect(lambda: self.open(path, seconds(task.form.values())))

    def _show(self, path: Path, waveform: Waveform) -> None:
        self.waveform = waveform
        self.title.setText(path.name)
        self.facts.setText(f"{waveform.samples:,} samples at {waveform.rate:,.6g} S/s")
        self.warnings.say(" ".join(waveform.warnings))
        self.channel.clear()
        self.channel.addItems([channel.name for channel in waveform.channels])

    def _draw(self, index: int) -> None:
        if self.waveform is None or index < 0:
            return
        channel = self.waveform.channels[index]
        values, unit = channel.values, channel.unit or ""
        if unit == "A" and max(values.max(), -values.min()) < 1:
            values, unit = values * 1e3, "mA"
        self.signal.title.setText(QUANTITIES.get(channel.unit or "", "Value"))
        self.signal.lock_colours(None)
        self.signal.show_record(
            PlotRecord((PlotTrace(channel.name, values, self.waveform.rate, unit),))
        )
