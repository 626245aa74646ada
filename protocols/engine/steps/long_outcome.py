"""Storing how each specimen of a long test fared."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from creepage.campaign.records import Outcome, Result
from creepage.capture_flags import voltage_out_of_tolerance
from creepage.durations import hours
from creepage.errors import CreepageError
from creepage.monitoring.findings import TIME_LIMIT, arcing_seen
from creepage.monitoring.long_recount import failure_in
from creepage.monitoring.monitor import FLASHOVER, OVER_LIMIT
from creepage.monitoring.summary import describe_flashovers
from creepage.monitoring.withstand import LEAST_COVERAGE
from protocols.engine.exposure import SEEN_TO_FAIL, TAKEN_OUT
from protocols.engine.journal import Note, Stamp
from protocols.engine.measured import Measured, measured_so_far
from protocols.engine.outcomes import store_outcome
from protocols.engine.position import NO_CURRENT
from protocols.engine.session import Session
from protocols.engine.voltage_time import VoltageTime, long_totals
from protocols.journal.events import Observed, UnderVoltage
from protocols.journal.history import History
from protocols.prompts import Answer, Field, Prompt
from protocols.recipes.recipe import Recipe
from protocols.wording import span

#: These ends decide the result at once. After any other, the operator looks at the specimen.
RESULTS = {
    OVER_LIMIT: Result.FAILED,
    SEEN_TO_FAIL: Result.FAILED,
    FLASHOVER: Result.FLASHOVER,
    TAKEN_OUT: Result.CUT_SHORT,
}
ANSWERS = {
    "It withstood": Result.WITHSTOOD,
    "Cut short: it does not count": Result.CUT_SHORT,
    "It failed": Result.FAILED,
}


@dataclass(frozen=True)
class Verdict:
    result: Result
    #: The operator's words.
    reason: str = ""
    watched: bool = True
    wrong_voltage: str = ""


def recorded_failure(
    recipe: Recipe, summary: Mapping[str, Any], steady_kv: float, level_kv: float
) -> Verdict | None:
    """A failure under more than the test voltage says nothing of the specimen."""
    if not (result := failure_in(summary)):
        return None
    tolerance_pct = recipe.voltage.tolerance_pct
    too_high = voltage_out_of_tolerance(max(steady_kv, level_kv), level_kv, tolerance_pct)
    return Verdict(result, wrong_voltage=too_high)


def store_verdict(
    history: History, summary: Mapping[str, Any], verdict: Verdict, stamp: Stamp, note: Note
) -> None:
    """On the writer's thread."""
    if (coating := history.coating) is None:  # It never had voltage.
        return
    stood_kv = _levels_stood(history, summary, verdict)
    outcome = Outcome(
        **stamp,
        run=history.run.id,
        coating=coating,
        voltage_kv=_level_of_outcome(history, summary),
        result=verdict.result,
        arcing=arcing_seen(summary),
        watched=verdict.watched,
        wrong_voltage=verdict.wrong_voltage,
        summary={**summary, "reason": verdict.reason, "withstood_kv": max(stood_kv, default=None)},
        note=verdict.reason,
    )
    store_outcome(history.campaign, outcome, note)


def _level_of_outcome(history: History, summary: Mapping[str, Any]) -> float:
    """The last one, unless a shunt that was corrected in mid-test shows an earlier failure."""
    over_s = summary["first_events_s"].get(OVER_LIMIT, math.inf)
    starts = [logged.event for logged in history.all(UnderVoltage)]
    if starts and over_s < starts[-1].time_s:
        return max((e.kilovolts for e in starts if e.time_s < over_s), default=starts[0].kilovolts)
    return float(summary["voltage_v"] / 1e3)


def _levels_stood(history: History, summary: Mapping[str, Any], verdict: Verdict) -> list[float]:
    """Those that had their whole time before the specimen began to fail, or lost its current."""
    recipe, wanted = history.recipe, history.recipe.long_test
    assert wanted is not None
    events = (logged.event for logged in history.all(Observed))
    ends_s = [event.time_s or 0.0 for event in events if event.event == NO_CURRENT]
    if not (verdict.watched or ends_s):
        return []
    # An event is dated by the end of its record.
    if (over_s := summary["first_events_s"].get(OVER_LIMIT)) is not None:
        ends_s.append(over_s - recipe.record.duration_s - wanted.limit_s)
    elif verdict.result is Result.FLASHOVER:
        ends_s.append(summary["elapsed_s"] - recipe.record.duration_s)
    stood_kv = [kv for kv in recipe.voltage.levels_kv if kv <= (summary["withstood_kv"] or 0)]
    if (until_s := min(ends_s, default=math.inf)) < math.inf:
        stood_kv = VoltageTime.of(history, until_s).completed_kv(recipe, until_s)
    if verdict.result is not Result.WITHSTOOD:
        return [kv for kv in stood_kv if kv < recipe.voltage.levels_kv[-1]]
    return stood_kv


def record_outcome(session: Session, history: History, *, is_aborted: bool) -> None:
    """A failure that the records show counts even so. Otherwise an aborted test is cut short."""
    recipe, found = history.recipe, measured_so_far(history)
    summary = long_totals(recipe, found.monitor.totals(), VoltageTime.of(history), history.end)
    levels_kv, stood_kv = recipe.voltage.levels_kv, summary["withstood_kv"] or 0
    due_kv = next((kv for kv in levels_kv if kv > stood_kv), levels_kv[-1])
    verdict = recorded_failure(recipe, summary, found.stress.steady_kv, due_kv) or (
        Verdict(Result.CUT_SHORT) if is_aborted else _inspect(session, history, found, summary)
    )
    stamp = session.journal.stamp()

    def store(note: Note) -> None:
        found.note_in_journal(note)
        store_verdict(history, summary, verdict, stamp, note)

    session.context.store(store, only=history.run)


def _inspect(
    session: Session, history: History, found: Measured, summary: Mapping[str, Any]
) -> Verdict:
    wanted, unwatched = history.recipe.long_test, _unwatched(history, found, summary)
    assert wanted is not None
    text = (
        f"{session.name_of(history)} has had {hours(summary['under_voltage_s'])} under voltage."
        f" Look for {wanted.inspection}."
    )
    if summary["possible_flashovers"]:
        text += f" Flashovers: {describe_flashovers(summary)}. If it had too many, it failed."
    actions = tuple(ANSWERS)
    if why := (unwatched if summary["end"] == TIME_LIMIT else "Its test was cut short."):
        text, actions = f"{why} So it cannot count as withstood. {text}", actions[1:]
    session.high_voltage.require_earthed()
    result = ANSWERS[session.context.ask(Prompt("outcome", text, actions)).action]
    reason = _ask_what_was_seen(session, history) if result is Result.FAILED else ""
    return Verdict(result, reason, watched=not unwatched)


def _ask_what_was_seen(session: Session, history: History) -> str:
    def read(answer: Answer) -> str:
        if not (seen := answer.values["seen"].strip()):
            raise CreepageError("Say what you saw. It goes into the report.")
        return seen

    fields = (Field("seen", "What you saw", hint="a track of 31 mm"),)
    prompt = Prompt("failure", f"How did {session.name_of(history)} fail?", ("Record it",), fields)
    return session.context.ask_for(prompt, read)


def _unwatched(history: History, found: Measured, summary: Mapping[str, Any]) -> str:
    """Why the records cannot bear out a withstand; empty if they can."""
    wanted, without_s = history.recipe.long_test, summary["longest_without_current_s"]
    assert wanted is not None
    if found.end_is_lost:
        return found.damage[-1]
    if summary["coverage"] < LEAST_COVERAGE:
        return f"The records cover only {100 * summary['coverage']:.2g} % of its test."
    if wanted.longest_without_current_s and without_s > wanted.longest_without_current_s:
        return (
            f"It carried no current for {span(without_s)}: its relay or its lead was open, or it"
            " was not wet."
        )
    return found.stress.missing_current(history.recipe.record.min_current_ma)
