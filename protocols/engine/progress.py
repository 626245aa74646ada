"""How far a run has come: the steps that are left, and what each has stored."""

from collections import defaultdict
from collections.abc import Collection

from creepage.campaign.records import Capture, Purpose, Status
from creepage.campaign.references import References
from protocols.journal.events import ChamberMoved
from protocols.journal.history import History
from protocols.recipes.plan import Step, plan
from protocols.recipes.recipe import Recipe
from protocols.wording import describe_climate

OUT_OF_ORDER = "out of order"


def steps_to_do(history: History, recipe: Recipe, in_place: Collection[str] | None) -> list[Step]:
    """`in_place` are the preparing steps whose work still stands; with None, all that are done."""
    steps, done = plan(recipe), history.done
    pending = {step.id for step in steps if step.id not in done}
    monitored = history.was_monitored
    if history.is_washed:  # It may be from the Wash page.
        return [step for step in steps if step.id in pending & {"outcome"} and monitored]

    def is_left(step: Step) -> bool:
        if step.prepares and pending.isdisjoint(step.prepares):
            return False
        # A layer is energised once, so it is not mounted again.
        if step.prepares and in_place is not None and not monitored:
            return step.id not in in_place
        return step.id in pending

    return list(filter(is_left, steps))


def recipe_left(history: History) -> Recipe:
    """With only the voltages that are still to be applied, if there are any."""
    recipe = history.recipe
    to_come = {step.kilovolts for step in steps_to_do(history, recipe, None)}
    levels = [level for level in recipe.voltage.levels_kv if level in to_come]
    return recipe.changed("voltage", levels_kv=levels) if levels else recipe


def lacking_references(history: History, mains_hz: float) -> list[Step]:
    """The steps, unless skipped, at whose condition the specimen has no clean reference."""
    references, run, skipped = References(history.campaign), history.run, history.skipped
    return [
        step
        for step in plan(history.recipe)
        if step.clean
        and step.condition
        and step.id not in skipped
        and not references.latest_certain(run.specimen, step.condition, run.simulated, mains_hz)
    ]


def in_place_after(step: Step, in_place: Collection[str]) -> set[str]:
    """A mounting stands through the climates and records of its group, a climate to the next."""
    if step.condition:
        return set(in_place)
    if step.prepares:
        return {step.id, f"{step.group}/mount"}
    return set()


def accepted_captures(history: History) -> dict[str, list[Capture]]:
    """By the id of their step."""
    found = defaultdict(list)
    for purpose in (Purpose.REFERENCE, Purpose.TEST):
        kept = {"purpose": purpose, "status": Status.ACCEPTED}
        for capture in history.campaign.all(Capture, run=history.run.id, **kept):
            found[capture.step].append(capture)
    return found


def captures_wanted(history: History, recipe: Recipe, step: Step) -> int:
    changes = [logged.event for logged in history.changes_of(step.id)]
    return next((each.wanted for each in reversed(changes) if each.wanted), recipe.record.segments)


def order_flags(history: History, recipe: Recipe, step: Step) -> list[str]:
    """Salt remembers its humidity, so going back to a climate is not the same as the first time."""
    if step.clean or not step.condition:
        return []
    steps, moved = plan(recipe), {logged.step for logged in history.all(ChamberMoved)}
    later = (each.climate for each in steps[steps.index(step) :] if each.id in moved)
    since = [
        describe_climate(*each) for each in dict.fromkeys(later) if each and each != step.climate
    ]
    return [f"{OUT_OF_ORDER}: the coat had already been at {', '.join(since)}"] if since else []
