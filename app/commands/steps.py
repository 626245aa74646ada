"""`creepage step`: the steps of a paused run, and changes to them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli import CampaignOption, CaptureArgument, JsonOption, OperatorOption, print_json
from creepage.campaign.records import login_name
from creepage.campaign.store import open_campaign
from protocols.bench.status import NOT_NEEDED, StepStatus
from protocols.engine.board import require_in_flight
from protocols.engine.step_changes import RunSteps, StepRequest, change_paused_run
from protocols.journal.events import Change
from protocols.journal.history import History

RunArgument = Annotated[str, typer.Argument(help="The specimen, coating or run.")]
StepArgument = Annotated[str, typer.Argument(help="Its id, or its number in `creepage step list`.")]
WhyOption = Annotated[str, typer.Option("--reason", help="Why. It goes into the journal.")]


def step_lines(steps: Sequence[StepStatus], current: str = "") -> Iterator[str]:
    width = max((len(step.id) for step in steps), default=0)
    for number, step in enumerate(steps, 1):
        state = "now" if step.id == current else "to do" if step.done_at is None else "done"
        details = "; ".join(filter(None, (" ".join(step.captures), *step.flags, step.skipped)))
        details = NOT_NEEDED if step.not_needed else details
        line = f"{number:3} {'skipped' if step.skipped else state:7} {step.id:{width}} {step.title}"
        yield f"{line}: {details}" if details else line


def list_steps(
    specimen: RunArgument, campaign: CampaignOption, as_json: JsonOption = False
) -> None:
    with open_campaign(campaign) as opened, opened.transaction():
        run = require_in_flight(opened, specimen, time.time())
        steps = RunSteps(History(opened, run)).statuses()
    if as_json:
        return print_json({"run": run.id, "steps": list(map(asdict, steps))})
    print(*step_lines(steps), sep="\n")


def retake(
    specimen: RunArgument,
    capture: CaptureArgument,
    campaign: CampaignOption,
    reason: WhyOption = "",
    operator: OperatorOption = None,
) -> None:
    """The old capture is kept, but leaves the dataset."""
    _change(campaign, specimen, StepRequest(Change.RETAKE, capture, reason), operator)


def add(
    specimen: RunArgument,
    step: StepArgument,
    campaign: CampaignOption,
    reason: WhyOption = "",
    operator: OperatorOption = None,
) -> None:
    _change(campaign, specimen, StepRequest(Change.ADD, step, reason), operator)


def repeat(
    specimen: RunArgument,
    step: StepArgument,
    campaign: CampaignOption,
    reason: WhyOption = "",
    operator: OperatorOption = None,
) -> None:
    """Its captures are kept, but leave the dataset."""
    _change(campaign, specimen, StepRequest(Change.REPEAT, step, reason), operator)


def skip(
    specimen: RunArgument,
    step: StepArgument,
    campaign: CampaignOption,
    reason: WhyOption,
    operator: OperatorOption = None,
) -> None:
    """Skipping a climate skips its records. A safety step cannot be skipped."""
    _change(campaign, specimen, StepRequest(Change.SKIP, step, reason), operator)


def _change(folder: Path, name: str, request: StepRequest, operator: str | None) -> None:
    now = time.time()
    with open_campaign(folder, write=True, create=False) as campaign:
        run = require_in_flight(campaign, name, now)
        changed = change_paused_run(campaign, run, request, operator or login_name(), now)
    print(changed.text, f"To go on, resume run {run.id}.", sep="\n")
