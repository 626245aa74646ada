"""Which of a position's records are stored as whole waveforms."""

import math
from collections.abc import Callable

from creepage.monitoring.monitor import FLASHOVER, OVER_LIMIT
from creepage.monitoring.record import RecordResult
from creepage.monitoring.warning import DANGER, SECURE
from protocols.engine.stretch import Stretch

#: These are kept however often they come.
GRAVE_EVENTS = (FLASHOVER, OVER_LIMIT)
AT_A_WARNING, HIGHEST_PEAK = "at a warning", "the highest peak of an interval"


class WaveformRetention:
    """Keeps whole waveforms at intervals, at a rise of the warning, and round each event.

    What comes and goes is kept once in each interval.
    """

    def __init__(
        self, store: Callable[[Stretch, str], None], every_s: float, *, is_long: bool
    ) -> None:
        """A long test also keeps the highest peak of each interval."""
        self._store, self._every_s, self._is_long = store, every_s, is_long
        self._next_s = 0.0
        self._kept_at_s: dict[str, float] = {}
        self._before: Stretch | None = None
        self._highest: Stretch | None = None
        self._kept: Stretch | None = None
        self._is_highest_kept = self._after_event = False
        self._stage = SECURE

    def offer(self, stretch: Stretch, result: RecordResult) -> None:
        now_s = result.time_s
        if now_s >= self._next_s:
            self.keep_highest()
        if self._is_long and not (self._highest and self._highest.peak_ma >= stretch.peak_ma):
            self._highest, self._is_highest_kept = stretch, stretch is self._kept
        events = [e for e in result.began if self._is_due(e, now_s) or e in GRAVE_EVENTS]
        is_warned = result.stage not in (SECURE, self._stage) and self._stage != DANGER
        if events:
            if self._before:
                self.keep(self._before, "before an event")
            self.keep(stretch, ", ".join(events))
        elif is_warned and (self._is_due(result.stage, now_s) or not self._is_long):
            self.keep(stretch, AT_A_WARNING)
        elif self._after_event:
            self.keep(stretch, "after an event")
        elif now_s >= self._next_s:
            self.keep(stretch, "at an interval")
        if now_s >= self._next_s:
            self._next_s = now_s + self._every_s
        self._before, self._after_event, self._stage = stretch, bool(events), result.stage

    def keep(self, stretch: Stretch, why: str) -> None:
        self._is_highest_kept |= stretch is self._highest
        if stretch is not self._kept:
            self._kept = stretch
            self._store(stretch, why)

    def keep_highest(self) -> None:
        """The interval ends here."""
        highest, self._highest = self._highest, None
        if highest and not self._is_highest_kept:
            self._store(highest, HIGHEST_PEAK)
            self._kept = highest if highest is self._before else self._kept

    def _is_due(self, what: str, now_s: float) -> bool:
        """If so, it counts as kept from now."""
        if now_s < self._kept_at_s.get(what, -math.inf) + self._every_s:
            return False
        self._kept_at_s[what] = now_s
        return True
