"""Captures that were accepted with a flag, said while they can still be retaken."""

from creepage.campaign.records import Capture
from creepage.condition import describe_voltage
from protocols.engine.progress import OUT_OF_ORDER, accepted_captures
from protocols.engine.session import Session
from protocols.engine.step_changes import StepRequest
from protocols.journal.events import Change, FlagsAccepted
from protocols.journal.history import History
from protocols.prompts import Prompt
from protocols.recipes.plan import plan

NEVER_SETTLED = "never settled"
KEEP_FLAGGED, RETAKE_FLAGGED = "Keep, flagged", "Retake"


def offer_retake(session: Session, group: str) -> None:
    """With the voltage off, so that deciding uses none of the time at overvoltage."""
    context, history = session.context, session.history
    steps = {step.id: step for step in plan(session.recipe) if step.group == group}

    def unsettled() -> list[Capture]:
        known = history.flags_accepted
        captures = (each for kept in accepted_captures(history).values() for each in kept)
        return [
            each
            for each in captures
            if each.step in steps and NEVER_SETTLED in each.flags and each.id not in known
        ]

    if not (captures := context.read(unsettled)):
        return
    named = ", ".join(f"{each.id} at {describe_voltage(each.voltage_kv)}" for each in captures)
    text = (
        f"The current never settled for {named}. A heavy coat that arcs does that, and so does a"
        " loose lead or a drifting supply. The specimen is still mounted, so you can retake."
    )
    if context.ask(Prompt("flagged", text, (KEEP_FLAGGED, RETAKE_FLAGGED))).action == KEEP_FLAGGED:
        context.write(FlagsAccepted(captures=[each.id for each in captures]))
    else:
        reason = "The current never settled."
        session.steps.change(*(StepRequest(Change.RETAKE, each.id, reason) for each in captures))


def flags_already_said(history: History) -> set[str]:
    """The ids of captures whose flags the operator has chosen, so that the wash need not ask."""
    captures = (each for kept in accepted_captures(history).values() for each in kept)
    chosen = {c.id for c in captures if all(flag.startswith(OUT_OF_ORDER) for flag in c.flags)}
    return chosen | history.flags_accepted
