"""One waveform of a test, or its Stockwell spectrogram."""

from PySide6.QtWidgets import QStackedWidget, QTabBar

from app.window.plots.panels import Panel
from app.window.plots.pictures import WETTING_TOP_DB
from app.window.plots.signal_view import PlotRecord, SignalView
from app.window.plots.traces import PlotTrace
from app.window.widgets import named
from creepage.waveform import CURRENT, VOLTAGE, Waveform


def plot_record(waveform: Waveform) -> PlotRecord:
    current = waveform.channel(CURRENT).scaled(1e3, CURRENT, "mA").values
    voltage = None
    if channel := waveform.find(VOLTAGE):
        voltage = PlotTrace(
            "Voltage", channel.scaled(1e-3, VOLTAGE, "kV").values, waveform.rate, "kV"
        )
    return PlotRecord((PlotTrace("Current", current, waveform.rate),), voltage)


class WaveformPanel(Panel):
    def __init__(self) -> None:
        self.tabs, stack = named(QTabBar(expanding=False), "Waveform view"), QStackedWidget()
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

    def show_waveform(self, waveform: Waveform, caption: str) -> None:
        self.signal.clear("")
        self.signal.show_record(plot_record(waveform))
        self.note.setText(caption)

    def clear(self, hint: str) -> None:
        self.signal.clear(hint)
        self.note.setText("")
        self.mark_stale("")

    def mark_stale(self, words: str) -> None:
        for plot in (self.signal.waveform, self.signal.spectrogram):
            plot.mark_stale(words)
