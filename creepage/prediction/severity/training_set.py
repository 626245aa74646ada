"""A campaign's labelled records, checked and turned into what the methods learn from."""

import hashlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from operator import attrgetter, itemgetter

from creepage.campaign.dataset import Labelled, labelled
from creepage.campaign.records import Capture
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.prediction.severity.examples import Example
from creepage.prediction.severity.features import Cycles, observe
from creepage.prediction.severity.front_ends import Picture, magnitudes, picture
from creepage.prediction.severity.jobs import Tick, run_jobs
from creepage.progress import Progress
from creepage.severity import ClassScheme, scheme_of

LEAST_COATINGS = 15
LEAST_IN_CLASS = 3
BATCH = 25
MOST_NAMED = 12


@dataclass(frozen=True, eq=False)
class TrainingSet:
    examples: list[Example]
    scheme: ClassScheme
    #: Lightest first, with any gap of the scheme that holds a coating.
    classes: list[str]
    simulated: bool
    #: Of the captures, their references, their gains and their labels.
    sha256: str
    revision: int
    warnings: list[str]


def training_set(
    campaign: Campaign, front_ends: Collection[str], simulated: bool, progress: Progress
) -> TrainingSet:
    """The real records if there are any, unless `simulated` asks for the others. Never both."""
    with campaign.transaction():
        rows, scheme, revision = labelled(campaign), scheme_of(campaign), campaign.revision
    simulated = simulated or all(row.simulated for row in rows)
    chosen = [row for row in rows if row.simulated == simulated]
    warnings = []
    if left_out := len(rows) - len(chosen):
        kinds = ("simulated", "real") if simulated else ("real", "simulated")
        warnings.append(
            f"Only the {kinds[0]} records are used; {left_out} {kinds[1]} are left out."
        )
    classes = _classes(chosen, scheme, " ".join(warnings))
    pairs = _paired(chosen)
    faults: dict[str, str] = {}

    def read(capture: Capture) -> tuple[Cycles, dict[str, Picture]]:
        waveform = campaign.waveform(capture)
        try:
            cycles = Cycles.of(waveform, capture.mains_hz)
        except CreepageError as error:
            raise CreepageError(f"Capture {capture.id}: {error} Or exclude it.") from None
        if cycles.fault:
            faults[capture.id] = cycles.fault
        return cycles, {name: magnitudes(waveform, capture.mains_hz, name) for name in front_ends}

    def read_batch(first: int, tick: Tick) -> list[Example]:
        batch = []
        for reference, sharing in groupby(pairs[first : first + BATCH], key=itemgetter(1)):
            clean, theirs = read(reference)
            for row, _ in sharing:
                tick()
                capture, esdd = row.capture, row.wash.esdd_mg_cm2
                cycles, ours = read(capture)
                climate = (capture.temperature_c, capture.humidity_pct)
                seen = observe(cycles, clean, capture.voltage_kv, *climate)
                pictures = {n: picture(ours[n], theirs[n], n, seen.voltage_kv) for n in front_ends}
                label = classes.index(scheme.classify(esdd))
                batch.append(
                    Example(capture.specimen, row.wash.coating, esdd, label, seen, pictures)
                )
        return batch

    jobs = [partial(read_batch, first) for first in range(0, len(pairs), BATCH)]
    examples = list(chain(*run_jobs(jobs, "Reading the captures", progress)))
    if faults:
        named = _some([f"{id} {fault}" for id, fault in sorted(faults.items())])
        warnings.append(f"{named}. Such captures mislead a model: retake or exclude them.")
    return TrainingSet(examples, scheme, classes, simulated, _checksum(chosen), revision, warnings)


def _classes(rows: list[Labelled], scheme: ClassScheme, remark: str) -> list[str]:
    values = sorted({row.wash.coating: row.wash.esdd_mg_cm2 for row in rows}.values())
    counts = Counter(map(scheme.classify, values))
    needs = [
        f"{LEAST_IN_CLASS - counts[name]} more in class {name} ({scheme.describe(name)} mg/cm²)"
        for name in scheme.names
        if counts[name] < LEAST_IN_CLASS
    ]
    if len(values) < LEAST_COATINGS:
        needs.insert(0, f"{LEAST_COATINGS - len(values)} more in all")
    if needs:
        raise CreepageError(
            f"Too few coatings: the campaign has {len(values)} that are recorded and washed. A"
            f" model needs {LEAST_COATINGS}, with {LEAST_IN_CLASS} in every class of the scheme"
            f" {scheme.name!r}. Collect {', '.join(needs)}. {remark}".strip()
        )
    return list(counts)


def _paired(rows: list[Labelled]) -> list[tuple[Labelled, Capture]]:
    """Pair each row with its reference. Rows that share a reference come together."""
    lacking = sorted({(r.capture.specimen, r.capture.voltage_kv) for r in rows if not r.reference})
    if lacking:
        named = _some([f"{specimen} at {kv:g} kV" for specimen, kv in lacking])
        raise CreepageError(
            f"A clean reference is missing. Record or import one of {named}, or exclude the"
            " captures that need it."
        )
    return sorted(((row, row.reference) for row in rows if row.reference), key=lambda p: p[1].id)


def _some(items: list[str]) -> str:
    more = f" and {len(items) - MOST_NAMED} more" if len(items) > MOST_NAMED else ""
    return ", ".join(items[:MOST_NAMED]) + more


def _checksum(rows: list[Labelled]) -> str:
    inputs = attrgetter(
        "sha256", "current_gain", "voltage_gain", "voltage_kv", "temperature_c", "humidity_pct"
    )
    facts = [
        (row.wash.coating, row.wash.esdd_mg_cm2, inputs(row.capture), inputs(row.reference))
        for row in rows
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()
