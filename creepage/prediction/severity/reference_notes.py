"""A specimen's clean current drifts as it ages, and with the air. Both are pointed out."""

from creepage.campaign.records import Capture
from creepage.campaign.references import differ_in_climate

MOST_DAYS_APART = 180
DAY_S = 86_400


def reference_note(capture: Capture, reference: Capture) -> str:
    """Empty if the reference is recent enough, and of the same climate."""
    if differ_in_climate(capture, reference):
        note = (
            f"The clean reference {reference.id} was taken at {reference.condition}, and"
            f" {capture.id} at {capture.condition}. The archive has no nearer one."
        )
        return f"{note} {_age_note(capture, reference)}".strip()
    return _age_note(capture, reference)


def _age_note(capture: Capture, reference: Capture) -> str:
    if capture.recorded_at is None or reference.recorded_at is None:
        return ""
    days = abs(capture.at - reference.at) / DAY_S
    if days <= MOST_DAYS_APART:
        return ""
    span = f"{days:.0f} days" if days < 730 else f"{days / 365.25:.1f} years"
    order = "older" if reference.at < capture.at else "newer"
    return (
        f"The clean reference {reference.id} is {span} {order} than {capture.id}. Any ageing in"
        " between is mistaken for a change in pollution."
    )
