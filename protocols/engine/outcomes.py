"""The outcomes of wetting tests, and the verdicts of the withstand series among them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

from creepage.campaign.records import Coating, Outcome, Run
from creepage.campaign.store import Campaign
from creepage.condition import describe_voltage
from creepage.durations import hours
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.long_recount import unnoticed_failure
from creepage.monitoring.recount import current_outcomes
from creepage.monitoring.series import circuit_of_series, series_of
from creepage.monitoring.withstand import SeriesResult, Verdict, series_verdict
from protocols.journal.events import Event, Labelled
from protocols.journal.history import History, recipe_of
from protocols.recipes.recipe import Recipe

#: Slurries are the same if their strengths agree this well, in per cent. No weighing is exact.
SAME_SLURRY_PCT = 5
#: The keys of a wetting test that the specimen feels. The others only say how it is recorded.
_PROCEDURE = {"procedure", "fog_first_min", "duration_min", "stop_after_dry_band_s"}


@dataclass(frozen=True)
class WettingTest:
    outcome: Outcome
    specimen: str
    coating: Coating
    #: The number of its withstand series, and where that stood after this test.
    series: int | None
    verdict: Verdict | None

    @property
    def text(self) -> str:
        outcome = self.outcome
        series = f" Series: {self.verdict.result}. {self.verdict.reason}" if self.verdict else ""
        if outcome.is_long_test:
            time = hours(outcome.summary["under_voltage_s"])
            series = f" It had {time} under voltage, and its end was: {outcome.summary['end']}."
            if failure := unnoticed_failure(outcome):
                series = f" It was {failure}, and its test went on.{series}"
        return (
            f"{'SIMULATED. ' * outcome.simulated}Run {outcome.run}, {self.specimen} at"
            f" {describe_voltage(outcome.voltage_kv)}: {outcome.words}.{series}"
        )

    def to_json(self) -> dict[str, Any]:
        derived = ("outcome", "flashover", "failed", "withstood", "cut_short", "not_counted")
        return {
            "outcome": asdict(self.outcome) | {key: getattr(self.outcome, key) for key in derived},
            "specimen": self.specimen,
            "series": self.series,
            "verdict": self.verdict and asdict(self.verdict),
        }


@dataclass(frozen=True)
class WithstandSeries:
    """Tests of one specimen, voltage, slurry and procedure, up to their verdict."""

    number: int
    tests: list[WettingTest]
    verdict: Verdict

    @property
    def last(self) -> WettingTest:
        return self.tests[-1]

    @property
    def is_open(self) -> bool:
        return self.verdict.result is SeriesResult.UNDECIDED

    def to_json(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "specimen": self.last.specimen,
            "voltage_kv": self.last.outcome.voltage_kv,
            "nacl_g": self.last.coating.nacl_g,
            "runs": [test.outcome.run for test in self.tests],
            "verdict": asdict(self.verdict),
        }


@dataclass(frozen=True)
class WettingResults:
    """Both oldest first."""

    tests: list[WettingTest]
    series: list[WithstandSeries]


def circuit_of(
    bench: dict[str, Any], kilovolts: float, creepage_mm: float | None = None
) -> Circuit:
    source_ohm = bench["series_ohm"] + bench["shunt_ohm"]
    return Circuit(
        kilovolts * 1e3,
        source_ohm,
        bench["mains_hz"],
        creepage_mm,
        at_supply=bench.get("voltage_at_supply", False),
        continuous=bool(bench.get("digitizer")),
    )


def wetting_results(campaign: Campaign) -> WettingResults:
    """Verdicts are worked out afresh, so they follow every correction."""
    tests: list[WettingTest] = []
    series: dict[int, WithstandSeries] = {}
    for outcome in current_outcomes(campaign):
        run, coat = campaign.get(Run, outcome.run), campaign.get(Coating, outcome.coating)
        if not run.recipe.get("withstand"):
            tests.append(WettingTest(outcome, run.specimen, coat, None, None))
            continue
        recipe = recipe_of(run)
        number, earlier = len(series) + 1, []
        for each in _open_series(campaign, series.values(), run.specimen, recipe):
            if _same_slurry(each.tests[0].coating, coat):
                number, earlier = each.number, each.tests
        verdict = _verdict(campaign, recipe, [*(test.outcome for test in earlier), outcome])
        tests.append(WettingTest(outcome, run.specimen, coat, number, verdict))
        series[number] = WithstandSeries(number, [*earlier, tests[-1]], verdict)
    return WettingResults(tests, list(series.values()))


def wetting_tests(campaign: Campaign) -> list[WettingTest]:
    return wetting_results(campaign).tests


def store_outcome(campaign: Campaign, outcome: Outcome, note: Callable[[Event], None]) -> None:
    campaign.add(outcome)
    note(Labelled(text=wetting_tests(campaign)[-1].text))


def open_series_of(campaign: Campaign, specimen: str, recipe: Recipe) -> WithstandSeries | None:
    """The latest series that a test by this recipe goes on with, if it has the same slurry."""
    if not recipe.withstand:
        return None
    fitting = _open_series(campaign, wetting_results(campaign).series, specimen, recipe)
    return max(fitting, key=lambda series: series.last.outcome.at, default=None)


def _open_series(
    campaign: Campaign, among: Iterable[WithstandSeries], specimen: str, recipe: Recipe
) -> list[WithstandSeries]:
    """Those of this specimen with the recipe's voltage and procedure."""

    def procedure(of: Recipe) -> dict[str, Any]:
        return of.wetting.model_dump(include=_PROCEDURE) if of.wetting else {}

    return [
        series
        for series in among
        if series.is_open
        and series.last.specimen == specimen
        and series.last.outcome.voltage_kv == recipe.voltage.levels_kv[0]
        and procedure(recipe_of(campaign.get(Run, series.last.outcome.run))) == procedure(recipe)
    ]


def _same_slurry(first: Coating, second: Coating) -> bool:
    def strengths(coat: Coating) -> list[float]:
        return [(grams or 0) / (coat.water_ml or 1) for grams in (coat.nacl_g, coat.kaolin_g)]

    pairs = zip(strengths(first), strengths(second), strict=True)
    return all(math.isclose(a, b, rel_tol=SAME_SLURRY_PCT / 100) for a, b in pairs)


def _verdict(campaign: Campaign, recipe: Recipe, outcomes: list[Outcome]) -> Verdict:
    assert recipe.withstand is not None
    counted = [each for each in outcomes if not each.not_counted]
    circuits = [_circuit(campaign, each) for each in counted or outcomes]
    return series_verdict(
        [each.flashover for each in counted],
        min(circuits, key=lambda circuit: circuit.short_circuit_a),
        max((each.summary["peak_ma"] for each in counted if each.withstood), default=0),
        **recipe.withstand.model_dump(),
    )


def _circuit(campaign: Campaign, outcome: Outcome) -> Circuit:
    if series := series_of(campaign, outcome.run):
        return circuit_of_series(series)
    bench = History(campaign, campaign.get(Run, outcome.run)).bench
    return circuit_of(bench, outcome.voltage_kv)
