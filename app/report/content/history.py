"""Who did what and when: journals, climate, equipment and checks."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from app.report.content.blocks import Block, Text, section
from app.report.content.run_settings import run_settings
from app.report.content.snapshot import CampaignSnapshot, grouped
from calibration.meter_check import describe_check
from calibration.register import equipment_at, local_time, when
from creepage.campaign.products import products, staleness
from creepage.campaign.records import Capture, Check, Coating, Equipment, Run, Wash
from creepage.campaign.store import Campaign
from creepage.text_table import NOTHING, TextTable
from protocols.journal.events import AlertChanged, ClimateRead, Logged, RecordsMissed, StepChanged
from protocols.journal.history import E, History

MOST_ENTRIES = 500


def logged(
    snapshot: CampaignSnapshot, runs: Sequence[Run], kind: type[E], **equal: str
) -> list[Logged[E]]:
    return [each for run in runs for each in History(snapshot.campaign, run).all(kind, **equal)]


def step_changes(snapshot: CampaignSnapshot, coating: Coating) -> list[Logged[StepChanged]]:
    return logged(snapshot, snapshot.runs_of(coating.id), StepChanged)


def departures(snapshot: CampaignSnapshot, coating: Coating) -> Iterator[Block]:
    rows = [(when(e.at), e.operator, e.event.text) for e in step_changes(snapshot, coating)]
    table = TextTable(("When", "Who", "What, and why"), rows)
    return section("Steps retaken, added, repeated or skipped", table)


def climate(snapshot: CampaignSnapshot, runs: Sequence[Run]) -> Iterator[Block]:
    steps = grouped(logged(snapshot, runs, ClimateRead), lambda each: (each.run, each.step))
    rows = [
        (
            own[0].step,
            when(own[0].at),
            f"{(own[-1].at - own[0].at) / 60:.0f}",
            str(len(own)),
            *measured_climate(own),
        )
        for own in steps.values()
    ]
    header = ("Step", "From", "Minutes", "Readings", "Mean temperature", "Mean humidity")
    return section("Climate as measured", TextTable(header, rows))


def measured_climate(readings: Sequence[Logged[ClimateRead]]) -> Iterator[str]:
    temperatures = [reading.event.temperature_c for reading in readings]
    humidities = [reading.event.humidity_pct for reading in readings]
    for values, unit in ((temperatures, "°C"), (humidities, "%RH")):
        span = f" ({min(values):.1f} to {max(values):.1f})" if max(values) > min(values) else ""
        yield f"{sum(values) / len(values):.1f} {unit}{span}"


def journal(snapshot: CampaignSnapshot, run: Run) -> Iterator[Block]:
    entries, left_out = History(snapshot.campaign, run).in_words(), 0
    if len(entries) > MOST_ENTRIES:
        kept = [
            each for each in entries if not isinstance(each.event, AlertChanged | RecordsMissed)
        ]
        entries, left_out = kept, len(entries) - len(kept)
    rows = [(f"{local_time(e.at):%Y-%m-%d %H:%M:%S}", e.operator, e.event.text) for e in entries]
    yield from section(f"Journal of run {run.id}", TextTable(("When", "Who", "What"), rows))
    if left_out:
        yield Text(
            f"It also has {left_out} gaps and changes of the warning, which are left out here."
        )
    yield from run_settings(run)


def equipment_used(records: Iterable[Capture | Wash]) -> Iterator[Block]:
    """The equipment as it was at the time, from each record's own copy of the register."""
    users: dict[tuple[str, ...], list[str]] = {}
    for record in records:
        for role, entry in record.equipment.items():
            if isinstance(record, Wash) == (role in ("meter", "balance", "thermometer")):
                users.setdefault(_equipment_row(role, entry), []).append(record.id)
    rows = [(*row, in_short(ids)) for row, ids in users.items()]
    table = TextTable(("Role", "Equipment", "Certificate", "Due", "Used for"), rows)
    return section("Equipment at the time", table, "No equipment was registered.")


def in_short(ids: Sequence[str]) -> str:
    return ", ".join(ids) if len(ids) <= 8 else f"{len(ids)} records, from {ids[0]} to {ids[-1]}"


def _equipment_row(role: str, entry: dict[str, Any]) -> tuple[str, ...]:
    due = f"{entry['due']} OVERDUE" if entry.get("overdue") else entry["due"]
    return role, entry["name"], entry["certificate"] or NOTHING, due or NOTHING


def checks(title: str, made: Iterable[Check]) -> Iterator[Block]:
    rows = [(each.id, when(each.at), each.operator, describe_check(each)) for each in made]
    return section(title, TextTable(("Check", "When", "Who", "Result"), rows), "None is recorded.")


def register(campaign: Campaign) -> Iterator[Block]:
    """Every entry and every meter check, past and present."""
    serving = {entry["id"]: entry for entry in equipment_at(campaign, time.time()).values()}
    rows = [
        (
            each.id,
            *_equipment_row(each.role, serving.get(each.id) or vars(each)),
            when(each.at),
            "in service" if each.id in serving else "not in service",
        )
        for each in campaign.all(Equipment)
    ]
    header = ("Entry", "Role", "Equipment", "Certificate", "Due", "From", "Now")
    yield from section("Equipment register", TextTable(header, rows), "No equipment is registered.")
    yield from checks("Meter checks", campaign.all(Check, role="meter"))


def made_from(campaign: Campaign, *, reports: bool = True) -> Iterator[Block]:
    """A report leaves out the other reports, whose files may name other customers."""
    rows = []
    for each in (each for each in products(campaign) if reports or not each.number):
        why = staleness(campaign, each)
        kind = f"{each.kind} {each.number}".rstrip()
        rows.append((kind, when(each.at), each.path, f"STALE: {why}" if why else "current"))
    table = TextTable(("Kind", "Made", "File", "State"), rows)
    title = "Exports, models and reports" if reports else "Exports and models"
    return section(title, table, "None has been made.")
