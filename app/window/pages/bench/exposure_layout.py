"""The Bench page during a long test, or a wetting test of several specimens."""

import time
from collections.abc import Callable
from functools import partial

from app.window.exposure.faces import live_face
from app.window.exposure.lines import LiveTimeline
from app.window.exposure.view import ExposureView
from app.window.jobs import BackgroundWorker
from app.window.pages.bench.exposure_bar import ExposureBar
from app.window.pages.bench.live_waveform import WAITING, LiveWaveform
from app.window.wetting.waveform import SPECTROGRAM_TAB
from app.window.workspace import Workspace
from protocols.bench.status import Alarm, AlarmLevel, BenchStatus, ExposureStatus
from protocols.engine.exposure_course import exposure_course
from protocols.journal.events import Event, Logged

#: The series get a record each second.
READ_EVERY_S = 1.0
#: With no new record for this long, the cards' readings no longer describe the specimens.
READING_HOLDS_S = 4.0


class ExposureLayout(ExposureView):
    def __init__(
        self,
        workspace: Workspace,
        new_worker: Callable[[], BackgroundWorker],
        details_toggled: Callable[[], object],
        leave: Callable[[], object],
    ) -> None:
        signal = LiveWaveform(workspace)
        super().__init__(workspace, new_worker, signal)
        self.signal, self.bar = signal, ExposureBar(workspace, details_toggled, leave)
        self.test: ExposureStatus | None = None
        self._lister, self._events = new_worker(), LiveTimeline()
        self._read_at = self._grew_at = 0.0
        self.rows.addWidget(self.bar)
        signal.tabs.setCurrentIndex(SPECTROGRAM_TAB)
        signal.resumed.connect(self.forget_event)
        self.event_opened.connect(signal.hold)
        self.cards.clicked.connect(lambda: signal.live.setChecked(True))
        workspace.runner.logged.connect(self._note)
        workspace.connection.ticked.connect(self._tick)

    def clear(self, hint: str = WAITING) -> None:
        super().clear(hint)
        self._lister.forget()
        self.test, self._events = None, LiveTimeline()
        self.signal.live.setChecked(True)
        self.bar.details.setChecked(False)

    def show_test(self, test: ExposureStatus) -> None:
        before, self.test = self.test, test
        if before and test.time_s != before.time_s:
            self._grew_at = time.monotonic()
        if before is None:
            runs = {position.number: position.run for position in test.positions}
            self.trend.plot.limit_ma = test.limit_ma
            self.trend.open(self._workspace.campaign, runs, growing=True)
            self._read_events()
            self._show_cards(test)

    def end_test(self) -> None:
        """The run has stopped. What it stored last may not have been announced."""
        if self.test:
            self._grew_at = 0.0
            self.trend.catch_up(growing=False)
            self._read_events()

    def show_flashover(self, alarm: Alarm) -> None:
        for position in self.test.positions if self.test else ():
            if position.run == alarm.run and alarm.lead_up:
                self.cards.choose(position.number)
                self.forget_event()
                verb = "failed" if alarm.level is AlarmLevel.FAILED else "flashed over"
                self.signal.show_flashover(alarm.lead_up, f"position {position.number} {verb}")

    def _show_position(self, position: int) -> None:
        super()._show_position(position)
        self.bar.position = position
        if controller := self._workspace.connection.controller:
            controller.acquisition.shown_position = position

    def _read_events(self) -> None:
        if self.test:
            read = partial(exposure_course, self._workspace.campaign, self.test.positions[0].run)
            self._lister.submit(read, self._events.take_stored)

    def _note(self, logged: Logged[Event]) -> None:
        if self.test:
            self._events.note(logged, {each.run: each.number for each in self.test.positions})

    def _tick(self) -> None:
        if (test := self.test) is None or not self.isVisible():
            return
        self._show_cards(test)
        self.signal.follow()
        if status := self._workspace.connection.status:
            self._follow(status, test)

    def _follow(self, status: BenchStatus, test: ExposureStatus) -> None:
        if self._workspace.runner.active:
            self.bar.follow(status, test)
        is_due = (now := time.monotonic()) - self._read_at >= READ_EVERY_S
        if is_due and not self._workspace.connection.recorder_is_behind:
            self._read_at = now
            if self._workspace.runner.active:
                self.trend.catch_up(growing=True)
            if timeline := self._events.news():
                self.show_timeline(timeline)

    def _show_cards(self, test: ExposureStatus) -> None:
        is_recording = time.monotonic() - self._grew_at < READING_HOLDS_S
        self.cards.show_faces([live_face(each, is_recording) for each in test.positions])
        for position in test.positions:
            if position.number == self.position:
                self.show_surges(position.bins_ma, position.surges)
