"""The conductivity meter against a KCl standard, and the labels that a failure puts in doubt."""

import math
import time

import numpy as np

from calibration.amend_labels import washes_read
from calibration.correction import Correction, correcting
from calibration.register import equipment_at, failed_check_flag, meter_checks
from creepage.campaign.records import Check, Wash, login_name
from creepage.campaign.store import Campaign
from creepage.conductivity import ConductivityReading
from creepage.errors import CreepageError
from creepage.units import require_between

#: NIST's values for 0.01 mol/kg KCl: °C → µS/cm. Only the shape of the curve is used.
_KCL = {10: 1013.95, 15: 1141.45, 20: 1273.03, 25: 1408.23, 30: 1546.63, 35: 1687.79}


def standard_at(standard_s_m: float, temperature_c: float) -> float:
    """The conductivity of a KCl standard whose label gives `standard_s_m` at 25 °C."""
    require_between(standard_s_m, 0.005, 1.5, "S/m", "A KCl standard")
    if not min(_KCL) <= temperature_c <= max(_KCL):
        raise CreepageError(f"Bring the standard to between {min(_KCL)} and {max(_KCL)} °C.")
    return standard_s_m * float(np.interp(temperature_c, [*_KCL], [*_KCL.values()])) / _KCL[25]


def check_meter(
    campaign: Campaign,
    reading: ConductivityReading,
    standard_s_m: float = 0.1413,
    tolerance_pct: float = 2.0,
    *,
    operator: str | None = None,
    at: float | None = None,
    simulated: bool = False,
) -> tuple[Check, Correction]:
    """Record a check. A failure flags each wash since the last pass, as an amendment."""
    require_between(tolerance_pct, 0.1, 20, "%", "A tolerance")
    expected = standard_at(standard_s_m, reading.temperature_c)
    if not 1 / 3 < reading.actual_s_m / expected < 3:
        raise CreepageError(
            f"The reading is nowhere near the standard's {expected * 1e4:.0f} µS/cm, so nothing was"
            " recorded. Check its unit, and which standard this is."
        )
    error_pct = 100 * (reading.actual_s_m / expected - 1)
    at = time.time() if at is None else at
    with correcting(campaign, "The meter failed its check.", operator) as correction:
        details = {
            "reading": reading.raw,
            "temperature_c": reading.temperature_c,
            "actual_s_m": reading.actual_s_m,
            "standard_s_m": standard_s_m,
            "expected_s_m": expected,
            "error_pct": error_pct,
            "tolerance_pct": tolerance_pct,
            "meter": equipment_at(campaign, at).get("meter"),
        }
        check = campaign.add(
            Check(
                role="meter",
                passed=abs(error_pct) <= tolerance_pct,
                details=details,
                at=at,
                operator=operator or login_name(),
                simulated=simulated,
            )
        )
        _flag_affected(correction, check)
    return check, correction


def withdraw_check(
    campaign: Campaign, check_id: str, reason: str, operator: str | None = None
) -> Correction:
    """Withdraw a check that was mistyped or used a bad standard, and remove its flags."""
    with correcting(campaign, reason, operator) as correction:
        check = campaign.get(Check, check_id)
        correction.amend(check, details=check.details | {"withdrawn": True})
        lifted = failed_check_flag(check)
        for wash in campaign.all(Wash):
            if lifted in wash.flags:
                correction.amend(wash, flags=[flag for flag in wash.flags if flag != lifted])
        # If the withdrawn check was a pass, another failed check may now affect more washes.
        for other in meter_checks(campaign):
            _flag_affected(correction, other)
    return correction


def affected_washes(campaign: Campaign, check: Check) -> list[Wash]:
    """The washes between the last pass before a failed check and the first pass after it."""
    if check.passed or check.details.get("withdrawn"):
        return []
    passes = [other.at for other in meter_checks(campaign) if other.passed]
    start = max((at for at in passes if at <= check.at), default=-math.inf)
    return washes_read(
        campaign, start, min((at for at in passes if at > check.at), default=math.inf)
    )


def describe_check(check: Check) -> str:
    found = check.details
    verdict = "withdrawn" if found.get("withdrawn") else "passed" if check.passed else "FAILED"
    actual, expected = found["actual_s_m"] * 1e4, found["expected_s_m"] * 1e4
    return (
        f"{verdict}: {actual:.1f} µS/cm against {expected:.1f}"
        f" at {found['temperature_c']:g} °C, an error of {found['error_pct']:+.1f} %"
        f" (limit {found['tolerance_pct']:g} %)"
    )


def _flag_affected(correction: Correction, check: Check) -> None:
    flag = failed_check_flag(check)
    for wash in affected_washes(correction.campaign, check):
        if flag not in wash.flags:
            correction.amend(wash, flags=[*wash.flags, flag])
