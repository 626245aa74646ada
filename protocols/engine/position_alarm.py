"""The alarms of one position: its warning, a flashover, or a current over the limit."""

import math

from creepage.monitoring.monitor import FLASHOVER, NO_VOLTAGE, OVER_LIMIT, Monitor
from creepage.monitoring.record import RecordResult
from creepage.monitoring.warning import DANGER, FORECAST
from protocols.bench.alarms import AlarmLatch
from protocols.bench.status import Alarm, AlarmLevel
from protocols.engine.stretch import Stretch
from protocols.journal.history import History
from protocols.wording import span

#: A record with fewer cycles than this before a flashover does not show what led up to it.
LEAD_UP_CYCLES = 5
#: A cycle with this share of its record's highest peak is as large, or as clipped, as that.
AT_THE_EDGE = 0.8
#: A flashover and the trip that follows it can both fall into a blind time of this many cycles.
HIDING_CYCLES = 2


class PositionAlarm:
    def __init__(self, latch: AlarmLatch, history: History, monitor: Monitor) -> None:
        self._latch, self._monitor = latch, monitor
        self._run, self._folder = history.run, history.campaign.folder
        self._stage_levels = {DANGER: AlarmLevel.DANGER}
        if not history.recipe.long_test:  # Its specimens arc for hours, which is no news.
            self._stage_levels[FORECAST] = AlarmLevel.FORECAST
        self._level: AlarmLevel | None = None
        self._lead_up: Stretch | None = None
        self._seen_until_s = 0.0
        #: Of the last cycles under voltage, each with whether it ran off the input's range.
        self._peaks_ma: list[tuple[float, bool]] = []

    def add(self, stretch: Stretch, result: RecordResult) -> None:
        """Take a record that the monitor has counted."""
        self._remember(stretch, result)
        level, reason = self._judge(result)
        if level and level > (self._level or 0):
            lead_up = self._lead_up if level > AlarmLevel.DANGER else None
            run, at = self._run, stretch.at + stretch.raw.duration_s
            advice = self._monitor.alert.advice if level <= AlarmLevel.DANGER else ""
            shown = lead_up.measurement if lead_up else None
            self._latch.raise_alarm(
                Alarm(level, run.specimen, run.id, at, reason, shown, self._folder, advice)
            )
        self._level, self._seen_until_s = level, result.end_s

    def _remember(self, stretch: Stretch, result: RecordResult) -> None:
        """Only up to a short circuit, since the voltage may come back after it."""
        assert result.cycles is not None
        clipped_at_ma = result.highest_ma if result.clipped else None
        live, shorted = result.cycles.live_and_shorted(self._monitor.circuit, clipped_at_ma)
        peaks_ma = result.cycles.peak_ma[live & (shorted.cumsum() == 0)][-LEAD_UP_CYCLES:].tolist()
        if len(peaks_ma) == LEAD_UP_CYCLES or self._lead_up is None:
            self._lead_up = stretch
        edge_ma = AT_THE_EDGE * result.highest_ma if result.clipped else math.inf
        self._peaks_ma += [(peak_ma, peak_ma >= edge_ma) for peak_ma in peaks_ma]
        del self._peaks_ma[:-LEAD_UP_CYCLES]

    def _judge(self, result: RecordResult) -> tuple[AlarmLevel | None, str]:
        circuit = self._monitor.circuit
        if OVER_LIMIT in result.events:
            return AlarmLevel.FAILED, f"{circuit.limit_ma:g} mA for {circuit.limit_s:g} s."
        if FLASHOVER in result.events:
            reason = f"After {span(result.end_s)}."
            # The short circuit may have begun late in the last cycle that had its voltage.
            if self._peaks_ma and self._peaks_ma[-1][0] >= AT_THE_EDGE * result.highest_ma:
                self._peaks_ma.pop()
            if self._peaks_ma:
                peak_ma, clipped = max(self._peaks_ma)
                reason += f" Before it: {'at least ' * clipped}{peak_ma:z.3g} mA."
            return AlarmLevel.FLASHOVER, reason
        if NO_VOLTAGE in result.events and self._monitor.ended_in_large_arc:
            return AlarmLevel.POSSIBLE_FLASHOVER, "The voltage vanished after a large arc."
        if self._level in self._stage_levels.values() and self._vanished_unseen(result):
            return AlarmLevel.POSSIBLE_FLASHOVER, "The voltage vanished unseen."
        return self._stage_levels.get(result.stage), result.rule

    def _vanished_unseen(self, result: RecordResult) -> bool:
        circuit = self._monitor.circuit
        blind_cycles = (result.time_s - self._seen_until_s) * circuit.mains_hz
        is_dead = NO_VOLTAGE in result.events and not result.rms.cycles
        return is_dead and blind_cycles > HIDING_CYCLES and not circuit.limit_ma
