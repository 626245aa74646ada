"""Washing the coat off, and measuring its ESDD."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from calibration.readings import typed_reading
from calibration.wash import WashInputs, WashResult, record_wash, wash_warnings, work_out
from creepage.conductivity import ConductivityReading
from creepage.severity import scheme_of
from creepage.units import parse_number
from protocols.engine.journal import Note
from protocols.engine.session import Session
from protocols.engine.timers import count_down
from protocols.journal.events import Labelled, Washed
from protocols.prompts import PAUSE, READING, Answer, Field, Prompt, amount
from protocols.recipes.plan import Step
from protocols.tasks import MeasureBeaker

T = TypeVar("T")

TAKE, TYPE_IT = "Take the reading", "Type the reading instead"
NO_BLANK, AGAIN = "Go on without a blank", "Measure again"


def wash(session: Session, step: Step) -> None:
    if session.history.last(Washed):
        return
    context, coating = session.context, session.coating
    assert coating is not None and session.recipe.wash is not None
    if warnings := wash_warnings(session.campaign, coating.id, session.recipe.recorded_kv):
        text = f"Washing destroys the coat. {' '.join(warnings)}"
        context.ask_or_pause(Prompt("wash-warning", text, ("Wash it all the same", PAUSE)))
    session.high_voltage.require_earthed()
    volume_ml = session.recipe.wash.volume_ml
    water = MeasureBeaker(session.mounting, volume_ml, blank=True)
    text = "Measure the clean wash water first, as a blank."
    blank = _ask_reading(
        session,
        Prompt("blank", text, (TAKE, NO_BLANK), tasks=(water,)),
        lambda answer: None if answer.action == NO_BLANK else _reading(session, answer, "blank"),
    )
    text = (
        f"Wash the whole coat of {session.specimen.id} into a beaker marked {coating.id}, keeping"
        " the metal fittings out of it. Stir it well."
    )
    fields = (Field("volume", "Wash water", f"{volume_ml:g} ml"),)
    volume_ml = context.ask_for(
        Prompt("wash", text, ("It is washed",), fields),
        lambda answer: amount(answer.values["volume"], "ml", "volume"),
    )
    context.write(Washed(volume_ml=volume_ml, blank=blank))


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
        if context.ask(Prompt("label", verdict, ("Record it", AGAIN))).action != AGAIN:
            break
    stamp = session.journal.stamp()

    def store(note: Note) -> None:
        label = record_wash(session.campaign, coating.id, result.inputs, **stamp)
        note(Labelled(text=f"Coating {coating.id}: {result.summary}.", wash=label.id))

    context.store(store)


def _ask_reading(session: Session, prompt: Prompt, read: Callable[[Answer], T]) -> T:
    """A beaker cannot wait until a meter's link is fixed, so its reading can always be typed."""

    def type_it() -> T:
        fields = (*READING, *prompt.fields)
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
