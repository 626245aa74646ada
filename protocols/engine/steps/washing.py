"""Washing the coat off, and measuring its ESDD."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from calibration.readings import typed_reading
from calibration.wash import WashInputs, WashResult, record_wash, work_out
from creepage.conductivity import ConductivityReading
from creepage.severity import scheme_of
from creepage.units import parse_number
from protocols.engine.handover import show_handover
from protocols.engine.journal import Note
from protocols.engine.review import flags_already_said
from protocols.engine.session import Session
from protocols.engine.timers import count_down
from protocols.journal.events import Labelled, Washed
from protocols.prompts import PAUSE, READING, Answer, Field, Prompt, amount, usual_amount
from protocols.recipes.plan import Step
from protocols.tasks import MeasureBeaker
from protocols.washing import run_warnings

T = TypeVar("T")

TAKE, TYPE_IT = "Take the reading", "Type the reading instead"
NO_BLANK, AGAIN = "Go on without a blank", "Measure again"
WASHED, WASH_ANYWAY = "It is washed", "Wash it all the same"


def wash(session: Session, step: Step) -> None:
    if session.history.last(Washed):
        return
    context, coating = session.context, session.coating
    assert coating is not None and session.recipe.wash is not None
    show_handover(context, session.history, before_wash=True)
    if warnings := run_warnings(session.history, flags_already_said(session.history)):
        text = f"Washing destroys the coat. {' '.join(warnings)} Until then, steps can be repeated."
        context.ask_or_pause(Prompt("wash-warning", text, (PAUSE, WASH_ANYWAY)))
    session.high_voltage.require_earthed()
    volume_ml = session.recipe.wash.volume_ml
    water = MeasureBeaker(session.mounting, volume_ml, blank=True)
    text = (
        f"Wash the whole coat of {session.specimen.id} into a beaker marked {coating.id}, keeping"
        " the metal fittings out of it. Stir it well."
    )
    washing = Prompt(
        "wash", text, (WASHED,), (usual_amount("volume", "Wash water", volume_ml, "ml"),)
    )

    def volume(answer: Answer) -> float:
        return amount(answer.values["volume"], "ml", "volume")

    def read(answer: Answer) -> tuple[ConductivityReading | None, float | None]:
        blank = None if answer.action == NO_BLANK else _reading(session, answer, "blank")
        return blank, volume(answer) if answer.action == WASHED else None

    text = "Measure the clean wash water first, as a blank."
    prompt = Prompt("blank", text, (TAKE, NO_BLANK), tasks=(water,))
    if session.bench.meter is None:  # What is typed can wait for the wash, so one question serves.
        both = (
            "Measure the clean water as a blank. Then wash the whole coat, not the fittings, into"
            f" a beaker marked {coating.id}. Stir well."
        )
        prompt = replace(prompt, text=both, actions=(WASHED, NO_BLANK), fields=washing.fields)
    blank, washed_ml = _ask_reading(session, prompt, read)
    context.write(Washed(volume_ml=washed_ml or context.ask_for(washing, volume), blank=blank))


def stand(session: Session, step: Step) -> None:
    assert session.recipe.wash is not None
    count_down(session, session.recipe.wash.stand_min * 60, "Letting the wash stand")


def conductivity(session: Session, step: Step) -> None:
    context, coating, washed = session.context, session.coating, session.history.last(Washed)
    assert coating is not None and washed is not None
    beaker = MeasureBeaker(session.mounting, washed.event.volume_ml)

    def read(answer: Answer) -> WashResult:
        inputs = WashInputs.simple(
            _reading(session, answer, "sample"),
            beaker.volume_ml,
            session.mounting.area_cm2,
            blank=washed.event.blank,
            dilution=parse_number(answer.values["dilution"]),
        )
        return work_out(inputs, scheme_of(session.campaign))

    text = f"Measure the conductivity of beaker {coating.id}."
    fields = (Field("dilution", "Dilution factor", "1"),)
    prompt = Prompt("conductivity", text, (TAKE,), fields, tasks=(beaker,))
    while True:
        result = _ask_reading(session, prompt, read)
        verdict = " ".join([f"{result.summary}.", *result.flags])
        question = Prompt("label", verdict, ("Record it", AGAIN), caution=" ".join(result.doubts))
        if context.ask(question).action != AGAIN:
            break
    stamp = session.journal.stamp()

    def store(note: Note) -> None:
        label = record_wash(session.campaign, coating.id, result.inputs, **stamp)
        note(Labelled(text=f"Coating {coating.id}: {result.summary}.", wash=label.id))

    context.store(store)


def _ask_reading(session: Session, prompt: Prompt, read: Callable[[Answer], T]) -> T:
    """A beaker cannot wait until a meter's link is fixed, so its reading can always be typed."""

    def type_it() -> T:
        first, *others = READING
        if prompt.key == "blank":  # It must not be taken for the reading of the wash.
            first = replace(first, label="Blank conductivity", hint="2 µS/cm")
        fields = (first, *others, *prompt.fields)
        return session.context.ask_for(replace(prompt, fields=fields), read)

    if session.bench.meter is None:
        return type_it()
    return session.context.ask_for(
        replace(prompt, actions=(*prompt.actions, TYPE_IT)),
        lambda answer: type_it() if answer.action == TYPE_IT else read(answer),
    )


def _reading(session: Session, answer: Answer, what: str) -> ConductivityReading:
    if "conductivity" in (typed := answer.values):
        return typed_reading(
            typed["conductivity"], typed["temperature"], typed["compensation"], what
        )
    session.context.say("Reading the meter.")
    return session.context.use(session.context.bench.meter.read)
