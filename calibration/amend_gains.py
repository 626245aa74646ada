"""Corrections of a shunt or a divider. They change a capture's gains, and never its file."""

import math
from collections.abc import Callable
from typing import Any

from calibration.correction import Correction, correcting
from creepage.campaign.records import Capture, Outcome
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress
from creepage.shunt import amperes_per_volt
from creepage.units import require_between

ALWAYS = (-math.inf, math.inf)


def amend_shunt(
    campaign: Campaign,
    was_ohm: float,
    true_ohm: float,
    reason: str,
    operator: str | None = None,
    *,
    period: tuple[float, float] = ALWAYS,
    progress: Progress = no_progress,
) -> Correction:
    """For each capture of the period that was stored with `was_ohm`. Input loading is kept."""
    unloaded = amperes_per_volt(true_ohm, math.inf)

    def changes(capture: Capture) -> dict[str, Any]:
        loading = capture.current_gain - 1 / was_ohm
        return {"shunt_ohm": true_ohm, "current_gain": unloaded + loading}

    with correcting(campaign, reason, operator) as correction:
        captures = _stored_with(campaign, "shunt_ohm", was_ohm, period, "shunt in Ω")
        _amend_each(correction, captures, changes, progress)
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
    """For each capture of the period that was stored with `was_ratio`."""
    require_between(true_ratio, 1, 1e7, "", "A divider ratio")

    def changes(capture: Capture) -> dict[str, Any]:
        measured = capture.measured_kv and capture.measured_kv * true_ratio / was_ratio
        return {"voltage_gain": true_ratio, "measured_kv": measured}

    with correcting(campaign, reason, operator) as correction:
        captures = _stored_with(campaign, "voltage_gain", was_ratio, period, "divider ratio")
        _amend_each(correction, captures, changes, progress)
    return correction


def _stored_with(
    campaign: Campaign, field: str, value: float, period: tuple[float, float], what: str
) -> list[Capture]:
    within = [
        c for c in campaign.all(Capture) if period[0] <= c.at < period[1] and getattr(c, field)
    ]
    if chosen := [c for c in within if math.isclose(getattr(c, field), value)]:
        return chosen
    stored = ", ".join(f"{each:.10g}" for each in sorted({getattr(c, field) for c in within}))
    raise CreepageError(
        f"No capture of those days has {value:.10g} as its {what}. They have: {stored or 'none'}."
    )


def _amend_each(
    correction: Correction,
    captures: list[Capture],
    changes: Callable[[Capture], dict[str, Any]],
    progress: Progress,
) -> None:
    for done, capture in enumerate(captures):
        progress(done / len(captures), f"Amending {capture.id}")
        correction.amend(capture, **changes(capture))
    runs = {capture.run for capture in captures}
    for outcome in correction.campaign.all(Outcome):
        if outcome.run in runs:
            correction.left.append(
                f"Not recomputed: outcome {outcome.id} was judged live with the old value."
            )
    correction.left.append("Correct the bench file too, so that new captures get the right value.")
