"""The dataset card: what an export holds, where it came from, and how to use it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from creepage.campaign.dataset import ClassOnly, Labelled, class_of
from creepage.exporting.tables import ExportTable
from creepage.severity import ClassScheme

WAVEFORMS = """\
Each waveform is the first 10 cycles at 50 Hz (12 at 60 Hz) of the measured fundamental, from a
rising zero crossing, resampled to 10,000 samples. The campaign keeps the raw record."""
LABELS = """\
All captures of a coating share one label, so they are not independent:
split by `coating`, never by row. Coatings with the same specimen and ESDD, or with the same
samples, belong on one side too. The `split` of `--test-fraction` does that.
Missing numbers are NaN."""


def dataset_card(
    tables: Sequence[ExportTable],
    about: Mapping[str, Any],
    scheme: ClassScheme,
    rows: Sequence[Labelled | ClassOnly],
) -> str:
    lines = [f"# Dataset card: {about['campaign']}", ""]
    if about["simulated"]:
        lines += ["**SIMULATED DATA.** Rows marked `simulated` are not measurements.", ""]
    lines += [f"- {name}: {value}" for name, value in about.items() if name != "class_scheme"]
    if rows:
        lines += ["", WAVEFORMS] if tables[0].signals else []
        lines += ["", LABELS, "", *_classes(scheme, rows)]
    for table in tables:
        lines += ["", f"## {table.name}", "", f"{table.meaning}. Rows: {len(table.items)}.", ""]
        lines += ["| Column | Unit | Meaning |", "| --- | --- | --- |"]
        lines += [f"| {c.name} | {c.unit} | {c.meaning} |" for c in table.columns]
    return "\n".join(lines) + "\n"


def _classes(scheme: ClassScheme, rows: Sequence[Labelled | ClassOnly]) -> Iterator[str]:
    classes = {row.capture.coating: class_of(row, scheme) for row in rows}
    coatings = Counter(classes.values())
    captures = Counter(classes[row.capture.coating] for row in rows)
    yield from (f"## Classes: {scheme.name}", "")
    yield from ("| Class | ESDD (mg/cm²) | Coatings | Rows |", "| --- | --- | --- | --- |")
    for name in dict.fromkeys([*scheme.names, *coatings]):
        span = scheme.describe(name) if name in scheme.names else ""
        yield f"| {name} | {span} | {coatings[name]} | {captures[name]} |"
