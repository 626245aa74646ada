"""Everything that a step works with, for one session of one run."""

from creepage.campaign.records import Coating, Specimen
from creepage.monitoring.monitor import Forecaster
from creepage.overvoltage import OvervoltageRating
from protocols.engine.chamber import ChamberWatch
from protocols.engine.context import StepContext
from protocols.engine.high_voltage import EnergisingRules, HighVoltage
from protocols.engine.recorder import Recorder
from protocols.engine.step_control import StepControl, StepRequests
from protocols.journal.history import History, recipe_of
from protocols.recipes.recipe import Shunt
from protocols.tasks import Mount


class Session:
    """Reading `campaign` or `history` can block. While live, do it through `context.read`."""

    def __init__(
        self,
        context: StepContext,
        history: History,
        forecaster: Forecaster | None,
        requests: StepRequests,
    ) -> None:
        self.forecaster, self.requests = forecaster, requests
        self.context = context
        self.bench = context.bench.settings
        self.journal = context.journal
        self.history, self.campaign, self.run = history, history.campaign, history.run
        self.recipe = recipe = recipe_of(self.run)
        cooling_s, checks = recipe.voltage.cooling_min * 60, _shunt_checks(recipe.shunt)
        self.high_voltage = HighVoltage(context, EnergisingRules(self.rating, cooling_s, checks))
        self.chamber = ChamberWatch(context, history, recipe)
        self.recorder = Recorder(context, history, recipe.record)
        self.steps = StepControl(context, history, recipe, requests)

    @property
    def partners(self) -> list[History]:
        """The other runs of an exposure, while the steps are done for them too."""
        return [History(self.campaign, run) for run in self.journal.partners]

    @property
    def histories(self) -> list[History]:
        return [self.history, *self.partners]

    def name_of(self, history: History) -> str:
        """Its specimen, and where that is if the bench has several places."""
        run = history.run
        is_placed = run.exposure and self.bench.position_count > 1
        return f"{run.specimen} at position {run.position}" if is_placed else run.specimen

    @property
    def specimen(self) -> Specimen:
        """Read afresh, since it may be corrected during the day that a session can last."""
        return self.campaign.get(Specimen, self.run.specimen)

    @property
    def rating(self) -> OvervoltageRating:
        return OvervoltageRating.of(self.specimen, self.recipe.voltage.overvoltage_limit_s)

    @property
    def coating(self) -> Coating | None:
        id = self.history.coating
        return self.campaign.get(Coating, id) if id else None

    @property
    def mounting(self) -> Mount:
        return mounting_of(self.history)


def mounting_of(history: History) -> Mount:
    """The specimen with its coat."""
    campaign, run, id = history.campaign, history.run, history.coating
    coating, specimen = id and campaign.get(Coating, id), campaign.get(Specimen, run.specimen)
    assert specimen.area_cm2 is not None  # A run does not start without it.
    salt_g_per_l = 0.0
    if coating and coating.nacl_g and coating.water_ml:
        salt_g_per_l = 1e3 * coating.nacl_g / coating.water_ml
    return Mount(specimen.id, specimen.kind, specimen.area_cm2, id, salt_g_per_l, run.position)


def _shunt_checks(shunt: Shunt) -> tuple[str, ...]:
    rated = (
        f"The shunt is rated for {shunt.rated_ma:g} mA, and its protective circuit"
        f" ({shunt.protection}) is connected."
    )
    isolated = "The supply comes through an isolating transformer."
    return (rated, isolated) if shunt.isolating_transformer else (rated,)
