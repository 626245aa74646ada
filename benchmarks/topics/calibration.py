"""ESDD, corrections, planning and reports."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import pint

from app.report.content.reports import Kind, Subject
from app.report.issuing import write_report
from benchmarks.measure import Row, best_time, in_command, in_library, in_process
from calibration.amend_labels import amend_washes
from calibration.typed_surface import TypedSurface
from calibration.wash import work_out
from creepage import open_campaign
from creepage.units import parse_quantity
from protocols.planning import plan
from tests.calibration.lab import coat, inputs

PEER_COMMAND = "import pint; print(pint.UnitRegistry().Quantity('702 uS/cm').to('S/m'))"


def rows(scratch: Path) -> Iterator[Row]:
    typed = [f"{value} uS/cm" for value in range(1000)]
    registry: pint.UnitRegistry[float] = pint.UnitRegistry()
    yield in_library(
        "Read typed quantities",
        "1,000",
        lambda: [parse_quantity(text, "S/m") for text in typed],
        ("pint", lambda: [registry.Quantity(text).m_as("S/m") for text in typed]),
    )
    wash = inputs()
    yield in_library("ESDD with its budget", "1 wash", lambda: work_out(wash))
    readings = "--conductivity 702uS/cm --temperature 23C --volume 100ml --area 900cm2"
    row = in_command(
        "ESDD", "1 wash", "esdd", *readings.split(), "--compensation", "off", repeats=3
    )
    pint_alone = min(in_process("-c", PEER_COMMAND)[0] for _ in range(3))
    yield replace(row, peer="pint, one conversion", peer_seconds=pint_alone)
    for coatings in (28, 275):
        yield from _campaign(scratch / f"calibration-{coatings}", coatings)


def _campaign(folder: Path, coatings: int) -> Iterator[Row]:
    size, pdf = f"{coatings} coatings, 1 s records", folder.with_suffix(".pdf")
    with open_campaign(folder, write=True) as campaign:
        with campaign.transaction():
            ids = [
                coat(campaign, 30 * salt, day, f"A{day % 6}", salt, samples=50_000)
                for day, salt in zip(range(coatings), cycle(range(5, 120, 7)))
            ]
        modes = cycle([TypedSurface(compensation=mode)] for mode in ("linear", "off"))
        yield in_library("Plan the campaign", size, lambda: plan(campaign))
        yield in_library(
            "Correct every wash",
            size,
            lambda: amend_washes(campaign, ids, next(modes), "timing"),
            repeats=1,
        )
        seconds = best_time(
            lambda: write_report(campaign, pdf, Subject(Kind.COATING, ids[0])), repeats=1
        )
        yield Row("Report of one coating", "library", size, seconds)
    yield in_command("Trace a row", size, "trace", "W000001", "--campaign", folder)
    yield in_command("Campaign report", size, "report", pdf, "--campaign", folder, "--replace")
