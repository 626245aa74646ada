"""Choosing some of a campaign's captures, to list or to export."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from creepage.campaign.listing import Listed, matching

#: A chamber holds its humidity only roughly, so humidities are grouped in steps of this size.
HUMIDITY_STEP_PCT = 5


@dataclass(frozen=True, kw_only=True)
class Selection:
    """None stands for any value."""

    specimen: str | None = None
    coating: str | None = None
    severity_class: str | None = None
    status: str | None = None
    purpose: str | None = None
    voltage_kv: float | None = None
    humidity_pct: float | None = None
    search: str = ""

    def of(self, listed: Iterable[Listed]) -> list[Listed]:
        equal = asdict(self)
        level = humidity_level(equal.pop("humidity_pct"))
        found = matching(listed, **equal)
        return [c for c in found if level in (None, humidity_level(c.capture.humidity_pct))]


def humidity_level(humidity_pct: float | None) -> float | None:
    if humidity_pct is None:
        return None
    return (humidity_pct + HUMIDITY_STEP_PCT / 2) // HUMIDITY_STEP_PCT * HUMIDITY_STEP_PCT
