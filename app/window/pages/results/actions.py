"""Exporting a wetting test, and correcting or withdrawing its outcome."""

import time
from collections.abc import Callable
from functools import partial

from app.window.corrections import REASON
from app.window.file_dialogs import file_to_save
from app.window.forms import FormDialog, Values
from app.window.widgets import tell
from app.window.workspace import Workspace
from calibration.amend_outcome import amend_outcome
from calibration.correction import Correction
from creepage.campaign.records import Arcing, Result
from creepage.condition import describe_voltage
from creepage.exporting.series import SUFFIXES, export_series
from creepage.progress import Progress
from protocols.engine.outcomes import WettingTest
from protocols.prompts import Field

FORM_NAME = "outcome form"


def title_of(test: WettingTest) -> str:
    outcome = test.outcome
    day = time.strftime("%Y-%m-%d %H:%M", time.localtime(outcome.at))
    return f"{outcome.run} · {test.specimen} at {describe_voltage(outcome.voltage_kv)} · {day}"


def save_series(workspace: Workspace, test: str, suffix: str) -> None:
    """`test` is a run, or an exposure with all of its positions."""
    campaign, kinds = workspace.campaign, f"{SUFFIXES[suffix]} (*{suffix})"
    if path := file_to_save(workspace.jobs, "Export", f"{test}{suffix}", kinds):

        def write(progress: Progress) -> str:
            left_out = export_series(campaign, test, path, replace=True, progress=progress)
            return " ".join([f"Wrote {path}.", *left_out])

        workspace.do("Export", write)


def correct(workspace: Workspace, test: WettingTest) -> None:
    outcome = test.outcome
    amend = partial(amend_outcome, workspace.writer, outcome.id, operator=workspace.operator)
    results = tuple(each for each in Result if outcome.is_long_test or each is not Result.FAILED)
    fields = (
        Field("result", "True result", outcome.result, choices=results),
        Field("arcing", "True arcing", outcome.arcing, choices=tuple(Arcing)),
    )

    def work(typed: Values) -> Correction:
        return amend(
            typed["reason"], result=Result(typed["result"]), arcing=Arcing(typed["arcing"])
        )

    _ask(workspace, "Correct the outcome", test, fields, work)


def withdraw(workspace: Workspace, test: WettingTest) -> None:
    """Or reinstate an outcome that is withdrawn."""
    outcome, wanted = test.outcome, not test.outcome.withdrawn
    amend = partial(amend_outcome, workspace.writer, outcome.id, operator=workspace.operator)
    title = "Withdraw the outcome" if wanted else "Reinstate the outcome"
    _ask(workspace, title, test, (), lambda typed: amend(typed["reason"], withdrawn=wanted))


def _ask(
    workspace: Workspace,
    title: str,
    test: WettingTest,
    fields: tuple[Field, ...],
    work: Callable[[Values], Correction],
) -> None:
    def submit(typed: Values) -> None:
        workspace.jobs.start(title, lambda _: work(typed), done, dialog.refuse)

    def done(correction: Correction) -> None:
        dialog.accept()
        workspace.changed.emit()
        workspace.said.emit(" ".join(correction.lines()))
        if correction.stale:
            tell(workspace.jobs, "\n".join(correction.lines()))

    # An earlier form would still show the outcome as it was.
    for earlier in workspace.jobs.window().findChildren(FormDialog, FORM_NAME):
        earlier.reject()
    note = f"{title_of(test)}\nIt now reads: {test.outcome.words}."
    dialog = FormDialog(workspace, title, (*fields, REASON), submit, note)
    dialog.setObjectName(FORM_NAME)
