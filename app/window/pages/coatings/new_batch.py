"""Choosing the recipe and the specimens of a batch."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from app.recipe_library import recipe_id, recipes_on_offer
from app.window.forms import FormDialog, Values
from app.window.starting import start_new
from app.window.widgets import Line, card, column, pane, row, scrolling, tab_through
from app.window.workspace import Workspace
from creepage.campaign.records import Run, Specimen
from creepage.errors import CreepageError, explain
from protocols.batches import require_batch, start_batch, why_not_in_batch
from protocols.bench.controller import BenchController
from protocols.engine.board import board
from protocols.prompts import Field
from protocols.recipes.recipe import Recipe, load_recipe
from protocols.specimens import require_specimen

NOTE = (
    "The specimens are coated from one slurry and dried together. Missing clean references are"
    " taken first. After the drying, each specimen is tested in its own run."
)


def ask_for_batch(workspace: Workspace) -> None:
    workspace.require_free_bench()
    now = workspace.now()
    workspace.read(
        lambda campaign: (
            campaign.all(Specimen),
            {r.specimen for r in board(campaign, now) if r.run},
        ),
        lambda found: NewBatch(workspace, *found),
    )


class NewBatch(FormDialog):
    def __init__(self, workspace: Workspace, specimens: list[Specimen], busy: set[str]) -> None:
        offered = recipes_on_offer(workspace.preferences)
        self._recipes = {words: source for source, words in offered.items()}
        last = offered.get(recipe_id(workspace.preferences.recipe), "")
        fields = [Field("recipe", "Recipe", last, choices=tuple(self._recipes))]
        super().__init__(workspace, "Start the batch", fields, self._start, NOTE)
        self._workspace, self._specimens, self._busy = workspace, specimens, busy
        self.boxes: dict[str, QCheckBox] = {}
        self.count, self._list = Line(look="muted"), scrolling(QWidget())
        (listing := card(self._list)).setMinimumHeight(220)
        layout = self.layout()
        assert isinstance(layout, QVBoxLayout)
        layout.insertWidget(place := layout.indexOf(self.form) + 1, listing, stretch=100)
        layout.insertWidget(place + 1, self.count)
        tab_through(self.form, [*self.form.inputs.values(), self._list])
        self.form.edited.connect(self._offer)
        workspace.runner.started.connect(self._close, Qt.ConnectionType.SingleShotConnection)
        self._offer()
        self.resize(620, 440)

    def ticked(self) -> list[str]:
        return [name for name, box in self.boxes.items() if box.isChecked()]

    def _close(self) -> None:
        """This batch has the bench now, or another run has."""
        self.accept()

    def _recipe(self) -> Recipe:
        return load_recipe(self._recipes[self.form.values()["recipe"]])

    def _offer(self) -> None:
        ticked, self.boxes, lines = self.ticked(), {}, []
        self.error.say("")
        try:
            recipe = self._recipe()
        except CreepageError as error:
            self.error.say(str(error))
        else:
            for each in self._specimens:
                if each.kind == recipe.specimen.kind:
                    why = "It is in a run." * (each.id in self._busy)
                    why = why or why_not_in_batch(each, recipe)
                    box = self.boxes[each.id] = QCheckBox(each.id.replace("&", "&&"))
                    box.setEnabled(not why)
                    box.setChecked(each.id in ticked and not why)
                    box.toggled.connect(self._count)
                    lines.append(row(box, Line(why, "muted")))
        self._list.setWidget(content := pane(column(*lines, None)))
        content.setAutoFillBackground(False)
        tab_through(self._list, self.boxes.values())
        self._count()

    def _count(self) -> None:
        count = len(self.ticked())
        advice = "Tick two or more. New specimens are registered on the Specimens tab."
        self.count.setText(f"{count} specimens are ticked." if count > 1 else advice)

    def _start(self, typed: Values) -> None:
        workspace, names = self._workspace, self.ticked()
        operator = workspace.operator

        def create(bench: BenchController) -> Run:
            specimens = list(map(partial(require_specimen, workspace.writer), names))
            return start_batch(workspace.writer, recipe, bench, specimens, operator)[0]

        try:
            require_batch(recipe := self._recipe(), names)
            start_new(workspace, recipe, create, self.refuse)
        except (CreepageError, OSError) as error:
            self.refuse(explain(error))
