"""Outcomes that follow a corrected shunt or divider."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from creepage.campaign.folder import StorageError
from creepage.campaign.records import Outcome, Result, Run
from creepage.campaign.store import Campaign
from creepage.monitoring.findings import arcing_seen, flashover_seen, voltage_fault
from creepage.monitoring.series import stored_series


def recounted(campaign: Campaign, outcome: Outcome) -> dict[str, Any]:
    """The fields of an outcome that its series gives today. What only the operator saw stays."""
    if not (stored := stored_series(campaign, outcome.run)):
        return {"outdated": False}
    monitor, highest_kv = stored.counted()
    before, totals = outcome.summary, outcome.summary | monitor.totals()
    changes: dict[str, Any] = {"summary": totals, "outdated": False}
    if flashover_seen(totals) and not flashover_seen(before):
        changes["result"] = Result.FLASHOVER
    if outcome.arcing is arcing_seen(before):
        changes["arcing"] = arcing_seen(totals)
    if stored.series.voltage_gain != stored.first.voltage_gain or outcome.wrong_voltage:
        tolerance_pct = campaign.get(Run, outcome.run).recipe["voltage"]["tolerance_pct"]
        flashed = changes.get("result", outcome.result) is Result.FLASHOVER
        changes["wrong_voltage"] = voltage_fault(
            highest_kv, outcome.voltage_kv, tolerance_pct, flashed=flashed
        )
    return changes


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
