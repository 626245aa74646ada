"""Reading one series file of a run, a few megabytes at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from creepage.campaign.records import Series
from creepage.campaign.series_file import Frames, SeriesFile
from creepage.campaign.store import Campaign
from creepage.monitoring import journal_series, series_blocks
from creepage.monitoring.briefs import Briefs
from creepage.monitoring.circuit import circuit_of_series
from creepage.monitoring.record import RecordResult, StoredRecord
from creepage.monitoring.series_blocks import Gains, briefs_of

#: A brief counts up to 255 half cycles.
MOST_BRIEF_CYCLES = 100


@dataclass(frozen=True)
class SeriesPart:
    campaign: Campaign
    #: As it is now, and as it was at the time.
    series: Series
    first: Series
    #: None if a kill came before its first block, or if its records are in the journal.
    file: SeriesFile | None
    past_damage: bool = False

    @property
    def is_corrected(self) -> bool:
        return Gains.of(self.series) != Gains.of(self.first)

    def briefs(self) -> Iterator[Briefs]:
        """Every record in the file, without its cycles."""
        return map(self.briefs_in, self._chunks())

    def briefs_in(self, frames: Frames) -> Briefs:
        return Briefs(briefs_of(frames, self.series), self.series).corrected_since(self.first)

    def records(self) -> Iterator[StoredRecord]:
        """In today's milliamperes. The events of a record that has its cycles are as stored."""
        for piece in self.pieces():
            yield from self.records_in(piece) if isinstance(piece, Briefs) else [piece]

    def records_in(self, briefs: Briefs) -> Iterator[StoredRecord]:
        return (self._stored(*series_blocks.from_brief(row, self.series)) for row in briefs.rows)

    def pieces(self, *, briefly: bool = False) -> Iterator[StoredRecord | Briefs]:
        """In order: each record that has its cycles, and all the briefs between two of those.

        With `briefly`, cycles are read only for the first record, and where a brief cannot count
        that many.
        """
        if self.file is None and not self.series.id:
            yield from journal_series.records(self.campaign, self.series, self.first)
        circuit = circuit_of_series(self.series)
        for number, frames in enumerate(self._chunks()):
            briefs, ends, done = self.briefs_in(frames), np.flatnonzero(frames["is_last"]), 0
            firsts, as_stored = np.append(0, ends[:-1] + 1), briefs_of(frames, self.series)
            is_needed = briefs.duration_s * self.series.mains_hz > MOST_BRIEF_CYCLES
            is_needed[0] |= not number
            for at in np.flatnonzero((firsts < ends) & (is_needed | (not briefly))).tolist():
                if done < at:
                    yield briefs[done:at]
                content, done = frames["body"][firsts[at] : ends[at]].tobytes(), at + 1
                result, kv = series_blocks.from_exact(content, as_stored[at], self.series)
                yield self._stored(result.sorted_by(circuit), kv)
            if done < len(briefs):
                yield briefs[done:]

    def _stored(self, result: RecordResult, measured_kv: float | None) -> StoredRecord:
        return StoredRecord(self.series.at + result.end_s, self.series.step, measured_kv, result)

    def _chunks(self) -> Iterator[Frames]:
        if self.file:
            chunks = self.file.sound_chunks() if self.past_damage else self.file.chunks()
            yield from (frames for frames in chunks if frames is not None)
