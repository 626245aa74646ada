"""The arrester paper's Figures 7 to 10, drawn from a campaign."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from matplotlib.figure import Figure

from app.figures.severity import plot_figure
from app.figures.waveform import save_figure
from creepage.analysis.cycles import AnalysisRecord, analysis_record
from creepage.analysis.spectrogram import cross_spectrogram, spectrogram
from creepage.analysis.stockwell import PAPER, TimeFrequency
from creepage.atomic import check_writable
from creepage.campaign.dataset import class_of, class_only, labelled
from creepage.campaign.records import Capture
from creepage.campaign.store import Campaign
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.prediction.severity.labels import Row, ordering_esdd
from creepage.prediction.severity.methods import CLASSIFIERS, FRONT_ENDS, REPEATS
from creepage.prediction.severity.results import Study
from creepage.prediction.severity.study import evaluate
from creepage.progress import Progress, no_progress, part_of
from creepage.severity import scheme_of
from creepage.waveform import Samples

ImageFormat = Literal["png", "svg", "pdf"]

NUMBERS = (7, 8, 9, 10)
COMPARED = ("svm", "rf")
RATES = ("accuracy", "sensitivity", "specificity", "precision")
HATCHES = {"xst": "", "st": "//", "cwt": ".."}
#: The lowest and highest frequency in Hz, the rows and the columns.
VIEW = (10, 500, 99, 400)


@dataclass(frozen=True)
class PaperFigures:
    paths: list[Path]
    warnings: list[str]


@dataclass(frozen=True)
class _Typical:
    """The record that stands for a class."""

    title: str
    record: AnalysisRecord
    clean: AnalysisRecord | None


def write_paper_figures(
    campaign: Campaign,
    folder: Path,
    image_format: ImageFormat = "png",
    *,
    repeats: int = REPEATS,
    simulated: bool = False,
    replace: bool = False,
    progress: Progress = no_progress,
) -> PaperFigures:
    if folder.exists() and not folder.is_dir():
        raise CreepageError(f"{folder} is a file. Name a folder for the four figures.")
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"figure-{number}.{image_format}" for number in NUMBERS]
    for path in paths:
        check_writable(path, replace)
    methods = [f"{front}-{name}" for front in FRONT_ENDS for name in COMPARED]
    study = evaluate(
        campaign, methods, repeats=repeats, simulated=simulated, progress=part_of(progress, 0, 0.9)
    )
    progress(0.9, "Drawing")
    typical, mark = _typical_records(campaign, study), "SIMULATED. " * study.simulated
    figures = [
        plot_figure(study, "Training curve"),
        _waveforms(typical, mark),
        _spectra(typical, mark),
        _comparison(study),
    ]
    for figure, path in zip(figures, paths, strict=True):
        save_figure(figure, path, replace=replace)
    return PaperFigures(paths, study.warnings)


def _typical_records(campaign: Campaign, study: Study) -> list[_Typical]:
    """For each class, its middle coat under the condition that most records share."""
    every: list[Row] = [*labelled(campaign), *class_only(campaign)]
    rows = [row for row in every if row.simulated == study.simulated]
    counts, scheme = Counter(map(_condition, rows)), scheme_of(campaign)
    by_class = defaultdict(list)
    for row in sorted(rows, key=lambda row: ordering_esdd(row, scheme)):
        by_class[class_of(row, scheme)].append(row)

    def rank(row: Row) -> tuple[bool, int, tuple[float, float]]:
        return row.reference is not None, counts[_condition(row)], _condition(row)

    def read(capture: Capture) -> AnalysisRecord:
        return analysis_record(campaign.waveform(capture), capture.mains_hz)

    typical = []
    for name, members in by_class.items():
        best = max(map(rank, members))
        alike = [row for row in members if rank(row) == best]
        row = alike[len(alike) // 2]
        capture = row.capture
        air = "" if capture.humidity_pct is None else f", {capture.humidity_pct:.0f} %RH"
        esdd = f"{row.wash.esdd_mg_cm2:.3g} mg/cm², " if row.wash else ""
        title = f"{name}: {esdd}{describe_voltage(capture.voltage_kv)}{air} ({capture.id})"
        clean = read(row.reference) if row.reference else None
        typical.append(_Typical(title, read(capture), clean))
    return typical


def _condition(row: Row) -> tuple[float, float]:
    return row.capture.voltage_kv, round((row.capture.humidity_pct or 0) / 5)


def _milliamperes(record: AnalysisRecord) -> Samples:
    return (record.current - record.current.mean()) * 1e3


def _waveforms(typical: list[_Typical], mark: str) -> Figure:
    figure = Figure(figsize=(8, 0.8 + 1.7 * len(typical)), dpi=150, layout="constrained")
    figure.suptitle(f"{mark}Leakage current in each class")
    panels = figure.subplots(len(typical), sharex=True, sharey=True)
    for axes, each in zip(panels, typical, strict=True):
        current = _milliamperes(each.record)
        axes.plot(np.arange(len(current)) / each.record.rate * 1e3, current, linewidth=0.8)
        axes.set_title(each.title, loc="left", fontsize=10, parse_math=False)
        axes.set(ylabel="Current, mA", xmargin=0)
        axes.grid(alpha=0.3)
    panels[-1].set_xlabel("Time, ms")
    return figure


def _spectra(typical: list[_Typical], mark: str) -> Figure:
    """As in the paper, of five classes the second and the last two."""
    shown = [typical[1], *typical[-2:]] if len(typical) > 3 else typical
    views = {
        "|ST|, mA": [
            spectrogram(_milliamperes(each.record), each.record.rate, *VIEW, window=PAPER)
            for each in shown
        ]
    }
    if len(crossed := [_crossed(e.record, e.clean) for e in shown if e.clean]) == len(shown):
        views["|XST|, mA²"] = crossed
    figure = Figure(figsize=(1 + 4 * len(shown), 1 + 3 * len(views)), dpi=150, layout="constrained")
    figure.suptitle(f"{mark}Time–frequency spectra, with the paper's window")
    panels = figure.subplots(len(views), len(shown), sharex=True, sharey=True, squeeze=False)
    for row, (label, of_classes) in zip(panels, views.items(), strict=True):
        top = max(float(np.abs(view.values).max()) for view in of_classes)
        for axes, view in zip(row, of_classes, strict=True):
            mesh = axes.pcolormesh(
                view.times * 1e3,
                view.frequencies,
                np.abs(view.values),
                vmin=0,
                vmax=top,
                cmap="magma",
                rasterized=True,
            )
        figure.colorbar(mesh, ax=row, label=label, pad=0.02)
        row[0].set_ylabel("Frequency, Hz")
    for above, below, each in zip(panels[0], panels[-1], shown, strict=True):
        above.set_title(each.title, fontsize=9, parse_math=False)
        below.set_xlabel("Time, ms")
    return figure


def _crossed(record: AnalysisRecord, clean: AnalysisRecord) -> TimeFrequency:
    pair = _milliamperes(record), _milliamperes(clean)
    return cross_spectrogram(*pair, record.rate, *VIEW, window=PAPER)


def _comparison(study: Study) -> Figure:
    figure = Figure(figsize=(10, 4.2), dpi=150, layout="constrained")
    figure.suptitle(study.summary, fontsize=9, wrap=True)
    panels = figure.subplots(1, len(COMPARED), sharey=True)
    for axes, name in zip(panels, COMPARED, strict=True):
        for shift, (front, title) in enumerate(FRONT_ENDS.items(), -1):
            if score := study.methods.get(f"{front}-{name}"):
                heights = [100 * getattr(score, rate) for rate in RATES]
                places = np.arange(len(RATES)) + 0.28 * shift
                bars = axes.bar(places, heights, 0.26, label=title, hatch=HATCHES[front])
                axes.bar_label(bars, fmt="%.1f", fontsize=7)
        axes.set_xticks(range(len(RATES)), [rate.capitalize() for rate in RATES])
        axes.set(title=CLASSIFIERS[name], ylim=(0, 105))
    panels[0].set_ylabel("Held-out score, %")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
