"""The three-of-four rule for a series of withstand tests, adapted from IEC 60507."""

from collections.abc import Sequence
from dataclasses import dataclass

from creepage.monitoring.circuit import Circuit

WITHSTOOD, FAILED, NO_VERDICT, UNDECIDED = "withstood", "failed", "no verdict", "undecided"
NEEDED = 3


@dataclass(frozen=True)
class Verdict:
    #: While it is `UNDECIDED`, the series needs another test.
    result: str
    reason: str


def series_verdict(
    outcomes: Sequence[int | None],
    circuit: Circuit,
    highest_peak_ma: float = 0.0,
    *,
    least_short_circuit_a: float = 6.0,
    least_ratio: float = 11.0,
) -> Verdict:
    """The verdict on outcomes in their order. None is an aborted test, which is ignored.

    `highest_peak_ma` is the highest leakage pulse of the tests that withstood.
    """
    withstood = flashed = 0
    for outcome in outcomes:
        if outcome is not None and withstood < NEEDED and flashed < 2:
            withstood += outcome < 2
            flashed += outcome == 2
    count = f"{withstood} of {withstood + flashed} completed tests withstood"
    if withstood < NEEDED and flashed < 2:
        return Verdict(UNDECIDED, f"{count}. Another test is needed.")
    needed_a = max(least_short_circuit_a, least_ratio * highest_peak_ma / 1e3)
    if circuit.short_circuit_a < needed_a:
        return Verdict(
            NO_VERDICT,
            f"{count}, but the source is too weak for a verdict: its short-circuit current is"
            f" {circuit.short_circuit_a:.3g} A, and {needed_a:.3g} A is needed.",
        )
    return Verdict(WITHSTOOD if withstood == NEEDED else FAILED, f"{count}.")
