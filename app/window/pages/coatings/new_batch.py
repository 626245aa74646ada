"""Choosing the recipe and the specimens of a batch."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QVBoxLayout

from app.window.forms import FormDialog, Values
from app.window.widgets import Text, named
from app.window.workspace import Workspace
from creepage.campaign.records import Run, Specimen
from creepage.errors import CreepageError, explain
from protocols.batches import require_batch, start_batch, why_not_in_batch
from protocols.bench.controller import BenchController
from protocols.engine.board import board
from protocols.prompts import Field
from protocols.recipes.recipe import SHIPPED, load_recipe
from protocols.specimens import require_specimen

NOTE = (
    "The specimens are coated from one slurry and dried together. Missing clean references are"
    " taken first. After the drying, each specimen is tested in its own run."
)
NAME = Qt.ItemDataRole.UserRole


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
        last = workspace.preferences.recipe
        recipes = tuple(dict.fromkeys(filter(None, (last, *SHIPPED))))
        fields = [Field("recipe", "Recipe", choices=recipes)]
        super().__init__(workspace, "Start the batch", fields, self._start, NOTE)
        self._workspace, self._specimens, self._busy = workspace, specimens, busy
        self.list, self.count = named(QListWidget(), "Specimens"), Text(look="muted")
        self.list.setMinimumHeight(220)
        layout = self.layout()
        assert isinstance(layout, QVBoxLayout)
        for widget in (self.count, self.list):
            layout.insertWidget(layout.indexOf(self.form) + 1, widget)
        self.setTabOrder(self.form.inputs["recipe"], self.list)
        self.form.edited.connect(self._offer)
        workspace.runner.started.connect(self._close, Qt.ConnectionType.SingleShotConnection)
        self.list.itemChanged.connect(self._count)
        self._offer()
        self.adjustSize()

    def ticked(self) -> list[str]:
        items = map(self.list.item, range(self.list.count()))
        return [item.data(NAME) for item in items if item.checkState() is Qt.CheckState.Checked]

    def _close(self) -> None:
        """This batch has the bench now, or another run has."""
        self.accept()

    def _offer(self) -> None:
        ticked = self.ticked()
        self.list.clear()
        self.error.say("")
        try:
            recipe = load_recipe(self.form.values()["recipe"])
        except CreepageError as error:
            self.error.say(str(error))
        else:
            for each in self._specimens:
                if each.kind == recipe.specimen.kind:
                    why = "It is in a run." * (each.id in self._busy)
                    self._add(each.id, why or why_not_in_batch(each, recipe), each.id in ticked)
        self._count()

    def _add(self, name: str, why_not: str, ticked: bool) -> None:
        item = QListWidgetItem(f"{name}  –  {why_not}" if why_not else name)
        item.setData(NAME, name)
        item.setCheckState(
            Qt.CheckState.Checked if ticked and not why_not else Qt.CheckState.Unchecked
        )
        if why_not:
            item.setFlags(Qt.ItemFlag.NoItemFlags)
        self.list.addItem(item)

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
            require_batch(recipe := load_recipe(typed["recipe"]), names)
            workspace.start_new(recipe, create, self.refuse)
        except (CreepageError, OSError) as error:
            self.refuse(explain(error))
