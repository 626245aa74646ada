"""Choosing what goes into an export."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence

from creepage import __version__
from creepage.analysis.cycles import AnalysisRecord, analysis_record
from creepage.campaign.dataset import ClassOnly, Labelled, class_of, class_only, labelled
from creepage.campaign.records import Capture, Outcome, Purpose, Status, Wash
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.exporting import columns
from creepage.exporting.card import dataset_card
from creepage.exporting.columns import Exclusion, Loaded
from creepage.exporting.matrices import Matrices
from creepage.exporting.splits import first_names, held_out_coatings
from creepage.exporting.tables import MAIN, Contents, ExportColumn, ExportTable, iso_time
from creepage.monitoring.recount import current_outcomes
from creepage.progress import Progress
from creepage.severity import scheme_of
from creepage.waveform import Waveform

LAYOUT_VERSION = 1


def gather(
    campaign: Campaign,
    test_fraction: float | None,
    seed: int,
    matrices: Matrices | None,
    progress: Progress,
    *,
    only: Collection[str] | None,
    samples: bool,
) -> Contents:
    """A consistent snapshot of the records. Waveforms are read later, as rows are written."""
    with campaign.transaction():
        rows: list[Labelled | ClassOnly] = [*labelled(campaign), *class_only(campaign)]
        captures = [
            *campaign.all(Capture, purpose=Purpose.TEST),
            *campaign.all(Capture, purpose=Purpose.REFERENCE),
        ]
        outcomes, amendments = current_outcomes(campaign), campaign.amendments()
        scheme, revision, uuid = scheme_of(campaign), campaign.revision, campaign.uuid
    everything = len(rows)
    if only is not None:
        rows = [row for row in rows if row.capture.id in only]
        if not rows:
            raise CreepageError(
                "None of the chosen captures is an accepted test with a label. Choose others."
            )
        wanted = {*only, *(row.reference.id for row in rows if row.reference)}
        captures, outcomes = [capture for capture in captures if capture.id in wanted], []
    ended = [outcome for outcome in outcomes if not outcome.not_for_training]
    if not rows and not ended:
        advice = "Record or import a wash first."
        if any(outcome.is_long_test for outcome in outcomes):
            advice = "Export a long test from the Results page, or with `creepage export-series`."
        raise CreepageError(
            f"There is nothing to export from {campaign.folder} yet: no washed coating has an"
            f" accepted capture, and no wetting test counts. {advice}"
        )
    references = [
        c
        for c in captures
        if rows and (c.purpose, c.status) == (Purpose.REFERENCE, Status.ACCEPTED)
    ]
    classes = {row.capture.coating or "": class_of(row, scheme) for row in rows}
    labels = columns.label_columns(classes, {c.id: row for row, c in enumerate(references)})
    if test_fraction is not None:
        labels.append(columns.split_column(_held_out(rows, classes, test_fraction, seed)))
    load = _loader(campaign, len(rows) + len(references), progress)
    tables = [
        ExportTable(
            MAIN,
            "Accepted captures of labelled coatings",
            [
                *columns.IDENTITY,
                *labels,
                *_recorded([row.capture for row in rows], samples),
                *(matrices.table_columns() if matrices else ()),
            ],
            rows,
            lambda row: load(row.capture, row.wash, row.reference),
        ),
        ExportTable(
            "references",
            "Accepted captures of clean specimens",
            [*columns.IDENTITY, *_recorded(references, samples)],
            references,
            lambda capture: load(capture, None, None),
        ),
        ExportTable("outcomes", "Wetting tests that ran to their end", columns.OUTCOMES, ended),
        ExportTable(
            "exclusions",
            "What is left out, and why",
            columns.EXCLUSIONS,
            list(_exclusions(captures, rows, outcomes)),
        ),
        ExportTable(
            "amendments", "Every correction to the campaign", columns.AMENDMENTS, amendments
        ),
    ]
    tables = [table for table in tables if table.items]
    about = {
        "software": f"Creepage {__version__}",
        "layout_version": LAYOUT_VERSION,
        "exported_at": iso_time(time.time()),
        "campaign": campaign.folder.name.encode(errors="replace").decode(),
        "campaign_uuid": uuid,
        "revision": revision,
        "class_scheme": scheme.model_dump_json(),
        "simulated": any(each.simulated for part in (rows, references, ended) for each in part),
    }
    if only is not None:
        about["selection"] = f"{len(rows)} of the campaign's {everything} labelled captures"
    if test_fraction is not None:
        about["split"] = f"{test_fraction:g} of the coatings held out with seed {seed}"
    return Contents(tables, {**about, "card": dataset_card(tables, about, scheme, rows)})


def _held_out(
    rows: list[Labelled | ClassOnly], classes: dict[str, str], fraction: float, seed: int
) -> set[str]:
    groups = first_names(rows)
    chosen = held_out_coatings({first: classes[first] for first in groups.values()}, fraction, seed)
    return {coating for coating, first in groups.items() if first in chosen}


def _recorded(captures: Sequence[Capture], samples: bool) -> list[ExportColumn]:
    if not samples:
        return [*columns.FIGURES, *columns.CONDITIONS]
    voltage = [columns.VOLTAGE] if any(capture.voltage_gain for capture in captures) else []
    return [*columns.CONDITIONS, columns.CURRENT, *voltage]


def _exclusions(
    captures: list[Capture], rows: list[Labelled | ClassOnly], outcomes: list[Outcome]
) -> Iterator[Exclusion]:
    exported = {row.capture.id for row in rows}
    for c in captures:
        if c.status is not Status.ACCEPTED:
            status, reason = c.status.value, c.status_reason or "; ".join(c.flags)
        elif c.purpose is Purpose.TEST and c.id not in exported:
            status, reason = "unlabelled", "Its coating is not washed yet."
        else:
            continue
        yield Exclusion(c.id, c.coating, c.voltage_kv, status, reason, c.simulated, c.sha256)
    for o in outcomes:
        if o.not_for_training:
            status = "aborted" if o.cut_short and not o.withdrawn else "excluded"
            reason = f"This test is left out: {o.not_for_training}."
            yield Exclusion(o.id, o.coating, o.voltage_kv, status, reason, o.simulated)


def _loader(
    campaign: Campaign, total: int, progress: Progress
) -> Callable[[Capture, Wash | None, Capture | None], Loaded]:
    done = 0

    def read(capture: Capture) -> tuple[Waveform, AnalysisRecord]:
        try:
            waveform = campaign.waveform(capture)
            return waveform, analysis_record(waveform, capture.mains_hz)
        except CreepageError as error:
            raise CreepageError(
                f"{error} Nothing was exported. To export without capture {capture.id}, exclude it."
            ) from error

    def load(capture: Capture, wash: Wash | None, reference: Capture | None) -> Loaded:
        nonlocal done
        progress(done / total, f"Exporting {capture.id}")
        done += 1
        return Loaded(capture, *read(capture), wash, reference, read)

    return load
