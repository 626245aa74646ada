"""The outcomes of wetting tests, and the verdicts of the withstand series among them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from creepage.campaign.records import Coating, Outcome, Run
from creepage.campaign.store import Campaign
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.monitor import OUTCOMES
from creepage.monitoring.withstand import UNDECIDED, Verdict, series_verdict
from protocols.journal.history import History, recipe_of

ABORTED = "aborted, which is not a withstand"


@dataclass(frozen=True)
class Tested:
    outcome: Outcome
    specimen: str
    #: Where its series stood after this test.
    verdict: Verdict | None

    @property
    def text(self) -> str:
        outcome, number = self.outcome, self.outcome.outcome
        words = ABORTED if number is None else f"{number}, {OUTCOMES[number]}"
        series = f" Series: {self.verdict.result}. {self.verdict.reason}" if self.verdict else ""
        return (
            f"{'SIMULATED. ' * outcome.simulated}Run {outcome.run}, {self.specimen} at"
            f" {outcome.voltage_kv:g} kV: {words}.{series}"
        )


def circuit_of(
    bench: dict[str, Any], kilovolts: float, creepage_mm: float | None = None
) -> Circuit:
    source_ohm = bench["series_ohm"] + bench["shunt_ohm"]
    return Circuit(kilovolts * 1e3, source_ohm, bench["mains_hz"], creepage_mm)


def wetting_tests(campaign: Campaign) -> list[Tested]:
    """A series is one specimen, voltage, slurry and procedure, until it has its verdict."""
    open_series: dict[object, list[Outcome]] = defaultdict(list)
    tests = []
    for outcome in campaign.all(Outcome):
        run, verdict = campaign.get(Run, outcome.run), None
        recipe, coat = recipe_of(run), campaign.get(Coating, outcome.coating)
        if recipe.withstand:
            slurry = (coat.nacl_g, coat.kaolin_g, coat.water_ml)
            key = (run.specimen, outcome.voltage_kv, slurry, repr(recipe.wetting))
            series = open_series[key]
            series.append(outcome)
            verdict = series_verdict(
                [each.outcome for each in series],
                circuit_of(History(campaign, run).bench, outcome.voltage_kv),
                max(
                    (each.summary["peak_ma"] for each in series if each.outcome in (0, 1)),
                    default=0,
                ),
                **recipe.withstand.model_dump(),
            )
            if verdict.result != UNDECIDED:
                series.clear()
        tests.append(Tested(outcome, run.specimen, verdict))
    return tests
