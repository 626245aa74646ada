"""What a run's series hold so far, to go on from or to judge."""

from dataclasses import dataclass, field, replace

from creepage.campaign.folder import StorageError
from creepage.campaign.records import Specimen
from creepage.monitoring.monitor import Forecaster, Monitor
from creepage.monitoring.series import stored_series
from creepage.monitoring.stress import Stress
from protocols.engine.journal import Note
from protocols.engine.outcomes import circuit_of
from protocols.journal.events import Checkpoint, Warned
from protocols.journal.history import History


@dataclass(frozen=True)
class Measured:
    #: Both have been fed every record that could be read.
    monitor: Monitor
    stress: Stress
    #: Of its series files, which a kill may have left longer than the last checkpoint says.
    sizes: dict[str, int]
    #: What could not be read, in words.
    damage: list[str] = field(default_factory=list)
    #: Because of that, it is not known how long the test went on.
    end_is_lost: bool = False

    def note_in_journal(self, note: Note) -> None:
        for text in self.damage:
            note(Warned(text=text))
        if self.sizes:
            note(Checkpoint(sizes=self.sizes))


def new_monitor(history: History, forecaster: Forecaster | None = None) -> Monitor:
    recipe = history.recipe
    assert recipe.watched is not None
    creepage_mm = history.campaign.get(Specimen, history.run.specimen).creepage_mm
    circuit = circuit_of(history.bench, recipe.voltage.levels_kv[0], creepage_mm)
    if (long_test := recipe.long_test) and long_test.limit_ma:
        circuit = replace(circuit, limit_ma=long_test.limit_ma, limit_s=long_test.limit_s)
    return Monitor(circuit, recipe.watched.surge_bins_ma, forecaster)


def measured_so_far(history: History, forecaster: Forecaster | None = None) -> Measured:
    """A damaged series must not keep the run from going on, or from ending."""
    campaign, monitor = history.campaign, new_monitor(history, forecaster)
    noted = history.last(Checkpoint)
    sizes = dict(noted.event.sizes) if noted else {}
    try:
        if not (stored := stored_series(campaign, history.run.id, past_damage=True)):
            return Measured(monitor, Stress(monitor.circuit), sizes)
        _, stress = stored.counted(monitor)
        losses = stored.losses()
        sizes |= stored.sizes
    except StorageError as error:
        return Measured(monitor, Stress(monitor.circuit), sizes, [str(error)], end_is_lost=True)
    damage = [loss.text for loss in losses]
    return Measured(monitor, stress, sizes, damage, any(loss.to_s is None for loss in losses))
