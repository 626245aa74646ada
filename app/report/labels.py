"""Stickers for a coated specimen and its beaker, on A4 sheets of 2 × 7 (99.1 × 38.1 mm)."""

from collections.abc import Sequence
from pathlib import Path

from reportlab.graphics.barcode.qr import QrCode
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import KeepInFrame

from app.report.content.coating import describe_slurry
from app.report.document import require_pdf_name
from app.report.typeset import ALERT, BOLD, MUTED, RULE, paragraph, style
from calibration.register import when
from creepage.atomic import atomic_path
from creepage.campaign.records import Coating
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress
from protocols.washing import coatings_to_wash

ROWS = 7
WIDTH, HEIGHT, GUTTER, INSET, CODE = 99.1 * mm, 38.1 * mm, 2.5 * mm, 3.5 * mm, 24 * mm
LEFT, TOP = (A4[0] - 2 * WIDTH - GUTTER) / 2, (A4[1] + ROWS * HEIGHT) / 2


def write_labels(
    campaign: Campaign,
    path: Path,
    coating_ids: Sequence[str] = (),
    *,
    skip_rows: int = 0,
    replace: bool = False,
    progress: Progress = no_progress,
) -> int:
    """A row of two stickers for each coating named, or for each unwashed one. Returns how many."""
    require_pdf_name(path)
    coatings = [campaign.get(Coating, id) for id in coating_ids] or coatings_to_wash(campaign)
    if not coatings:
        raise CreepageError(
            "No coating is waiting for its wash. Name the coatings that need stickers."
        )
    with atomic_path(path, replace=replace) as temporary:
        canvas = Canvas(str(temporary), pagesize=A4)
        canvas.setTitle("Stickers")
        for done, coating in enumerate(coatings):
            progress(done / len(coatings), f"Stickers for {coating.id}")
            row = (done + skip_rows) % ROWS
            if done and not row:
                canvas.showPage()
            _draw_pair(canvas, coating, TOP - (row + 1) * HEIGHT)
        canvas.save()
    return len(coatings)


def _draw_pair(canvas: Canvas, coating: Coating, bottom: float) -> None:
    coated = f"Coated {when(coating.at)} by {coating.operator}"
    blanks = "Washed ______________  Water _______ ml"
    details = {"SPECIMEN": f"{coated}\n{describe_slurry(coating)}", "BEAKER": f"\n{blanks}"}
    code = QrCode(coating.id, width=CODE, height=CODE, qrBorder=0)
    for column, (kind, detail) in enumerate(details.items()):
        left = LEFT + column * (WIDTH + GUTTER)
        canvas.setStrokeColor(RULE)
        canvas.roundRect(left, bottom, WIDTH, HEIGHT, 2 * mm)
        code.drawOn(canvas, left + WIDTH - INSET - CODE, bottom + (HEIGHT - CODE) / 2)
        heading = f"{kind} · SIMULATED" if coating.simulated else kind
        lines = [
            paragraph(heading, style(8, BOLD, textColor=ALERT if coating.simulated else MUTED)),
            paragraph(coating.id, style(24, BOLD)),
            paragraph(f"Specimen {coating.specimen}", style(10, BOLD, spaceAfter=3)),
            paragraph(detail, style(7.5)),
        ]
        room = WIDTH - 3 * INSET - CODE, HEIGHT - 2 * INSET
        text = KeepInFrame(*room, lines, mode="shrink")
        _, height = text.wrapOn(canvas, *room)
        text.drawOn(canvas, left + INSET, bottom + HEIGHT - INSET - height)
