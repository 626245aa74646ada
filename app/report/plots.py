"""The figures of a report."""

import io
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure
from reportlab.platypus import Flowable, Image

from app.figures.waveform import waveform_figure
from app.report.content.blocks import Chart, Excerpt
from app.report.content.snapshot import CampaignSnapshot
from app.report.typeset import ACCENT, MUTED, PLAIN, RULE
from creepage.campaign.records import Capture

DOTS_PER_INCH = 170


def waveform_plot(snapshot: CampaignSnapshot, capture: Capture, width: float) -> Flowable:
    figure = waveform_figure(snapshot.campaign.waveform(capture), "SIMULATED" * capture.simulated)
    figure.set_size_inches(0.85 * figure.get_size_inches())
    return _image(figure, width)


def waveform_caption(snapshot: CampaignSnapshot, capture: Capture) -> str:
    state = f"coating {capture.coating}" if capture.coating else "clean reference"
    if wash := snapshot.washes.get(capture.coating or ""):
        state += f", ESDD {wash.esdd_mg_cm2:.3g} mg/cm²"
    return f"Waveform {capture.id} at {capture.voltage_kv:g} kV: {state}"


def chart_plot(chart: Chart, width: float) -> Flowable:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    axes = figure.subplots()
    for (name, points), marker in zip(chart.series.items(), cycle("os^Dv"), strict=False):
        look = "-" if chart.joined else marker
        axes.plot(*zip(*points, strict=True), look, label=name, markersize=4, alpha=0.8)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, xlim=(0, None))
    right = axes.get_xlim()[1]
    for index, (name, (low, high)) in enumerate((chart.bands or {}).items()):
        if low < right:
            high = min(high, right)
            axes.axvspan(low, high, color="#1f4e79", alpha=0.04 + 0.05 * (index % 2), linewidth=0)
            place = ((low + high) / 2, 1.02)
            axes.text(
                *place, name, transform=axes.get_xaxis_transform(), ha="center", parse_math=False
            )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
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
            span = f"{excerpt.duration_s * 1e3:.3g} ms round its peak, ±{self._top_a * 1e3:.3g} mA"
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


def _image(figure: Figure, width: float) -> Flowable:
    inches_wide, inches_high = figure.get_size_inches()
    picture = io.BytesIO()
    dpi = DOTS_PER_INCH * width / 72 / inches_wide
    # A JPEG goes into the PDF as it is; any other format is unpacked and packed again.
    figure.savefig(picture, format="jpeg", dpi=dpi, pil_kwargs={"quality": 92, "subsampling": 0})
    picture.seek(0)
    return Image(picture, width, width * inches_high / inches_wide)
