"""Confirming and storing how a wetting test ended for each specimen."""

from creepage.campaign.records import Arcing, Outcome, Result
from creepage.monitoring.findings import FULL_LENGTH_ENDS, arcing_seen, flashover_seen
from creepage.monitoring.monitor import FLASHOVER, NO_VOLTAGE
from creepage.monitoring.withstand import unwatched
from protocols.engine.journal import Note
from protocols.engine.measured import Measured, measured_so_far
from protocols.engine.outcomes import store_outcome
from protocols.engine.session import Session
from protocols.engine.steps import long_outcome
from protocols.journal.history import History
from protocols.prompts import Field, Prompt
from protocols.recipes.plan import Step

WITHSTOOD = {
    "Withstood, with no arc": Arcing.NONE,
    "Withstood, with arcing": Arcing.SOME,
    "Withstood, with severe arcing": Arcing.SEVERE,
}
FLASHED, ABORTED = "Flashover", "Cut short: it does not count"
VANISHED = "The voltage vanished, and no record shows why."


def confirm(session: Session, step: Step) -> None:
    for history in _without_outcome(session):
        if not session.recipe.long_test:
            _confirm(session, history)
        elif history.was_monitored:
            long_outcome.record_outcome(session, history, is_aborted=False)


def record_if_cut_short(session: Session) -> None:
    """An aborted run keeps what its test measured. It is no withstand, but a flashover counts."""
    for history in (each for each in _without_outcome(session) if each.was_monitored):
        if session.recipe.long_test:
            long_outcome.record_outcome(session, history, is_aborted=True)
        else:
            found = measured_so_far(history)
            _record(session, history, found, FLASHED if _flashed(history, found) else ABORTED, "")


def _without_outcome(session: Session) -> list[History]:
    return [h for h in session.histories if not session.campaign.find(Outcome, run=h.run.id)]


def _confirm(session: Session, history: History) -> None:
    found = measured_so_far(history)
    about = f"{session.name_of(history)}. " if session.partners else ""
    text, actions = _question(history, found)
    answer = session.context.ask(Prompt("outcome", about + text, actions)).action
    fields = (Field("position", "Position", hint="optional"),)
    text = "Where did the dry band form, if one did? For example: 4 cm from the pin."
    band = Prompt("dry-band", about + text, ("Record it",), fields)
    _record(session, history, found, answer, session.context.ask(band).values["position"])


def _question(history: History, found: Measured) -> tuple[str, tuple[str, ...]]:
    end, totals, flashed = history.end, found.monitor.totals(), _flashed(history, found)
    seen_first = sorted(WITHSTOOD, key=lambda each: WITHSTOOD[each] != arcing_seen(totals))
    seen = FLASHED if flashed else seen_first[0]
    text = f"The records show: {seen.lower()}. What did you see?"
    if wrong := _wrong_voltage(history, found, flashed):
        text = f"The test had its {wrong}. So it will not count. {text}"
    if flashed:
        return text, (FLASHED, ABORTED)
    if end == NO_VOLTAGE and found.monitor.ended_in_large_arc:
        return "The voltage vanished just after a large arc. Did it flash over?", (FLASHED, ABORTED)
    cut_short = VANISHED if end == NO_VOLTAGE else "The test was cut short."
    if why := (_unwatched(history, found) if end in FULL_LENGTH_ENDS else cut_short):
        return f"{why} So it cannot count as a withstand. Did it flash over?", (ABORTED, FLASHED)
    return text, (*seen_first, FLASHED, ABORTED)


def _flashed(history: History, found: Measured) -> bool:
    """A crash can lose the end of a test, and a damaged series its last record."""
    return history.end == FLASHOVER or flashover_seen(found.monitor.totals())


def _wrong_voltage(history: History, found: Measured, flashed: bool) -> str:
    return found.stress.voltage_fault(history.recipe.voltage.tolerance_pct, flashed=flashed)


def _unwatched(history: History, found: Measured) -> str:
    """Why too little was watched; empty if enough was."""
    if found.end_is_lost:
        return found.damage[-1]
    least_ma = history.recipe.record.min_current_ma
    return unwatched(found.monitor.totals()) or found.stress.missing_current(least_ma)


def _record(
    session: Session, history: History, found: Measured, answer: str, dry_band: str
) -> None:
    totals, coating = found.monitor.totals(), history.coating
    assert coating is not None
    result = {FLASHED: Result.FLASHOVER, ABORTED: Result.CUT_SHORT}.get(answer, Result.WITHSTOOD)
    outcome = Outcome(
        **session.journal.stamp(),
        run=history.run.id,
        coating=coating,
        voltage_kv=session.recipe.voltage.levels_kv[0],
        result=result,
        arcing=WITHSTOOD.get(answer) or arcing_seen(totals),
        watched=not _unwatched(history, found),
        wrong_voltage=_wrong_voltage(history, found, flashed=answer == FLASHED),
        summary=totals | {"end": history.end},
        note=f"Dry band: {dry_band}" if dry_band else "",
    )

    def store(note: Note) -> None:
        found.note_in_journal(note)
        store_outcome(session.campaign, outcome, note)

    session.context.store(store, only=history.run)
