"""Confirming and storing how a wetting test ended."""

from creepage.campaign.records import Arcing, Outcome, Result
from creepage.monitoring.findings import FULL_LENGTH_ENDS, INTERRUPTED, arcing_seen
from creepage.monitoring.monitor import FLASHOVER, NO_VOLTAGE, Monitor
from creepage.monitoring.withstand import unwatched
from protocols.engine.capture_faults import wrong_voltage
from protocols.engine.journal import Note
from protocols.engine.outcomes import wetting_tests
from protocols.engine.session import Session
from protocols.engine.steps.wetting import new_monitor
from protocols.journal.events import Labelled, WettingEnded
from protocols.prompts import Field, Prompt
from protocols.recipes.plan import Step

WITHSTOOD = {
    "0: no arc": Arcing.NONE,
    "1: arcing without flashover": Arcing.SOME,
    "2: severe arcing without flashover": Arcing.SEVERE,
}
FLASHED, ABORTED = "2: flashover", "Aborted: no outcome"


def confirm(session: Session, step: Step) -> None:
    if session.campaign.find(Outcome, run=session.run.id):
        return
    watch = _restored(session)
    answer = session.context.ask(_question(session, watch)).action
    fields = (Field("position", "Position", hint="optional, such as 4 cm from the pin"),)
    band = Prompt("dry-band", "Where did the dry band form, if one did?", ("Record it",), fields)
    _record(session, watch, answer, session.context.ask(band).values["position"])


def record_if_cut_short(session: Session) -> None:
    """An aborted run keeps what its test measured. It is no withstand, but a flashover counts."""
    if session.history.was_monitored and not session.campaign.find(Outcome, run=session.run.id):
        _record(session, _restored(session), FLASHED if _end(session) == FLASHOVER else ABORTED, "")


def _question(session: Session, watch: Monitor) -> Prompt:
    end, totals = _end(session), watch.totals()
    text = "What did you see? The records suggest the first."
    if wrong := _wrong_voltage(session, flashed=end == FLASHOVER):
        text = f"The test had its {wrong}. So it will not count. {text}"
    if end == FLASHOVER:
        actions: tuple[str, ...] = (FLASHED, ABORTED)
    elif end == NO_VOLTAGE and watch.ended_in_large_arc:
        text = "The voltage vanished just after a large arc. Did it flash over?"
        actions = (FLASHED, ABORTED)
    elif end not in FULL_LENGTH_ENDS or unwatched(totals):
        why = unwatched(totals) if end in FULL_LENGTH_ENDS else "The test was cut short."
        text = f"{why} So it cannot count as a withstand. Did it flash over?"
        actions = (ABORTED, FLASHED)
    else:
        seen_first = sorted(WITHSTOOD, key=lambda each: WITHSTOOD[each] != arcing_seen(totals))
        actions = (*seen_first, FLASHED, ABORTED)
    return Prompt("outcome", text, actions)


def _end(session: Session) -> str:
    stopped = session.history.last(WettingEnded)
    return stopped.event.end if stopped else INTERRUPTED


def _wrong_voltage(session: Session, flashed: bool) -> str:
    """Leakage makes the voltage sag, so the highest record is the one to judge."""
    voltage, (kilovolts,) = session.recipe.voltage, session.recipe.voltage.levels_kv
    measured = [record.measured_kv for record in session.history.monitored()]
    # What flashed over at less would have done so at the full voltage.
    highest = max(filter(None, [*measured, flashed * kilovolts]), default=None)
    return wrong_voltage(highest, kilovolts, voltage) or ""


def _restored(session: Session) -> Monitor:
    watch = new_monitor(session)
    for record in session.history.monitored():
        watch.restore(record.result)
    return watch


def _record(session: Session, watch: Monitor, answer: str, dry_band: str) -> None:
    totals, coating = watch.totals(), session.history.coating
    assert coating is not None
    result = {FLASHED: Result.FLASHOVER, ABORTED: Result.CUT_SHORT}.get(answer, Result.WITHSTOOD)
    outcome = Outcome(
        **session.journal.stamp(),
        run=session.run.id,
        coating=coating,
        voltage_kv=session.recipe.voltage.levels_kv[0],
        result=result,
        arcing=WITHSTOOD.get(answer) or arcing_seen(totals),
        watched=not unwatched(totals),
        wrong_voltage=_wrong_voltage(session, flashed=answer == FLASHED),
        summary=totals | {"end": _end(session)},
        note=f"Dry band: {dry_band}" if dry_band else "",
    )

    def store(note: Note) -> None:
        session.campaign.add(outcome)
        note(Labelled(text=wetting_tests(session.campaign)[-1].text))

    session.context.store(store)
