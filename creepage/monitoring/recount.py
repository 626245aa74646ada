"""Outcomes that follow a corrected shunt or divider."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from creepage.campaign.folder import StorageError
from creepage.campaign.records import Outcome, Result, Run
from creepage.campaign.store import Campaign
from creepage.capture_flags import WRONG_VOLTAGE
from creepage.monitoring.findings import arcing_seen, flashover_seen
from creepage.monitoring.long_recount import recounted_long_test
from creepage.monitoring.series import StoredSeries, stored_series
from creepage.monitoring.stress import Stress
from creepage.monitoring.withstand import unwatched

_BY_CORRECTION = "of the test voltage, by the corrected divider"


def recounted(campaign: Campaign, outcome: Outcome) -> dict[str, Any]:
    """The fields of an outcome that its series gives today. What only the operator saw stays."""
    if not (stored := stored_series(campaign, outcome.run)):
        return {"outdated": False}
    new_divider = any(part.series.voltage_gain != part.first.voltage_gain for part in stored.parts)
    if outcome.is_long_test:
        at_the_time = (
            "" if outcome.wrong_voltage.endswith(_BY_CORRECTION) else outcome.wrong_voltage
        )
        corrected = _usual_voltage_fault(campaign, outcome, stored) if new_divider else ""
        return recounted_long_test(stored, outcome) | {"wrong_voltage": at_the_time or corrected}
    monitor, stress = stored.counted()
    before, totals = outcome.summary, outcome.summary | monitor.totals()
    result = outcome.result
    if flashover_seen(totals) != flashover_seen(before):
        result = Result.FLASHOVER if flashover_seen(totals) else _as_confirmed(campaign, outcome)
    changes: dict[str, Any] = {"summary": totals, "result": result, "outdated": False}
    if outcome.arcing is arcing_seen(before):
        changes["arcing"] = arcing_seen(totals)
    # A rebuild can lose a recipe. That stops only a correction which cannot do without it.
    if new_divider or campaign.get(Run, outcome.run).recipe:
        least_ma = _recipe(campaign, outcome)["record"]["min_current_ma"]
        changes["watched"] = not (unwatched(totals) or stress.missing_current(least_ma))
        changes["wrong_voltage"] = _voltage_fault(campaign, outcome, stress, result)
    return changes


def voltage_fault_with(campaign: Campaign, outcome: Outcome, result: Result) -> str:
    """Too low a voltage spoils a withstand, but no flashover. So a new result is judged again."""
    stored = stored_series(campaign, outcome.run)
    return _voltage_fault(campaign, outcome, stored.counted()[1], result) if stored else ""


def _voltage_fault(campaign: Campaign, outcome: Outcome, stress: Stress, result: Result) -> str:
    tolerance_pct = _recipe(campaign, outcome)["voltage"]["tolerance_pct"]
    return stress.voltage_fault(tolerance_pct, flashed=result is Result.FLASHOVER)


def _recipe(campaign: Campaign, outcome: Outcome) -> dict[str, Any]:
    if not (recipe := campaign.get(Run, outcome.run).recipe):
        raise StorageError(f"The recipe of run {outcome.run} is lost.")
    return recipe


def _as_confirmed(campaign: Campaign, outcome: Outcome) -> Result:
    """Its result, without a flashover that came only from an earlier correction of a gain."""
    made = campaign.amendments(table=Outcome.table, record=outcome.id)
    for before, each in reversed(list(pairwise([None, *made]))):
        if each and each.field == "result":
            by_recount = before and (before.field, before.reason) == ("summary", each.reason)
            return Result(each.old) if by_recount and outcome.flashover else outcome.result
    return outcome.result


def current_outcomes(campaign: Campaign, **equal: str) -> list[Outcome]:
    """As stored, except that one which a correction has not reached is counted again.

    If its series cannot be read, it stays outdated, and so it does not count.
    """
    outcomes = campaign.all(Outcome, **equal)
    for at, outcome in enumerate(outcomes):
        if outcome.outdated:
            with suppress(StorageError):
                outcomes[at] = replace(outcome, **recounted(campaign, outcome))
    return outcomes


def _usual_voltage_fault(campaign: Campaign, outcome: Outcome, stored: StoredSeries) -> str:
    """How a long test's voltage missed the nominal one for most of its time; empty if not."""
    share = stored.counted()[1].usual_share
    tolerance_pct = _recipe(campaign, outcome)["voltage"]["tolerance_pct"]
    if share is None or abs(share - 1) <= tolerance_pct / 100:
        return ""
    return f"{WRONG_VOLTAGE}: {100 * share:.0f} % {_BY_CORRECTION}"
