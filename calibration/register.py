"""The equipment register: what was in service at any moment, and on which certificate."""

import math
import re
import time
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING, Any

from creepage.campaign.records import UNKNOWN_TIME, Check, Equipment, login_name
from creepage.errors import CreepageError

if TYPE_CHECKING:
    from creepage.campaign.store import Campaign

ROLES = (
    "shunt",
    "divider",
    "scope",
    "digitizer",
    "meter",
    "chamber",
    "source",
    "balance",
    "thermometer",
)


def local_time(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC).astimezone()


def when(at: float) -> str:
    return "unknown" if at == UNKNOWN_TIME else f"{local_time(at):%Y-%m-%d %H:%M}"


def parse_day(text: str, what: str) -> date:
    """Only year-first dates: 01/02/2027 is a different day in different labs."""
    parts = re.fullmatch(r"(20\d\d)[-/.](\d\d?)[-/.](\d\d?)", text.strip())
    try:
        return date(*map(int, parts.groups() if parts else (0, 0, 0)))
    except ValueError:
        raise CreepageError(f"{what} {text!r} is not a date. Write it like 2027-03-31.") from None


def period(first_day: str | None, last_day: str | None) -> tuple[float, float]:
    """From the start of the first local day to the end of the last. None leaves an end open."""

    def midnight(day: date) -> float:
        return datetime(day.year, day.month, day.day).astimezone().timestamp()

    return (
        midnight(parse_day(first_day, "The first day")) if first_day else -math.inf,
        midnight(parse_day(last_day, "The last day") + timedelta(1)) if last_day else math.inf,
    )


def add_equipment(
    campaign: "Campaign",
    role: str,
    name: str,
    *,
    certificate: str = "",
    due: date | None = None,
    since: float | None = None,
    operator: str | None = None,
    note: str = "",
) -> Equipment:
    """Put an instrument, or its new certificate, into service from `since` or from now."""
    role = role.strip().lower()
    if role not in ROLES:
        raise CreepageError(f"There is no role {role!r}. Choose from {', '.join(ROLES)}.")
    if not name.strip():
        raise CreepageError("Equipment needs a name, such as its model and serial number.")
    return campaign.add(
        Equipment(
            role=role,
            name=name.strip(),
            certificate=certificate.strip(),
            due=due.isoformat() if due else None,
            at=time.time() if since is None else since,
            operator=operator or login_name(),
            note=note,
        )
    )


def equipment_at(campaign: "Campaign", at: float) -> dict[str, Any]:
    """Role → the entry in service then. Captures and washes keep this as their own copy."""
    today = local_time(at).date().isoformat()
    return {
        entry.role: {
            "id": entry.id,
            "name": entry.name,
            "certificate": entry.certificate,
            "due": entry.due,
            "overdue": entry.due is not None and entry.due < today,
        }
        for entry in sorted(campaign.all(Equipment), key=lambda entry: entry.at)
        if entry.at <= at
    }


def overdue(campaign: "Campaign", at: float, roles: tuple[str, ...] = ROLES) -> list[str]:
    """A warning for each certificate that has expired. It is still valid on its due day."""
    return [
        f"The {role} {entry['name']} was due for calibration on {entry['due']}."
        for role, entry in equipment_at(campaign, at).items()
        if entry["overdue"] and role in roles
    ]


def meter_checks(campaign: "Campaign") -> list[Check]:
    """Oldest first, without those that were withdrawn."""
    checks = [c for c in campaign.all(Check, role="meter") if not c.details.get("withdrawn")]
    return sorted(checks, key=lambda check: check.at)


def failed_checks_around(campaign: "Campaign", at: float) -> list[Check]:
    """The meter's checks between its last pass up to this time and its first pass after it."""
    failed: list[Check] = []
    for check in meter_checks(campaign):
        if not check.passed:
            failed.append(check)
        elif check.at > at:
            break
        else:
            failed.clear()
    return failed


def meter_doubts(campaign: "Campaign", at: float) -> list[str]:
    """The flags for a wash that was read at this time, which may lie before a failed check."""
    failed = map(failed_check_flag, failed_checks_around(campaign, at))
    return [*overdue(campaign, at, ("meter",)), *failed]


def failed_check_flag(check: Check) -> str:
    return f"The meter failed check {check.id}, and may have misread this wash."
