"""Who issues a report, for whom, and under which number. The campaign remembers them."""

import base64
import re
from dataclasses import dataclass, replace
from pathlib import Path

from app.report.pictures import on_paper
from creepage.campaign.products import Product, products
from creepage.campaign.records import CampaignSetting
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError

LAB_SETTING, CUSTOMER_SETTING = "report_lab", "report_customer"
LOGO_MB, LOGO_MEGAPIXELS = 5, 25
LOGO_LIMITS = f"a PNG or JPEG of at most {LOGO_MB} MB and {LOGO_MEGAPIXELS} megapixels"
#: Enough for 300 dots per inch on the page. A logo is stored no larger.
LOGO_PX = (720, 300)


@dataclass(frozen=True)
class ReportDetails:
    lab: str = ""
    address: str = ""
    #: As `read_logo` gives it.
    logo: bytes = b""
    customer: str = ""
    number: str = ""

    def checked(self) -> "ReportDetails":
        """Without stray spaces and empty lines, and short enough for the first page."""
        if not self.number.strip():
            raise CreepageError("A report needs a number. Type one.")
        return replace(
            self,
            lab=_fitted(self.lab, "The lab's name", 120, 2),
            address=_fitted(self.address, "The lab's address", 400, 6),
            customer=_fitted(self.customer, "The customer", 400, 6),
            number=_fitted(self.number, "The report number", 40, 1),
        )


def read_logo(path: Path) -> bytes:
    """The picture as a small PNG."""
    advice = f"Choose {LOGO_LIMITS}."
    if not path.is_file():
        raise CreepageError(f"There is no logo file {path}. {advice}")
    if path.stat().st_size > LOGO_MB * 1e6:
        raise CreepageError(f"The logo {path.name} is too large. {advice}")
    try:
        return on_paper(path.read_bytes(), LOGO_PX, "PNG", LOGO_MEGAPIXELS)
    except CreepageError as error:
        raise CreepageError(f"{path.name} cannot be the logo. {error} {advice}") from None


def offered_details(campaign: Campaign) -> ReportDetails:
    """Those of the last report, with the next number."""
    lab = _latest(campaign, LAB_SETTING)
    return ReportDetails(
        lab.get("name", ""),
        lab.get("address", ""),
        base64.b64decode(lab.get("logo", "")),
        _latest(campaign, CUSTOMER_SETTING).get("customer", ""),
        _next_number(campaign),
    )


def changed_settings(campaign: Campaign, details: ReportDetails) -> dict[str, dict[str, str]]:
    """The settings that the campaign does not hold yet."""
    logo = base64.b64encode(details.logo).decode()
    wanted = {
        LAB_SETTING: {"name": details.lab, "address": details.address, "logo": logo},
        CUSTOMER_SETTING: {"customer": details.customer},
    }
    return {
        name: value
        for name, value in wanted.items()
        if value != (_latest(campaign, name) or dict.fromkeys(value, ""))
    }


def remember_details(campaign: Campaign, details: ReportDetails) -> None:
    """New settings each time, not amendments: a new address makes no export stale."""
    with campaign.transaction():
        for name, value in changed_settings(campaign, details).items():
            id = f"{name} {len(campaign.all(CampaignSetting)) + 1}"
            campaign.add(CampaignSetting(id=id, value=value))


def issued_reports(campaign: Campaign) -> dict[str, Product]:
    """By number, oldest first."""
    return {each.number: each for each in products(campaign) if each.number}


def number_after(number: str) -> str:
    """Its last digits go up by one, unless they are a year: 12/2027 is followed by 13/2027."""
    groups = list(re.finditer("[0-9]+", number))
    if not groups:
        return f"{number}-2"
    counter = ([g for g in groups if not re.fullmatch("20[0-9]{2}", g[0])] or groups)[-1]
    raised = str(int(counter[0]) + 1).zfill(len(counter[0]))
    return number[: counter.start()] + raised + number[counter.end() :]


def _next_number(campaign: Campaign) -> str:
    issued = issued_reports(campaign)
    # The folder's name keeps the numbers of two campaigns apart.
    name = "".join(filter(str.isprintable, campaign.folder.name))[:30]
    number = next(reversed(issued), f"{name}-001")
    while number in issued:
        number = number_after(number)
    return number


def _latest(campaign: Campaign, name: str) -> dict[str, str]:
    found = [each for each in campaign.all(CampaignSetting) if each.id.startswith(name)]
    return found[-1].value if found else {}


def _fitted(text: str, what: str, most_characters: int, most_lines: int) -> str:
    # A command line may hold bytes that are not text.
    text = text.encode(errors="replace").decode()
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(fitted := "\n".join(lines)) > most_characters or len(lines) > most_lines:
        room = f"{most_lines} lines" if most_lines > 1 else "one line"
        raise CreepageError(
            f"{what} is too long. Shorten it to {most_characters} characters on {room}."
        )
    return fitted
