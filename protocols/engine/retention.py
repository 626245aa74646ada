"""Which of a wetting test's records are stored as whole waveforms."""

import math

from creepage.campaign.records import Purpose
from creepage.monitoring.record import RecordResult
from creepage.monitoring.warning import DANGER, SECURE
from protocols.bench.status import Measurement
from protocols.engine.session import Session
from protocols.journal.events import Observed
from protocols.recipes.recipe import Wetting
from protocols.wording import span


class WaveformRetention:
    """Stores whole waveforms at intervals, at each rise of the warning, and round each event.

    An event that comes and goes is kept once in each interval.
    """

    def __init__(self, session: Session, wanted: Wetting, kilovolts: float) -> None:
        self._session, self._kilovolts, self._every_s = session, kilovolts, wanted.keep_every_s
        self._next_s = 0.0
        self._event_at_s: dict[str, float] = {}
        self._before: Measurement | None = None
        self._kept: Measurement | None = None
        self._after_event = False
        self._stage = SECURE

    def offer(self, record: Measurement, result: RecordResult) -> None:
        now_s = result.time_s
        events = [
            e for e in result.began if now_s >= self._event_at_s.get(e, -math.inf) + self._every_s
        ]
        for event in events:
            if event not in self._event_at_s:
                self._session.journal.post(Observed(text=f"First {event} at {span(now_s)}."))
            self._event_at_s[event] = now_s
        if events:
            if self._before:
                self.keep(self._before, "before an event")
            self.keep(record, ", ".join(events))
        elif result.stage not in (SECURE, self._stage) and self._stage != DANGER:
            self.keep(record, "at a warning")
        elif self._after_event:
            self.keep(record, "after an event")
        elif now_s >= self._next_s:
            self.keep(record, "at an interval")
        if now_s >= self._next_s:
            self._next_s = now_s + self._every_s
        self._before, self._after_event, self._stage = record, bool(events), result.stage

    def keep(self, record: Measurement, why: str) -> None:
        if record is not self._kept:
            self._kept = record
            flags = ["clipped"] if any(channel.clipped for channel in record.raw.channels) else []
            climate = self._session.chamber.recent if self._session.recipe.climate else None
            self._session.recorder.post(
                record, Purpose.MONITOR, self._kilovolts, climate, note=why, flags=flags
            )
