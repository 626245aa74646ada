"""A specimen's clean current drifts as it ages, so an old reference is pointed out."""

from creepage.campaign.records import Capture

MOST_DAYS_APART = 180
DAY_S = 86_400


def age_note(capture: Capture, reference: Capture) -> str:
    """Empty if the reference is recent enough."""
    days = abs(capture.at - reference.at) / DAY_S
    if days <= MOST_DAYS_APART:
        return ""
    span = f"{days:.0f} days" if days < 730 else f"{days / 365.25:.1f} years"
    order = "older" if reference.at < capture.at else "newer"
    return (
        f"The clean reference {reference.id} is {span} {order} than {capture.id}. Any ageing in"
        " between is mistaken for a change in pollution."
    )
