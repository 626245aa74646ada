"""Choosing a recipe and a specimen for a new run, and registering the specimen if it is new."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from app.window.file_dialogs import file_to_open, file_to_save
from app.window.forms import Form
from app.window.jobs import BackgroundWorker
from app.window.pages.bench.action_card import LABEL_PX, ActionCard, CardButton
from app.window.widgets import Text, choice_box, menu_button, row
from app.window.workspace import Workspace
from creepage.campaign.records import Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError, explain
from protocols.bench.controller import BenchController
from protocols.demo import next_demo_test
from protocols.engine.board import InFlight, board
from protocols.recipes.recipe import SHIPPED, Recipe, copy_recipe, load_recipe
from protocols.specimens import register_specimen, specimen_fields
from protocols.technician import with_nameplate

RECIPE_FILES = "Recipes (*.toml)"


@dataclass(frozen=True)
class _Choices:
    """What the campaign has to offer for one recipe."""

    recipe: Recipe
    specimens: list[Specimen]
    #: The open runs, the most urgent first.
    to_resume: list[InFlight]
    #: In the demo: the next specimen, and the recipe with a slurry for it.
    demo_test: tuple[str, Recipe] | None


def _read_choices(campaign: Campaign, recipe: Recipe, now: float, seed: int | None) -> _Choices:
    runs = (row for row in board(campaign, now) if row.run)
    by_urgency = sorted(runs, key=lambda row: (not row.in_doubt, row.due_at or 0))
    demo_test = None if seed is None else next_demo_test(campaign, recipe, seed)
    return _Choices(recipe, campaign.all(Specimen), by_urgency, demo_test)


class NewTest(ActionCard):
    def __init__(self, workspace: Workspace, loader: BackgroundWorker) -> None:
        self.recipe, self.specimen = choice_box("Recipe", width=6), choice_box("Specimen", width=6)
        self.specimen.setEditable(True)
        self.specimen.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.specimen.setCompleter(None)  # type: ignore[arg-type]
        self.form, self._about = Form(label_px=LABEL_PX), Text(look="muted")
        files = menu_button(
            "File", {"Open a recipe…": self._browse, "Save a copy to edit…": self._copy}
        )
        titles = Text("Recipe", wrap=False), Text("Specimen", wrap=False)
        rows = row(titles[0], self.recipe, files), row(titles[1], self.specimen)
        for title, line in zip(titles, rows, strict=True):
            title.setFixedWidth(titles[1].sizeHint().width())
            line.setStretch(1, 1)
        #: How the last run ended.
        self.outcome = Text(look="calm")
        super().__init__(self._start, self.outcome, *rows, self._about, self.form)
        self.outcome.hide()
        self._workspace, self._loader = workspace, loader
        self._choices: _Choices | None = None
        self._fields: object = None
        self.wants_focus = True
        self.title.setText("New test")
        self.context.hide()
        self.go.say("Start the test")
        self.resume = CardButton(lambda: self._resume(self._open_run(of_typed=False)))
        self._others.addWidget(self.resume)
        self.resume.hide()
        self.guard(self.resume)
        self.setTabOrder(self.recipe, files)
        self.setTabOrder(files, self.specimen)
        for name in SHIPPED:
            self.recipe.addItem(name, name)
        self._offer(workspace.preferences.recipe)
        self.recipe.currentIndexChanged.connect(self._recipe_chosen)
        self.specimen.editTextChanged.connect(self._show_fields)
        self.form.entered.connect(self.go.click)
        workspace.closing.connect(self.forget)
        workspace.runner.started.connect(self.forget)

    def enable(self) -> None:
        for control in (self.go, self.resume):
            control.setEnabled(self.settled and self._choices is not None)

    def forget(self) -> None:
        """What was read of the campaign no longer holds."""
        self._choices = None
        self.show_error("")
        self.resume.hide()
        self.enable()

    def refresh(self) -> None:
        workspace = self._workspace
        if (recipe := self._loaded_recipe()) and (campaign := workspace.reader):
            now, seed = workspace.now(), workspace.demo.seed if workspace.demo else None
            self._loader.submit(lambda: _read_choices(campaign, recipe, now, seed), self._show)

    def _recipe_chosen(self) -> None:
        self._loader.forget()
        self.forget()
        self.refresh()

    def _show(self, choices: _Choices) -> None:
        self._choices, typed = choices, self.specimen.currentText()
        if choices.demo_test and (not typed or typed.startswith("SIM-")):
            typed = choices.demo_test[0]
        names = [each.id for each in choices.specimens if each.kind == choices.recipe.specimen.kind]
        if names != list(map(self.specimen.itemText, range(self.specimen.count()))):
            self.specimen.blockSignals(True)
            self.specimen.clear()
            self.specimen.addItems(names)
            self.specimen.blockSignals(False)
        if typed != self.specimen.currentText():
            self.specimen.setEditText(typed)
        self._show_fields()
        self.enable()
        if self.wants_focus and self.isVisible():
            self.wants_focus = False
            self.specimen.setFocus()

    def _open_run(self, *, of_typed: bool) -> InFlight | None:
        """That of the specimen in the box, or the most urgent of the others."""
        name = self.specimen.currentText().strip().casefold()
        runs = self._choices.to_resume if self._choices else ()
        return next((run for run in runs if (run.specimen.casefold() == name) == of_typed), None)

    def _offer_resume(self) -> None:
        own, other = self._open_run(of_typed=True), self._open_run(of_typed=False)
        self.go.say(self._resume_words(own) if own else "Start the test")
        self.resume.setVisible(other is not None)
        if other:
            self.resume.say(self._resume_words(other))
        if doubtful := next((run for run in (own, other) if run and run.in_doubt), None):
            self.show_error(f"{doubtful.specimen}: {doubtful.warnings[0]}")

    def _resume_words(self, run: InFlight) -> str:
        due = f", due {run.due(self._workspace.now())}" if run.due_at else ""
        return f"Resume {run.specimen}: {run.stage}{due}"

    def _loaded_recipe(self) -> Recipe | None:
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
        fields = specimen_fields(choices.recipe, known)
        if choices.demo_test:
            fields = with_nameplate(fields)
        self._about.setText("It is registered." if known else "It is new. From its nameplate:")
        if fields != self._fields:
            self._fields = fields
            self.form.show_fields(fields)
            controls = [*self.form.inputs.values(), self.go, self.resume]
            for before, after in pairwise([self.specimen, *controls]):
                self.setTabOrder(before, after)

    def _start(self) -> None:
        workspace, name, typed = self._workspace, self.specimen.currentText(), self.form.values()
        if own := self._open_run(of_typed=True):
            return self._resume(own)
        if not (self._choices and (recipe := self._loaded_recipe())):
            return
        if self._choices.demo_test:
            recipe = recipe.changed("slurry", nacl_g=self._choices.demo_test[1].slurry.nacl_g)
        operator = workspace.operator

        def register(bench: BenchController) -> Specimen:
            stamp = {"at": bench.clock.now(), "operator": operator, "simulated": bench.simulated}
            return register_specimen(workspace.writer, recipe, name, typed, **stamp)

        self.show_error("")
        self.settle()
        workspace.preferences.recipe = self.recipe.currentData()
        workspace.preferences.save()
        try:
            workspace.start(recipe, register, self.show_error)
        except (CreepageError, OSError) as error:
            self.show_error(explain(error))

    def _resume(self, open_run: InFlight | None) -> None:
        if open_run and open_run.run:
            self.settle()
            self._workspace.resume(open_run.run)

    def _offer(self, recipe: str) -> None:
        if recipe and self.recipe.findData(recipe) < 0:
            self.recipe.addItem(Path(recipe).name, recipe)
        self.recipe.setCurrentIndex(max(0, self.recipe.findData(recipe)))

    def _browse(self) -> None:
        if path := file_to_open(self, "Open a recipe", RECIPE_FILES):
            self._offer(str(path))

    def _copy(self) -> None:
        if path := file_to_save(self, "Save a copy to edit", "recipe.toml", RECIPE_FILES):
            copy_recipe(self.recipe.currentData(), path, replace=True)
            self._offer(str(path))
            self._workspace.said.emit(f"Edit {path} in any text editor. It is read at each start.")
