"""The Bench page's plots and their tools. They skip records that come faster than they can draw."""

import math
from concurrent.futures import Future
from functools import partial

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QPushButton, QWidget

from app.window.header.readings import record_age
from app.window.pages.bench.by_hand import ask_to_save
from app.window.pages.bench.live_record import View, place_record
from app.window.pages.bench.trends import Trends
from app.window.plots.panels import Panel, side_by_side, stacked
from app.window.plots.pictures import STEADY_TOP_DB, WETTING_TOP_DB
from app.window.plots.signal_view import SignalView
from app.window.plots.summaries import HarmonicsPlot
from app.window.widgets import Chooser, Line, Text, button, card, choice_box, column, row, toggle
from app.window.workspace import Workspace
from app.wording import OVER_RANGE
from creepage.analysis.cycles import nominal_hz
from creepage.waveform import CURRENT, VOLTAGE
from protocols.bench.status import BenchStatus, Measurement
from protocols.wording import span

#: Choice → mains cycles; None for all that the record holds.
SPANS = {"2 cycles": 2, "5 cycles": 5, "10 cycles": 10, "Whole record": None}
USUAL_SPAN, WHOLE, ZOOMED = "5 cycles", "Whole record", "Zoomed"
RUN_WORDS = {True: "● Running", False: "■ Stopped"}
NOT_CONNECTED = "Connect the instruments to see the signal."
WAITING = "Waiting for the first record."


class LivePlots(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._connection = connection = workspace.connection
        #: The record on screen, and the one that is to be.
        self.shown: Measurement | None = None
        self._wanted: Measurement | None = None
        self._single: Future[Measurement] | None = None
        self._wetting = False
        self.running = toggle(RUN_WORDS[True], self._run_toggled, on=True)
        self.running.setFixedWidth(self.running.sizeHint().width() + 12)
        self.running.setToolTip("Stop freezes the plots. Measuring and any test go on.")
        self.single = button("Single", self._take_single)
        self.save = button("Save capture…", lambda: ask_to_save(workspace, self.shown))
        self.span = Chooser("Span", list(SPANS), USUAL_SPAN)
        self.position = choice_box("Position")
        self.position.setToolTip("The position that the plots and the readouts show")
        self.position.activated.connect(self._position_chosen)
        self.to_test = QPushButton("Wetting test")
        self.to_test.hide()
        self.scope = Line(look="muted", right=True)
        self.views = {view: toggle(view, self._redraw, on=view is View.STOCKWELL) for view in View}
        group = QButtonGroup(self)
        for choice in self.views.values():
            group.addButton(choice)
        self.signal = SignalView(self, NOT_CONNECTED, *self.views.values())
        self.harmonics, self.trends = HarmonicsPlot(), Trends()
        self.harmonics_panel = Panel(self.harmonics, Text("Harmonics", "heading", wrap=False))
        self.harmonics_panel.note.setText("% of the fundamental")
        self._lay_out()
        self.span.changed.connect(self._redraw)
        self.signal.zoomed.connect(self._zoomed)
        self.trends.tabs.currentChanged.connect(self._follow_trends)
        connection.changed.connect(self._reset)
        connection.recorded.connect(self._take_latest)
        connection.ticked.connect(self._tick)
        self._reset()

    @property
    def view(self) -> View:
        return next(
            (view for view, choice in self.views.items() if choice.isChecked()), View.STOCKWELL
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._take_latest()

    def _lay_out(self) -> None:
        span_title = Text("Span", "muted", wrap=False)
        span_title.setIndent(14)
        controls = (self.running, self.single, self.save, span_title, self.span, self.position)
        tools = card(row(*controls, self.scope, self.to_test))
        tools.setContentsMargins(12, 7, 12, 7)
        summaries = side_by_side({self.harmonics_panel: 40, self.trends: 60})
        signal = self.signal
        panels = stacked({signal.waveform_panel: 33, signal.spectrogram_panel: 42, summaries: 25})
        self.setLayout(layout := column(tools, panels))
        layout.setSpacing(8)
        layout.setStretch(1, 1)

    def _reset(self) -> None:
        connected = self._connection.controller is not None
        self.shown = self._wanted = self._single = None
        self.signal.clear(WAITING if connected else NOT_CONNECTED)
        self.signal.lock_colours(WETTING_TOP_DB if self._wetting else STEADY_TOP_DB)
        self.harmonics.show_hint("The harmonics of the current appear here.")
        self.trends.clear()
        self.running.setChecked(True)
        self.scope.setText("")
        for control in (self.running, self.single):
            control.setEnabled(connected)
        self._list_positions()
        self.save.setEnabled(False)
        self._mark_stale("")
        self._take_latest()

    def _list_positions(self) -> None:
        controller = self._connection.controller
        positions = controller.settings.position_count if controller else 1
        self.position.clear()
        self.position.addItems([f"Position {number}" for number in range(1, positions + 1)])
        self.position.setVisible(positions > 1)

    def _position_chosen(self, place: int) -> None:
        if controller := self._connection.controller:
            controller.acquisition.shown_position = place + 1
            self.running.setChecked(True)

    def _run_toggled(self) -> None:
        self.running.setText(RUN_WORDS[self.running.isChecked()])
        self._take_latest()

    def _take_single(self) -> None:
        self.running.setChecked(False)
        if controller := self._connection.controller:
            self._single = controller.next_record()

    def _take_latest(self) -> None:
        status = self._connection.status
        if status and status.measurement and self.running.isChecked():
            self._wanted = status.measurement
        if self._wanted is not self.shown:
            self._redraw()

    def _redraw(self) -> None:
        record, status = self._wanted, self._connection.status
        if record is None or status is None or not self.isVisible():
            return
        span_s = self._span_of(record)
        reference = status.activity.reference if status.activity else None
        prepare = partial(place_record, record, span_s, self.view, reference)
        self.signal.show_live(prepare, span_s, partial(self._summarise, record))

    def _span_of(self, record: Measurement) -> tuple[float, float]:
        duration_s = record.waveform.duration_s
        if self.span.text() == ZOOMED:
            start_s, stop_s = self.signal.span_s
            return start_s, min(stop_s, start_s + duration_s)
        cycles, controller = SPANS[self.span.text()], self._connection.controller
        if cycles is None or controller is None:
            return 0.0, duration_s
        return 0.0, min(duration_s, cycles / nominal_hz(controller.settings.mains_hz))

    def _zoomed(self) -> None:
        if self.shown and self.signal.span_s != self._span_of(self.shown):
            whole = np.allclose(self.signal.span_s, self.signal.waveform.extent)
            self.span.setText(WHOLE if whole else ZOOMED)

    def _summarise(self, record: Measurement) -> None:
        self.shown = record
        if record.clipped(CURRENT):
            self.harmonics.show_hint(f"The current is {OVER_RANGE}.")
        elif record.has_current:
            self.harmonics.show_harmonics(record.metrics.harmonics_a)
        else:
            self.harmonics.show_hint("The harmonics appear when the voltage is on.")
        self._follow_trends()

    def _follow_trends(self) -> None:
        connection = self._connection
        if connection.controller and connection.status and self.trends.isVisible():
            self.trends.follow(connection.controller, connection.status.now)

    def _tick(self) -> None:
        if (status := self._connection.status) is None:
            return
        if (single := self._single) and single.done():
            self._single = None
            if single.exception() is None:  # A failure shows among the bench's problems.
                self._wanted = single.result()
        self._follow_activity(status)
        if not self.isVisible():
            return
        if not self.signal.busy:
            self._take_latest()
        self.scope.setText(_describe_scope(status))
        if (controller := self._connection.controller) and not self.position.view().isVisible():
            self.position.setCurrentIndex(controller.acquisition.shown_position - 1)
        self.save.setEnabled(self.shown is not None)
        if self.shown is None:
            for plot in (self.signal.waveform, self.signal.spectrogram):
                plot.show_hint(" ".join(status.problems) or WAITING)
        else:
            self._describe_record(self.shown, status.now)
        age = record_age(status) if self.running.isChecked() else ""
        self._mark_stale(age and f"The last record came {age}.")
        if age or not self.running.isChecked() or self.shown is None:
            self._follow_trends()

    def _follow_activity(self, status: BenchStatus) -> None:
        wetting = bool(status.activity and (status.activity.wetting or self._wetting))
        if wetting != self._wetting:
            self._wetting = wetting
            self.signal.lock_colours(WETTING_TOP_DB if wetting else STEADY_TOP_DB)

    def _describe_record(self, record: Measurement, now: float) -> None:
        has_voltage = record.waveform.find(VOLTAGE) is not None
        self.signal.title.setText("Current and voltage" if has_voltage else "Current")
        parts, metrics = [], record.metrics
        if not self.running.isChecked():
            parts.append(f"Stopped: recorded {span(max(0, now - record.ended_at))} ago")
        parts += [f"{name} {OVER_RANGE}" for name in (CURRENT, VOLTAGE) if record.clipped(name)]
        if record.live and not math.isnan(metrics.fundamental_hz):
            parts.append(f"{metrics.fundamental_hz:.2f} Hz")
        if (
            record.has_current
            and metrics.phase_deg is not None
            and not any(map(record.clipped, (CURRENT, VOLTAGE)))
        ):
            parts.append(f"phase {metrics.phase_deg:z.1f}°")
        self.signal.remark(" · ".join(parts))

    def _mark_stale(self, words: str) -> None:
        for plot in (self.signal.waveform, self.signal.spectrogram):
            plot.mark_stale(words)
        self.harmonics.mark_stale(words and "Old record")


def _describe_scope(status: BenchStatus) -> str:
    parts = [status.scope]
    if record := status.measurement:
        parts.append(f"{record.raw.rate / 1e3:.4g} kS/s")
    if status.records_per_s:
        parts.append(f"{status.records_per_s:.1f} records/s")
    return " · ".join(filter(None, parts))
