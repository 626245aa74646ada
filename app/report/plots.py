"""The figures of a report."""

import io
from collections.abc import Sequence
from itertools import cycle
from textwrap import shorten

import numpy as np
from matplotlib.figure import Figure
from reportlab.platypus import Flowable, Image, Table

from app.figures.waveform import waveform_figure
from app.report.content.blocks import Chart, Excerpt, listed
from app.report.content.captures import condition_of
from app.report.content.snapshot import CampaignSnapshot
from app.report.pictures import on_paper
from app.report.tables import padding
from app.report.typeset import ACCENT, MUTED, PLAIN, RULE, paragraph, style
from calibration.register import when
from creepage.campaign.photo_files import checked_picture
from creepage.campaign.records import Capture, Photo, Purpose
from creepage.errors import CreepageError

DOTS_PER_INCH = 170
PHOTO_PX, PHOTO_MEGAPIXELS = (600, 600), 80
CAPTION = style(7, textColor=MUTED)


def waveform_plot(snapshot: CampaignSnapshot, capture: Capture, width: float) -> Flowable:
    figure = waveform_figure(snapshot.campaign.waveform(capture), "SIMULATED" * capture.simulated)
    # So that three fit on a page.
    figure.set_size_inches(figure.get_size_inches() * (0.85, 0.76))
    return _image(figure, width)


def waveform_caption(snapshot: CampaignSnapshot, capture: Capture) -> str:
    state = f"coating {capture.coating}" if capture.coating else "clean reference"
    if wash := snapshot.washes.get(capture.coating or ""):
        state += f", ESDD {wash.esdd_mg_cm2:.3g} mg/cm²"
    if capture.purpose == Purpose.MONITOR:  # One of many in its test.
        state = listed(capture.note, when(capture.at))
    return f"Waveform {capture.id} at {condition_of(capture)}: {state}"


def chart_plot(chart: Chart, width: float) -> Flowable:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    axes = figure.subplots()
    for (name, points), marker in zip(chart.series.items(), cycle("os^Dv"), strict=False):
        look = chart.style.replace("o", marker) or marker
        axes.plot(*zip(*points, strict=True), look, label=name, markersize=4, alpha=0.8)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, ylim=(0, 1.08 * axes.get_ylim()[1]))
    if chart.style != "o-":
        axes.set_xlim(0, None)
    right = axes.get_xlim()[1]
    for index, (name, (low, high)) in enumerate((chart.bands or {}).items()):
        if low < right:
            high = min(high, right)
            axes.axvspan(low, high, color="#1f4e79", alpha=0.04 + 0.05 * (index % 2), linewidth=0)
            place = ((low + high) / 2, 1.02)
            axes.text(
                *place, name, transform=axes.get_xaxis_transform(), ha="center", parse_math=False
            )
    if chart.gaps:  # The edge keeps the shortest one visible.
        spans = [(low, high - low) for low, high in chart.gaps]
        axes.broken_barh(
            spans,
            axes.get_ylim(),
            color="#9aa0a6",
            alpha=0.5,
            linewidth=0.8,
            label="gap or interruption",
        )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25, axis="y")
    figure.legend(frameon=False, loc="outside right upper", ncols=1 + len(chart.series) // 13)
    return _image(figure, width)


class ExcerptRow(Flowable):
    """Drawn as plain lines: a campaign has hundreds, and matplotlib takes 0.3 s for a figure."""

    GAP, PLOT, CAPTION = 10, 62, 12

    def __init__(self, excerpts: Sequence[Excerpt], top_a: float, width: float) -> None:
        super().__init__()
        self._excerpts, self._top_a = excerpts, top_a or 1
        self.width, self.height = width, self.PLOT + self.CAPTION + 4

    def draw(self) -> None:
        canvas, wide, middle = self.canv, (self.width - self.GAP) / 2, self.CAPTION + self.PLOT / 2
        canvas.setFont(PLAIN, 6.5)
        canvas.setFillColor(MUTED)
        canvas.setLineWidth(0.5)
        canvas.setLineJoin(1)
        for left, excerpt in zip((0, wide + self.GAP), self._excerpts, strict=False):
            span = f"{excerpt.duration_s * 1e3:.3g} ms, scale ±{self._top_a * 1e3:.3g} mA"
            canvas.drawString(left, 3, f"{excerpt.caption}: {span}")
            canvas.setStrokeColor(RULE)
            canvas.rect(left, self.CAPTION, wide, self.PLOT)
            canvas.line(left, middle, left + wide, middle)
            ys = middle + excerpt.amperes / self._top_a * self.PLOT / 2
            points = zip(np.linspace(left, left + wide, len(ys)).tolist(), ys.tolist(), strict=True)
            # Write PDF operators directly, because reportlab's path object is ten times slower.
            path = " l ".join(f"{x:.1f} {y:.1f}" for x, y in points).replace(" l ", " m ", 1)
            canvas.setStrokeColor(ACCENT)
            canvas.addLiteral(f"{path} l S")


def excerpt_rows(excerpts: Sequence[Excerpt], width: float) -> list[Flowable]:
    top_a = 1.1 * max(float(np.abs(each.amperes).max()) for each in excerpts)
    return [ExcerptRow(excerpts[i : i + 2], top_a, width) for i in range(0, len(excerpts), 2)]


def photo_row(snapshot: CampaignSnapshot, photos: Sequence[Photo], width: float) -> Flowable:
    side = width / 3
    pictures = [_photo(snapshot, each, side - 8) for each in photos]
    captions = [
        paragraph(listed(each.id, when(each.at)[:10], shorten(each.note, 200)), CAPTION)
        for each in photos
    ]
    look = [("VALIGN", (0, 1), (-1, 1), "TOP"), *padding(2, 2)]
    return Table([pictures, captions], [side] * len(photos), style=look, hAlign="LEFT")


def _photo(snapshot: CampaignSnapshot, photo: Photo, side: float) -> Flowable:
    try:
        content = checked_picture(snapshot.campaign.folder, photo)
        small = on_paper(content, PHOTO_PX, "JPEG", PHOTO_MEGAPIXELS)
    except CreepageError as error:  # The report still goes on.
        return paragraph(f"⚠ It cannot be shown. {error}", CAPTION)
    return Image(io.BytesIO(small), side, side, "proportional", hAlign="LEFT")


def _image(figure: Figure, width: float) -> Flowable:
    inches_wide, inches_high = figure.get_size_inches()
    picture = io.BytesIO()
    dpi = DOTS_PER_INCH * width / 72 / inches_wide
    # A JPEG goes into the PDF as it is; any other format is unpacked and packed again.
    figure.savefig(picture, format="jpeg", dpi=dpi, pil_kwargs={"quality": 92, "subsampling": 0})
    picture.seek(0)
    return Image(picture, width, width * inches_high / inches_wide)
