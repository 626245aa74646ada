"""A run's records: asking the scope for them, and storing them."""

from collections.abc import Sequence

from creepage.campaign.records import Capture, Purpose
from instruments.roles import Climate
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
        on_digitizer = self._bench.digitizer is not None
        #: The length and the least rate of a record.
        self.size = (wanted.duration_s, wanted.least_rate_hz(on_digitizer=on_digitizer))

    def rehearse(self) -> None:
        """Find a scope that is dead, too small or left at 50 Ω before the voltage goes on."""
        self._context.say(f"Setting up the {self._bench.input_role}.")
        self._context.use(lambda: self._acquisition.trial_record(*self.size))

    def take(self) -> Measurement:
        return self._context.use(lambda: self._acquisition.record(*self.size))

    def post(
        self,
        measurement: Measurement,
        purpose: Purpose,
        kilovolts: float,
        climate: Climate | None,
        *,
        nominal_climate: ClimateTarget | None = None,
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
