"""The plots of a long recording: for each current its trend, its charge and its surges."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from app.figures.flashover import mark_gaps, mark_stages
from creepage.monitoring.figures import ChannelTotals
from creepage.monitoring.overview import OverviewPoint
from creepage.monitoring.recording import RecordingAnalysis


def recording_figure(analysis: RecordingAnalysis, title: str = "") -> Figure:
    count = len(analysis.channels)
    figure = Figure(figsize=(13, 0.5 + 3 * count), dpi=110, layout="constrained")
    figure.suptitle(title, parse_math=False)
    rows = figure.subplots(count, 3, squeeze=False, width_ratios=(4, 3, 2))
    for channel, totals, row in zip(analysis.channels, analysis.totals, rows, strict=True):
        trend, charge, surges = row
        points = channel.overview.points
        time_s = [point.time_s for point in points] + [analysis.duration_s]
        trend.stairs([point.peak_ma for point in points], time_s, baseline=None, label="Peak")
        trend.stairs([point.rms_ma for point in points], time_s, baseline=None, label="RMS")
        mark_stages(trend, channel.changes, analysis.duration_s)
        trend.set(xlabel="Time (s)", ylabel="Current (mA)", ylim=(0, None))
        trend.set_title(channel.name, loc="left", parse_math=False)
        _draw_charge_and_arcing(charge, points, time_s)
        for axes in (trend, charge):
            mark_gaps(axes, analysis.gaps)
        trend.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, fontsize=7, frameon=False)
        _draw_surges(surges, totals)
    return figure


def _draw_charge_and_arcing(axes: Axes, points: list[OverviewPoint], time_s: list[float]) -> None:
    axes.plot(time_s, np.cumsum([0, *(point.charge_c for point in points)]))
    axes.set(title="Charge (line) and arcing (shaded)", xlabel="Time (s)", ylabel="Charge (C)")
    shares = [100 * point.arcing_cycles / max(point.cycles, 1) for point in points]
    arcing = axes.twinx()
    arcing.stairs(shares, time_s, fill=True, color="firebrick", alpha=0.25)
    arcing.set(ylabel="Arcing cycles (%)", ylim=(0, 100))


def _draw_surges(axes: Axes, totals: ChannelTotals) -> None:
    bars = axes.bar(range(len(totals.surges)), totals.surges)
    axes.bar_label(bars, fontsize=7)
    axes.set_xticks(
        range(len(totals.bins_ma)), [f"{edge:g}" for edge in totals.bins_ma], fontsize=8
    )
    axes.set_yscale("symlog", linthresh=1)
    axes.set(title="Surges", xlabel="Lowest peak of the group (mA)", ylabel="Count")
    axes.set_ylim(0, 3 * max(1, *totals.surges))
