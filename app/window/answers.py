"""What the checks and calculations found, laid out for a dialog."""

from collections.abc import Sequence

from app.report.content.blocks import Block, Chapter, Heading, Text, facts, section
from calibration.correction import Correction
from calibration.layer import Layer
from calibration.register import when
from calibration.selftest import Trial
from calibration.working import STEP_HEADER
from creepage.campaign.rebuild import UNCONFIRMED, Rebuilt
from creepage.campaign.verify import Verification
from creepage.text_table import TextTable


def verification_blocks(found: Verification) -> list[Block]:
    count = len(found.problems)
    return [
        Chapter(f"{count} problem{'s' * (count > 1)} found" if count else "No problem found"),
        facts({"Captures on record": str(len(found.captures))}),
        *map(Text, found.notes),
        *(Text(advice, warning=True) for advice in found.advice),
        *([_numbered("Problem", found.problems)] if count else []),
    ]


def rebuild_blocks(done: Rebuilt) -> list[Block]:
    doubts = [done.advice, "" if done.confirmed else UNCONFIRMED]
    counts = {table.capitalize(): str(rows) for table, rows in done.recovered.items() if rows}
    return [
        Chapter("Not everything was recovered" if done.lost else "No loss was found"),
        *([_numbered("Not recovered", done.lost)] if done.lost else []),
        *(Text(doubt, warning=True) for doubt in doubts if doubt),
        *([Text(f"The old files are kept in {done.set_aside}.")] if done.set_aside else []),
        *section("Recovered", facts(counts), "No records."),
        *verification_blocks(done.verification),
    ]


def correction_blocks(done: Correction) -> list[Block]:
    stale = [(each.kind, when(each.at), each.path) for each in done.stale]
    return [
        Heading(done.summary),
        *map(Text, done.renamings),
        *(Text(text, warning=True) for text in done.left),
        *section("ESDD, mg/cm²", TextTable(("Wash", "Was", "Now"), done.esdds)),
        *section("Class", TextTable(("Coating", "Was", "Now"), done.reclassified)),
        *section("Now stale, so make these again", TextTable(("Kind", "Made", "File"), stale)),
    ]


def self_test_blocks(trials: Sequence[Trial]) -> list[Block]:
    rows = [
        (each.verdict, each.origin, each.readings, each.expected, f"{each.found_mg_cm2:.6f}")
        for each in trials
    ]
    header = ("Result", "Source", "Readings", "Expected, mg/cm²", "Found, mg/cm²")
    passed = sum(each.passed for each in trials)
    return [Chapter(f"{passed} of {len(trials)} passed"), TextTable(header, rows)]


def layer_blocks(layer: Layer) -> list[Block]:
    return [
        Chapter(f"{layer.steps[-1].result} at 20 °C"),
        *(Text(flag, warning=True) for flag in layer.flags),
        TextTable(STEP_HEADER, [step.cells for step in layer.steps]),
    ]


def _numbered(name: str, sentences: Sequence[str]) -> TextTable:
    return TextTable(("No.", name), [(str(at), text) for at, text in enumerate(sentences, 1)])
