"""Choosing a recipe and a specimen for a new run, and registering the specimen if it is new."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox

from app.recipe_library import recipe_id, recipes_on_offer, use_recipe
from app.window.jobs import BackgroundWorker
from app.window.pages.bench.action_card import ActionCard, CardButton
from app.window.pages.bench.nameplate import NameplateDialog
from app.window.pages.bench.positions_dialog import PositionsDialog
from app.window.widgets import Text, button, choice_box, row
from app.window.workspace import Workspace
from creepage.campaign.records import Run, Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError, explain
from protocols.bench.controller import BenchController
from protocols.demo import long_test_names, next_demo_test, shortened
from protocols.engine.board import InFlight, Stage, board
from protocols.engine.disk_space import describe_disk_space
from protocols.journal.history import open_runs, recipe_of
from protocols.prompts import Field
from protocols.recipes.outline import outline
from protocols.recipes.recipe import Recipe, load_recipe
from protocols.specimens import checked_name, register_specimen, specimen_fields
from protocols.technician import with_nameplate


@dataclass(frozen=True)
class _Choices:
    """What the campaign has to offer for one recipe."""

    recipe: Recipe
    specimens: list[Specimen]
    #: The open runs, the most urgent first.
    to_resume: list[InFlight]
    #: Their records, by id.
    runs: dict[str | None, Run]
    #: In the demo: the next specimen, and the recipe with a slurry for it.
    demo_test: tuple[str, Recipe] | None
    #: In the demo of a long test: a new specimen for each position.
    demo_names: list[str]

    def with_it(self, run: InFlight) -> list[InFlight]:
        """This open run, and the others of its exposure."""
        exposure = self.runs[run.run].exposure
        shared = [each for each in self.to_resume if self.runs[each.run].exposure == exposure]
        return shared if exposure else [run]

    def fields(self, known: Specimen | None) -> tuple[Field, ...]:
        fields = specimen_fields(self.recipe, known)
        return with_nameplate(fields) if self.demo_test else fields


def _read_choices(campaign: Campaign, recipe: Recipe, now: float, seed: int | None) -> _Choices:
    runs: dict[str | None, Run] = {run.id: run for run in open_runs(campaign)}
    rows = (row for row in board(campaign, now) if row.run in runs)
    by_urgency = sorted(rows, key=lambda row: (not row.in_doubt, row.due_at or 0))
    demo_test = None if seed is None else next_demo_test(campaign, recipe, seed)
    names = long_test_names(campaign, recipe) if demo_test and recipe.long_test else []
    return _Choices(recipe, campaign.all(Specimen), by_urgency, runs, demo_test, names)


class NewTest(ActionCard):
    #: The `Run` that the main button would resume.
    offers_run = Signal(object)

    def __init__(self, workspace: Workspace, loader: BackgroundWorker) -> None:
        self.recipe, self.specimen = choice_box("Recipe", width=6), choice_box("Specimen", width=6)
        self.specimen.setEditable(True)
        self.specimen.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.specimen.setCompleter(None)  # type: ignore[arg-type]
        self._about, self._takes = Text(look="muted"), Text(look="muted")
        self.edit = button("Edit…", lambda: workspace.wants_recipe.emit(self.recipe.currentData()))
        self.edit.setToolTip("See the recipe's steps, change it, or make a new one")
        self.show_nameplate = button("Nameplate…", self._ask_nameplate)
        titles = Text("Recipe", wrap=False), Text("Specimen", wrap=False)
        rows = row(titles[0], self.recipe, self.edit), row(titles[1], self.specimen)
        for title, line in zip(titles, rows, strict=True):
            title.setFixedWidth(titles[1].sizeHint().width())
            line.setStretch(1, 1)
        #: How the last run ended.
        self.outcome = Text(look="calm")
        about_specimen = (rows[1], self._about, row(self.show_nameplate, None))
        super().__init__(self._go, self.outcome, rows[0], self._takes, *about_specimen)
        self.nameplate = NameplateDialog(self, self._start)
        self.positions = PositionsDialog(self, self._start_positions)
        self.form = self.nameplate.form
        self.show_nameplate.hide()
        self.outcome.hide()
        self._workspace, self._loader = workspace, loader
        self._choices: _Choices | None = None
        self._fields: object = None
        self.wants_focus = self._campaign_is_new = True
        self.title.setText("New test")
        self.context.hide()
        self.go.say("Start the test")
        self.resume = CardButton(lambda: self._resume(self._open_run(of_typed=False)))
        self._others.addWidget(self.resume)
        self.resume.hide()
        self.guard(self.resume)
        order = (self.recipe, self.edit, self.specimen, self.show_nameplate, self.go, self.resume)
        for before, after in pairwise(order):
            self.setTabOrder(before, after)
        self._offered: dict[str, str] = {}
        if workspace.preferences.recipe:  # It may have come from the command line.
            use_recipe(workspace.preferences, workspace.preferences.recipe)
        self.recipe.setPlaceholderText("Choose one")
        self._list_recipes()
        self.recipe.currentIndexChanged.connect(self._recipe_chosen)
        self.specimen.editTextChanged.connect(self._show_fields)
        self.specimen.editTextChanged.connect(self.nameplate.hide)
        if name := self.specimen.lineEdit():
            name.returnPressed.connect(self.go.click)
            name.textEdited.connect(self._name_edited)
            self.guard(self.specimen)
        workspace.closing.connect(self._leave_campaign)
        workspace.runner.started.connect(self.forget)

    def enable(self) -> None:
        for control in (self.go, self.resume):
            control.setEnabled(self.settled and self._choices is not None)

    def forget(self) -> None:
        """What was read of the campaign no longer holds."""
        self._choices = None
        self.show_error("")
        self.resume.hide()
        self.nameplate.hide()
        self.positions.hide()
        self.enable()

    def refresh(self) -> None:
        workspace = self._workspace
        self._list_recipes()
        if (recipe := self._loaded_recipe()) and (campaign := workspace.reader):
            now, seed = workspace.now(), workspace.demo.seed if workspace.demo else None
            self._loader.submit(lambda: _read_choices(campaign, recipe, now, seed), self._show)

    def _leave_campaign(self) -> None:
        self.forget()
        self.specimen.setEditText("")
        self._campaign_is_new = True

    def _name_edited(self) -> None:
        if self._choices:  # Otherwise the error is about the recipe.
            self.show_error("")
            self._offer_resume()

    def _recipe_chosen(self) -> None:
        use_recipe(self._workspace.preferences, self.recipe.currentData())
        self._loader.forget()
        self.forget()
        self.refresh()

    def _show(self, choices: _Choices) -> None:
        self._choices, typed = choices, self.specimen.currentText()
        if self._campaign_is_new and choices.to_resume and not typed:
            typed = choices.to_resume[0].specimen
        self._campaign_is_new = False
        is_open = any(run.specimen == typed for run in choices.to_resume)
        if choices.demo_test and not is_open and (not typed or typed.startswith("SIM-")):
            typed = choices.demo_test[0]
        names = [each.id for each in choices.specimens if each.kind == choices.recipe.specimen.kind]
        if names != list(map(self.specimen.itemText, range(self.specimen.count()))):
            self.specimen.blockSignals(True)
            self.specimen.clear()
            self.specimen.addItems(names)
            self.specimen.blockSignals(False)
        if typed != self.specimen.currentText():
            self.specimen.setEditText(typed)
        self._takes.setText(outline(self._as_run(choices.recipe)).brief)
        self._show_fields()
        self.enable()
        if self.wants_focus and self.isVisible():
            self.wants_focus = False
            self.specimen.setFocus()

    def _open_run(self, *, of_typed: bool) -> InFlight | None:
        """That of the specimen in the box, or the most urgent of the others."""
        if not (choices := self._choices):
            return None
        name = self.specimen.currentText().strip().casefold()
        own = next((run for run in choices.to_resume if run.specimen.casefold() == name), None)
        others = (run for run in choices.to_resume if not own or run not in choices.with_it(own))
        return own if of_typed else next(others, None)

    def _offer_resume(self) -> None:
        own, other = self._open_run(of_typed=True), self._open_run(of_typed=False)
        start = "Choose the specimens…" if self._position_count() > 1 else "Start the test"
        self.go.say(self._resume_words(own) if own else start)
        self.title.setText("Interrupted test" if own and self._is_interrupted(own) else "New test")
        self.resume.setVisible(other is not None)
        if other:
            self.resume.say(self._resume_words(other))
        if doubtful := next((run for run in (own, other) if run and run.in_doubt), None):
            self.show_error(f"{doubtful.specimen}: {doubtful.warnings[0]}")

    def _resume_words(self, run: InFlight) -> str:
        others = len(self._choices.with_it(run)) - 1 if self._choices else 0
        who = run.specimen + f" and {others} more" * bool(others)
        if self._is_interrupted(run):
            return f"Resume {who}"
        words, due = f"Resume {who}: {run.state}", run.due(self._workspace.now())
        return f"{words}{', due' * (run.stage is not Stage.DUE)} {due}" if due else words

    def _is_interrupted(self, run: InFlight) -> bool:
        """A long test has its coating from its first record on."""
        is_long = self._choices and self._choices.runs[run.run].recipe.get("long_test")
        return bool(is_long and run.coating)

    def _position_count(self) -> int:
        """How many the form of positions offers; 0 where a test does without that form."""
        if not (self._choices and (recipe := self._choices.recipe).watched):
            return 0
        try:
            count = self._workspace.bench_for(recipe).position_count
        except (CreepageError, OSError):  # The start says what is wrong with the bench file.
            return 0
        return count if count > 1 or recipe.long_test else 0

    def _as_run(self, recipe: Recipe) -> Recipe:
        """The demo aims the slurry, and shortens a long test."""
        if not (self._choices and self._choices.demo_test):
            return recipe
        aimed = self._choices.demo_test[1].slurry
        return recipe.changed("slurry", nacl_g=aimed.nacl_g) if aimed else shortened(recipe)

    def _loaded_recipe(self) -> Recipe | None:
        if not self.recipe.currentData():
            self.show_error("The last recipe's file is not there now. Choose a recipe.")
            return None
        try:
            return load_recipe(self.recipe.currentData())
        except CreepageError as error:
            self.show_error(str(error))
            return None

    def _show_fields(self) -> None:
        if not (choices := self._choices):
            return
        self._offer_resume()
        name = self.specimen.currentText().strip().casefold()
        known = next((each for each in choices.specimens if each.id.casefold() == name), None)
        fields, positions = choices.fields(known), self._position_count()
        if fields != self._fields:
            self._fields = fields
            self.form.show_fields(fields)
        self.show_nameplate.setVisible(bool(fields) and not positions)
        own = self._open_run(of_typed=True)
        self._takes.setVisible(own is None)
        if own:
            run = choices.runs[own.run]
            self._about.setText(
                f"Its run goes on with “{recipe_of(run).name}”. Next: {own.next_action}."
            )
            self.offers_run.emit(run)
        elif positions > 1:
            self._about.setText(f"The next form takes one for each of the {positions} positions.")
        elif not name:
            self._about.setText("Choose a specimen, or type a name for a new one.")
        elif known:
            self._about.setText("It is registered.")
        else:
            self._about.setText("It is new. Its nameplate is registered when the test starts.")

    def _go(self) -> None:
        """A real nameplate is always looked at, since its values may be those of the last."""
        is_real = self._choices and not self._choices.demo_test
        if own := self._open_run(of_typed=True):
            self._resume(own)
        elif self._choices and (count := self._position_count()):
            self._ask_positions(self._choices, count)
        elif is_real and self.form.inputs:
            self._ask_nameplate()
        else:
            self._start()

    def _ask_positions(self, choices: _Choices, count: int) -> None:
        workspace, recipe = self._workspace, self._as_run(choices.recipe)
        bench, folder = workspace.bench_for(recipe), workspace.campaign.folder
        self.positions.ask(
            recipe.name,
            count,
            [each for each in choices.specimens if each.kind == recipe.specimen.kind],
            choices.fields,
            partial(describe_disk_space, folder, recipe, bench),
        )
        names, first = self.positions.names, self.specimen.currentText().strip()
        if choices.demo_names[:1] == [first]:
            names = dict(enumerate(choices.demo_names, 1))
        elif first and first not in names.values():
            names = {1: first}
        self.positions.show_names(names)

    def _start_positions(self) -> None:
        dialog = self.positions
        if not (dialog.names and (recipe := self._loaded_recipe())):
            return
        self.specimen.setEditText(next(iter(dialog.names.values())))  # So that it can be resumed.
        dialog.hide()
        self.settle()
        dialog.form.remember()
        try:
            typed = dialog.form.values()
            self._workspace.start_exposure(self._as_run(recipe), dialog.names, typed, dialog.refuse)
        except (CreepageError, OSError) as error:
            dialog.refuse(explain(error))

    def _ask_nameplate(self) -> None:
        try:
            self.nameplate.ask(checked_name(self.specimen.currentText()))
        except CreepageError as error:
            self.show_error(str(error))

    def _refused(self, message: str) -> None:
        self.show_error(message)
        if self.form.inputs and (name := self.specimen.currentText().strip()):
            self.nameplate.ask(name, message)

    def _start(self) -> None:
        workspace, name, typed = self._workspace, self.specimen.currentText(), self.form.values()
        self.nameplate.hide()
        if own := self._open_run(of_typed=True):
            return self._resume(own)
        if not (self._choices and (recipe := self._loaded_recipe())):
            return
        recipe, operator = self._as_run(recipe), workspace.operator

        def register(bench: BenchController) -> Specimen:
            stamp = {"at": bench.clock.now(), "operator": operator, "simulated": bench.simulated}
            return register_specimen(workspace.writer, recipe, name, typed, **stamp)

        self.show_error("")
        self.settle()
        self.form.remember()
        try:
            workspace.start(recipe, register, self._refused)
        except (CreepageError, OSError) as error:
            self.show_error(explain(error))

    def _resume(self, open_run: InFlight | None) -> None:
        if open_run and open_run.run:
            self.settle()
            self._workspace.resume(open_run.run)

    def _list_recipes(self) -> None:
        """The preferences hold the choice, so that the Recipes page can make it too."""
        preferences, before = self._workspace.preferences, self.recipe.currentData()
        offered = recipes_on_offer(preferences)
        with QSignalBlocker(self.recipe):
            if offered != self._offered:
                self._offered = offered
                self.recipe.clear()
                for source, words in offered.items():
                    self.recipe.addItem(words, source)
            chosen = recipe_id(preferences.recipe) or next(iter(offered))
            self.recipe.setCurrentIndex(self.recipe.findData(chosen))
        if self.recipe.currentData() != before:
            self._loader.forget()
            self.forget()
