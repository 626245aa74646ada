"""A run's records: asking the scope for them, and storing them."""

import math
from collections.abc import Sequence

from creepage.campaign.records import Capture, Purpose
from instruments.roles import Climate
from instruments.scopes.ranging import RangeFollower
from protocols.bench.status import Measurement
from protocols.bench.worker import Job
from protocols.captures import CaptureLabels, store_capture
from protocols.engine.context import StepContext
from protocols.engine.journal import Note
from protocols.journal.events import Stored
from protocols.journal.history import History
from protocols.recipes.recipe import ClimateTarget, RecordSettings


class Recorder:
    def __init__(self, context: StepContext, history: History, wanted: RecordSettings) -> None:
        self._context, self._history = context, history
        self._acquisition, self._bench = context.bench.acquisition, context.bench.settings
        self._size = (wanted.duration_s, wanted.min_rate_hz)

    def rehearse(self) -> None:
        """Find a scope that is dead, too small or left at 50 Ω before the voltage goes on."""
        self._context.say(f"Setting up the {self._bench.input_role}.")
        self._context.use(lambda: self._acquisition.trial_record(*self._size))

    def take(self) -> Measurement:
        return self._context.use(lambda: self._acquisition.record(*self._size))

    def follower(self, first_range_ma: float, kilovolts: float) -> RangeFollower:
        shunt_v = first_range_ma / 1e3 / self._bench.current_gain
        divider_v = kilovolts * 1e3 * math.sqrt(2) / self._bench.divider_ratio
        return RangeFollower(self._acquisition.setup(*self._size), shunt_v, divider_v)

    def take_next(self, ranges: RangeFollower) -> Measurement:
        """For an unbroken watch. A flashover trips the source, and its record is still fetched."""
        return self._context.use(
            lambda: self._acquisition.following_record(ranges), despite_trip=True
        )

    def post(
        self,
        measurement: Measurement,
        purpose: Purpose,
        kilovolts: float,
        climate: Climate | None,
        *,
        nominal_climate: ClimateTarget | None = None,
        note: str = "",
        flags: Sequence[str] = (),
        faults: Sequence[str] = (),
    ) -> Job[Capture]:
        """Hand it to the writer. The journal tells when it is stored."""
        journal, run = self._context.journal, self._history.run
        labels = CaptureLabels(
            specimen=run.specimen,
            coating=self._context.activity.coating,
            purpose=purpose,
            voltage_kv=kilovolts,
            climate=climate,
            nominal_climate=nominal_climate,
            operator=journal.stamp()["operator"],
            simulated=run.simulated,
            run=run.id,
            step=journal.step,
            note=note,
            flags=tuple(flags),
            faults=tuple(faults),
        )

        def change(note: Note) -> Capture:
            capture = store_capture(self._history.campaign, self._bench, measurement, labels)
            note(Stored(capture=capture.id))
            if purpose is not Purpose.SETTLING:
                self._acquisition.mark_stored(measurement.at, capture.id)
            return capture

        return journal.post_change(change)
