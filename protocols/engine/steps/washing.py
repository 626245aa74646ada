"""Washing the coat off, and measuring its ESDD."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, TypeVar

from pydantic import TypeAdapter

from calibration.readings import typed_reading
from calibration.wash import WashInputs, WashResult, record_wash, wash_warnings, work_out
from creepage.conductivity import ConductivityReading
from creepage.severity import scheme_of
from creepage.units import parse_number
from protocols.engine.journal import Kind
from protocols.engine.session import Session
from protocols.prompts import PAUSE, READING, Answer, Field, Prompt, amount
from protocols.recipes.plan import Step

T = TypeVar("T")

TAKE, TYPE_IT = "Take the reading", "Type the reading instead"
NO_BLANK, AGAIN = "Go on without a blank", "Measure again"


def wash(session: Session, step: Step) -> None:
    if session.journal.last(Kind.WASHED):
        return
    context, coating, remote = session.context, session.coating, session.station.remote
    assert coating is not None and session.recipe.wash is not None
    if warnings := wash_warnings(session.campaign, coating.id, session.recipe.recorded_kv):
        text = f"Washing destroys the coat. {' '.join(warnings)}"
        context.ask_or_pause(Prompt("wash-warning", text, ("Wash it all the same", PAUSE)))
    session.high_voltage.require_earthed()
    volume_ml = session.recipe.wash.volume_ml
    if remote:
        session.place_on_simulated_rig()
        remote.wash(volume_ml, blank=True)
    blank = _ask_reading(
        session,
        Prompt("blank", "Measure the clean wash water first, as a blank.", (TAKE, NO_BLANK)),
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
    session.journal.write(Kind.WASHED, volume_ml=volume_ml, blank=blank and asdict(blank))


def stand(session: Session, step: Step) -> None:
    assert session.recipe.wash is not None
    session.context.count_down(session.recipe.wash.stand_min * 60, "Letting the wash stand")


def conductivity(session: Session, step: Step) -> None:
    context, coating, washed = session.context, session.coating, session.journal.last(Kind.WASHED)
    assert coating is not None and washed is not None
    if remote := session.station.remote:
        session.place_on_simulated_rig()
        remote.wash(washed.data["volume_ml"])

    def read(answer: Answer) -> WashResult:
        inputs = WashInputs.simple(
            _reading(session, answer, "sample"),
            washed.data["volume_ml"],
            session.area_cm2,
            blank=_from_json(washed.data["blank"]),
            dilution=parse_number(answer.values["dilution"]),
        )
        return work_out(inputs, scheme_of(session.campaign))

    text = f"Measure the conductivity of beaker {coating.id}."
    prompt = Prompt("conductivity", text, (TAKE,), (Field("dilution", "Dilution factor", "1"),))
    while True:
        result = _ask_reading(session, prompt, read)
        verdict = " ".join([f"{result.summary}.", *result.flags])
        if context.ask(Prompt("label", verdict, ("Record it", AGAIN))).action != AGAIN:
            break
    with session.campaign.transaction():
        label = record_wash(session.campaign, coating.id, result.inputs, **session.journal.stamp())
        session.journal.write(Kind.LABEL, f"Coating {coating.id}: {result.summary}.", wash=label.id)


def _ask_reading(session: Session, prompt: Prompt, read: Callable[[Answer], T]) -> T:
    """A beaker cannot wait until a meter's link is fixed, so its reading can always be typed."""

    def type_it() -> T:
        fields = (*_reading_fields(session), *prompt.fields)
        return session.context.ask_for(replace(prompt, fields=fields), read)

    if session.station.bench.meter is None:
        return type_it()
    return session.context.ask_for(
        replace(prompt, actions=(*prompt.actions, TYPE_IT)),
        lambda answer: type_it() if answer.action == TYPE_IT else read(answer),
    )


def _reading_fields(session: Session) -> tuple[Field, ...]:
    if remote := session.station.remote:
        s_m, temperature_c = remote.beaker()
        shown = (f"{s_m * 1e4:.1f} µS/cm", f"{temperature_c:.1f} C", "off")
        return tuple(replace(f, default=text) for f, text in zip(READING, shown, strict=True))
    return READING


def _reading(session: Session, answer: Answer, what: str) -> ConductivityReading:
    if "conductivity" in (typed := answer.values):
        return typed_reading(
            typed["conductivity"], typed["temperature"], typed["compensation"], what
        )
    session.context.say("Reading the meter.")
    return session.context.use("meter", lambda meter: meter.read())


def _from_json(reading: dict[str, Any] | None) -> ConductivityReading | None:
    return TypeAdapter(ConductivityReading).validate_python(reading) if reading else None
