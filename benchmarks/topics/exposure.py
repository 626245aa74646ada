"""The series of five specimens that arc for 1,000 hours at 60 Hz, under a current limit."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, in_command, in_library, in_process
from creepage import open_campaign
from creepage.campaign.records import Coating, Entry, Outcome, Result, Run, Series, Specimen
from creepage.campaign.series_file import CHECKPOINT
from creepage.campaign.store import Campaign
from creepage.monitoring.analyser import BINS_MA, LeakageAnalyser
from creepage.monitoring.circuit import circuit_of_series
from creepage.monitoring.figures import Reading
from creepage.monitoring.monitor import Monitor
from creepage.monitoring.series import SeriesWriter, add_series
from creepage.monitoring.series_blocks import TICKS_PER_S, brief_type, encode
from creepage.monitoring.zoom import SeriesTrend
from protocols.recipes.recipe import load_recipe

HOURS, POSITIONS, HOUR_S, RATE, POINTS = 1000, 5, 3600, 6000, 1500
ALL, ONE = f"{POSITIONS} × {HOURS:,} h", f"1 × {HOURS:,} h"
SERIES = Series(
    run="",
    voltage_kv=4.5,
    mains_hz=60,
    series_ohm=33_000,
    shunt_ohm=50,
    current_gain=0.02,
    voltage_gain=1000,
    bins_ma=list(BINS_MA),
    every_cycle=False,
    continuous=True,
    at_supply=True,
    limit_ma=60,
    limit_s=2,
)
BENCH = {"mains_hz": 60, "series_ohm": 33_000, "shunt_ohm": 50}
_RESUME = """
import sys
from creepage import open_campaign
from creepage.campaign.records import Run
from creepage.monitoring.series import stored_series
with open_campaign(sys.argv[1]) as campaign:
    for run in campaign.all(Run):
        stored = stored_series(campaign, run.id, past_damage=True)
        stored.counted(), stored.losses()
"""


def arcing_minute() -> list[Reading]:
    angle = 2 * np.pi * SERIES.mains_hz * np.arange(61 * RATE) / RATE
    peaks = np.random.default_rng(0).uniform(0.002, 0.08, int(angle[-1] / np.pi) + 1)
    amperes = peaks[(angle // np.pi).astype(int)] * np.sin(angle) ** 3
    analyser = LeakageAnalyser(RATE, 1, BINS_MA, SERIES.mains_hz)
    return analyser.add(amperes, 6364 * np.sin(angle))[1:]


def store_position(campaign: Campaign, position: int, minute: list[Reading]) -> None:
    """The same minute over and over, with a checkpoint for each quarter of an hour."""
    specimen = campaign.add(Specimen(id=f"P{position}", kind="plate")).id
    coating, recipe = campaign.add(Coating(specimen=specimen)).id, load_recipe("inclined-plane")
    run = Run(specimen=specimen, recipe=recipe.model_dump(), bench=BENCH, exposure="X0001")
    run = campaign.add(replace(run, position=position))
    series = add_series(campaign, replace(SERIES, run=run.id, position=position))
    writer, monitor = SeriesWriter(campaign, series, coating), Monitor(circuit_of_series(series))
    results = [monitor.add_readings(at, [each]) for at, each in enumerate(minute)]
    blocks = b"".join(encode(each, 4.5, series, every_cycle=False) for each in results)
    briefs = np.frombuffer(blocks * 60, brief_type(series)).copy()
    size = briefs.itemsize
    for start_s in range(0, HOURS * HOUR_S, HOUR_S):
        briefs["ticks"] = TICKS_PER_S * np.arange(start_s, start_s + HOUR_S)
        content = briefs.tobytes()
        writer.file.append(*(content[at : at + size] for at in range(0, len(content), size)))
        for _ in range(4):
            campaign.log(Entry(run.id, "", CHECKPOINT, 0, "", {"sizes": writer.sizes}))
    writer.append([])  # It brings the summary up to date.
    planned = {"under_voltage_s": HOURS * HOUR_S, "planned_s": HOURS * HOUR_S, "gaps": 0}
    judged = {"gap_s": 0, "interruptions": 0, "withstood_kv": 4.5, "flashovers_allowed": 0}
    summary = monitor.totals() | planned | judged | {"end": "time limit", "reason": ""}
    campaign.add(
        Outcome(
            run=run.id, coating=coating, voltage_kv=4.5, result=Result.WITHSTOOD, summary=summary
        )
    )


def rows(scratch: Path) -> Iterator[Row]:
    folder, minute = scratch / "campaign", arcing_minute()
    for name, series in (("a limit", SERIES), ("no limit", replace(SERIES, limit_ma=None))):

        def record(series: Series = series) -> None:
            monitor = Monitor(circuit_of_series(series))
            for at in range(1000):
                result = monitor.add_readings(at, [minute[at % 60]])
                encode(result, 4.5, series, every_cycle=False)

        yield in_library("Judge and encode", f"1,000 s, {name}", record, repeats=3)
    with open_campaign(folder, write=True) as campaign, campaign.transaction():
        for position in range(1, POSITIONS + 1):
            store_position(campaign, position, minute)
    megabytes = sum(path.stat().st_size for path in folder.glob("*/T0001.*")) / 1e6
    yield from _reading(folder, f"5 × {HOURS:,} h, {megabytes:.1f} MB each")


def _reading(folder: Path, size: str) -> Iterator[Row]:
    def open_all() -> None:
        with open_campaign(folder) as campaign:
            for run in campaign.all(Run):
                SeriesTrend(campaign, run).between(0, HOURS * HOUR_S, POINTS)

    def open_without_summaries() -> None:
        shutil.rmtree(folder / "cache")
        open_all()

    yield in_library("Open the trends", size, open_all, repeats=3)
    yield in_library("The same, once, if `cache/` is gone", ALL, open_without_summaries, repeats=1)
    with open_campaign(folder) as campaign:
        trends = [SeriesTrend(campaign, run) for run in campaign.all(Run)]

        def zoom(span_s: float) -> Row:
            from_s = (HOURS * HOUR_S - span_s) / 2

            def views() -> None:
                for trend in trends:
                    trend.between(from_s, from_s + span_s, POINTS)

            return in_library("Zoom, at the slowest width", f"5 × {span_s:,.0f} s", views)

        yield max(map(zoom, np.geomspace(1, HOURS * HOUR_S, 60)), key=lambda row: row.seconds)
    yield Row("Count all again, to resume", "library", ALL, *in_process("-c", _RESUME, folder))
    where = ("--campaign", folder)
    report = ("report", folder.parent / "all.pdf", "--exposure=X0001")
    yield in_command("Report", ALL, *report, *where)
    amend = ("amend", "shunt", "--was=50 ohm", "--to=45 ohm", "--position=2", "--reason=Measured")
    yield in_command("Correct one shunt", ONE, *amend, *where)
    yield in_command(
        "Export as Parquet", ONE, "export-series", "R0001", folder.parent / "a.parquet", *where
    )
