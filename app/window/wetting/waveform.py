"""One waveform of a test, or its Stockwell spectrogram."""

import numpy as np
from PySide6.QtWidgets import QStackedWidget, QTabBar

from app.window.plots.panels import Panel
from app.window.plots.pictures import WETTING_TOP_DB
from app.window.plots.signal_view import PlotRecord, SignalView
from app.window.plots.traces import PlotTrace
from app.window.widgets import named
from creepage.waveform import Waveform

#: So much of a record is shown at first. The wheel zooms out to the rest.
SHOWN_S = 0.24
SPECTROGRAM_TAB = 1


def _up_to_the_peak(current: PlotTrace) -> tuple[float, float]:
    """The cycles that lead up to the largest current, and the first few of it."""
    sizes = np.abs(current.values)
    peak_s = int(np.argmax(sizes >= 0.9 * sizes.max())) / current.rate
    stop_s = min(max(peak_s + 0.25 * SHOWN_S, SHOWN_S), current.duration_s)
    return max(0, stop_s - SHOWN_S), stop_s


class WaveformPanel(Panel):
    def __init__(self) -> None:
        self.tabs = named(QTabBar(expanding=False), "Waveform view")
        self.stack = stack = QStackedWidget()
        super().__init__(named(stack, "Waveform"), self.tabs)
        self.signal = signal = SignalView(self, "")
        signal.lock_colours(WETTING_TOP_DB)
        for name, plot in (("Waveform", signal.waveform), ("Stockwell", signal.spectrogram)):
            self.tabs.addTab(name)
            stack.addWidget(plot)
        for unused in (signal.waveform_panel, signal.spectrogram_panel):
            unused.setParent(self)
            unused.hide()
        self.tabs.currentChanged.connect(stack.setCurrentIndex)

    @property
    def shows_spectrogram(self) -> bool:
        return self.tabs.currentIndex() == SPECTROGRAM_TAB

    def show_waveform(self, waveform: Waveform, caption: str) -> None:
        self.signal.clear("")
        self.signal.show_record(record := PlotRecord.of(waveform))
        self.signal.waveform.view.setXRange(*_up_to_the_peak(record.traces[0]), padding=0)
        self.note.setText(caption)

    def clear(self, hint: str) -> None:
        self.signal.clear(hint)
        self.note.setText("")
        self.mark_stale("")

    def mark_stale(self, words: str) -> None:
        for plot in (self.signal.waveform, self.signal.spectrogram):
            plot.mark_stale(words)
