"""A report, drawn as a PDF file."""

import threading
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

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

from app.report import first_page, plots, tables
from app.report.content import blocks
from app.report.content.reports import Report
from app.report.content.snapshot import CampaignSnapshot
from app.report.details import ReportDetails
from app.report.typeset import (
    ACCENT,
    ALERT,
    BOLD,
    HEADING,
    INK,
    MUTED,
    PLAIN,
    RULE,
    paragraph,
    style,
)
from calibration.register import local_time, when
from creepage import __version__
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress
from creepage.text_table import TextTable

# ASCII85 encoding would make the file a quarter larger, and take an eighth of the time.
rl_config.useA85 = 0

PARTS_AHEAD = 8
MARGIN = 18 * mm
WIDTH = A4[0] - 2 * MARGIN
ESDD_METHOD = "ESDD by a method adapted from IEC 60507."
NO_COMPLIANCE = "This report does not state compliance with any standard."
SIMULATED = {
    "SIMULATED": "These results are from a simulator. No real specimen was tested.",
    "PARTLY SIMULATED": "Some of these results are from a simulator. They are marked SIMULATED.",
}

CHAPTER = style(15, BOLD, textColor=ACCENT, spaceAfter=8)
BODY = style(8, spaceAfter=3)
RUNNING_HEAD = style(8, BOLD, textColor=MUTED)
WARNING = style(8, textColor=ALERT, spaceAfter=3)


#: reportlab's fonts are shared, and a preview may still be drawn when a report is saved.
_drawing = threading.Lock()


def draw(
    report: Report, details: ReportDetails, file: BinaryIO, progress: Progress = no_progress
) -> int:
    """Returns the number of pages."""
    with _drawing:
        document = _Document(file, report, details)
        document.write(_story(report, details, progress))
    return document.page


def require_pdf_name(path: Path) -> None:
    if path.suffix.lower() != ".pdf":
        raise CreepageError(f"{path} would be a PDF file. Give it a name that ends in .pdf.")


def _story(report: Report, details: ReportDetails, progress: Progress) -> Iterator[Flowable]:
    yield from first_page.letterhead(details, WIDTH)
    yield from first_page.title_block(report.title, details, when(time.time())[:10], WIDTH)
    if report.badge:
        yield paragraph(SIMULATED[report.badge], WARNING)
    for block in report.summary:
        yield from _flowables(report.snapshot, block)
    yield first_page.signatures(WIDTH)
    for done, block in enumerate(report.evidence):
        progress(done / len(report.evidence), "Drawing")
        yield from _flowables(report.snapshot, block)


def _flowables(snapshot: CampaignSnapshot, block: blocks.Block) -> Iterator[Flowable]:
    match block:
        case blocks.Chapter(text):
            title = paragraph(text, CHAPTER)
            # A folder's name may hold bytes that are not text.
            title.bookmark = text.encode(errors="replace").decode()
            yield from (PageBreakIfNotEmpty(), title)
        case blocks.Heading(text, rows):
            yield from (CondPageBreak((14 + 5.1 * rows) * mm), paragraph(text, HEADING))
        case blocks.Text(text, warning):
            yield paragraph(f"⚠ {text}", WARNING) if warning else paragraph(text, BODY)
        case blocks.Finding():
            yield first_page.finding_box(block, WIDTH)
        case blocks.Working():
            yield from _flowables(snapshot, block.table)
        case TextTable(header, rows):
            yield from tables.table(header, rows, WIDTH)
        case blocks.WaveformPlot(capture):
            caption = paragraph(plots.waveform_caption(snapshot, capture), HEADING)
            yield KeepTogether([caption, plots.waveform_plot(snapshot, capture, WIDTH)])
        case blocks.Excerpts(excerpts):
            yield from plots.excerpt_rows(excerpts, WIDTH)
        case blocks.Photos(photos):
            heading = paragraph(f"Photos of specimen {photos[0].specimen}", HEADING)
            yield KeepTogether([heading, plots.photo_row(snapshot, photos, WIDTH)])
        case blocks.Chart(title):
            yield KeepTogether([paragraph(title, HEADING), plots.chart_plot(block, WIDTH)])


class _CountingCanvas(Canvas):
    """Each page refers to a form for its number. The forms are drawn once the count is known."""

    def save(self) -> None:
        pages = self.getPageNumber() - 1
        for page in range(1, pages + 1):
            self.beginForm(f"page{page}")
            self.setFont(PLAIN, 8)
            self.setFillColor(INK)
            self.drawRightString(A4[0] - MARGIN, MARGIN - 8.5 * mm, f"Page {page} of {pages}")
            self.endForm()
        super().save()


class _Document(BaseDocTemplate):
    def __init__(self, file: BinaryIO, report: Report, details: ReportDetails) -> None:
        frame = Frame(MARGIN, MARGIN, WIDTH, A4[1] - 2 * MARGIN - 4 * mm, 0, 0, 0, 0)
        super().__init__(
            file,
            pagesize=A4,
            pageTemplates=[PageTemplate(frames=[frame], onPage=self._decorate)],
            title=f"Pollution test report {details.number} {report.badge}".strip(),
            author=details.lab,
            subject="",
            creator=f"Creepage {__version__}",
        )
        made = f"{local_time(time.time()):%Y-%m-%d %H:%M UTC%z}"
        amended = f"includes {report.snapshot.revision} amended value(s)"
        self._stamp = f"Creepage {__version__} · made {made} · {amended}"
        self._method = f"{ESDD_METHOD} {NO_COMPLIANCE}" if report.has_esdd else NO_COMPLIANCE
        self._badge, self._heading = report.badge, f"Pollution test report {details.number}"

    def write(self, story: Iterator[Flowable]) -> None:
        """Make parts only as needed. With all in memory, garbage collection stalls the window."""
        self._coming, self._waiting = story, list(islice(story, PARTS_AHEAD))
        self.build(self._waiting, canvasmaker=_CountingCanvas)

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
        heading = paragraph(self._heading, RUNNING_HEAD)
        heading.wrapOn(canvas, WIDTH - 45 * mm, MARGIN)
        heading.drawOn(canvas, MARGIN, top - 2.4)
        canvas.setFont(PLAIN, 6.5)
        canvas.drawString(MARGIN, MARGIN - 5 * mm, self._method)
        canvas.drawString(MARGIN, MARGIN - 8.5 * mm, self._stamp)
        canvas.doForm(f"page{self.page}")
        canvas.setFillColor(ALERT)
        canvas.setFont(BOLD, 11)
        canvas.drawRightString(right, top, self._badge)
        canvas.restoreState()
