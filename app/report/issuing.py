"""Issuing a report: its file is written, its number noted and its details remembered."""

from contextlib import nullcontext
from pathlib import Path

from app.report.content.reports import WHOLE_CAMPAIGN, Subject, compose
from app.report.details import (
    ReportDetails,
    changed_settings,
    issued_reports,
    offered_details,
    remember_details,
)
from app.report.document import draw, require_pdf_name
from creepage.atomic import atomic_path
from creepage.campaign.products import note_product
from creepage.campaign.store import Campaign, open_campaign
from creepage.errors import CreepageError, explain
from creepage.progress import Progress, no_progress, part_of


def write_report(
    campaign: Campaign,
    path: Path,
    subject: Subject = WHOLE_CAMPAIGN,
    details: ReportDetails | None = None,
    *,
    replace: bool = False,
    progress: Progress = no_progress,
) -> str:
    """Returns what to tell the user. Without `details`, it takes those that are offered."""
    require_pdf_name(path)
    details = (details or offered_details(campaign)).checked()
    with atomic_path(path, replace=replace) as temporary:
        report = compose(campaign, subject, part_of(progress, 0, 0.5))
        with temporary.open("wb") as file:
            pages = draw(report, details, file, part_of(progress, 0.5, 1))
    lines = [f"Wrote {path}: report {details.number}, {pages} page(s)."]
    earlier = issued_reports(campaign).get(details.number)
    if earlier and Path(earlier.path) != path.absolute():
        lines.append(f"Warning: {earlier.path} has the same number.")
    note_product(campaign, "report", path, report.snapshot.revision, details.number)
    if details.number not in issued_reports(campaign):
        lines.append("Warning: the campaign's folder is read-only, so the number is not noted.")
    try:
        _remember(campaign, details)
    except (CreepageError, OSError) as error:
        lines.append(f"Warning: the lab and the customer are not remembered. {explain(error)}")
    return "\n".join(lines)


def _remember(campaign: Campaign, details: ReportDetails) -> None:
    """A reader opens the campaign to write only if there is something new, and only briefly."""
    if changed_settings(campaign, details):
        with (
            nullcontext(campaign)
            if campaign.writable
            else open_campaign(campaign.folder, write=True, create=False)
        ) as writer:
            remember_details(writer, details)
