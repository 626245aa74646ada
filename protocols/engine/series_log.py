"""Storing each record of one position in its series file, through the bench's writer."""

import math
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from creepage.campaign.records import Run, Series
from creepage.campaign.store import Campaign
from creepage.monitoring.record import RecordResult
from creepage.monitoring.samples import SampleWriter
from creepage.monitoring.series import SeriesWriter, add_series
from creepage.waveform import Waveform
from protocols.engine.journal import Journal, Note
from protocols.journal.events import Checkpoint, Monitored

#: The longer wait keeps the journal of a test of weeks small.
CHECKPOINT_EVERY_S, CHECKPOINT_AFTER_A_DAY_S = 60.0, 900.0
DAY_S = 86_400

T = TypeVar("T")


class SeriesLog:
    """Nothing here waits for the disk."""

    def __init__(
        self,
        journal: Journal,
        campaign: Campaign,
        run: Run,
        sizes: dict[str, int],
        keeps_samples: bool,
    ) -> None:
        """`sizes` are those of the files that the run has already."""
        self._journal, self._campaign, self._run = journal, campaign, run
        self._due_s = -math.inf
        self._keeps_samples = keeps_samples
        # What waits for the present series. A disk that has fallen behind takes it all in one sync.
        self._records: deque[tuple[RecordResult, float | None]] = deque()
        self._stretches: deque[tuple[float, Waveform]] = deque()
        # Only the writer's thread uses these.
        self._sizes = dict(sizes)
        self._writer: SeriesWriter | None = None
        self._samples: SampleWriter | None = None

    def begin(self, series: Series, coating: Callable[[], str | None]) -> None:
        """The records from now on go into a new series."""
        # The row is committed first, so that a kill leaves no file without one.
        row = self._journal.post_change(lambda _: add_series(self._campaign, series))

        def open_file(_: Note) -> None:
            self._note_sizes()
            # After a failure, nothing must reach the files of another level.
            self._writer = self._samples = None
            self._writer = SeriesWriter(self._campaign, row.result(), coating())
            if self._keeps_samples:
                self._samples = SampleWriter(self._campaign, row.result(), coating())

        self._journal.post_change(open_file)
        self._records, self._stretches = deque(), deque()
        self._due_s = -math.inf

    def add(self, result: RecordResult, measured_kv: float | None) -> None:
        waiting = self._records
        waiting.append((result, measured_kv))

        def store(note: Note) -> None:
            if (records := _taken_from(waiting)) and self._writer:
                self._writer.append(records)
                for each, kilovolts in records:
                    note(Monitored(measured_kv=kilovolts, result=each))

        self._journal.post_to_file(store, self._run)
        if result.time_s >= self._due_s:
            is_early = result.time_s < DAY_S
            wait_s = CHECKPOINT_EVERY_S if is_early else CHECKPOINT_AFTER_A_DAY_S
            self._due_s = result.time_s + wait_s
            self.checkpoint()

    def add_samples(self, time_s: float, raw: Waveform) -> None:
        if not self._keeps_samples:
            return
        waiting = self._stretches
        waiting.append((time_s, raw))

        def store(_: Note) -> None:
            if (stretches := _taken_from(waiting)) and self._samples:
                self._samples.append(stretches)

        self._journal.post_to_file(store, self._run)

    def checkpoint(self) -> None:
        def store(note: Note) -> None:
            self._note_sizes()
            if self._writer:
                note(Checkpoint(sizes=dict(self._sizes)))

        self._journal.post_change(store, only=self._run)

    def _note_sizes(self) -> None:
        for writer in (self._writer, self._samples):
            self._sizes |= writer.sizes if writer else {}


def _taken_from(waiting: deque[T]) -> list[T]:
    return [waiting.popleft() for _ in range(len(waiting))]
