"""The outcome of a long test after a corrected shunt or divider."""

from collections.abc import Mapping
from typing import Any

from creepage.campaign.records import Outcome, Result
from creepage.durations import clock_span
from creepage.monitoring.events import OVER_LIMIT
from creepage.monitoring.findings import arcing_seen
from creepage.monitoring.series import StoredSeries

#: These follow from the journal's times and the recipe, which no correction changes.
_OF_THE_JOURNAL = ("elapsed_s", "coverage", "longest_gap_s", "voltage_v")
#: Keys of the summary. They keep what a correction has overruled, in case it is taken back.
_RESULT_BEFORE, _LEVELS_BEFORE = "result_before_correction", "levels_before_correction"
#: A test that fails on its limit ends with the next record at the latest.
_NOTICED_WITHIN_S = 1.5


def failure_in(summary: Mapping[str, Any]) -> Result | None:
    """The result that the records alone decide, if they do."""
    if OVER_LIMIT in summary.get("first_events_s", {}):
        return Result.FAILED
    allowed = summary.get("flashovers_allowed")
    is_too_many = allowed is not None and summary.get("flashovers", 0) > allowed
    return Result.FLASHOVER if is_too_many else None


def unnoticed_failure(outcome: Outcome) -> str:
    """When it failed, if its test went on after that, as a corrected shunt can show; or empty."""
    summary = outcome.summary
    over_s = summary.get("first_events_s", {}).get(OVER_LIMIT)
    if not outcome.failed or over_s is None or summary["elapsed_s"] - over_s < _NOTICED_WITHIN_S:
        return ""
    return f"over the limit {clock_span(over_s)} after the start"


def recounted_long_test(stored: StoredSeries, outcome: Outcome) -> dict[str, Any]:
    """The fields that change. What only the operator saw stays."""
    before, monitor, failed_kv = outcome.summary, stored.new_monitor(), None
    for part in stored.parts:
        StoredSeries([part]).counted(monitor)
        if failed_kv is None and failure_in(before | monitor.totals()):
            failed_kv = part.series.voltage_kv
    summary = before | monitor.totals() | {k: before[k] for k in _OF_THE_JOURNAL if k in before}
    result, was, now = outcome.result, failure_in(before), failure_in(summary)
    if now and not was:
        result, summary[_RESULT_BEFORE] = now, outcome.result
    elif was and not now:
        # A specimen that was taken out for a false failure has not had its whole test.
        earlier = Result(summary.pop(_RESULT_BEFORE, Result.CUT_SHORT))
        result = earlier if outcome.result is was else outcome.result
    levels = summary.pop(_LEVELS_BEFORE, [outcome.voltage_kv, before.get("withstood_kv")])
    voltage_kv, withstood_kv = levels
    if failed_kv is not None and (failed_kv < voltage_kv or _RESULT_BEFORE in summary):
        lower_kv = (p.series.voltage_kv for p in stored.parts if p.series.voltage_kv < failed_kv)
        voltage_kv, withstood_kv = failed_kv, max(lower_kv, default=None)
        summary[_LEVELS_BEFORE] = levels
    return {
        "summary": summary | {"withstood_kv": withstood_kv},
        "result": result,
        "voltage_kv": voltage_kv,
        "arcing": arcing_seen(summary) if outcome.arcing is arcing_seen(before) else outcome.arcing,
        "outdated": False,
    }
