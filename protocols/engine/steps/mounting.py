"""Putting specimens on the rig, once the bench has been found fit for them."""

from collections.abc import Sequence
from functools import partial

from protocols.bench.control import RunFault
from protocols.engine.board import specimens_on_rig
from protocols.engine.disk_space import disk_estimate
from protocols.engine.journal import Note
from protocols.engine.progress import recipe_left
from protocols.engine.session import Session, mounting_of
from protocols.journal.events import Mounted, Warned
from protocols.journal.history import History
from protocols.prompts import PAUSE, Answer, Prompt
from protocols.recipes.plan import TEST, Step
from protocols.recipes.recipe import Recipe
from protocols.recipes.suitability import circuit_changes, overvoltage_refusal, unsuitable
from protocols.specimens import register_specimen, specimen_fields
from protocols.tasks import ReadNameplate, TakeOut, Task


def mount(session: Session, step: Step) -> None:
    everyone = session.histories
    _complete_nameplate(session, recipe_left(session.history))
    _make_ready(session, everyone)
    session.campaign.require_space(disk_estimate(session.recipe, session.bench, len(everyone)))
    session.high_voltage.require_earthed()
    mountings = tuple(map(mounting_of, everyone))
    listed = ", ".join(
        f"{session.name_of(history)} ({f'coating {each.coating}' if each.coating else 'clean'})"
        for history, each in zip(everyone, mountings, strict=True)
    )
    of_each, its, action = (" of each", "its", "They are") if everyone[1:] else ("", "the", "It is")
    text = (
        f"Mount {listed}. Connect one end{of_each} to the high voltage, and the other to {its}"
        " shunt."
    )
    before = specimens_on_rig(session.campaign, session.run.simulated)
    if others := [name for name in before if all(name != each.specimen for each in mountings)]:
        they_are = "they are" if others[1:] else "it is"
        text = f"Take {', '.join(others)} off the rig, if {they_are} still there. {text}"
    session.context.ask(Prompt("mount", text, (f"{action} mounted",), tasks=mountings))
    _note_mounted(session, everyone)


def mount_again(session: Session, left: Sequence[History], about: str) -> None:
    """After an interruption of a long test, for the specimens that are `left` in it."""
    _make_ready(session, left)
    session.high_voltage.require_earthed()
    text = f"{about} To go on, have these connected: {', '.join(map(session.name_of, left))}."
    ended = [h for h in session.histories if all(h.run.id != each.run.id for each in left)]
    if ended:
        text += f" Disconnect {', '.join(map(session.name_of, ended))}."
    for history in left:
        if changes := _bench_changes(session, history):
            text += f" The bench file has changed for {session.name_of(history)}: {changes}."
    tasks: list[Task] = [TakeOut(history.run.position) for history in ended]
    if not session.steps.in_place:  # They have not been seen on the rig in this session.
        tasks += map(mounting_of, left)
    prompt = Prompt("resume", text, ("Go on with the test", PAUSE), tasks=tuple(tasks))
    session.context.ask_or_pause(prompt)
    _note_mounted(session, left)
    session.steps.in_place.add(f"{TEST}/mount")


def _make_ready(session: Session, histories: Sequence[History]) -> None:
    recipe, rating = recipe_left(session.history), session.rating
    for history in histories:
        if reason := unsuitable(session.bench, recipe, history.run.position):
            raise RunFault(reason)
    if reason := overvoltage_refusal(rating, recipe):
        raise RunFault(f"{reason} In this run, skip the steps at that voltage.")
    session.high_voltage.rerate(rating)


def _bench_changes(session: Session, history: History) -> str:
    settings = session.bench.at(history.run.position).model_dump(mode="json")
    return ", ".join(circuit_changes(history.bench, settings))


def _note_mounted(session: Session, histories: Sequence[History]) -> None:
    def store(history: History, note: Note) -> None:
        if changes := _bench_changes(session, history):
            note(Warned(text=f"The bench file changed during this run: {changes}."))
        note(Mounted(bench=session.bench.at(history.run.position).model_dump(mode="json")))

    for history in histories:
        session.journal.post_change(partial(store, history), only=history.run)


def _complete_nameplate(session: Session, recipe: Recipe) -> None:
    """A run that an earlier Creepage began has a specimen with no overvoltage curve."""
    name, context = session.run.specimen, session.context

    def register(answer: Answer) -> None:
        stamp = session.journal.stamp()
        context.store(
            lambda _: register_specimen(session.campaign, recipe, name, answer.values, **stamp)
        )

    if fields := specimen_fields(recipe, session.specimen):
        text = f"From the nameplate and the maker's overvoltage curve of {name}:"
        prompt = Prompt("nameplate", text, ("Go on",), fields, tasks=(ReadNameplate(),))
        context.ask_for(prompt, register)
