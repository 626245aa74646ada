"""Storing each record of a wetting test in its series file, through the bench's writer."""

import math

from creepage.campaign.records import Series
from creepage.monitoring.record import RecordResult
from creepage.monitoring.series import EVERY_CYCLE_UP_TO_S, SeriesWriter, add_series
from protocols.bench.status import Measurement
from protocols.engine.journal import Note
from protocols.engine.session import Session
from protocols.journal.events import Checkpoint, Monitored
from protocols.recipes.recipe import Wetting

CHECKPOINT_EVERY_S = 60.0


class SeriesLog:
    """Nothing here waits for the disk."""

    def __init__(self, session: Session, wanted: Wetting, first: Measurement) -> None:
        bench, journal = session.bench, session.journal
        series = Series(
            at=first.at,
            operator=journal.stamp()["operator"],
            simulated=session.run.simulated,
            run=session.run.id,
            step=journal.step,
            voltage_kv=session.recipe.voltage.levels_kv[0],
            mains_hz=bench.mains_hz,
            series_ohm=bench.series_ohm,
            shunt_ohm=bench.shunt_ohm,
            current_gain=bench.current_gain,
            voltage_gain=bench.voltage_gain,
            bins_ma=wanted.surge_bins_ma,
            every_cycle=wanted.duration_min * 60 <= EVERY_CYCLE_UP_TO_S,
        )
        campaign, coating = session.campaign, session.context.activity.coating
        # The row is committed first, so that a kill leaves no file without one.
        row = journal.post_change(lambda note: add_series(campaign, series))
        self._opening = journal.post_change(lambda _: SeriesWriter(campaign, row.result(), coating))
        self._journal, self._noted_s = journal, -math.inf

    def add(self, result: RecordResult, measured_kv: float | None) -> None:
        def store(note: Note) -> None:
            self._opening.result().add(result, measured_kv)
            note(Monitored(measured_kv=measured_kv, result=result))

        self._journal.post_change(store)
        if result.time_s >= self._noted_s + CHECKPOINT_EVERY_S:
            self._noted_s = result.time_s
            self.checkpoint()

    def checkpoint(self) -> None:
        def store(note: Note) -> None:
            writer = self._opening.result()
            note(Checkpoint(sizes={writer.series.id: writer.file.size}))

        self._journal.post_change(store)
