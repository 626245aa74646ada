"""The Recipes page: a recipe's values beside the steps that they give."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from app.recipe_library import new_recipe_path, recipe_id, recipes_on_offer, use_recipe
from app.window.entries import show_text
from app.window.file_dialogs import file_to_open, file_to_save
from app.window.pages.page import Page
from app.window.pages.recipes.form import RecipeForm
from app.window.pages.recipes.steps_card import StepsCard
from app.window.widgets import Line, Text, add_action, button, choice_box, column, confirm, row
from app.window.workspace import Workspace
from creepage.errors import CreepageError, explain
from protocols.recipes.draft import Draft, check_draft, draft_of
from protocols.recipes.recipe import (
    SHIPPED,
    Recipe,
    is_shipped,
    load_recipe,
    recipe_path,
    save_recipe,
)
from protocols.recipes.repair import Salvaged, salvage_recipe

RECIPE_FILES = "Recipes (*.toml)"
FIRST = next(iter(SHIPPED))
REPAIR = "Check the values below, fix what is marked ⚠, and save."


class RecipesPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        #: As `load_recipe` takes it. Empty for a copy that is not saved yet.
        self._source = ""
        self._saved: Draft = {}
        self._file_as_read = b""
        #: Why the file on show cannot be used as it stands, and what saving it would drop.
        self._refusal = self._left_out = ""
        self.recipes, self._where = choice_box("Recipe", width=30), Line(look="muted")
        tools = button("New from this", self._duplicate), button("Open a file…", self._browse)
        self.form, self.steps, self.error = RecipeForm(), StepsCard(), Text(look="caution")
        self.undo = button("Discard changes…", partial(self.leave, lambda: None))
        self.save = button("Save", self._save, "primary")
        self.use = button("Use for a new test", partial(self.leave, self._use))
        saving = self.undo, button("Save as…", self._save_as), self.save, self.use
        top = row(Text("Recipe", wrap=False), self.recipes, *tools, self._where, *saving)
        body = row(self.form, self.steps)
        body.setStretch(0, 8)
        body.setStretch(1, 7)
        self.setLayout(layout := column(top, self.error, body))
        layout.setStretch(2, 1)
        layout.setSpacing(8)
        order = (self.recipes, *tools, *self.form.controls, *saving, self.steps.table)
        for before, after in pairwise(order):
            self.setTabOrder(before, after)
        add_action(self, "Save", self._save, "Ctrl+S")
        add_action(self, "Sections", self.form.contents.setFocus, "F6")
        self.form.edited.connect(self._check)
        self.recipes.activated.connect(lambda: self.open_recipe(self.recipes.currentData()))
        self._load(FIRST)  # It stays if the one in use cannot be read.
        if workspace.preferences.recipe:
            self._load(recipe_id(workspace.preferences.recipe))

    def refresh(self) -> None:
        if not self.recipes.view().isVisible():
            self._list_recipes()

    @property
    def unsaved(self) -> bool:
        return self.form.draft() != self._saved

    def open_recipe(self, recipe: str) -> None:
        self._list_recipes()
        if recipe != self._source or not self.unsaved:
            self.leave(partial(self._load, recipe))

    def edit(self, recipe: str) -> None:
        self.form.go_to("name")
        if recipe:
            self.open_recipe(recipe)

    def leave(self, then: Callable[[], object]) -> None:
        """Go on once the changes are saved or given up."""

        def discard() -> None:
            self._load(self._source or FIRST)
            if self.unsaved:  # Its file has gone.
                self._load(FIRST)
            then()

        if self.unsaved:
            text, save = "The recipe has changes that are not saved.", partial(self._save, then)
            confirm(self, text, "Save them", save, "Keep editing", others={"Discard them": discard})
        else:
            then()

    @property
    def _own_file(self) -> Path | None:
        is_own = self._source and self._source not in SHIPPED and not is_shipped(Path(self._source))
        return Path(self._source) if is_own else None

    def _load(self, recipe: str) -> None:
        try:
            found, refusal = _read(recipe)
            self._file_as_read = recipe_path(recipe).read_bytes()
        except (CreepageError, OSError) as error:
            self.error.say(explain(error))
            return
        self._refusal, self._left_out = refusal, "; ".join(found.left_out[:10])
        self.form.show_draft(found.draft)
        self._now_showing(recipe)
        self._saved = self.form.draft()
        self._check()

    def _now_showing(self, source: str) -> None:
        self._source = source
        self._list_recipes()

    def _list_recipes(self) -> None:
        offered = recipes_on_offer(self.workspace.preferences)
        offered.setdefault(self._source, Path(self._source).name or "New recipe")
        self.recipes.clear()
        for source, words in offered.items():
            self.recipes.addItem(words, source)
        self.recipes.setCurrentIndex(self.recipes.findData(self._source))

    def _check(self) -> None:
        checked = check_draft(self.form.draft())
        self.form.show_faults(checked.faults)
        self.error.say(self._refusal and f"{self._refusal}\n{REPAIR}")
        self.undo.setEnabled(self.unsaved)
        self.steps.show_recipe(checked.recipe)
        shipped = "Shipped. Save makes your own copy."
        where = self._own_file or (shipped if self._source else "")
        self._where.setText("Not saved yet." if self.unsaved else str(where))

    def _duplicate(self) -> None:
        self._now_showing("")
        self._saved, self._refusal, self._left_out = {}, "", ""
        show_text(name := self.form.inputs["name"], f"Copy of {self.form.draft()['name']}")
        self.form.go_to("name")
        if isinstance(name, QLineEdit):
            name.selectAll()

    def _browse(self) -> None:
        if path := file_to_open(self, "Open a recipe", RECIPE_FILES):
            _read(str(path))  # A file that is no recipe is not put on offer.
            use_recipe(self.workspace.preferences, str(path))
            self.workspace.changed.emit()
            self.open_recipe(recipe_id(str(path)))

    def _recipe_to_save(self) -> Recipe | None:
        checked = check_draft(self.form.draft())
        if checked.faults:
            place, fault = next(iter(checked.faults.items()))
            self.error.say(f"It is not saved. {fault}")
            self.form.go_to(place)
        return checked.recipe

    def _save(self, then: Callable[[], object] = lambda: None) -> None:
        if not (recipe := self._recipe_to_save()):
            return
        write = partial(self._write, recipe, self._own_file, then)
        if loss := self._lost_by_saving():
            copy = partial(self._write, recipe, None, then)
            confirm(self, loss, "Save over it", write, others={"Save as a new recipe": copy})
        else:
            write()

    def _lost_by_saving(self) -> str:
        if not ((path := self._own_file) and path.is_file()):
            return ""
        if path.read_bytes() != self._file_as_read:
            return f"{path} was changed by another program after it was opened here."
        if self._left_out:
            return f"The form has no place for these, so saving removes them: {self._left_out}."
        if b"#" in re.sub(rb'"(?:[^"\\\n]|\\.)*"', b"", self._file_as_read):
            return f"{path} has comments, which saving from this form removes."
        return ""

    def _save_as(self) -> None:
        if recipe := self._recipe_to_save():
            offered = str(self._own_file or new_recipe_path(recipe.name))
            try:
                path = file_to_save(self, "Save the recipe", offered, RECIPE_FILES)
            except CreepageError as error:
                self.error.say(f"It is not saved. {error}")
                return
            if path:
                self._write(recipe, path, lambda: None)

    def _write(self, recipe: Recipe, path: Path | None, then: Callable[[], object]) -> None:
        """With no path, as a new file in the recipes folder."""
        try:
            target = (path or new_recipe_path(recipe.name)).absolute()
            save_recipe(recipe, target, replace=path is not None)
        except (CreepageError, OSError) as error:
            self.error.say(f"It is not saved. {explain(error)}")
            return
        use_recipe(self.workspace.preferences, str(target))
        self._load(str(target))
        self.workspace.said.emit(f"Saved {target}. It is chosen for the next test.")
        self.workspace.changed.emit()
        then()

    def _use(self) -> None:
        if self._refusal:
            return self._save(self._use)
        use_recipe(self.workspace.preferences, self._source)
        self.workspace.wants_page.emit("Bench")


def _read(recipe: str) -> tuple[Salvaged, str]:
    """Its values, and why it is refused, if it is."""
    try:
        return Salvaged(draft_of(load_recipe(recipe)), ()), ""
    except CreepageError as error:
        if found := salvage_recipe(recipe_path(recipe)):
            return found, str(error)
        raise
