"""Everything that a step works with, for one session of one run."""

from creepage.campaign.records import Coating, Specimen
from creepage.monitoring.monitor import Forecaster
from protocols.bench.chamber import ChamberWatch
from protocols.bench.high_voltage import HighVoltage
from protocols.bench.recorder import Recorder
from protocols.engine.board import recipe_of
from protocols.engine.context import StepContext


class Session:
    def __init__(self, context: StepContext, forecaster: Forecaster | None) -> None:
        self.forecaster = forecaster
        self.context = context
        self.station = context.station
        self.journal = context.journal
        self.campaign = context.journal.campaign
        self.run = context.journal.run
        self.recipe = recipe_of(self.run)
        self.high_voltage = HighVoltage(context, self.specimen, self.recipe)
        self.chamber = ChamberWatch(context, self.recipe)
        self.recorder = Recorder(context, self.recipe.record)

    @property
    def specimen(self) -> Specimen:
        """Read afresh, since its area may be corrected during the day that a session can last."""
        return self.campaign.get(Specimen, self.run.specimen)

    @property
    def coating(self) -> Coating | None:
        id = self.journal.coating
        return self.campaign.get(Coating, id) if id else None

    @property
    def area_cm2(self) -> float:
        area_cm2 = self.specimen.area_cm2
        assert area_cm2 is not None  # A run does not start without it.
        return area_cm2

    def place_on_simulated_rig(self) -> None:
        if remote := self.station.remote:
            coating, specimen = self.coating, self.specimen
            salt_g_per_l = 0.0
            if coating and coating.nacl_g and coating.water_ml:
                salt_g_per_l = 1e3 * coating.nacl_g / coating.water_ml
            id = coating.id if coating else None
            remote.mount(specimen.id, specimen.kind, self.area_cm2, id, salt_g_per_l)
