"""The forms of the specimen register."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QComboBox

from app.window.corrections import REASON
from app.window.file_dialogs import files_to_open
from app.window.forms import FormDialog, Values
from app.window.workspace import Workspace
from creepage.campaign.photos import MAX_PHOTO_MB
from creepage.campaign.records import Specimen
from creepage.errors import CreepageError
from creepage.progress import Progress
from protocols.prompts import Field
from protocols.specimen_corrections import amend_specimen
from protocols.specimens import ONLY_ARRESTERS, add_photos, add_specimen, register_fields
from protocols.technician import with_nameplate

#: Hears the specimen's name once it is stored.
Stored = Callable[[str], object]


class SpecimenForm(FormDialog):
    """It shows, and hands to `work`, only the fields that the chosen kind of specimen has."""

    def __init__(
        self,
        workspace: Workspace,
        title: str,
        fields: tuple[Field, ...],
        work: Callable[[dict[str, str], Progress], str],
        stored: Stored,
        note: str,
        always_shown: tuple[str, ...] = (),
    ) -> None:
        def submit(values: Values) -> None:
            def after() -> None:
                stored(values["name"])
                self.accept()

            typed = {name: values[name] for name in self._applying()}
            workspace.do(title, partial(work, typed), after, self.refuse)

        super().__init__(workspace, title, fields, submit, note)
        self._hidden_for_others = set(ONLY_ARRESTERS) - set(always_shown)
        kind = self.form.inputs["kind"]
        assert isinstance(kind, QComboBox)
        kind.currentTextChanged.connect(self._fit)
        self._fit()

    def _applying(self) -> list[str]:
        values = self.form.values()
        is_arrester = values["kind"] == "arrester"
        return [name for name in values if is_arrester or name not in self._hidden_for_others]

    def _fit(self) -> None:
        self.form.show_only(self._applying())


def ask_to_register(workspace: Workspace, stored: Stored) -> None:
    campaign, simulated = workspace.writer, workspace.simulated

    def work(typed: dict[str, str], progress: Progress) -> str:
        stamp = {"at": workspace.now(), "operator": workspace.operator, "simulated": simulated}
        name = typed.pop("name")
        return f"{add_specimen(campaign, name, typed, (), **stamp).id} is registered."

    note = "Only the name is needed now. A test asks for whatever else it needs."
    fields = register_fields()
    if simulated:
        fields, note = with_nameplate(fields), f"{note} It will be marked as simulated."
    SpecimenForm(workspace, "Register the specimen", fields, work, stored, note)


def ask_to_correct(workspace: Workspace, specimen: Specimen, stored: Stored) -> None:
    campaign = workspace.writer

    def work(typed: dict[str, str], progress: Progress) -> str:
        reason, who = typed.pop("reason"), workspace.operator
        changed = {name: text for name, text in typed.items() if text != offered[name]}
        if not changed:
            raise CreepageError("Nothing is changed yet. Type the true value over the wrong one.")
        if changed.keys() & {"name", "kind"}:  # A session has read both already.
            workspace.require_free_bench()
        done = amend_specimen(campaign, specimen.id, changed, reason, who, progress=progress)
        return "\n".join(done.lines())

    def follow(name: str) -> None:
        """The Bench page still shows the steps of a run that has stopped."""
        if (run := workspace.runner.run) and run.specimen == specimen.id:
            workspace.runner.run = replace(run, specimen=name)
        stored(name)

    note = (
        "Change what is wrong. The old values are kept. A new area changes the ESDDs that used"
        " the old one. New voltage limits apply from the next mounting."
    )
    fields = (*register_fields(specimen), REASON)
    filled = tuple(name for name in ONLY_ARRESTERS if getattr(specimen, name))
    form = SpecimenForm(workspace, "Correct the specimen", fields, work, follow, note, filled)
    offered = form.form.values()


def ask_for_photos(workspace: Workspace, specimen: Specimen) -> None:
    campaign = workspace.writer
    title = f"Photos of {specimen.id}: JPEG or PNG, up to {MAX_PHOTO_MB} MB each"
    if paths := files_to_open(workspace.jobs, title):

        def work(progress: Progress) -> str:
            added = add_photos(campaign, specimen.id, paths, operator=workspace.operator)
            return f"Kept with {specimen.id}: {', '.join(photo.source for photo in added)}."

        workspace.do("Adding photos", work)
