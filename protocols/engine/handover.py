"""Showing the notes that were left on a run, before anything else is done to its specimen."""

from calibration.register import when
from protocols.engine import batch
from protocols.engine.context import StepContext
from protocols.journal.events import Answered, HandedOver, Logged
from protocols.journal.history import History
from protocols.prompts import PAUSE, Prompt

KEY = "handover"
READ, ON_TO_THE_WASH = "I have read it", "Go on to the wash"


def show_handover(context: StepContext, history: History, before_wash: bool) -> None:
    """Each operator is shown each note once."""
    name = context.operator.name
    if notes := context.read(
        lambda: [
            *map(_in_words, _unread(history, name)),
            *_unread_in_batch(history, name),
            *(
                _in_words(note, f", about {run.specimen}")
                for run in context.journal.partners
                for note in _unread(History(history.campaign, run), name)
            ),
        ]
    ):
        text = "\n".join(notes)
        actions = (PAUSE, ON_TO_THE_WASH) if before_wash else (READ, PAUSE)
        context.ask_or_pause(Prompt(KEY, f"Handover note from {text}", actions))


def _in_words(note: Logged[HandedOver], about: str = "") -> str:
    return f"{note.operator}, {when(note.at)}{about}: {note.event.text}"


def _unread_in_batch(history: History, operator: str) -> list[str]:
    """Until it is dry, a run acts on its whole batch. Those notes stay unread in their own runs."""
    if batch.DRY in history.done:
        return []
    members = batch.members(history)
    shown = [
        logged.event.text
        for member in members
        for logged in member.all(Answered)
        if _is_reading(logged, operator)
    ]
    notes = (
        _in_words(note, f", about {member.run.specimen}")
        for member in members
        if member.run.id != history.run.id
        for note in _unread(member, operator)
    )
    return [note for note in notes if not any(note in text for text in shown)]


def _is_reading(answer: Logged[Answered], operator: str) -> bool:
    return (answer.event.key, answer.operator) == (KEY, operator) and answer.event.action != PAUSE


def _unread(history: History, operator: str) -> list[Logged[HandedOver]]:
    notes = []
    for logged in history.in_order(HandedOver, Answered):
        if isinstance(logged.event, HandedOver):
            notes.append(logged)
        elif _is_reading(logged, operator):
            notes.clear()
    return notes
