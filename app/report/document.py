"""The PDF report of a coating or of a whole campaign."""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from reportlab import rl_config
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    CondPageBreak,
    Flowable,
    Frame,
    KeepTogether,
    PageBreakIfNotEmpty,
    PageTemplate,
)

from app.report import plots, tables
from app.report.content import blocks
from app.report.content.campaign import campaign_report
from app.report.content.coating import coating_report
from app.report.content.snapshot import CampaignSnapshot
from app.report.typeset import ACCENT, ALERT, BOLD, MUTED, PLAIN, RULE, paragraph, style
from calibration.register import local_time
from creepage import __version__
from creepage.atomic import atomic_path
from creepage.campaign.records import Coating, Record
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress, part_of
from creepage.text_table import TextTable

# ASCII85 encoding would make the file a quarter larger, and take an eighth of the time.
rl_config.useA85 = 0

PARTS_AHEAD = 8
MARGIN = 18 * mm
WIDTH = A4[0] - 2 * MARGIN
METHOD = (
    "ESDD by a method adapted from IEC 60507. This report does not state compliance with any"
    " standard."
)

CHAPTER = style(17, BOLD, textColor=ACCENT, spaceAfter=8)
HEADING = style(10, BOLD, textColor=ACCENT, spaceBefore=9, spaceAfter=4)
BODY = style(8, spaceAfter=3)
WARNING = style(8, textColor=ALERT, spaceAfter=3)


def write_report(
    campaign: Campaign,
    path: Path,
    coating_id: str | None = None,
    *,
    replace: bool = False,
    progress: Progress = no_progress,
) -> int:
    """Returns the number of pages."""
    require_pdf_name(path)
    with atomic_path(path, replace=replace) as temporary:
        coating = campaign.get(Coating, coating_id) if coating_id is not None else None
        snapshot = CampaignSnapshot(campaign)
        records: list[Record]
        if coating:
            records, report = snapshot.records_of(coating), coating_report(snapshot, coating)
        else:
            kinds = (snapshot.coatings, snapshot.captures, snapshot.washes)
            records = [record for kind in kinds for record in kind.values()]
            report = campaign_report(snapshot, part_of(progress, 0, 0.5))
        document = _Document(temporary, snapshot.revision, _badge(records))
        document.write(_story(snapshot, list(report), progress))
    return document.page


def require_pdf_name(path: Path) -> None:
    if path.suffix.lower() != ".pdf":
        raise CreepageError(f"{path} would be a PDF file. Give it a name that ends in .pdf.")


def _badge(records: list[Record]) -> str:
    if not any(record.simulated for record in records):
        return ""
    return "SIMULATED" if all(record.simulated for record in records) else "PARTLY SIMULATED"


def _story(
    snapshot: CampaignSnapshot, content: list[blocks.Block], progress: Progress
) -> Iterator[Flowable]:
    for done, block in enumerate(content):
        progress(0.5 + 0.5 * done / len(content), "Drawing")
        yield from _flowables(snapshot, block)


def _flowables(snapshot: CampaignSnapshot, block: blocks.Block) -> Iterator[Flowable]:
    match block:
        case blocks.Chapter(text):
            title = paragraph(text, CHAPTER)
            # A folder's name may hold bytes that are not text.
            title.bookmark = text.encode(errors="replace").decode()
            yield from (PageBreakIfNotEmpty(), title)
        case blocks.Heading(text):
            yield from (CondPageBreak(25 * mm), paragraph(text, HEADING))
        case blocks.Text(text, warning):
            yield paragraph(f"⚠ {text}", WARNING) if warning else paragraph(text, BODY)
        case blocks.Working(lines):
            yield tables.working(lines, WIDTH)
        case TextTable(header, rows):
            yield from tables.table(header, rows, WIDTH)
        case blocks.WaveformPlot(capture):
            caption = paragraph(plots.waveform_caption(snapshot, capture), HEADING)
            yield KeepTogether([caption, plots.waveform_plot(snapshot, capture, WIDTH)])
        case blocks.Excerpts(excerpts):
            yield from plots.excerpt_rows(excerpts, WIDTH)
        case blocks.Chart(title):
            yield KeepTogether([paragraph(title, HEADING), plots.chart_plot(block, WIDTH)])


class _Document(BaseDocTemplate):
    def __init__(self, path: Path, revision: int, badge: str) -> None:
        frame = Frame(MARGIN, MARGIN, WIDTH, A4[1] - 2 * MARGIN - 4 * mm, 0, 0, 0, 0)
        super().__init__(
            str(path),
            pagesize=A4,
            pageTemplates=[PageTemplate(frames=[frame], onPage=self._decorate)],
            title=f"Pollution test report {badge}".strip(),
            author="",
            subject="",
            creator=f"Creepage {__version__}",
        )
        made = f"{local_time(time.time()):%Y-%m-%d %H:%M UTC%z}"
        self._stamp = f"Creepage {__version__} · made {made} · includes {revision} amendments"
        self._badge = badge

    def write(self, story: Iterator[Flowable]) -> None:
        """Make parts only as needed. With all in memory, garbage collection stalls the window."""
        self._coming, self._waiting = story, list(islice(story, PARTS_AHEAD))
        self.build(self._waiting)

    def filterFlowables(self, _: list[Flowable]) -> None:
        # reportlab stops when the list is empty, so refill it before it takes the next part.
        self._waiting += islice(self._coming, max(0, PARTS_AHEAD - len(self._waiting)))

    def afterFlowable(self, flowable: Flowable) -> None:
        if title := getattr(flowable, "bookmark", None):
            self.canv.bookmarkPage(str(self.page))
            self.canv.addOutlineEntry(title, str(self.page))

    def _decorate(self, canvas: Canvas, _: BaseDocTemplate) -> None:
        top, right = A4[1] - MARGIN + 3 * mm, A4[0] - MARGIN
        canvas.saveState()
        canvas.setStrokeColor(RULE)
        canvas.line(MARGIN, top - 2 * mm, right, top - 2 * mm)
        canvas.setFillColor(MUTED)
        canvas.setFont(BOLD, 8)
        canvas.drawString(MARGIN, top, "Pollution test report")
        canvas.setFont(PLAIN, 6.5)
        canvas.drawString(MARGIN, MARGIN - 5 * mm, METHOD)
        canvas.drawString(MARGIN, MARGIN - 8.5 * mm, self._stamp)
        canvas.drawRightString(right, MARGIN - 8.5 * mm, f"Page {self.page}")
        canvas.setFillColor(ALERT)
        canvas.setFont(BOLD, 11)
        canvas.drawRightString(right, top, self._badge)
        canvas.restoreState()
