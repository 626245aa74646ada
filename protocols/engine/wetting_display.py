"""What the operator sees and hears of one specimen's wetting test."""

import math

from creepage.monitoring.course import CourseRecorder, WettingFigures
from creepage.monitoring.monitor import FLASHOVER, NO_VOLTAGE, Monitor
from creepage.monitoring.record import RecordResult
from creepage.monitoring.warning import DANGER, FORECAST
from protocols.bench.status import Alarm, AlarmLevel, Measurement, WettingStatus
from protocols.engine.session import Session
from protocols.recipes.recipe import Wetting
from protocols.wording import span

STAGE_LEVELS = {FORECAST: AlarmLevel.FORECAST, DANGER: AlarmLevel.DANGER}
#: A record with fewer cycles than this before a flashover does not show what led up to it.
LEAD_UP_CYCLES = 5
#: A cycle with this share of its record's highest peak is as large, or as clipped, as that.
AT_THE_EDGE = 0.8


class WettingDisplay:
    def __init__(self, session: Session, wanted: Wetting, monitor: Monitor) -> None:
        self._context, self._run = session.context, session.run
        self._wanted, self._monitor, self._folder = wanted, monitor, session.campaign.folder
        self._recorder = CourseRecorder(monitor.circuit.mains_hz)
        self._level: AlarmLevel | None = None
        self._lead_up: Measurement | None = None
        #: Of the last cycles under voltage, each with whether it ran off the scope's screen.
        self._peaks_ma: list[tuple[float, bool]] = []

    def add(self, record: Measurement, result: RecordResult) -> None:
        """Show a record that the monitor has counted."""
        self._recorder.add(result)
        figures = WettingFigures.of(self._monitor, self._recorder.course())
        limit_s = self._wanted.duration_min * 60
        alert = None if FLASHOVER in result.events else self._monitor.alert
        status = WettingStatus(self._run.specimen, self._run.id, alert, figures, limit_s)
        self._context.show(wetting=(status,))
        fog = " The fog must be on." if self._wanted.procedure == "b" else ""
        covered = f"{math.floor(100 * figures.coverage)} % of it recorded"
        self._context.say(
            f"{span(result.end_s)} of {span(limit_s)}, {covered}.{fog}", result.end_s / limit_s
        )
        self._raise_alarm(record, result)

    def _peaks_under_voltage(self, result: RecordResult) -> list[float]:
        """Only up to a short circuit, since the voltage may come back after it."""
        assert result.cycles is not None
        clipped_at_ma = result.highest_ma if result.clipped else None
        live, shorted = result.cycles.live_and_shorted(self._monitor.circuit, clipped_at_ma)
        peaks_ma: list[float] = result.cycles.peak_ma[live & (shorted.cumsum() == 0)].tolist()
        return peaks_ma

    def _raise_alarm(self, record: Measurement, result: RecordResult) -> None:
        peaks_ma = self._peaks_under_voltage(result)
        if len(peaks_ma) >= LEAD_UP_CYCLES or self._lead_up is None:
            self._lead_up = record
        edge_ma = AT_THE_EDGE * result.highest_ma if result.clipped else math.inf
        self._peaks_ma += [(peak_ma, peak_ma >= edge_ma) for peak_ma in peaks_ma]
        del self._peaks_ma[:-LEAD_UP_CYCLES]
        level, reason = STAGE_LEVELS.get(result.stage), result.rule
        if FLASHOVER in result.events:
            level, reason = AlarmLevel.FLASHOVER, f"After {span(result.end_s)}."
            # The short circuit may have begun late in the last cycle that had its voltage.
            if self._peaks_ma and self._peaks_ma[-1][0] >= AT_THE_EDGE * result.highest_ma:
                self._peaks_ma.pop()
            if self._peaks_ma:
                peak_ma, clipped = max(self._peaks_ma)
                reason += f" Before it: {'at least ' * clipped}{peak_ma:z.3g} mA."
        elif NO_VOLTAGE in result.events and self._monitor.ended_in_large_arc:
            level, reason = AlarmLevel.POSSIBLE_FLASHOVER, "The voltage vanished after a large arc."
        if level and level > (self._level or 0):
            lead_up = self._lead_up if level > AlarmLevel.DANGER else None
            run, at = self._run, record.ended_at
            alarm = Alarm(level, run.specimen, run.id, at, reason, lead_up, self._folder)
            self._context.bench.alarms.raise_alarm(alarm)
        self._level = level
