"""Correcting or withdrawing the outcome of a wetting test."""

from calibration.correction import Correction, correcting
from creepage.campaign.folder import StorageError
from creepage.campaign.records import Arcing, Outcome, Result, Series
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.monitoring.findings import FULL_LENGTH_ENDS, INTERRUPTED
from creepage.monitoring.recount import voltage_fault_with


def amend_outcome(
    campaign: Campaign,
    test: str,
    reason: str,
    operator: str | None = None,
    *,
    result: Result | None = None,
    arcing: Arcing | None = None,
    withdrawn: bool | None = None,
) -> Correction:
    """`test` is the id of an outcome or of its run. What is None stays as it is."""
    if result is None and arcing is None and withdrawn is None:
        raise CreepageError("Give the true result or the true arcing, or withdraw the outcome.")
    with correcting(campaign, reason, operator) as correction:
        outcome = campaign.find(Outcome, id=test) or campaign.find(Outcome, run=test)
        if outcome is None:
            raise CreepageError(
                f"The campaign has no wetting test {test!r}. `creepage outcomes` lists them."
            )
        if result is Result.FAILED and not outcome.is_long_test:
            raise CreepageError(
                f"Run {outcome.run} is a wetting test, which fails only by a flashover. Give that"
                " as its result."
            )
        if result is Result.WITHSTOOD and not outcome.withstood:
            _require_full_test(outcome)
        if result and result is not outcome.result and outcome.is_long_test:
            stood = {"withstood_kv": _level_stood(campaign, outcome, result)}
            correction.amend(outcome, summary=outcome.summary | stood)
        elif result and result is not outcome.result:
            try:
                correction.amend(
                    outcome, wrong_voltage=voltage_fault_with(campaign, outcome, result)
                )
            except StorageError:
                if result is Result.WITHSTOOD:  # Only that needs the records to vouch for it.
                    raise
        correction.amend(outcome, result=result or outcome.result, arcing=arcing or outcome.arcing)
        if withdrawn is not None:
            correction.amend(outcome, withdrawn=correction.reason if withdrawn else "")
        correction.left.append(f"Run {outcome.run}: {campaign.get(Outcome, outcome.id).words}.")
    return correction


def _level_stood(campaign: Campaign, outcome: Outcome, result: Result) -> float | None:
    """Only a specimen that withstood has stood the last level of its test."""
    if result is Result.WITHSTOOD:
        return outcome.voltage_kv
    stood_kv: float | None = outcome.summary.get("withstood_kv")
    if not outcome.withstood:
        return stood_kv
    levels_kv = (series.voltage_kv for series in campaign.all(Series, run=outcome.run))
    return max((kv for kv in levels_kv if kv < outcome.voltage_kv), default=None)


def _require_full_test(outcome: Outcome) -> None:
    end = outcome.summary.get("end", INTERRUPTED)
    if end not in FULL_LENGTH_ENDS:
        why = f"it did not run to its end ({end})"
    elif not outcome.watched:
        why = "too little of it was watched"
    else:
        return
    raise CreepageError(
        f"Run {outcome.run} cannot count as a withstand: {why}. Mark it as cut short, and repeat"
        " the test."
    )
