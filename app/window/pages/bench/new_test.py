"""Choosing a recipe and a specimen for a new run, and registering the specimen if it is new."""

from functools import partial
from itertools import pairwise

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox

from app.recipe_library import recipe_id, recipes_on_offer, use_recipe
from app.window.jobs import BackgroundWorker
from app.window.pages.bench.action_card import ActionCard, CardButton
from app.window.pages.bench.choices import Choices, read_choices
from app.window.pages.bench.nameplate import NameplateDialog
from app.window.pages.bench.positions_dialog import PositionsDialog
from app.window.starting import resume_run, start_at_positions, start_test
from app.window.widgets import Text, button, choice_box, row
from app.window.workspace import Workspace
from creepage.errors import CreepageError, explain
from protocols.engine.board import InFlight
from protocols.engine.disk_space import describe_disk_space
from protocols.journal.history import recipe_of
from protocols.recipes.outline import outline
from protocols.recipes.recipe import Recipe, load_recipe
from protocols.specimens import checked_name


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
        self._choices: Choices | None = None
        self._fields: object = None
        self._positions = 0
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
            self._loader.submit(lambda: read_choices(campaign, recipe, now, seed), self._show)

    def _leave_campaign(self) -> None:
        self.forget()
        self.specimen.setEditText("")
        self._campaign_is_new = True

    def _name_edited(self) -> None:
        if self._choices:  # Otherwise the error is about the recipe.
            self.show_error("")
            self._offer_resume(self._choices)

    def _recipe_chosen(self) -> None:
        use_recipe(self._workspace.preferences, self.recipe.currentData())
        self._loader.forget()
        self.forget()
        self.refresh()

    def _show(self, choices: Choices) -> None:
        self._choices, typed = choices, self.specimen.currentText()
        self._positions = self._position_count(choices.recipe)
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
        self._takes.setText(outline(choices.as_run(choices.recipe)).brief)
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

    def _offer_resume(self, choices: Choices) -> None:
        now = self._workspace.now()
        own, other = self._open_run(of_typed=True), self._open_run(of_typed=False)
        start = "Choose the specimens…" if self._positions > 1 else "Start the test"
        self.go.say(choices.resume_words(own, now) if own else start)
        self.title.setText("Interrupted test" if own and own.part_way else "New test")
        self.resume.setVisible(other is not None)
        if other:
            self.resume.say(choices.resume_words(other, now))
        if doubtful := next((run for run in (own, other) if run and run.in_doubt), None):
            self.show_error(f"{doubtful.specimen}: {doubtful.warnings[0]}")

    def _position_count(self, recipe: Recipe) -> int:
        """How many the form of positions offers; 0 where a test does without that form."""
        try:
            count = self._workspace.bench_for(recipe).position_count if recipe.watched else 0
        except (CreepageError, OSError):  # The start says what is wrong with the bench file.
            return 0
        return count if count > 1 or recipe.long_test else 0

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
        self._offer_resume(choices)
        name = self.specimen.currentText().strip().casefold()
        known = next((each for each in choices.specimens if each.id.casefold() == name), None)
        fields, positions = choices.fields(known), self._positions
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
        elif self._choices and self._positions:
            self._ask_positions(self._choices)
        elif is_real and self.form.inputs:
            self._ask_nameplate()
        else:
            self._start()

    def _ask_positions(self, choices: Choices) -> None:
        workspace, recipe = self._workspace, choices.as_run(choices.recipe)
        bench, folder = workspace.bench_for(recipe), workspace.campaign.folder
        self.positions.ask(
            recipe.name,
            self._positions,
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
        if not (dialog.names and self._choices and (recipe := self._loaded_recipe())):
            return
        self.specimen.setEditText(next(iter(dialog.names.values())))  # So that it can be resumed.
        dialog.hide()
        self.settle()
        dialog.form.remember()
        try:
            typed = dialog.form.values()
            start_at_positions(
                self._workspace, self._choices.as_run(recipe), dialog.names, typed, dialog.refuse
            )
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
        self.show_error("")
        self.settle()
        self.form.remember()
        try:
            start_test(workspace, self._choices.as_run(recipe), name, typed, self._refused)
        except (CreepageError, OSError) as error:
            self.show_error(explain(error))

    def _resume(self, open_run: InFlight | None) -> None:
        if open_run and open_run.run:
            self.settle()
            resume_run(self._workspace, open_run.run)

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
