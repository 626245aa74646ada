"""Which tests count, and the three-of-four rule for a series of them, adapted from IEC 60507."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from creepage.monitoring.circuit import Circuit

NEEDED = 3
#: A test was watched if its records cover this share of it, and if its longest time without a
#: record is neither over these seconds nor over this share of it.
LEAST_COVERAGE, LONGEST_GAP_S, LONGEST_GAP_SHARE = 0.1, 30.0, 0.5


class SeriesResult(StrEnum):
    WITHSTOOD = "withstood"
    FAILED = "failed"
    NO_VERDICT = "no verdict"
    #: The series needs another test.
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Verdict:
    result: SeriesResult
    reason: str


def allowed_lapse_s(elapsed_s: float) -> float:
    """How long a test may go without a record, or under its voltage."""
    return min(LONGEST_GAP_S, LONGEST_GAP_SHARE * elapsed_s)


def unwatched(totals: Mapping[str, Any]) -> str:
    """Why too little of a test was watched, from `Monitor.totals`. Empty if enough was."""
    allowed_s = allowed_lapse_s(totals["elapsed_s"])
    if totals["longest_gap_s"] > allowed_s:
        return (
            f"Nothing was recorded for {totals['longest_gap_s']:.0f} s, and at most"
            f" {allowed_s:.0f} s is allowed."
        )
    if totals["coverage"] < LEAST_COVERAGE:
        return (
            f"The records cover {100 * totals['coverage']:.2g} % of the test, and"
            f" {100 * LEAST_COVERAGE:g} % is needed. Longer records cover more."
        )
    return ""


def series_verdict(
    flashovers: Sequence[bool],
    circuit: Circuit,
    highest_peak_ma: float = 0.0,
    *,
    least_short_circuit_a: float = 6.0,
    least_ratio: float = 11.0,
) -> Verdict:
    """From whether each test that counts flashed over, in their order.

    `highest_peak_ma` is the highest leakage pulse of the tests that withstood.
    """
    withstood = flashed = 0
    for flashover in flashovers:
        if withstood < NEEDED and flashed < 2:
            withstood += not flashover
            flashed += flashover
    count = f"{withstood} of {withstood + flashed} completed tests withstood"
    if not withstood + flashed:
        count = "No test counts yet"
    if withstood < NEEDED and flashed < 2:
        return Verdict(SeriesResult.UNDECIDED, f"{count}. Another test is needed.")
    needed_a = max(least_short_circuit_a, least_ratio * highest_peak_ma / 1e3)
    if circuit.short_circuit_a < needed_a:
        return Verdict(
            SeriesResult.NO_VERDICT,
            f"{count}, but the source is too weak for a verdict: its short-circuit current is"
            f" {circuit.short_circuit_a:.3g} A, and {needed_a:.3g} A is needed.",
        )
    result = SeriesResult.WITHSTOOD if withstood == NEEDED else SeriesResult.FAILED
    return Verdict(result, f"{count}.")
