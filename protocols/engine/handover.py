"""Showing the notes that were left on a run, before anything else is done to its specimen."""

from calibration.register import when
from protocols.engine.context import StepContext
from protocols.journal.events import Answered, HandedOver, Logged
from protocols.journal.history import History
from protocols.prompts import PAUSE, Prompt

KEY = "handover"
READ, ON_TO_THE_WASH = "I have read it", "Go on to the wash"


def show_handover(context: StepContext, history: History, before_wash: bool) -> None:
    """Each operator is shown each note once."""
    name = context.operator.name
    if notes := context.read(lambda: _unread(history, name)):
        text = "\n".join(f"{n.operator}, {when(n.at)}: {n.event.text}" for n in notes)
        actions = (PAUSE, ON_TO_THE_WASH) if before_wash else (READ, PAUSE)
        context.ask_or_pause(Prompt(KEY, f"Handover note from {text}", actions))


def _unread(history: History, operator: str) -> list[Logged[HandedOver]]:
    notes = []
    for logged in history.in_order(HandedOver, Answered):
        event = logged.event
        if isinstance(event, HandedOver):
            notes.append(logged)
        elif (event.key, logged.operator) == (KEY, operator) and event.action != PAUSE:
            notes.clear()
    return notes
