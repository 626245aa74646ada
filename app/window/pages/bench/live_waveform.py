"""The waveform panel of a running test: the live signal, unless a waveform is held."""

from functools import partial

from PySide6.QtCore import Signal

from app.window.header.readings import record_age
from app.window.pages.bench.live_plots import NOT_CONNECTED
from app.window.pages.bench.live_record import View, place_record
from app.window.plots import rolling
from app.window.plots.scrolling import ScrollingPlot
from app.window.wetting.waveform import SHOWN_S, WaveformPanel
from app.window.widgets import toggle
from app.window.workspace import Workspace
from app.wording import OVER_RANGE, clock_time
from creepage.waveform import CURRENT
from protocols.bench.acquisition import Acquisition
from protocols.bench.status import Measurement

WAITING = "Waiting for the next record."
GIVING_WAY = "The computer is busy storing the test. The picture goes on when it has caught up."


class LiveWaveform(WaveformPanel):
    """A digitizer's live spectrogram scrolls. A scope's is that of its latest record."""

    #: It follows the signal again.
    resumed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._connection = workspace.connection
        self._record: Measurement | None = None
        #: Where the scrolling spectrogram gets its samples, and of which position.
        self._stream: tuple[Acquisition, int] | None = None
        self.scrolling = ScrollingPlot()
        self.stack.addWidget(self.scrolling)
        self.live = toggle("● Live", self._live_toggled, on=True)
        self.live.setToolTip("Follow the signal, or hold the waveform that is on screen.")
        self.heading.insertWidget(self.heading.count() - 1, self.live)
        self.tabs.currentChanged.connect(self.follow)

    def hold(self) -> None:
        """For a waveform that comes from elsewhere."""
        self.live.setChecked(False)
        self.mark_stale("")

    def show_flashover(self, lead_up: Measurement, event: str = "the flashover") -> None:
        self.hold()
        caption = f"Last waveform before {event} · {clock_time(lead_up.at)}"
        self.show_waveform(lead_up.waveform, caption)

    def follow(self) -> None:
        status, controller = self._connection.status, self._connection.controller
        if not self.live.isChecked():
            return
        if controller and controller.acquisition.is_continuous and self.shows_spectrogram:
            self._scroll(controller.acquisition)
            return self.scrolling.rest(GIVING_WAY * self._connection.recorder_is_behind)
        self.stack.setCurrentIndex(self.tabs.currentIndex())
        if not (status and (record := status.measurement)):
            self.clear(WAITING if status else NOT_CONNECTED)
            self._record = None
            return
        age = record_age(status)
        self.mark_stale(age and f"The last record came {age}.")
        if record is not self._record and not self.signal.busy:
            span_s = self.signal.span_s if self._record else (0.0, SHOWN_S)
            span_s = (span_s[0], min(span_s[1], span_s[0] + record.waveform.duration_s))
            prepare = partial(place_record, record, span_s, View.STOCKWELL, None)
            self.signal.show_live(prepare, span_s, partial(self._drawn, record))

    def _scroll(self, acquisition: Acquisition) -> None:
        position = acquisition.shown_position
        if self._stream != (acquisition, position):
            self._stream = (acquisition, position)
            self.scrolling.follow(partial(acquisition.recent, position))
        self.stack.setCurrentWidget(self.scrolling)
        self.note.setText(f"position {position} · dB re 1 mA")

    def _live_toggled(self) -> None:
        self._record = None
        if self.live.isChecked():
            self.resumed.emit()
            self.clear(WAITING)
            return
        self.note.setText("Held")
        if self.stack.currentWidget() is self.scrolling and self._stream:
            acquisition, position = self._stream
            self.stack.setCurrentIndex(self.tabs.currentIndex())
            if waveform := acquisition.recent(position, rolling.SHOWN_S):
                self.show_waveform(waveform, f"Held · position {position}")
                self.signal.waveform.show_all()

    def _drawn(self, record: Measurement) -> None:
        if self.live.isChecked() and (controller := self._connection.controller):
            self._record = record
            notes = (
                f"position {record.position}" * (controller.settings.position_count > 1),
                f"current {OVER_RANGE}" * record.clipped(CURRENT),
            )
            self.note.setText(" · ".join(filter(None, notes)))
