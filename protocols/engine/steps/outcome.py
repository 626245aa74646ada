"""Confirming and storing how a wetting test ended."""

from dataclasses import dataclass

from creepage.campaign.folder import StorageError
from creepage.campaign.records import Arcing, Outcome, Result
from creepage.monitoring.findings import FULL_LENGTH_ENDS, INTERRUPTED, arcing_seen
from creepage.monitoring.monitor import FLASHOVER, NO_VOLTAGE, Monitor
from creepage.monitoring.series import stored_series
from creepage.monitoring.stress import Stress
from creepage.monitoring.withstand import unwatched
from protocols.engine.journal import Note
from protocols.engine.outcomes import wetting_tests
from protocols.engine.session import Session
from protocols.engine.steps.wetting import new_monitor
from protocols.journal.events import Checkpoint, Labelled, Warned, WettingEnded
from protocols.prompts import Field, Prompt
from protocols.recipes.plan import Step

WITHSTOOD = {
    "Withstood, with no arc": Arcing.NONE,
    "Withstood, with arcing": Arcing.SOME,
    "Withstood, with severe arcing": Arcing.SEVERE,
}
FLASHED, ABORTED = "Flashover", "Cut short: it does not count"


@dataclass(frozen=True)
class _Measured:
    watch: Monitor
    stress: Stress
    #: Why too little was watched; empty if enough was.
    unwatched: str
    #: Of its series file, which a kill may have left longer than its last checkpoint says.
    sizes: dict[str, int]


def confirm(session: Session, step: Step) -> None:
    if session.campaign.find(Outcome, run=session.run.id):
        return
    found = _measured(session)
    answer = session.context.ask(_question(session, found)).action
    fields = (Field("position", "Position", hint="optional"),)
    text = "Where did the dry band form, if one did? For example: 4 cm from the pin."
    band = Prompt("dry-band", text, ("Record it",), fields)
    _record(session, found, answer, session.context.ask(band).values["position"])


def record_if_cut_short(session: Session) -> None:
    """An aborted run keeps what its test measured. It is no withstand, but a flashover counts."""
    if session.history.was_monitored and not session.campaign.find(Outcome, run=session.run.id):
        _record(session, _measured(session), FLASHED if _end(session) == FLASHOVER else ABORTED, "")


def _question(session: Session, found: _Measured) -> Prompt:
    end, totals = _end(session), found.watch.totals()
    seen_first = sorted(WITHSTOOD, key=lambda each: WITHSTOOD[each] != arcing_seen(totals))
    seen = FLASHED if end == FLASHOVER else seen_first[0]
    text = f"The records show: {seen.lower()}. What did you see?"
    if wrong := _wrong_voltage(session, found, flashed=end == FLASHOVER):
        text = f"The test had its {wrong}. So it will not count. {text}"
    if end == FLASHOVER:
        actions: tuple[str, ...] = (FLASHED, ABORTED)
    elif end == NO_VOLTAGE and found.watch.ended_in_large_arc:
        text = "The voltage vanished just after a large arc. Did it flash over?"
        actions = (FLASHED, ABORTED)
    elif end not in FULL_LENGTH_ENDS or found.unwatched:
        why = found.unwatched if end in FULL_LENGTH_ENDS else "The test was cut short."
        text = f"{why} So it cannot count as a withstand. Did it flash over?"
        actions = (ABORTED, FLASHED)
    else:
        actions = (*seen_first, FLASHED, ABORTED)
    return Prompt("outcome", text, actions)


def _end(session: Session) -> str:
    stopped = session.history.last(WettingEnded)
    return stopped.event.end if stopped else INTERRUPTED


def _wrong_voltage(session: Session, found: _Measured, flashed: bool) -> str:
    return found.stress.voltage_fault(session.recipe.voltage.tolerance_pct, flashed=flashed)


def _measured(session: Session) -> _Measured:
    """A damaged series must not keep the run from ending."""
    watch, sizes = new_monitor(session), {}
    stress, losses = Stress(watch.circuit), []
    try:
        if stored := stored_series(session.campaign, session.run.id, past_damage=True):
            _, stress = stored.counted(watch)
            losses = stored.losses()
            sizes = stored.sizes
    except StorageError as error:
        session.context.write(Warned(text=str(error)))
        return _Measured(watch, stress, str(error), {})
    for loss in losses:
        session.context.write(Warned(text=loss.text))
        if loss.to_s is None:  # How long it went on is not known.
            return _Measured(watch, stress, loss.text, sizes)
    why = unwatched(watch.totals()) or stress.missing_current(session.recipe.record.min_current_ma)
    return _Measured(watch, stress, why, sizes)


def _record(session: Session, found: _Measured, answer: str, dry_band: str) -> None:
    totals, coating = found.watch.totals(), session.history.coating
    assert coating is not None
    result = {FLASHED: Result.FLASHOVER, ABORTED: Result.CUT_SHORT}.get(answer, Result.WITHSTOOD)
    outcome = Outcome(
        **session.journal.stamp(),
        run=session.run.id,
        coating=coating,
        voltage_kv=session.recipe.voltage.levels_kv[0],
        result=result,
        arcing=WITHSTOOD.get(answer) or arcing_seen(totals),
        watched=not found.unwatched,
        wrong_voltage=_wrong_voltage(session, found, flashed=answer == FLASHED),
        summary=totals | {"end": _end(session)},
        note=f"Dry band: {dry_band}" if dry_band else "",
    )

    def store(note: Note) -> None:
        session.campaign.add(outcome)
        if found.sizes:
            note(Checkpoint(sizes=found.sizes))
        note(Labelled(text=wetting_tests(session.campaign)[-1].text))

    session.context.store(store)
