"""Plots of a severity study."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from creepage.prediction.severity.methods import FRONT_ENDS
from creepage.prediction.severity.results import Score, Study

Panel = Callable[[Axes], None]

#: A line style for each front end, so that colour is never the only signal.
LINES = dict(zip(FRONT_ENDS.values(), ("-", "--", ":"), strict=True))
MARKERS = dict(zip(FRONT_ENDS.values(), "os^", strict=True))
ACCURACY = "Accuracy, % (with 95 % confidence)"


def study_figure(study: Study) -> Figure:
    """Every plot on one sheet."""
    return _figure(study, list(_panels(study).values()))


def plot_titles(study: Study) -> list[str]:
    """The plots that this study can show."""
    return list(_panels(study))


def plot_figure(study: Study, title: str) -> Figure:
    """The plot with this title, which is one of `plot_titles`."""
    return _figure(study, [_panels(study)[title]])


def _panels(study: Study) -> dict[str, Panel]:
    panels: dict[str, Panel] = {"Accuracy": partial(_draw_accuracy, study)}
    if study.splits > 1:
        panels["Spread between splits"] = partial(_draw_spread, study)
    if study.interval:
        panels["Estimated against measured"] = partial(_draw_estimates, study)
    if study.curves:
        panels["Training curve"] = partial(_draw_curves, study)
    if study.comparison:
        panels["Front ends"] = partial(_draw_comparison, study)
    return panels | {f"Confusion: {m}": partial(_draw_confusion, study, m) for m in study.methods}


def _figure(study: Study, panels: Sequence[Panel]) -> Figure:
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(1.5 + 4.2 * columns, 0.6 + 3.5 * rows), dpi=110, layout="constrained")
    figure.suptitle(study.summary, fontsize=9, wrap=True)
    for place, draw in enumerate(panels, 1):
        draw(figure.add_subplot(rows, columns, place))
    return figure


def _accuracies(scores: Sequence[Score]) -> tuple[np.ndarray, np.ndarray]:
    """The accuracies in per cent, and the lengths of their error bars."""
    shares = [(score.accuracy_low, score.accuracy, score.accuracy_high) for score in scores]
    low, middle, high = 100 * np.transpose(shares)
    return middle, np.abs([middle - low, high - middle])


def _draw_accuracy(study: Study, axes: Axes) -> None:
    middle, bars = _accuracies(list(study.methods.values()))
    axes.errorbar(middle, list(study.methods), xerr=bars, fmt="o", capsize=3, clip_on=False)
    axes.set(title="Held-out accuracy", xlabel=ACCURACY, xlim=(0, 100))
    axes.set_ylim(len(middle) - 0.5, -0.5)
    axes.grid(alpha=0.3)


def _draw_spread(study: Study, axes: Axes) -> None:
    for method, score in study.methods.items():
        axes.plot(100 * np.array(score.by_split), [method] * study.splits, "C0o", alpha=0.7)
    axes.set(title="Each split", xlabel="Accuracy, %", ylim=(len(study.methods) - 0.5, -0.5))
    axes.grid(alpha=0.3)


def _draw_estimates(study: Study, axes: Axes) -> None:
    for right, style, label in ((True, "C0.", "Right class"), (False, "C1x", "Wrong class")):
        some = [p for p in study.predictions if (p.classes["default"] == p.measured_class) == right]
        points = np.array([(p.measured_mg_cm2, p.estimated_mg_cm2) for p in some]).reshape(-1, 2)
        axes.plot(*points.T, style, markersize=4, label=label)
    top = max(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot([0, top], [0, top], "k", linewidth=0.8)
    axes.set(title="default, held out", xlim=(0, top), ylim=(0, top))
    axes.set(xlabel="Measured ESDD, mg/cm²", ylabel="Estimated ESDD, mg/cm²")
    axes.grid(alpha=0.3)
    axes.legend()


def _draw_curves(study: Study, axes: Axes) -> None:
    for front, curve in study.curves.items():
        title = FRONT_ENDS[front]
        axes.semilogy(range(1, len(curve) + 1), curve, LINES[title], label=title)
    axes.set(title="Autoencoder training, first split", xlabel="Epoch", ylabel="Mean squared error")
    axes.grid(alpha=0.3, which="both")
    axes.legend()


def _draw_comparison(study: Study, axes: Axes) -> None:
    groups = list(study.comparison.values())
    for shift, (front, marker) in enumerate(MARKERS.items(), -1):
        if places := [place for place, scores in enumerate(groups) if front in scores]:
            middle, bars = _accuracies([groups[place][front] for place in places])
            axes.errorbar(
                np.add(places, shift / 5), middle, bars, fmt=marker, capsize=3, label=front
            )
    axes.set_xticks(range(len(groups)), study.comparison, fontsize=9)
    axes.set(title="Front ends", ylabel=ACCURACY, ylim=(0, 100))
    axes.grid(alpha=0.3, axis="y")
    axes.legend(ncols=3)


def _draw_confusion(study: Study, method: str, axes: Axes) -> None:
    counts = np.array(study.methods[method].confusion)
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    for (row, column), share in np.ndenumerate(shares):
        if counts[row, column]:
            colour = "white" if share > 55 else "black"
            text = f"{share:.0f}" if share >= 1 else "<1"
            axes.text(column, row, text, color=colour, ha="center", va="center")
    places, turn = range(len(counts)), 90 * (max(map(len, study.classes)) > 4)
    axes.set_xticks(places, study.classes, parse_math=False, rotation=turn)
    axes.set_yticks(places, study.classes, parse_math=False)
    axes.set(title=f"{method}, % of each row", xlabel="Predicted class", ylabel="Measured class")
