"""The records and the working behind one coating or one capture."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from app.report.content import history
from app.report.content.amendments import amendments
from app.report.content.blocks import (
    Block,
    Chapter,
    Heading,
    Photos,
    Text,
    WaveformPlot,
    Working,
    facts,
    figure,
    listed,
    marked,
    section,
)
from app.report.content.captures import capture_figures, humidity_chart, spread_over
from app.report.content.snapshot import CampaignSnapshot, grouped
from app.report.content.wetting import current_trend, wetting_test
from calibration.uncertainty import budget, budget_lines, budget_table
from calibration.wash import with_uncertainty
from calibration.wash_inputs import WashInputs
from calibration.working import working_lines, working_table
from creepage.campaign.records import (
    Capture,
    Coating,
    Purpose,
    Record,
    Run,
    Series,
    Specimen,
    Status,
    Wash,
)
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.overvoltage import describe_curve
from creepage.text_table import NOTHING, TextTable
from protocols.journal.events import ClimateRead, Warned
from protocols.journal.history import History

#: The newest of a specimen.
MOST_PHOTOS = 3
#: A test of weeks keeps thousands of waveforms.
MOST_FILES = 1000


def coating_summary(
    snapshot: CampaignSnapshot, coating: Coating, *, equipment: bool = True
) -> Iterator[Block]:
    """Conditions, figures and the ESDD working: about a page."""
    wash, captures = snapshot.washes.get(coating.id), snapshot.captures_of[coating.id]
    tests = [capture for capture in captures if capture.purpose == Purpose.TEST]
    if snapshot.is_of_long_test(coating):
        yield Chapter(f"Long test of {coating.specimen}{' (SIMULATED)' * coating.simulated}")
        yield facts(
            {"Specimen": named_specimen(snapshot, coating.specimen), "Wetting": coating.note}
        )
    else:
        yield Chapter(f"Coating {marked(coating)}")
        yield _conditions(snapshot, coating)
    yield from (Text(doubt, warning=True) for doubt in doubts_about(snapshot, coating))
    yield from history.departures(snapshot, coating)
    yield from capture_figures(snapshot, tests)
    kept = [each for each in captures if each.purpose == Purpose.MONITOR]
    for flag in dict.fromkeys(flag for each in kept for flag in each.flags):
        flagged = [each.id for each in kept if flag in each.flags]
        yield Text(f"{history.in_short(flagged)}: {flag}", True)
    for test in snapshot.tests_of[coating.id]:
        yield from wetting_test(test)
    if wash:
        yield from _working(wash)
    if equipment:
        yield from history.equipment_used([*captures, *([wash] if wash else [])])


def doubts_about(snapshot: CampaignSnapshot, coating: Coating) -> list[str]:
    """The flags of its wash, and the warnings given while it was tested."""
    wash = snapshot.washes.get(coating.id)
    warned = history.logged(snapshot, snapshot.runs_of(coating.id), Warned)
    doubts = [*(wash.flags if wash else ()), *(each.event.text for each in warned)]
    return [doubt for doubt in dict.fromkeys(doubts) if doubt]


def coating_report(
    snapshot: CampaignSnapshot, coating: Coating, *, plots: bool = True
) -> Iterator[Block]:
    records, runs = snapshot.records_of(coating), snapshot.runs_of(coating.id)
    captures = [record for record in records if isinstance(record, Capture)]
    yield from coating_summary(snapshot, coating)
    for test in snapshot.tests_of[coating.id] if plots else ():
        yield from current_trend(snapshot, test.outcome)
    yield from humidity_chart(snapshot, coating) if plots else ()
    yield from photos_of(snapshot, coating.specimen) if plots else ()
    yield from history.climate(snapshot, runs)
    yield from capture_figures(
        snapshot, [c for c in captures if c.coating is None], "Clean references"
    )
    drawn = [c for c in captures if c.status == Status.ACCEPTED and c.purpose != Purpose.SETTLING]
    for capture in spread_over(drawn):
        if plots and not isinstance(snapshot.examined(capture), CreepageError):
            yield WaveformPlot(capture)
    yield from _provenance(snapshot, records)
    for run in runs:
        yield from history.journal(snapshot, run)


def trace(snapshot: CampaignSnapshot, id: str) -> Iterator[Block]:
    """Every record that a capture, a coating or a wash depends on."""
    capture, coating = _find(snapshot, id)
    if capture:
        yield Chapter(f"Capture {marked(capture)}")
        yield _capture_facts(snapshot, capture)
        yield from capture_figures(snapshot, [capture], "Figures")
    if coating:
        yield from coating_report(snapshot, coating, plots=False)
    elif capture:
        yield from history.equipment_used([capture])
        yield from _provenance(snapshot, _records_of_clean(snapshot, capture))
        yield from history.journal(snapshot, snapshot.runs[capture.run]) if capture.run else ()


def trace_records(snapshot: CampaignSnapshot, id: str) -> dict[str, Any]:
    """The content of `trace` as data: table → its records, with amendments and journals."""
    capture, coating = _find(snapshot, id)
    records = snapshot.records_of(coating) if coating else _records_of_clean(snapshot, capture)
    tables = grouped(records, lambda record: record.table)
    runs = [record for record in records if isinstance(record, Run)]
    return {str(table): list(map(asdict, found)) for table, found in tables.items()} | {
        "amendments": list(map(asdict, snapshot.amendments_of(records))),
        "journal": [
            asdict(entry) for run in runs for entry in History(snapshot.campaign, run).entries()
        ],
        "class_scheme": snapshot.scheme.model_dump(),
    }


def _records_of_clean(snapshot: CampaignSnapshot, capture: Capture | None) -> list[Record]:
    assert capture is not None
    run = [snapshot.runs[capture.run]] if capture.run else []
    return [snapshot.specimens[capture.specimen], capture, *run]


def _find(snapshot: CampaignSnapshot, id: str) -> tuple[Capture | None, Coating | None]:
    if capture := snapshot.captures.get(id):
        return capture, snapshot.coatings.get(capture.coating or "")
    washed = (wash.coating for wash in snapshot.washes.values() if wash.id == id)
    coated = History(snapshot.campaign, snapshot.runs[id]).coating if id in snapshot.runs else None
    if coating := snapshot.coatings.get(coated or next(washed, id)):
        return None, coating
    if id in snapshot.runs:
        raise CreepageError(f"Run {id} has no coating. Give the id of one of its captures.")
    raise CreepageError(f"The campaign has no capture, coating or wash {id!r}. Check the id.")


def _conditions(snapshot: CampaignSnapshot, coating: Coating) -> TextTable:
    wash = snapshot.washes.get(coating.id)
    esdd, severity = "Not washed yet", ""
    if coating.stated_class:
        esdd, severity = "Not known", f"{coating.stated_class}, as it was imported"
    if wash:
        esdd = describe_esdd(wash)
        severity = (
            f"{snapshot.scheme.classify(wash.esdd_mg_cm2)}, in the scheme “{snapshot.scheme.name}”"
        )
    return facts(
        {
            "ESDD": esdd,
            "Class": severity,
            "NSDD": figure(wash.nsdd_mg_cm2 if wash else None, "mg/cm²", ".3g"),
            "Specimen": named_specimen(snapshot, coating.specimen),
            "Slurry": describe_slurry(coating),
            "Coated": listed(snapshot.signed(coating), coating.location, coating.note),
            "Dried": _drying(snapshot, coating),
            "Washed": listed(marked(wash), snapshot.signed(wash), wash.note) if wash else "",
        }
    )


def _drying(snapshot: CampaignSnapshot, coating: Coating) -> str:
    # An imported coating has only the time of its import, so its drying time is unknown.
    times = [capture.at for capture in snapshot.captures_of[coating.id] if capture.run]
    lasted = (
        f"{(min(times) - coating.at) / 3600:.1f} h to the first capture"
        if times and snapshot.is_dated(coating)
        else ""
    )
    readings = history.logged(snapshot, snapshot.runs_of(coating.id), ClimateRead, step="dry")
    return listed(lasted, *(history.measured_climate(readings) if readings else ()))


def photos_of(snapshot: CampaignSnapshot, specimen: str) -> Iterator[Block]:
    if photos := snapshot.photos[specimen]:
        yield Photos(photos[-MOST_PHOTOS:])


def describe_specimen(specimen: Specimen) -> str:
    return listed(
        specimen.kind,
        specimen.maker,
        specimen.model,
        specimen.serial_number and f"serial number {specimen.serial_number}",
        specimen.housing,
        _rating(specimen.rated_kv, "rated"),
        _rating(specimen.continuous_kv, "continuous"),
        describe_curve(specimen.overvoltage_curve),
        figure(specimen.creepage_mm, "mm creepage"),
        figure(specimen.area_cm2, "cm² washed"),
        specimen.note,
    )


def _rating(kilovolts: float | None, name: str) -> str:
    return "" if kilovolts is None else f"{describe_voltage(kilovolts)} {name}"


def describe_esdd(wash: Wash) -> str:
    esdd = with_uncertainty(wash.esdd_mg_cm2, wash.uncertainty_mg_cm2)
    return f"{esdd} mg/cm²{' (k = 2)' if wash.uncertainty_mg_cm2 else ''}"


def describe_slurry(coating: Coating) -> str:
    return listed(
        figure(coating.nacl_g, "g NaCl", ".4g"),
        figure(coating.kaolin_g, "g kaolin"),
        figure(coating.water_ml, "ml water"),
    )


def named_specimen(snapshot: CampaignSnapshot, id: str) -> str:
    return f"{id}: {describe_specimen(snapshot.specimens[id])}"


def _working(wash: Wash) -> Iterator[Block]:
    if not wash.inputs:
        yield Heading("ESDD working")
        yield Text("This ESDD was imported without its readings, so it has no working.")
        return
    inputs = WashInputs.from_json(wash.inputs)
    sources = budget(inputs)
    for title, lines, table in (
        ("ESDD working", working_lines(inputs), working_table(inputs)),
        ("Uncertainty of the ESDD", budget_lines(sources), budget_table(sources)),
    ):
        yield from (Heading(title, len(table.rows)), Working(list(lines), table))


def _capture_facts(snapshot: CampaignSnapshot, capture: Capture) -> TextTable:
    clean = snapshot.references.of(capture) if capture.coating else None
    return facts(
        {
            "Taken": listed(snapshot.signed(capture), capture.run or "", capture.step),
            "Use": listed(capture.purpose, capture.status, capture.status_reason),
            "Specimen": named_specimen(snapshot, capture.specimen),
            "Coating": capture.coating or "none: the specimen was clean",
            "Clean reference": clean.id if clean else "",
            "Source": listed(capture.source, capture.source_sha256 or ""),
            "Record": f"{capture.samples} samples at {1 / capture.interval_s:.6g} Hz",
            "File": str(snapshot.campaign.capture_path(capture.id)),
            "Note": capture.note,
        }
    )


def _provenance(snapshot: CampaignSnapshot, records: Sequence[Record]) -> Iterator[Block]:
    captures = [record for record in records if isinstance(record, Capture)]
    washes = [record for record in records if isinstance(record, Wash)]
    rows = [
        (
            each.id,
            each.purpose if each.status == Status.ACCEPTED else each.status,
            figure(each.shunt_ohm, form=".6g"),
            figure(each.current_gain, form=".6g", scale=1e3),
            figure(each.voltage_gain, form=".6g"),
            each.sha256,
        )
        for each in captures[:MOST_FILES]
    ]
    header = ("Capture", "Use", "Shunt Ω", "mA/unit", "Divider", "SHA-256 of its file")
    yield from section("Files and scaling", TextTable(header, rows))
    if len(captures) > MOST_FILES:
        yield Text(
            f"These are the first of {len(captures)} files. `creepage trace --json` lists all."
        )
    series = [record for record in records if isinstance(record, Series)]
    if series and not captures:
        yield Heading("Files and scaling")
    for each in series:
        divider = f", and a divider of {each.voltage_gain:.6g}" if each.voltage_gain else ""
        yield Text(
            f"Series {each.id} of run {each.run} is read with a shunt of {each.shunt_ohm:.6g} Ω"
            f" ({each.current_gain * 1e3:.6g} mA/V){divider}."
        )
    sources = dict.fromkeys(capture.source or NOTHING for capture in captures)
    yield from [Text(f"Recorded by or imported from: {'; '.join(sources)}")] if captures else []
    for wash in (wash for wash in washes if wash.inputs):
        before = [check for check in snapshot.checks if check.at <= wash.at]
        after = snapshot.checks[len(before) :]
        yield from history.checks(
            "Meter checks on either side of the wash", before[-1:] + after[:1]
        )
    scheme = [each for each in snapshot.amendments if each.table == "settings"]
    yield from amendments([*snapshot.amendments_of(records), *scheme])
