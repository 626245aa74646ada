"""What can happen in a record, and when the time between two records is a gap."""

from collections.abc import Sequence

ARCING, SEVERE_ARCING, DRY_BAND = "arcing", "severe arcing", "dry band"
FLASHOVER, NO_VOLTAGE, OVER_LIMIT = "flashover", "no voltage", "over the limit"
EVENTS = (ARCING, SEVERE_ARCING, FLASHOVER, NO_VOLTAGE, DRY_BAND, OVER_LIMIT)
#: A longer time between records is a gap, after which an arc or a dry band is timed afresh.
LONGEST_BLIND_S = 15.0
#: The same for a digitizer. Its records end at a zero of the mains, which shifts them a little.
LONGEST_SEAM_S = 0.05


def longest_blind_s(*, continuous: bool) -> float:
    return LONGEST_SEAM_S if continuous else LONGEST_BLIND_S


def begun(events: Sequence[str], earlier: Sequence[str], blind_s: float) -> list[str]:
    """The events that the record before lacked. A flashover after a long gap is another one."""
    again = (FLASHOVER, OVER_LIMIT) if blind_s > LONGEST_BLIND_S else ()
    return [event for event in events if event not in earlier or event in again]
