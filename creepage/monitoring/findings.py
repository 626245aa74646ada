"""What a test's totals say of its outcome. The operator has the last word."""

from collections.abc import Mapping
from typing import Any

from creepage.campaign.records import Arcing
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
