"""The report of a campaign: its progress, ESDDs and history, then a page for each coating."""

from collections import Counter
from collections.abc import Iterator, Sequence

from app.report.content import history
from app.report.content.amendments import amendments
from app.report.content.blocks import (
    Block,
    Chapter,
    Chart,
    Text,
    WaveformPlot,
    facts,
    figure,
    listed,
    marked,
    section,
)
from app.report.content.captures import climate_of
from app.report.content.coating import coating_summary, describe_specimen, photos_of
from app.report.content.snapshot import CampaignSnapshot, grouped
from app.report.content.wetting import list_of_tests
from calibration.register import when
from calibration.wash import STRADDLES, with_uncertainty
from creepage.campaign.records import Capture, Coating, Equipment, Purpose
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.name_lists import some
from creepage.progress import Progress, no_progress
from creepage.text_table import NOTHING, TextTable

MOST_NAMED, MOST_CHARTS = 12, 6


def campaign_report(
    snapshot: CampaignSnapshot, progress: Progress = no_progress
) -> Iterator[Block]:
    campaign = snapshot.campaign
    rows = list(filter(snapshot.is_in_dataset, snapshot.captures.values()))
    readable = []
    for done, capture in enumerate(rows):
        progress(done / len(rows), f"Reading {capture.id}")
        if not isinstance(snapshot.examined(capture), CreepageError):
            readable.append(capture)
    yield Chapter("The campaign in detail")
    if damaged := len(rows) - len(readable):
        yield Text(f"{damaged} of the dataset's files cannot be read. See their coatings.", True)
    yield from list_of_tests(snapshot.wetting.tests)
    yield from _classes(snapshot)
    specimens = {id: describe_specimen(each) for id, each in snapshot.specimens.items()}
    yield from section("Specimens", facts(specimens))
    for specimen in snapshot.specimens:
        yield from photos_of(snapshot, specimen)
    yield from _plots(snapshot, [each for each in readable if each.coating in snapshot.washes])
    header = ("Coating", "Specimen", "Coated", "NaCl g", "ESDD mg/cm²", "Class", "Dataset rows")
    by_coating = grouped(rows, lambda capture: capture.coating)
    esdds = [
        _coating_row(snapshot, each, by_coating[each.id]) for each in snapshot.coatings.values()
    ]
    yield from section("Coatings", TextTable(header, esdds), "There are none yet.")
    if any(wash.flags for wash in snapshot.washes.values()):
        yield Text("* The uncertainty reaches into another class.  ! The wash has another flag.")
    yield from history.register(campaign)
    yield from amendments(snapshot.amendments)
    yield from history.made_from(campaign, reports=False)
    # An empty register is stated above. Saying so again would cost each coating a second page.
    has_equipment = bool(campaign.all(Equipment))
    for coating in snapshot.coatings.values():
        yield from coating_summary(snapshot, coating, equipment=has_equipment)


def overview(snapshot: CampaignSnapshot) -> TextTable:
    tests = [each for each in snapshot.captures.values() if each.purpose == Purpose.TEST]
    rows = list(filter(snapshot.is_in_dataset, tests))
    voltages = {each.voltage_kv for each in rows}
    voltages |= {test.outcome.voltage_kv for test in snapshot.wetting.tests}
    climates = dict.fromkeys(filter(None, map(climate_of, rows)))
    counts = (f"{count} in {name}" for name, count in _count_by_class(snapshot).items() if count)
    outcomes = (test.outcome for test in snapshot.wetting.tests)
    records = (*snapshot.coatings.values(), *snapshot.washes.values(), *outcomes)
    times = [each.at for each in records if snapshot.is_dated(each)]
    simulated = sum(coating.simulated for coating in snapshot.coatings.values())
    return facts(
        {
            "Period": f"{when(min(times))} to {when(max(times))}" if times else "",
            "Specimens": _first_few(list(snapshot.specimens)),
            "Voltages": _first_few(list(map(describe_voltage, sorted(voltages)))),
            "Climates set": _first_few(list(climates)),
            "Coatings": f"{len(snapshot.coatings)}, of which {len(snapshot.washes)} washed"
            + (f" and {simulated} SIMULATED" if simulated else ""),
            "Classes": listed(*counts),
            "Dataset rows": f"{len(rows)} of {len(tests)} test captures" if tests else "",
            "Class scheme": f"{snapshot.scheme.name}. {snapshot.scheme.description}",
            "Campaign id": snapshot.campaign.uuid,
        }
    )


def _count_by_class(snapshot: CampaignSnapshot) -> Counter[str]:
    """Each class of the scheme, and then any other label, such as that of a gap between two."""
    stated = {id: each.stated_class for id, each in snapshot.coatings.items() if each.stated_class}
    washed = {id: snapshot.scheme.classify(w.esdd_mg_cm2) for id, w in snapshot.washes.items()}
    counts = Counter(dict.fromkeys(snapshot.scheme.names, 0))
    counts.update((stated | washed).values())
    return counts


def _classes(snapshot: CampaignSnapshot) -> Iterator[Block]:
    scheme, counts = snapshot.scheme, _count_by_class(snapshot)
    rows = [
        (name, scheme.describe(name) if name in scheme.names else NOTHING, str(count))
        for name, count in counts.items()
        if counts.total()
    ]
    return section("Classes", TextTable(("Class", "ESDD mg/cm²", "Coatings"), rows))


def _first_few(names: Sequence[str]) -> str:
    return some(names, MOST_NAMED, "; ")


def _plots(snapshot: CampaignSnapshot, captures: list[Capture]) -> Iterator[Block]:
    """Current against ESDD; then the waveforms of the lightest and of the heaviest coating."""
    if not captures:
        return

    def esdd(capture: Capture) -> float:
        return snapshot.washes[capture.coating or ""].esdd_mg_cm2

    def name(capture: Capture) -> str:
        return f"{describe_voltage(capture.voltage_kv)}{', simulated' if capture.simulated else ''}"

    bands = {name: snapshot.scheme.bounds(name) for name in snapshot.scheme.names}
    # The current depends on the humidity as much as on the salt, so climates are kept apart.
    climates = sorted(grouped(captures, climate_of).items(), key=lambda each: -len(each[1]))
    for climate, own in climates[:MOST_CHARTS]:
        series: dict[str, list[tuple[float, float]]] = {}
        for each in sorted(own, key=lambda each: each.voltage_kv):
            if not isinstance(found := snapshot.examined(each), CreepageError):
                series.setdefault(name(each), []).append((esdd(each), found.metrics.rms_a * 1e3))
        title = "Leakage current against ESDD" + f" at {climate}" * bool(climate)
        yield Chart(title, "ESDD (mg/cm²)", "RMS current (mA)", series, bands=bands)
    if len(climates) > MOST_CHARTS:
        yield Text(f"These are the {MOST_CHARTS} commonest of {len(climates)} climates.")
    ends = [pick(captures, key=lambda c: (esdd(c), c.voltage_kv)) for pick in (min, max)]
    yield from (WaveformPlot(capture) for capture in {each.id: each for each in ends}.values())


def _coating_row(
    snapshot: CampaignSnapshot, coating: Coating, rows: list[Capture]
) -> tuple[str, ...]:
    esdd, severity = NOTHING, coating.stated_class or NOTHING
    if wash := snapshot.washes.get(coating.id):
        esdd = with_uncertainty(wash.esdd_mg_cm2, wash.uncertainty_mg_cm2)
        marks = {"*" if flag.startswith(STRADDLES) else "!" for flag in wash.flags}
        severity = " ".join([snapshot.scheme.classify(wash.esdd_mg_cm2), *sorted(marks)])
    ids = ", ".join(capture.id for capture in rows) or NOTHING
    salt = figure(coating.nacl_g, form=".4g")
    day = when(coating.at)[:10] if snapshot.is_dated(coating) else "unknown"
    return marked(coating), coating.specimen, day, salt, esdd, severity, ids
