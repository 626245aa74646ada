"""Choosing a recipe and a specimen for a new run, and registering the specimen if it is new."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from app.window.forms import Form
from app.window.widgets import Text, button, choice_box, column, file_to_open, file_to_save, row
from app.window.workspace import Workspace
from creepage.campaign.records import Specimen
from creepage.errors import CreepageError, explain
from instruments.station import Station
from protocols.demo import next_demo_test, with_nameplate
from protocols.recipes.recipe import SHIPPED, Recipe, copy_recipe, load_recipe
from protocols.specimens import find_specimen, register_specimen, specimen_fields

RECIPE_FILES = "Recipes (*.toml)"


class NewTest(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.recipe = choice_box("Recipe")
        for name in SHIPPED:
            self.recipe.addItem(name, name)
        self._offer(workspace.preferences.recipe)
        self.specimen = choice_box("Specimen")
        self.specimen.setEditable(True)
        self.specimen.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.specimen.setCompleter(None)  # type: ignore[arg-type]
        self.form, self.error = Form(), Text(look="caution")
        self._about = Text(look="muted")
        self.go = button("Start the test", self._start, "large")
        recipe_row = row(
            Text("Recipe", wrap=False),
            self.recipe,
            button("Open…", self._browse),
            button("Copy…", self._copy),
        )
        specimen_row = row(Text("Specimen", wrap=False), self.specimen)
        for line in (recipe_row, specimen_row):
            line.setStretch(1, 1)
        self.setLayout(
            column(recipe_row, specimen_row, self._about, self.form, self.error, self.go)
        )
        self._fields: object = None
        self.recipe.currentIndexChanged.connect(self.refresh)
        self.specimen.editTextChanged.connect(self._show_fields)
        self.form.entered.connect(self.go.click)
        self.error.hide()

    def refresh(self) -> None:
        workspace, typed = self._workspace, self.specimen.currentText()
        if not (recipe := self._loaded_recipe()) or not workspace.reader:
            return
        known = workspace.reader.all(Specimen)
        names = [each.id for each in known if each.kind == recipe.specimen.kind]
        if workspace.demo_seed is not None and (not typed or typed.startswith("SIM-")):
            typed, _ = next_demo_test(workspace.reader, recipe, workspace.demo_seed)
        self.specimen.clear()
        self.specimen.addItems(names)
        self.specimen.setEditText(typed)
        self._show_fields()

    def _loaded_recipe(self) -> Recipe | None:
        try:
            recipe = load_recipe(self.recipe.currentData())
        except CreepageError as error:
            self.error.say(str(error))
            return None
        self.error.hide()
        return recipe

    def _show_fields(self) -> None:
        workspace, name = self._workspace, self.specimen.currentText().strip()
        if not (recipe := self._loaded_recipe()) or not workspace.reader:
            return
        known = find_specimen(workspace.reader, name)
        fields = specimen_fields(recipe, known)
        if workspace.demo_seed is not None:
            fields = with_nameplate(fields)
        self._about.say("" if known else "A new specimen. Register it from its nameplate:")
        if fields != self._fields:
            self._fields = fields
            self.form.show_fields(fields)

    def _start(self) -> None:
        workspace, name = self._workspace, self.specimen.currentText()
        if not (recipe := self._loaded_recipe()):
            return
        if workspace.demo_seed is not None:
            _, recipe = next_demo_test(workspace.campaign, recipe, workspace.demo_seed)

        def register(station: Station) -> Specimen:
            stamp = {
                "at": workspace.now(),
                "operator": workspace.operator,
                "simulated": station.simulated,
            }
            return register_specimen(workspace.writer, recipe, name, self.form.values(), **stamp)

        try:
            workspace.start(recipe, register)
        except (CreepageError, OSError) as error:
            self.error.say(explain(error))
        else:
            workspace.preferences.recipe = self.recipe.currentData()
            workspace.preferences.save()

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
