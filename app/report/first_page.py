"""The parts that make a report a lab's own: its letterhead, its verdict and its signatures."""

import io
from collections.abc import Iterator

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, HRFlowable, Image, KeepTogether, Spacer, Table

from app.report import tables
from app.report.content.blocks import Finding, facts
from app.report.details import ReportDetails
from app.report.typeset import ACCENT, BOLD, HEADING, INK, MUTED, TINT, paragraph, style

LOGO_WIDTH, LOGO_HEIGHT = 55 * mm, 22 * mm
LAB, ADDRESS = style(13, BOLD, spaceAfter=2), style(8.5, textColor=MUTED)
TITLE = style(19, BOLD, textColor=ACCENT, spaceAfter=8)
SMALL = style(7.5, textColor=MUTED)
SCOPE = "The results relate only to the specimens tested. Copy this report only in full."


def letterhead(details: ReportDetails, width: float) -> Iterator[Flowable]:
    if not (details.lab or details.address or details.logo):
        return
    words = [paragraph(details.lab, LAB), paragraph(details.address, ADDRESS)]
    logo = details.logo and Image(io.BytesIO(details.logo), LOGO_WIDTH, LOGO_HEIGHT, "proportional")
    look = [("VALIGN", (0, 0), (-1, -1), "MIDDLE"), ("ALIGN", (1, 0), (1, 0), "RIGHT")]
    look += tables.padding(0, 0)
    yield Table(
        [[words, logo or ""]], [width - LOGO_WIDTH - 5 * mm, LOGO_WIDTH + 5 * mm], None, look
    )
    yield HRFlowable(width, 1.2, color=ACCENT, spaceBefore=6, spaceAfter=10)


def title_block(title: str, details: ReportDetails, day: str, width: float) -> Iterator[Flowable]:
    yield paragraph(title, TITLE)
    about = {"Report number": details.number, "Date of issue": day, "Customer": details.customer}
    yield from tables.table((), facts(about).rows, width)


def finding_box(finding: Finding, width: float) -> Flowable:
    lines = [
        paragraph("RESULT", style(7.5, BOLD, textColor=MUTED)),
        paragraph(finding.headline, style(14, BOLD, spaceAfter=2)),
        paragraph(finding.detail, style(9)),
    ]
    look = [("BACKGROUND", (0, 0), (0, 0), TINT), ("LINEBEFORE", (0, 0), (0, 0), 3, ACCENT)]
    return Table(
        [[lines]], [width], None, look + tables.padding(10, 8), spaceBefore=8, spaceAfter=4
    )


def signatures(width: float) -> Flowable:
    captions = [paragraph(text, SMALL) for text in ("", "Name", "", "Signature", "", "Date")]
    rows: list[list] = []
    look = [("VALIGN", (0, 0), (-1, -1), "BOTTOM"), *tables.padding(0, 1)]
    for role in ("Tested by", "Approved by"):
        look += [("LINEBELOW", (at, len(rows)), (at, len(rows)), 0.6, INK) for at in (1, 3, 5)]
        rows += [[paragraph(role, style(9, BOLD)), *[""] * 5], captions]
    widths = [share * width for share in (0.16, 0.28, 0.03, 0.32, 0.03, 0.18)]
    lines = Table(rows, widths, [10 * mm, 4.5 * mm] * 2, look)
    return KeepTogether(
        [paragraph("Signatures", HEADING), lines, Spacer(0, 3 * mm), paragraph(SCOPE, SMALL)]
    )
