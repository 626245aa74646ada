"""Corrections of a shunt or a divider. They change the stored gains, and never a file."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from calibration.correction import Correction, correcting
from calibration.stored_values import position_finder
from creepage import capture_flags
from creepage.campaign.folder import StorageError
from creepage.campaign.records import Capture, Outcome, Purpose, Run, Series, Status
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.monitoring.findings import flashover_seen
from creepage.monitoring.recount import recounted
from creepage.progress import Progress, no_progress, part_of
from creepage.shunt import amperes_per_volt
from creepage.units import require_between

R = TypeVar("R", Capture, Series)
ALWAYS = (-math.inf, math.inf)
FAULT_LIFTED = "set aside for a fault that a correction has lifted"
#: The start of the reason for which a correction has excluded a capture.
FAULT_FOUND = "a correction showed a fault: "
_IN_DATASET = (Purpose.TEST, Purpose.REFERENCE)
_FAULTS = (capture_flags.WRONG_VOLTAGE, capture_flags.OPEN_LEAD)


def amend_shunt(
    campaign: Campaign,
    was_ohm: float,
    true_ohm: float,
    reason: str,
    operator: str | None = None,
    *,
    period: tuple[float, float] = ALWAYS,
    position: int | None = None,
    progress: Progress = no_progress,
) -> Correction:
    """Correct the period's captures that were stored with `was_ohm`, keeping the input loading.

    Each position has its own shunt. So where several have that value, name one.
    """
    unloaded = amperes_per_volt(true_ohm, math.inf)

    def gains(record: Capture | Series) -> dict[str, Any]:
        loading = record.current_gain - 1 / was_ohm
        return {"shunt_ohm": true_ohm, "current_gain": unloaded + loading}

    def changes(capture: Capture) -> dict[str, Any]:
        return gains(capture) | _lead_flag(correction, capture, gains(capture)["current_gain"])

    with correcting(campaign, reason, operator) as correction:
        captures, series = _stored_with(correction, "shunt_ohm", was_ohm, period, "shunt in Ω")
        captures, series = _of_one_position(campaign, captures, series, position)
        _amend_each(correction, captures, changes, part_of(progress, 0, 0.5))
        for each in series:
            correction.amend(each, **gains(each))
        _recount(correction, captures, series, part_of(progress, 0.5, 1))
    return correction


def amend_divider(
    campaign: Campaign,
    was_ratio: float,
    true_ratio: float,
    reason: str,
    operator: str | None = None,
    *,
    period: tuple[float, float] = ALWAYS,
    progress: Progress = no_progress,
) -> Correction:
    """Correct the period's captures that were stored with `was_ratio`."""
    require_between(true_ratio, 1, 1e7, "", "A divider ratio")

    def changes(capture: Capture) -> dict[str, Any]:
        measured = capture.measured_kv and capture.measured_kv * true_ratio / was_ratio
        if measured and _is_labelled_as_measured(capture):
            follows = {"voltage_kv": capture_flags.as_measured(measured)}
        else:
            follows = _voltage_flag(campaign, capture, measured)
        return {"voltage_gain": true_ratio, "measured_kv": measured, **follows}

    with correcting(campaign, reason, operator) as correction:
        captures, series = _stored_with(
            correction, "voltage_gain", was_ratio, period, "divider ratio"
        )
        _amend_each(correction, captures, changes, part_of(progress, 0, 0.5))
        for each in series:
            correction.amend(each, voltage_gain=true_ratio)
        _recount(correction, captures, series, part_of(progress, 0.5, 1))
    return correction


def _of_one_position(
    campaign: Campaign, captures: list[Capture], series: list[Series], position: int | None
) -> tuple[list[Capture], list[Series]]:
    position_of = position_finder(campaign)
    found = sorted({*map(position_of, captures), *map(position_of, series)})
    listed = ", ".join(map(str, found))
    if position is None and len(found) > 1:
        raise CreepageError(
            f"Positions {listed} were stored with that value, and each has its own shunt. Say which"
            " one with --position."
        )
    if position not in (None, *found):
        raise CreepageError(
            f"Nothing at position {position} was stored with that shunt. Choose from: {listed}."
        )
    chosen = position or found[0]
    return (
        [each for each in captures if position_of(each) == chosen],
        [each for each in series if position_of(each) == chosen],
    )


def _is_labelled_as_measured(capture: Capture) -> bool:
    label = capture_flags.as_measured(capture.measured_kv or 0)
    return capture.purpose is Purpose.MANUAL and capture.voltage_kv == label


def _voltage_flag(
    campaign: Campaign, capture: Capture, measured_kv: float | None
) -> dict[str, Any]:
    if recipe := _checked_against(campaign, capture):
        tolerance_pct = recipe["voltage"]["tolerance_pct"]
        flag = capture_flags.voltage_out_of_tolerance(
            measured_kv, capture.voltage_kv, tolerance_pct
        )
        return _with_flag(capture, capture_flags.WRONG_VOLTAGE, flag)
    is_one_off = capture.purpose is Purpose.MANUAL and capture.voltage_kv > 0
    if is_one_off or capture.source_sha256 or _has_flag(capture, capture_flags.DIVIDER_DOUBT):
        flag = capture_flags.voltage_out_of_tolerance(
            measured_kv, capture.voltage_kv, capture_flags.IMPORT_TOLERANCE_PCT
        )
        return _with_flag(capture, (capture_flags.DIVIDER_DOUBT, capture_flags.WRONG_VOLTAGE), flag)
    return {}


def _lead_flag(correction: Correction, capture: Capture, gain: float) -> dict[str, Any]:
    could_change = gain < capture.current_gain or _has_flag(capture, capture_flags.OPEN_LEAD)
    recipe = _checked_against(correction.campaign, capture)
    if not (could_change and (recipe or capture.source_sha256)):
        return {}
    from creepage.analysis.faults import mains_ma  # SciPy is slow to load.
    from creepage.analysis.metrics import measure

    try:
        waveform = correction.campaign.waveform(replace(capture, current_gain=gain))
        milliamperes = mains_ma(measure(waveform, capture.mains_hz))
    except CreepageError as error:
        correction.left.append(f"Not checked again for an open lead: {capture.id}. {error}")
        return {}
    least_ma = capture_flags.least_imported_ma(capture.voltage_kv)
    flag = capture_flags.open_lead(
        milliamperes, recipe["record"]["min_current_ma"] if recipe else least_ma
    )
    return _with_flag(capture, capture_flags.OPEN_LEAD, flag)


def _checked_against(campaign: Campaign, capture: Capture) -> dict[str, Any]:
    """The recipe whose limits the capture was held to when it was recorded; empty if none."""
    if capture.run and capture.purpose in _IN_DATASET:
        return campaign.get(Run, capture.run).recipe
    return {}


def _has_flag(capture: Capture, start: str) -> bool:
    return any(flag.startswith(start) for flag in capture.flags)


def _with_flag(capture: Capture, start: str | tuple[str, ...], new: str) -> dict[str, Any]:
    """The changes that put `new`, if any, in place of the flag that starts so."""

    def replaced(texts: list[str]) -> list[str]:
        kept = [new if text.startswith(start) else text for text in texts]
        return [text for text in dict.fromkeys([*kept, new]) if text]

    changes: dict[str, Any] = {"flags": replaced(capture.flags)}
    faults = [text for text in capture.status_reason.split("; ") if text != FAULT_LIFTED]
    # A retake or an import lists its faults as the reason. A person's own reason stays.
    if capture.status is Status.RETAKEN or set(faults) <= set(capture.flags):
        changes["status_reason"] = "; ".join(replaced(faults)) or FAULT_LIFTED
    return changes


def _stored_with(
    correction: Correction, field: str, value: float, period: tuple[float, float], what: str
) -> tuple[list[Capture], list[Series]]:
    """A wetting test has one shunt and one divider, so all of it goes with the day it began."""
    captures, series = correction.campaign.all(Capture), correction.campaign.all(Series)
    undated = []
    if period != ALWAYS:  # The day of an import says nothing of when its file was recorded.
        undated = [
            c.id for c in captures if not c.dated and math.isclose(getattr(c, field) or 0, value)
        ]
        captures = [capture for capture in captures if capture.dated]
    no_date = f"Left as they are, since they have no date: {', '.join(undated)}."
    began = {c.run: c.at for c in reversed(captures) if c.run and c.purpose is Purpose.MONITOR}
    began |= {each.run: each.at for each in series}

    def is_within(record: Capture | Series) -> bool:
        of_wetting = isinstance(record, Series) or record.purpose is Purpose.MONITOR
        at = began[record.run] if of_wetting and record.run else record.at
        return period[0] <= at < period[1] and bool(getattr(record, field))

    def matching(records: list[R]) -> list[R]:
        return [r for r in records if is_within(r) and math.isclose(getattr(r, field), value)]

    if any(chosen := (matching(captures), matching(series))):
        correction.left += [no_date] if undated else []
        return chosen
    values = sorted({getattr(each, field) for each in captures if is_within(each)})
    stored = ", ".join(f"{each:.10g}" for each in values)
    raise CreepageError(
        f"No capture of those days has {value:.10g} as its {what}. They have: {stored or 'none'}."
        + " Captures with no date are corrected only if you give no days." * bool(undated)
    )


def _amend_each(
    correction: Correction,
    captures: list[Capture],
    changes: Callable[[Capture], dict[str, Any]],
    progress: Progress,
) -> None:
    news: defaultdict[str, list[str]] = defaultdict(list)
    for done, capture in enumerate(captures):
        progress(done / len(captures), f"Amending {capture.id}")
        changed = changes(capture)
        changed |= _status_with(capture, changed.get("flags", capture.flags))
        correction.amend(capture, **changed)
        news[_news_of(capture, replace(capture, **changed))].append(capture.id)
    correction.left += [f"{what}: {', '.join(ids)}." for what, ids in news.items() if what]


def _status_with(capture: Capture, flags: list[str]) -> dict[str, Any]:
    """As in a run or an import, a faulty capture is no row of the dataset."""
    faults = "; ".join(flag for flag in flags if flag.startswith(_FAULTS))
    is_row = capture.status is Status.ACCEPTED and capture.purpose in _IN_DATASET
    was_found = capture.status is Status.EXCLUDED and capture.status_reason.startswith(FAULT_FOUND)
    if was_found and not faults:
        return {"status": Status.ACCEPTED, "status_reason": ""}
    if was_found or (is_row and len(flags) > len(capture.flags)):
        return {"status": Status.EXCLUDED, "status_reason": FAULT_FOUND + faults}
    return {}


def _news_of(before: Capture, after: Capture) -> str:
    if after.status is not before.status:
        if after.status is Status.ACCEPTED:
            return "No longer faulty, and accepted again"
        return "Now faulty, and left out of the dataset"
    if after.status is Status.ACCEPTED and len(after.flags) > len(before.flags):
        return "Now flagged"
    if after.status_reason == FAULT_LIFTED != before.status_reason:
        return "No longer faulty, so you may include"
    return ""


def _recount(
    correction: Correction, captures: list[Capture], series: list[Series], progress: Progress
) -> None:
    """The outcomes of the wetting tests that these belong to."""
    campaign = correction.campaign
    runs = {each.run for each in series} | {c.run for c in captures if c.purpose is Purpose.MONITOR}
    outcomes = [outcome for outcome in campaign.all(Outcome) if outcome.run in runs]
    for done, before in enumerate(outcomes):
        progress(done / len(outcomes), f"Counting run {before.run} again")
        try:
            correction.amend(before, **recounted(campaign, before))
        except StorageError as error:
            correction.amend(before, outdated=True)
            correction.left.append(f"Not recomputed: outcome {before.id}. {error}")
            continue
        after = campaign.get(Outcome, before.id)
        if after.words != before.words:
            correction.left.append(f"Run {after.run} is now: {after.words}.")
        if after.is_long_test:
            continue
        if after.flashover and flashover_seen(before.summary) and not flashover_seen(after.summary):
            correction.left.append(
                f"The records of run {after.run} no longer show a flashover. If you saw none,"
                " correct it with `creepage amend outcome`."
            )
    correction.left.append("Correct the bench file too, so that new captures get the right value.")
