"""Reading back long wetting tests: a day with every cycle, and 1,000 hours in brief."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, in_command, in_library
from benchmarks.wetting import PROCEDURE_B, WettingTest
from creepage import open_campaign
from creepage.campaign.records import (
    Capture,
    Coating,
    Outcome,
    Purpose,
    Result,
    Run,
    Series,
    Specimen,
)
from creepage.campaign.series_file import check_series, series_path
from creepage.monitoring.record import RecordResult
from creepage.monitoring.series import SeriesWriter, add_series
from creepage.monitoring.series_blocks import brief_type, encode
from protocols.engine.wetting_course import wetting_course
from protocols.recipes.recipe import load_recipe

HOUR_S = 3600
BENCH = {"mains_hz": 50.0, "series_ohm": 400.0, "shunt_ohm": 10.0}
GAINS = {"current_gain": 0.1, "voltage_gain": 1000.0}


def store_test(folder: Path, hours: int, *, every_cycle: bool) -> None:
    """One simulated minute, over and over, with a waveform for each minute of the first day."""
    test, recipe = WettingTest(PROCEDURE_B, 8, 0), load_recipe("insulator-b")
    minute = list(islice(test.run(1, 0, 5000), 60))
    waveform = test.record(0.1, 5000)
    with open_campaign(folder, write=True) as campaign, campaign.transaction():
        specimen = campaign.add(Specimen(id="I1", kind="insulator")).id
        coating = campaign.add(Coating(specimen=specimen)).id
        run = campaign.add(Run(specimen=specimen, recipe=recipe.model_dump(), bench=BENCH)).id
        settings = {"run": run, "voltage_kv": 8, "shunt_ohm": 10.0, **GAINS}
        series = Series(
            **BENCH | settings,  # type: ignore[arg-type]
            bins_ma=test.monitor.bins_ma,
            every_cycle=every_cycle,
        )
        _fill(SeriesWriter(campaign, add_series(campaign, series), coating), minute, hours)
        kept = Capture(**settings, specimen=specimen, coating=coating, purpose=Purpose.MONITOR)  # type: ignore[arg-type]
        for at in range(0, 24 * HOUR_S, 60):
            campaign.add_capture(replace(kept, at=series.at + at), waveform)
        totals = test.monitor.totals()
        campaign.add(
            Outcome(run=run, coating=coating, voltage_kv=8, result=Result.WITHSTOOD, summary=totals)
        )


def _fill(writer: SeriesWriter, minute: list[RecordResult], hours: int) -> None:
    series = writer.series
    in_brief = b"".join(encode(result, 8, series, every_cycle=False) for result in minute)
    briefs = np.frombuffer(in_brief * 60, brief_type(series)).copy()
    for start_s in range(0, hours * HOUR_S, HOUR_S):
        if series.every_cycle:
            results = (replace(minute[at % 60], time_s=start_s + at) for at in range(HOUR_S))
            writer.file.append(*(encode(each, 8, series, every_cycle=True) for each in results))
        else:
            briefs["ticks"] = 100 * np.arange(start_s, start_s + HOUR_S)
            writer.file.append(*(brief.tobytes() for brief in briefs))


def rows(scratch: Path) -> Iterator[Row]:
    for hours in (24, 1000):
        yield from _rows_of(scratch / str(hours), hours)
    amend = ("amend", "shunt", "--was=10 ohm", "--to=9 ohm", "--reason=Measured", "--campaign")
    yield in_command("Correct the shunt", "24 h", *amend, scratch / "24")


def _rows_of(folder: Path, hours: int) -> Iterator[Row]:
    store_test(folder, hours, every_cycle=hours <= 24)
    size = f"{hours:,} h, {series_path(folder, 'T0001').stat().st_size / 1e6:.0f} MB"

    def course() -> None:
        with open_campaign(folder) as campaign:
            wetting_course(campaign, "R0001")

    def check() -> None:
        with open_campaign(folder) as campaign:
            check_series(campaign, campaign.get(Series, "T0001"))

    yield in_library("Open its trend, surges and events", size, course, repeats=2)
    yield in_library("Check its series file", size, check, repeats=2)
    yield in_command("Trace", size, "trace", "C0001", "--campaign", folder)
