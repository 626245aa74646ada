"""Cleaning, coating and drying."""

from dataclasses import replace
from functools import partial

from creepage.campaign.records import Coating, Run
from creepage.campaign.references import References
from protocols.engine import batch
from protocols.engine.board import unwashed_coating
from protocols.engine.journal import Note
from protocols.engine.outcomes import SAME_SLURRY_PCT, open_series_of
from protocols.engine.progress import lacking_references, steps_to_do
from protocols.engine.session import Session
from protocols.engine.step_changes import StepRequest
from protocols.engine.timers import count_down
from protocols.journal.events import Change, Coated, Logged, StepDone
from protocols.journal.history import History, recipe_of
from protocols.prompts import PAUSE, Answer, Field, Prompt, amount, usual_amount
from protocols.recipes.plan import Step, plan, references_served
from protocols.recipes.recipe import Slurry
from protocols.wording import describe_climate

DAY_S = 86_400


def clean(session: Session, step: Step) -> None:
    history, recipe = session.history, session.recipe
    coatings = (unwashed_coating(session.campaign, h.run.specimen) for h in session.histories)
    for old in filter(None, coatings):
        text = (
            f"Coating {old.id} on {old.specimen} has no ESDD yet. If it has not been"
            " washed, cleaning destroys its label for good."
        )
        session.context.ask_or_pause(Prompt("unwashed", text, (PAUSE, "Clean it anyway")))
    session.high_voltage.require_earthed()
    if recipe.steady:
        _reuse_references(session, recipe.steady.reference_age_days * DAY_S)
        left = steps_to_do(history, recipe, None)
        if not (history.changes_of(step.id) or any(each.clean for each in left)):
            return  # Coating comes next, and one question serves for both.
    action = "They are clean" if session.partners else "It is clean"
    session.context.ask(Prompt("clean", _how_to_clean(session, session.histories), (action,)))


def _how_to_clean(session: Session, dirty: list[History]) -> str:
    agents = ", then ".join(session.recipe.cleaning.agents)
    return f"Clean {batch.names(dirty)} with {agents}, and let {'them' if dirty[1:] else 'it'} dry."


def coat(session: Session, step: Step) -> None:
    if session.coating:
        return
    _require_references(session)
    session.high_voltage.require_earthed()
    slurry, about_series = _offered_slurry(session)
    offer = partial(usual_amount, repeats=not about_series)  # A series has its own amounts.
    fields = (
        offer("nacl", "NaCl", slurry.nacl_g, "g"),
        offer("kaolin", "Kaolin", slurry.kaolin_g, "g"),
        offer("water", "Deionised water", slurry.water_ml, "ml"),
        Field("location", "Where it dries", hint="e.g. shelf 2"),
    )

    def read(answer: Answer) -> Coating:
        return Coating(
            **session.journal.stamp(),
            specimen=session.specimen.id,
            nacl_g=amount(answer.values["nacl"], "g", "NaCl", zero=True),
            kaolin_g=amount(answer.values["kaolin"], "g", "kaolin", zero=True),
            water_ml=amount(answer.values["water"], "ml", "water"),
            location=answer.values["location"].strip(),
        )

    others = session.partners or batch.coated_with(session.history, session.bench.mains_hz)
    everyone = (session.history, *others)
    them, action = ("them", "They are") if others else ("it", "It is")
    then = f", and put {them} in the chamber" if session.recipe.drying else ""
    text = f"Mix the slurry and coat {batch.names(everyone)} with it{then}.{about_series}"
    if dirty := [each for each in everyone if each.cleaning_is_due]:
        text, action = f"{_how_to_clean(session, dirty)} {text}", f"{action} cleaned and"
    coating = session.context.ask_for(Prompt("coat", text, (f"{action} coated",), fields), read)

    def store(note: Note) -> None:
        shared = replace(
            coating, batch=(session.run.batch or session.run.exposure) if others else ""
        )
        note(_coated(session.campaign.add(shared)))
        for other in others:
            theirs = session.campaign.add(replace(shared, specimen=other.run.specimen))
            for event in (_coated(theirs), StepDone()):
                batch.log_for(other, step.id, event, coating.at, coating.operator)

    session.context.store(store, only=session.run)


def _coated(coating: Coating) -> Coated:
    slurry = f", from the slurry of batch {coating.batch}" * bool(coating.batch)
    return Coated(text=f"This is coating {coating.id}{slurry}.", coating=coating.id)


def _offered_slurry(session: Session) -> tuple[Slurry, str]:
    """That of the specimen's open withstand series, unless the recipe's was changed since."""
    campaign, wanted = session.campaign, session.recipe.slurry
    assert wanted is not None
    if not (series := open_series_of(campaign, session.run.specimen, session.recipe)):
        return wanted, ""
    last = series.last
    used = {name: getattr(last.coating, name) for name in ("nacl_g", "kaolin_g", "water_ml")}
    slurry, number = wanted.model_copy(update=used), len(series.tests) + 1
    words = "{nacl_g:g} g NaCl, {kaolin_g:g} g kaolin and {water_ml:g} ml water".format_map(used)
    text = (
        f" With {words}, this is test {number} of withstand series {series.number}."
        f" A slurry over {SAME_SLURRY_PCT} % stronger or weaker starts a new series."
    )
    is_unchanged = recipe_of(campaign.get(Run, last.outcome.run)).slurry == wanted
    return slurry if is_unchanged else wanted, text


def dry(session: Session, step: Step) -> None:
    drying, context = session.recipe.drying, session.context
    assert drying is not None
    session.high_voltage.require_off()
    left = session.history.remaining_s(step.id, context.clock.now())
    if drying.duration_h and (left is None or left > 0):
        climate = (drying.temperature_c, drying.humidity_pct)
        session.chamber.hold_for_drying(climate)
        stride_s = drying.log_every_min * 60
        count_down(
            session, drying.duration_h * 3600, f"Drying at {describe_climate(*climate)}", stride_s
        )
    if not session.recipe.climate:  # Stopping the chamber must not cut the test short.
        session.chamber.release()
    if (others := batch.drying_with(session.history)) and batch.is_first_to_dry(session.history):
        text = (
            f"Batch {session.run.batch} is dry. Take {batch.names(others)} out of the chamber, to"
            " wait in a dry, clean place."
        )
        context.ask_or_pause(
            Prompt("batch-dry", text, (f"Go on with {session.run.specimen}", PAUSE))
        )


def _require_references(session: Session) -> None:
    """The last chance for a reference that was excluded, or that an older run took as serving."""
    why = "No clean reference serves at this condition."
    if lacking := lacking_references(session.history, session.bench.mains_hz):
        session.steps.change(*(StepRequest(Change.REPEAT, step.id, why) for step in lacking))


def _reuse_references(session: Session, max_age_s: float) -> None:
    """Mark as done each reference that still serves, and the steps that only those would need."""
    steps = [step for step in plan(session.recipe) if step.clean]
    references, run, history = References(session.campaign), session.run, session.history
    now, operator = session.context.clock.now(), session.context.operator.name
    kind = (run.simulated, session.bench.mains_hz)
    fresh = {
        step.id: f"Clean reference {clean.id} still serves at {step.condition}."
        for step in steps
        if step.condition
        and not history.changes_of(step.id)
        and (clean := references.latest_certain(run.specimen, step.condition, *kind))
        and 0 <= now - clean.at < max_age_s
    }
    done_before = history.done

    def skip(_: Note) -> None:
        for step in steps:
            serves = references_served(step, steps)
            if fresh.keys() >= set(serves) and step.id not in done_before:
                done = Logged(StepDone(text=fresh.get(step.id, "")), run.id, step.id, now, operator)
                session.campaign.log(done.to_entry())

    session.context.store(skip)
