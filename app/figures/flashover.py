"""The plots of a flashover study, and of a replayed series."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from app.plotting import outline
from creepage.monitoring.replay import Gap, WarningReplay
from creepage.monitoring.warning import DANGER, FORECAST, Change
from creepage.prediction.flashover.marquardt import GOAL_MSE
from creepage.prediction.flashover.results import THRESHOLD, HeldOut, Study
from creepage.prediction.flashover.shapes import USUAL, parse_shape

SHOWN_PER_OUTCOME = 10
OUTCOMES = ("0: no arc", "1: arcing", "2: severe\nor flashover")
STAGE_STYLES = {FORECAST: ("goldenrod", ".."), DANGER: ("firebrick", "//")}


def study_figure(study: Study) -> Figure:
    """A row for each network: training curve, held-out answers, and their correlation."""
    names = [name for name in study.methods if name != THRESHOLD]
    names = [name for name in names if name in USUAL] or names[:1]
    figure = Figure(figsize=(12, 0.5 + 3 * len(names)), dpi=110, layout="constrained")
    figure.suptitle("Flashover network" + ", on SIMULATED data" * study.simulated)
    outcomes = np.array(study.outcomes)
    for name, row in zip(names, figure.subplots(len(names), 3, squeeze=False), strict=True):
        found = study.methods[name]
        row[0].semilogy(np.maximum(found.curve, GOAL_MSE / 10), label="Training")
        row[0].axhline(GOAL_MSE, color="grey", linestyle="--", label="Goal")
        row[0].set(title=_in_words(name), xlabel="Epoch", ylabel="Mean squared error")
        row[0].legend()
        _draw_answers(row[1], found, outcomes)
        _draw_correlation(row[2], found, outcomes)
    return figure


def replay_figure(replay: WarningReplay, title: str = "") -> Figure:
    figure = Figure(figsize=(12, 4), dpi=110, layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = figure.subplots()
    places, values = outline(replay.current_ma, 2_000)
    axes.plot(replay.time_s[places.astype(int)], values, linewidth=0.8, label="Current")
    mark_stages(axes, replay.changes, replay.duration_s)
    mark_gaps(axes, replay.gaps)
    if replay.flashover_s is not None:
        axes.axvline(replay.flashover_s, color="black", linestyle="--", label="Flashover")
    axes.set(xlabel="Time (s)", ylabel=f"Current (mA {replay.kind})")
    axes.legend(loc="upper left")
    return figure


def mark_stages(axes: Axes, changes: Sequence[Change], end_s: float) -> None:
    times = [change.time_s for change in changes] + [end_s]
    for stage, (colour, hatch) in STAGE_STYLES.items():
        spans = [
            (change.time_s, end - change.time_s)
            for change, end in zip(changes, times[1:], strict=True)
            if change.alert.stage == stage
        ]
        bars = axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform())
        bars.set(color=colour, hatch=hatch, alpha=0.25, label=stage.capitalize())


def mark_gaps(axes: Axes, gaps: Sequence[Gap]) -> None:
    """They are drawn over the curve, which would otherwise seem to run through them."""
    if gaps:
        spans = [(gap.time_s, gap.duration_s) for gap in gaps]
        bars = axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform())
        bars.set(color="lightgrey", zorder=3, label="Gap")


def _in_words(shape: str) -> str:
    inputs, *hidden, _ = parse_shape(shape)
    return f"{inputs} inputs, {' + '.join(map(str, hidden))} hidden units"


def _draw_answers(axes: Axes, found: HeldOut, outcomes: np.ndarray) -> None:
    shown = np.concatenate([np.flatnonzero(outcomes == o)[:SHOWN_PER_OUTCOME] for o in range(3)])
    axes.plot(outcomes[shown], "o", fillstyle="none", label="Observed")
    axes.plot(np.array(found.outputs)[shown], "x", label="Network")
    axes.set(title="The first tests of each outcome, held out", xlabel="Test", ylabel="Outcome")
    axes.locator_params(integer=True)
    axes.set_yticks(range(3), OUTCOMES)
    axes.legend()


def _draw_correlation(axes: Axes, found: HeldOut, outcomes: np.ndarray) -> None:
    axes.plot([0, 2], [0, 2], color="grey", linestyle="--", label="Perfect")
    axes.plot(outcomes, found.outputs, "o", alpha=0.6, label="Held-out test")
    axes.plot([0, 2], np.polyval(np.polyfit(outcomes, found.outputs, 1), [0, 2]), label="Fit")
    axes.set(title=f"R² = {found.r2:.3f}", xlabel="Observed outcome", ylabel="Network output")
    axes.set_xticks(range(3), OUTCOMES)
    axes.legend()
