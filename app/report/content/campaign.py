"""The report of a campaign: its progress, labels and history, then a page for each coating."""

from collections.abc import Iterator

from app.report.content import history
from app.report.content.blocks import (
    Block,
    Chapter,
    Chart,
    Heading,
    Text,
    WaveformPlot,
    facts,
    figure,
    marked,
    section,
)
from app.report.content.coating import coating_summary, describe_specimen
from app.report.content.snapshot import CampaignSnapshot, grouped
from app.report.content.wetting import list_of_tests, verdicts
from calibration.register import when
from calibration.wash import STRADDLES, with_uncertainty
from creepage.campaign.records import UNKNOWN_TIME, Capture, Coating, Purpose, Status
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress
from creepage.text_table import NOTHING, TextTable
from protocols.planning import class_table, plan


def campaign_report(
    snapshot: CampaignSnapshot, progress: Progress = no_progress
) -> Iterator[Block]:
    campaign = snapshot.campaign
    tests = [c for c in snapshot.captures.values() if c.purpose == Purpose.TEST]
    labelled = {*snapshot.washes, *(id for id, c in snapshot.coatings.items() if c.stated_class)}
    rows = [c for c in tests if c.status == Status.ACCEPTED and c.coating in labelled]
    readable = []
    for done, capture in enumerate(rows):
        progress(done / len(rows), f"Reading {capture.id}")
        if not isinstance(snapshot.examined(capture), CreepageError):
            readable.append(capture)
    yield Chapter(f"Campaign {campaign.folder.name}")
    yield from verdicts(snapshot.wetting)
    yield from [Heading("Overview")] if snapshot.wetting.series else []
    yield _overview(snapshot, len(rows), len(tests))
    if damaged := len(rows) - len(readable):
        yield Text(f"{damaged} of the dataset's files cannot be read. See their coatings.", True)
    yield from list_of_tests(snapshot.wetting)
    planned = plan(campaign)
    yield from section("Classes", class_table(planned))
    yield Text(planned.advice)
    specimens = {id: describe_specimen(each) for id, each in snapshot.specimens.items()}
    yield from section("Specimens", facts(specimens))
    yield from _plots(snapshot, [each for each in readable if each.coating in snapshot.washes])
    header = ("Coating", "Specimen", "Coated", "NaCl g", "ESDD mg/cm²", "Class", "Dataset rows")
    by_coating = grouped(rows, lambda capture: capture.coating)
    labels = [
        _label_row(snapshot, each, by_coating[each.id]) for each in snapshot.coatings.values()
    ]
    yield from section("Coatings", TextTable(header, labels), "There are none yet.")
    if labels:
        yield Text("* The uncertainty reaches into another class.  ! The wash has another flag.")
    yield from history.register(campaign)
    yield from history.amendments(snapshot.amendments)
    yield from history.made_from(campaign)
    for coating in snapshot.coatings.values():
        yield from coating_summary(snapshot, coating)


def _overview(snapshot: CampaignSnapshot, rows: int, tests: int) -> TextTable:
    times = [each.at for each in (*snapshot.coatings.values(), *snapshot.washes.values())]
    times = [at for at in times if at != UNKNOWN_TIME]
    simulated = sum(coating.simulated for coating in snapshot.coatings.values())
    return facts(
        {
            "Period": f"{when(min(times))} to {when(max(times))}" if times else "",
            "Coatings": f"{len(snapshot.coatings)}, of which {len(snapshot.washes)} washed"
            + (f" and {simulated} SIMULATED" if simulated else ""),
            "Dataset rows": f"{rows} of {tests} test captures;"
            f" {len(snapshot.captures)} files in all",
            "Class scheme": f"{snapshot.scheme.name}. {snapshot.scheme.description}",
            "Identity": snapshot.campaign.uuid,
            "Going further": "Each coating has a page below. Its own report adds its waveforms,"
            " references, checksums and journal.",
        }
    )


def _plots(snapshot: CampaignSnapshot, captures: list[Capture]) -> Iterator[Block]:
    """Current against ESDD; then the waveforms of the lightest and of the heaviest coating."""
    if not captures:
        return

    def esdd(capture: Capture) -> float:
        return snapshot.washes[capture.coating or ""].esdd_mg_cm2

    def name(capture: Capture) -> str:
        return f"{capture.voltage_kv:g} kV{', simulated' if capture.simulated else ''}"

    series: dict[str, list[tuple[float, float]]] = {}
    for capture in sorted(captures, key=lambda each: each.voltage_kv):
        if not isinstance(found := snapshot.examined(capture), CreepageError):
            series.setdefault(name(capture), []).append((esdd(capture), found.metrics.rms_a * 1e3))
    bands = {name: snapshot.scheme.bounds(name) for name in snapshot.scheme.names}
    title = "Leakage current against ESDD"
    yield Chart(title, "ESDD (mg/cm²)", "RMS current (mA)", series, bands=bands)
    ends = [pick(captures, key=lambda c: (esdd(c), c.voltage_kv)) for pick in (min, max)]
    yield from (WaveformPlot(capture) for capture in {each.id: each for each in ends}.values())


def _label_row(
    snapshot: CampaignSnapshot, coating: Coating, rows: list[Capture]
) -> tuple[str, ...]:
    esdd, severity = NOTHING, coating.stated_class or NOTHING
    if wash := snapshot.washes.get(coating.id):
        esdd = with_uncertainty(wash.esdd_mg_cm2, wash.uncertainty_mg_cm2)
        marks = {"*" if flag.startswith(STRADDLES) else "!" for flag in wash.flags}
        severity = " ".join([snapshot.scheme.classify(wash.esdd_mg_cm2), *sorted(marks)])
    ids = ", ".join(capture.id for capture in rows) or NOTHING
    salt = figure(coating.nacl_g, form=".4g")
    return marked(coating), coating.specimen, when(coating.at)[:10], salt, esdd, severity, ids
