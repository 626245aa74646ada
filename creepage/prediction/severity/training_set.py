"""A campaign's labelled records, checked and turned into what the methods learn from."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from operator import attrgetter

from creepage.campaign.dataset import class_only, labelled
from creepage.campaign.records import Capture
from creepage.campaign.store import Campaign
from creepage.capture_flags import has_open_lead
from creepage.errors import CreepageError
from creepage.exporting.splits import first_names
from creepage.name_lists import some
from creepage.prediction.severity.envelope import CLIMATE, is_wide
from creepage.prediction.severity.examples import Example
from creepage.prediction.severity.features import NO_MAINS, Cycles, observe
from creepage.prediction.severity.front_ends import Picture, magnitudes, picture
from creepage.prediction.severity.jobs import Tick, run_jobs
from creepage.prediction.severity.labels import (
    LEAST_COATINGS,
    Row,
    classes_of,
    count_coatings,
    ordering_esdd,
    with_usable_labels,
)
from creepage.prediction.severity.reference_notes import reference_note
from creepage.progress import Progress
from creepage.severity import ClassScheme, scheme_of

#: Records without a humidity are left out only if this share of the records has one.
LEAST_WITH_HUMIDITY = 0.25
BATCH = 25


@dataclass(frozen=True, eq=False)
class TrainingSet:
    examples: list[Example]
    scheme: ClassScheme
    #: Those that hold a coating, lightest first. A gap of the scheme counts as a class.
    classes: list[str]
    #: Under every name that they have.
    coatings: list[str]
    #: The parts of the climate that every record has, and that vary. The pictures end with them.
    climate: list[str]
    #: Says which references are missing. Empty if none is.
    missing_references: str
    simulated: bool
    #: Of the captures, their references, their gains and their labels.
    sha256: str
    revision: int
    warnings: list[str]

    @property
    def gives_esdd(self) -> bool:
        return all(each.measured for each in self.examples)


def training_set(
    campaign: Campaign,
    front_ends: Collection[str],
    simulated: bool,
    progress: Progress,
    dead: Collection[str] = (),
) -> TrainingSet:
    """The real records if there are any, unless `simulated` asks for the others. Never both.

    `dead` are the captures in which an earlier reading found no mains current.
    """
    with campaign.transaction():
        rows: list[Row] = [*labelled(campaign), *class_only(campaign)]
        scheme, revision = scheme_of(campaign), campaign.revision
    simulated = simulated or all(row.simulated for row in rows)
    chosen = [row for row in rows if row.simulated == simulated]
    warnings = []
    if left_out := len(rows) - len(chosen):
        kinds = ("simulated", "real") if simulated else ("real", "simulated")
        warnings.append(
            f"Only the {kinds[0]} records are used; {left_out} {kinds[1]} are left out."
        )
    chosen = _with_humidity(_without(dead, chosen, warnings), warnings)
    chosen = with_usable_labels(chosen, scheme, warnings)
    first = first_names(chosen)
    classes = classes_of(chosen, scheme, warnings)
    climate = _varied_climate(chosen, warnings)
    missing = _missing_references(chosen)
    fronts = [name for name in front_ends if name != "xst" or not missing]
    warnings += _reference_notes(chosen)
    # Rows that share a reference come together, so that it is read once.
    ordered = sorted(chosen, key=lambda row: row.reference.id if row.reference else "")
    faults: dict[str, str] = {}

    def read(capture: Capture) -> tuple[Cycles, dict[str, Picture]]:
        waveform = campaign.waveform(capture)
        try:
            cycles = Cycles.of(waveform, capture.mains_hz)
        except CreepageError as error:
            raise CreepageError(f"Capture {capture.id}: {error} Or exclude it.") from None
        if cycles.fault:
            faults[capture.id] = cycles.fault
        elif has_open_lead(capture.flags):  # Its voltage channel, or hum, shows the mains.
            faults[capture.id] = "is flagged for an open lead"
        return cycles, {name: magnitudes(waveform, capture.mains_hz, name) for name in fronts}

    def read_batch(start: int, tick: Tick) -> list[Example]:
        batch = []
        for reference, sharing in groupby(ordered[start : start + BATCH], attrgetter("reference")):
            clean, theirs = read(reference) if reference else (None, {})
            for row in sharing:
                tick()
                capture, esdd = row.capture, ordering_esdd(row, scheme)
                cycles, ours = read(capture)
                if clean and not (cycles.fault or clean.fault or clean.is_at(cycles.mains_hz)):
                    faults[capture.id] = "has a reference of another mains frequency"
                kv = capture.voltage_kv
                seen = observe(cycles, clean, kv, capture.temperature_c, capture.humidity_pct)
                air = seen.values(climate).values()
                example = Example(
                    specimen=capture.specimen,
                    coating=first[capture.coating or ""],
                    esdd_mg_cm2=esdd,
                    label=classes.index(scheme.classify(esdd)),
                    seen=seen,
                    pictures={n: picture(ours[n], theirs.get(n), n, kv, air) for n in fronts},
                    capture=capture.id,
                    at=capture.recorded_at,
                    measured=row.wash is not None,
                )
                batch.append(example)
        return batch

    jobs = [partial(read_batch, start) for start in range(0, len(ordered), BATCH)]
    examples = list(chain(*run_jobs(jobs, "Reading the captures", progress)))
    if found := [id for id, fault in faults.items() if fault == NO_MAINS]:
        # All that was chosen above may change without them.
        return training_set(campaign, front_ends, simulated, progress, {*dead, *found})
    if faults:
        named = some([f"{id} {fault}" for id, fault in sorted(faults.items())])
        warnings.append(f"{named}. Such captures mislead a model: retake or exclude them.")
    return TrainingSet(
        examples=examples,
        scheme=scheme,
        classes=classes,
        coatings=list(first),
        climate=climate,
        missing_references=missing,
        simulated=simulated,
        sha256=_checksum(chosen),
        revision=revision,
        warnings=warnings,
    )


def _without(dead: Collection[str], rows: list[Row], warnings: list[str]) -> list[Row]:
    if dead:
        named = some([f"{id} {NO_MAINS}" for id in sorted(dead)])
        warnings.append(f"{named}. Such captures are left out: retake or exclude them.")
    return [
        replace(row, reference=None) if row.reference and row.reference.id in dead else row
        for row in rows
        if row.capture.id not in dead
    ]


def _with_humidity(rows: list[Row], warnings: list[str]) -> list[Row]:
    """Where the humidity varies, a record without it cannot tell damp from dirt."""
    known = [row for row in rows if row.capture.humidity_pct is not None]
    enough = count_coatings(known) >= LEAST_COATINGS
    if not (enough and len(known) >= LEAST_WITH_HUMIDITY * len(rows)):
        return rows
    if len(known) == len(rows) or not _varies(known, "humidity_pct"):
        return rows
    lacking = [row.capture.id for row in rows if row.capture.humidity_pct is None]
    warnings.append(
        f"The humidity varies, so the {len(lacking)} of {len(rows)} records that have none are left"
        f" out: {some(lacking)}."
    )
    return known


def _varies(rows: list[Row], field: str) -> bool:
    values = [getattr(row.capture, field) for row in rows]
    return is_wide(field, min(values), max(values))


def _varied_climate(rows: list[Row], warnings: list[str]) -> list[str]:
    varied = []
    for field, (name, _, _) in CLIMATE.items():
        known = [row for row in rows if getattr(row.capture, field) is not None]
        if not known:
            warnings.append(f"No record has a {name}, so it is taken to be the same throughout.")
        elif len(known) < len(rows):
            warnings.append(
                f"The {name} is known for {len(known)} of {len(rows)} records. Only `default` can"
                " use it, and only where half of the records have it."
            )
        elif _varies(rows, field):
            varied.append(name)
    return varied


def _missing_references(rows: list[Row]) -> str:
    if not any(row.reference for row in rows):
        return "A clean reference is missing for every record."
    lacking = {f"{r.capture.specimen} at {r.capture.condition}" for r in rows if not r.reference}
    named = some(sorted(lacking))
    return f"A clean reference is missing for {named}." if lacking else ""


def _reference_notes(rows: list[Row]) -> list[str]:
    notes = [note for r in rows if r.reference and (note := reference_note(r.capture, r.reference))]
    more = f" The references of {len(notes) - 1} more records also differ in time or climate."
    return [notes[0] + more * (len(notes) > 1)] if notes else []


def _checksum(rows: list[Row]) -> str:
    inputs = attrgetter(
        "sha256", "current_gain", "voltage_gain", "voltage_kv", "temperature_c", "humidity_pct"
    )
    facts = [
        (
            row.capture.coating,
            row.severity_class if row.wash is None else row.wash.esdd_mg_cm2,
            inputs(row.capture),
            row.reference and inputs(row.reference),
        )
        for row in rows
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()
