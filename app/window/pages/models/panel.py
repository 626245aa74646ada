"""What the two kinds of model share on the Models page."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from PySide6.QtWidgets import QWidget

from app.window.file_dialogs import file_to_open, file_to_save
from app.window.forms import Form, Values
from app.window.jobs import BackgroundWorker
from app.window.pages.models.results import Results
from app.window.widgets import Text, button, card, row
from app.window.workspace import Workspace
from creepage.campaign.products import products, staleness
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.progress import Progress
from creepage.text_table import TextTable
from protocols.prompts import Field

MODEL_FILES = "Models (*.h5)"


class ModelPanel(QWidget):
    kind: ClassVar[str]
    fields: ClassVar[tuple[Field, ...]]
    #: What a model in use does.
    use: ClassVar[str]
    #: Explains the form.
    about: ClassVar[str]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        #: The one that is shown.
        self.study: Any = None
        self._checker = BackgroundWorker(self)
        workspace.closing.connect(self._checker.forget)
        self.form, self.results = Form(self.fields), Results(workspace)
        self.in_use, self.stale = Text("No model is in use.", "muted"), Text(look="caution")
        self.score = button("Score on held-out data", self._score, "primary")
        self.fit = button("Train and save…", self._fit)
        extras = [button(text, act) for text, act in self.extra_actions().items()]
        controls = card(
            self.form,
            Text(self.about, "muted"),
            self.score,
            self.fit,
            button("Use a saved model…", self._open),
            self.in_use,
            self.stale,
            None,
            *extras,
        )
        controls.setFixedWidth(340)
        self.setLayout(row(controls, card(self.results)))
        self.setContentsMargins(0, 6, 0, 0)
        self.stale.hide()

    def extra_actions(self) -> dict[str, Callable[[], object]]:
        raise NotImplementedError

    def evaluate(self, typed: Values, progress: Progress) -> Any:
        raise NotImplementedError

    def train(self, typed: Values, path: Path, progress: Progress) -> Any:
        raise NotImplementedError

    def plots(self, study: Any) -> dict[str, Any]:
        raise NotImplementedError

    def details(self, study: Any) -> list[TextTable]:
        return [table for method in study.methods for table in study.method_tables(method)]

    @property
    def model(self) -> Any:
        if model := self.workspace.models.get(self.kind):
            return model
        raise CreepageError("Train a model first, or use a saved one.")

    def refresh(self) -> None:
        if not (model := self.workspace.models.get(self.kind)):
            return
        path, origin = self.workspace.models.path(self.kind), " It was trained on SIMULATED data."
        self.in_use.say(f"In use: {path.name}.{origin * model.simulated} {self.use}", "")
        if campaign := self.workspace.reader:
            self._checker.submit(lambda: _why_stale(campaign, path), self.stale.say)
        else:
            self.stale.hide()

    def _score(self) -> None:
        typed = self.form.values()
        self._study("Scoring", lambda progress: self.evaluate(typed, progress), None)

    def _fit(self) -> None:
        typed = self.form.values()
        if path := file_to_save(self, "Save the model", f"{self.kind}-model.h5", MODEL_FILES):
            self._study("Training", lambda progress: self.train(typed, path, progress), path)

    def _study(self, title: str, work: Callable[[Progress], Any], saved: Path | None) -> None:
        def prepared(progress: Progress) -> tuple[Any, list[TextTable], dict[str, Any]]:
            study = work(progress)
            return study, study.tables() + self.details(study), self.plots(study)

        def show(found: tuple[Any, list[TextTable], dict[str, Any]]) -> None:
            self.study, tables, plots = found
            self.results.show_study(self.study, tables, plots)
            if saved:
                self.workspace.models.use(self.kind, saved)

        self.workspace.jobs.start(title, prepared, show)

    def _open(self) -> None:
        if path := file_to_open(self, "Open a model", MODEL_FILES):
            self.workspace.models.use(self.kind, path)


def _why_stale(campaign: Campaign, path: Path) -> str:
    made = [product for product in products(campaign) if Path(product.path) == path]
    why = staleness(campaign, made[-1]) if made else ""
    return why and f"Stale, so train it again: {why}"
