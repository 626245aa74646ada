"""The Bench page's plots during a wetting test."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer

from app.window.header.readings import record_age
from app.window.jobs import BackgroundWorker
from app.window.pages.bench.live_plots import NOT_CONNECTED
from app.window.pages.bench.live_record import View, place_record
from app.window.wetting.timeline import read_timeline
from app.window.wetting.view import WettingView
from app.window.wetting.waveform import SHOWN_S
from app.window.widgets import button, toggle
from app.window.workspace import Workspace
from app.wording import OVER_RANGE, clock_time
from creepage.waveform import CURRENT
from protocols.bench.status import Measurement, WettingStatus
from protocols.journal.events import AlertChanged, Event, Logged, Stored, WettingEnded

WAITING = "Waiting for the next record."


class WettingLayout(WettingView):
    def __init__(
        self,
        workspace: Workspace,
        new_worker: Callable[[], BackgroundWorker],
        leave: Callable[[], object],
    ) -> None:
        to_scope = button("Scope view", leave)
        to_scope.setToolTip("The large waveform, spectrogram and harmonics. The test goes on.")
        super().__init__(workspace, new_worker(), to_scope)
        self._lister = new_worker()
        self.test: WettingStatus | None = None
        self._record: Measurement | None = None
        self.live = toggle("● Live", self._live_toggled, on=True)
        self.live.setToolTip("Follow the scope, or hold the waveform that is on screen.")
        self.waveform.heading.insertWidget(self.waveform.heading.count() - 1, self.live)
        self.event_opened.connect(lambda: self.live.setChecked(False))
        workspace.runner.logged.connect(self._note)
        # While the voltage is being switched off, the run does not tell what it has stored.
        workspace.runner.prompted.connect(lambda: QTimer.singleShot(500, self, self._read_events))
        workspace.connection.ticked.connect(self._tick)

    def clear(self, hint: str = WAITING) -> None:
        super().clear(hint)
        self._lister.forget()
        self.test = None
        self.live.setChecked(True)

    def show_test(self, test: WettingStatus) -> None:
        is_new, self.test = self.test is None, test
        if is_new:
            self._read_events()
        self._tick()

    def show_flashover(self, lead_up: Measurement) -> None:
        self.live.setChecked(False)
        self.forget_event()
        self.waveform.mark_stale("")
        caption = f"Last waveform before the flashover · {clock_time(lead_up.at)}"
        self.waveform.show_waveform(lead_up.waveform, caption)

    def _note(self, logged: Logged[Event]) -> None:
        if isinstance(logged.event, Stored | AlertChanged | WettingEnded):
            self._read_events()

    def _read_events(self) -> None:
        if self.test:
            read = partial(read_timeline, self._workspace.campaign, self.test.run)
            self._lister.submit(read, self.show_timeline)

    def _live_toggled(self) -> None:
        self._record = None
        if self.live.isChecked():
            self.forget_event()
            self.waveform.clear(WAITING)
        else:
            self.waveform.note.setText("Held")

    def _tick(self) -> None:
        if self.test is None or not self.isVisible():
            return
        if self.test.figures is not self.figures:
            self.show_figures(self.test.figures, self.test.limit_s)
        status, signal = self._workspace.connection.status, self.waveform.signal
        if not self.live.isChecked():
            return
        if not (status and (record := status.measurement)):
            self.waveform.clear(WAITING if status else NOT_CONNECTED)
            self._record = None
            return
        age = record_age(status)
        self.waveform.mark_stale(age and f"The last record came {age}.")
        if record is not self._record and not signal.busy:
            span_s = signal.span_s if self._record else (0.0, SHOWN_S)
            span_s = (span_s[0], min(span_s[1], span_s[0] + record.waveform.duration_s))
            prepare = partial(place_record, record, span_s, View.STOCKWELL, None)
            signal.show_live(prepare, span_s, partial(self._drawn, record))

    def _drawn(self, record: Measurement) -> None:
        if self.live.isChecked():
            self._record = record
            self.waveform.note.setText(f"current {OVER_RANGE}" if record.clipped(CURRENT) else "")
