"""What a test's totals say of its outcome. The operator has the last word."""

from collections.abc import Mapping
from typing import Any

from creepage.campaign.records import Arcing
from creepage.capture_flags import voltage_out_of_tolerance
from creepage.monitoring.monitor import ARCING, DRY_BAND, FLASHOVER, SEVERE_ARCING

TIME_LIMIT, WARNING, INTERRUPTED = "time limit", "danger warning", "interrupted"
#: A test that ended in another way cannot have withstood.
FULL_LENGTH_ENDS = (TIME_LIMIT, DRY_BAND)


def arcing_seen(totals: Mapping[str, Any]) -> Arcing:
    events = totals.get("first_events_s", {})
    if SEVERE_ARCING in events:
        return Arcing.SEVERE
    return Arcing.SOME if ARCING in events else Arcing.NONE


def flashover_seen(totals: Mapping[str, Any]) -> bool:
    return FLASHOVER in totals.get("first_events_s", {})


def voltage_fault(
    highest_kv: float | None, kilovolts: float, tolerance_pct: float, *, flashed: bool
) -> str:
    """Leakage makes the voltage sag, so the highest record is the one to judge."""
    if flashed:  # What flashed over at less would have done so at the full voltage.
        highest_kv = max(highest_kv or 0.0, kilovolts)
    return voltage_out_of_tolerance(highest_kv, kilovolts, tolerance_pct)
