"""The Bench page's plots during a wetting test."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer

from app.window.jobs import BackgroundWorker
from app.window.pages.bench.live_waveform import WAITING, LiveWaveform
from app.window.wetting.timeline import read_timeline
from app.window.wetting.view import WettingView
from app.window.widgets import button
from app.window.workspace import Workspace
from protocols.bench.status import Measurement, WettingStatus
from protocols.journal.events import AlertChanged, Event, Logged, Stored, WettingEnded


class WettingLayout(WettingView):
    def __init__(
        self,
        workspace: Workspace,
        new_worker: Callable[[], BackgroundWorker],
        leave: Callable[[], object],
    ) -> None:
        to_scope = button("Scope view", leave)
        to_scope.setToolTip("The large waveform, spectrogram and harmonics. The test goes on.")
        signal = LiveWaveform(workspace)
        super().__init__(workspace, new_worker(), to_scope, waveform=signal)
        self._lister = new_worker()
        self.test: WettingStatus | None = None
        self.signal = signal
        self.event_opened.connect(signal.hold)
        signal.resumed.connect(self.forget_event)
        workspace.runner.logged.connect(self._note)
        # While the voltage is being switched off, the run does not tell what it has stored.
        workspace.runner.prompted.connect(lambda: QTimer.singleShot(500, self, self._read_events))
        workspace.connection.ticked.connect(self._tick)

    def clear(self, hint: str = WAITING) -> None:
        super().clear(hint)
        self._lister.forget()
        self.test = None
        self.signal.live.setChecked(True)

    def show_test(self, test: WettingStatus) -> None:
        is_new, self.test = self.test is None, test
        if is_new:
            self._read_events()
        self._tick()

    def show_flashover(self, lead_up: Measurement) -> None:
        self.forget_event()
        self.signal.show_flashover(lead_up)

    def _note(self, logged: Logged[Event]) -> None:
        if isinstance(logged.event, Stored | AlertChanged | WettingEnded):
            self._read_events()

    def _read_events(self) -> None:
        if self.test:
            read = partial(read_timeline, self._workspace.campaign, self.test.run)
            self._lister.submit(read, self.show_timeline)

    def _tick(self) -> None:
        if self.test is None or not self.isVisible():
            return
        if self.test.figures is not self.figures:
            self.show_figures(self.test.figures, self.test.limit_s)
        self.signal.follow()
