"""Wetting tests as rows of the five inputs, from a plain table or from a campaign."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.campaign.losses import lost_series
from creepage.campaign.records import Outcome, Series
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.monitoring.inputs import NAMES, RunningInputs
from creepage.monitoring.monitor import FLASHOVER, SEVERE_ARCING
from creepage.monitoring.record import RecordResult
from creepage.monitoring.recount import current_outcomes
from creepage.monitoring.series import stored_records
from creepage.progress import Progress, no_progress
from creepage.readers.table import Row, read_table
from creepage.waveform import Samples

LARGEST_VALUE = 1e9


@dataclass(frozen=True)
class Case:
    #: An outcome's id, or a line of a table.
    name: str
    inputs: list[float]
    outcome: int | None
    simulated: bool = False
    #: Tests of one coating never fall on both sides of a split.
    coating: str = ""
    #: The monitor's totals, where the test comes from a campaign.
    totals: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Cases:
    """Tests with known outcomes: simulated or real, never both."""

    rows: list[Case]
    simulated: bool
    #: The inputs cover only this long after switch-on. None is the whole test.
    cutoff_s: float | None = None
    warnings: tuple[str, ...] = ()

    @property
    def inputs(self) -> Samples:
        return np.array([row.inputs for row in self.rows], dtype=np.float64)

    @property
    def outcomes(self) -> NDArray[np.int64]:
        return np.array([row.outcome for row in self.rows], dtype=np.int64)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.inputs.tobytes() + self.outcomes.tobytes()).hexdigest()


def select(rows: Sequence[Case], cutoff_s: float | None = None, unusable: int = 0) -> Cases:
    """The tests that have an outcome, and the real ones if there are any."""
    known = [row for row in rows if row.outcome is not None]
    real = [row for row in known if not row.simulated]
    left_out = {
        "aborted or not counted": len(rows) - len(known),
        "simulated, beside real ones": len(known) - len(real) if real else 0,
        "with no current recorded" + " across the cut-off" * bool(cutoff_s): unusable,
    }
    warnings = tuple(f"Tests left out, {why}: {count}." for why, count in left_out.items() if count)
    if clipped := sum(bool(row.totals.get("clipped_records")) for row in real or known):
        warnings += (f"Tests with clipped records, whose currents may read low: {clipped}.",)
    return Cases(real or known, bool(known) and not real, cutoff_s, warnings)


def table_rows(path: Path | str, *, labelled: bool = True) -> list[Case]:
    table = read_table(path, [*NAMES, *["outcome"] * labelled], ["coating", "simulated"])
    return [
        Case(
            name=f"line {row.line}",
            inputs=[_size(row, name) for name in NAMES],
            outcome=_outcome(row) if labelled else None,
            simulated=row.text("simulated").casefold() not in ("", "0", "false", "no"),
            coating=row.text("coating"),
        )
        for row in table
    ]


def from_table(path: Path | str) -> Cases:
    return select(table_rows(path))


def from_campaign(
    campaign: Campaign, cutoff_s: float | None = None, progress: Progress = no_progress
) -> Cases:
    """The campaign's tests. With a cut-off, only those still undecided then, and only up to it."""
    if cutoff_s is not None and not cutoff_s > 0:
        raise CreepageError("The cut-off must be a time after switch-on, such as '60 s'.")
    everything, rows = current_outcomes(campaign), []
    outcomes = [outcome for outcome in everything if not outcome.is_long_test]
    for number, outcome in enumerate(outcomes):
        progress(number / len(outcomes), "Reading the tests")
        if row := case_of(campaign, outcome, cutoff_s):
            rows.append(row)
    cases = select(rows, cutoff_s, len(outcomes) - len(rows))
    if long_tests := len(everything) - len(outcomes):
        left_out = f"Long tests left out, since the network is for wetting tests: {long_tests}."
        return replace(cases, warnings=(*cases.warnings, left_out))
    return cases


def case_of(campaign: Campaign, outcome: Outcome, cutoff_s: float | None) -> Case | None:
    """None if the records do not give the inputs."""
    totals = outcome.summary
    inputs: list[Any] | None = [totals.get(name) for name in NAMES]
    if cutoff_s is not None:
        undecided = ending_s(totals) > cutoff_s
        if any(each.id in lost_series(campaign) for each in campaign.all(Series, run=outcome.run)):
            return None
        records = stored_records(campaign, outcome.run) if undecided else ()
        inputs = early_inputs((each.result for each in records), outcome.voltage_kv * 1e3, cutoff_s)
    if inputs is None or None in inputs:
        return None
    number = None if outcome.not_for_training else outcome.outcome
    return Case(outcome.id, inputs, number, outcome.simulated, outcome.coating, totals)


def early_inputs(
    results: Iterable[RecordResult], voltage_v: float, cutoff_s: float
) -> list[float] | None:
    """The five inputs over the monitor's results that ended by the cut-off."""
    running = RunningInputs(voltage_v)
    for result in results:
        if result.end_s > cutoff_s:
            break
        running.add(result.rms_ma, result.rms)
    return running.values()


def ending_s(totals: Mapping[str, Any]) -> float:
    """When flashover or severe arcing was first seen, or else when the test ended."""
    events = totals.get("first_events_s", {})
    times = [events[name] for name in (FLASHOVER, SEVERE_ARCING) if name in events]
    return min(times, default=totals.get("elapsed_s", 0.0))


def _size(row: Row, name: str) -> float:
    if not 0 <= (value := row.number(name)) < LARGEST_VALUE:
        raise row.error(f"{name} is {value:g}. An RMS value must be from 0 to {LARGEST_VALUE:g}.")
    return value


def _outcome(row: Row) -> int:
    if (value := row.number("outcome")) not in (0, 1, 2):
        raise row.error(f"outcome is {value:g}. Write 0 (no arc), 1 (arcing) or 2 (flashover).")
    return int(value)
