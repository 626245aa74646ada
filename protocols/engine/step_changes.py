"""Retaking and adding captures, and repeating and skipping steps: the rules, and the records."""

from dataclasses import dataclass

from creepage.campaign.records import Capture, Purpose, Run, Status
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from protocols.bench.status import StepStatus
from protocols.engine.board import unwashed_coating
from protocols.engine.progress import accepted_captures, captures_wanted, order_flags
from protocols.journal.events import Change, Logged, RunEnded, StepChanged, StepDone, Washed
from protocols.journal.history import History, open_partners, recipe_of
from protocols.recipes.plan import TEST, Step, plan, references_served

SAFETY_STEPS = ("mount", "isolate")
MAX_CAPTURES = 1000


class ChangeRefused(CreepageError):
    """Nothing was changed."""


@dataclass(frozen=True)
class StepRequest:
    change: Change
    #: A capture's id for a retake. Otherwise a step's id, or its number in the list.
    target: str
    #: Needed for a skip.
    reason: str = ""


def change_paused_run(
    campaign: Campaign, run: Run, request: StepRequest, operator: str, now: float
) -> StepChanged:
    """For a run that does not have the bench. It takes effect when the run is resumed."""
    with campaign.transaction():
        changed = RunSteps(History(campaign, campaign.get(Run, run.id))).change(request, operator)
        is_shared = any(s.is_shared and s.id in changed.steps for s in plan(recipe_of(run)))
        for each in (run, *(open_partners(campaign, run) if is_shared else ())):
            campaign.log(Logged(changed, each.id, changed.steps[0], now, operator).to_entry())
    return changed


class RunSteps:
    """The steps of one run, as its journal stands at this moment."""

    def __init__(self, history: History) -> None:
        self._history, self._recipe = history, history.recipe
        self._steps = plan(self._recipe)
        self._done, self._skipped = history.done, history.skipped
        self._captures = accepted_captures(history)
        self._ended = history.last(RunEnded) is not None
        self._labelled = history.is_washed
        self._washed = self._labelled or history.last(Washed) is not None
        self._coated = history.coating is not None
        # Only a reference that an earlier one stood in for is done with a remark.
        remarks = {each.step: each.event.text for each in history.all(StepDone)}
        self._reused = {id for id in self._done if remarks.get(id) and id not in self._skipped}

    def statuses(self) -> tuple[StepStatus, ...]:
        return tuple(map(self._status, self._steps))

    def change(self, request: StepRequest, operator: str) -> StepChanged:
        """Call it in a transaction, and put the result in the journal within the same one."""
        change, reason = request.change, request.reason.strip()
        capture = self._find_capture(request.target) if change is Change.RETAKE else None
        step = self._find_step(capture.step if capture else request.target)
        if refusal := self._refusal(change, step):
            raise ChangeRefused(refusal)
        if change is Change.SKIP:
            return self._skip(step, reason)
        kept, is_done = self._captures[step.id], step.id in self._done
        wanted = captures_wanted(self._history, self._recipe, step)
        if capture:
            replaced = [capture] if capture in kept else []
            wanted = len(kept) - len(replaced) + 1 if is_done else wanted
            text = f"Capture {capture.id} is to be retaken: {step.title}."
        elif change is Change.ADD:
            replaced, wanted = [], (len(kept) if is_done else wanted) + 1
            text = f"One more capture is to be taken: {step.title}."
        else:
            replaced, text = kept, f"To be repeated: {step.title}."
        if wanted > MAX_CAPTURES:
            raise ChangeRefused(f"A step takes at most {MAX_CAPTURES} captures.")
        why = reason or "The operator had it retaken."
        for old in replaced:
            self._history.campaign.amend(
                old, why, operator, status=Status.RETAKEN, status_reason=why
            )
        ids = [old.id for old in replaced]
        if ids:
            text += f" Kept, but out of the dataset: {', '.join(ids)}."
        for flag in order_flags(self._history, self._recipe, step):
            text += f" What is taken now is flagged as {flag}."
        return StepChanged(
            text=f"{text} Reason: {reason}" if reason else text,
            change=change,
            steps=[step.id, *self._needed_again(step)],
            replaced=ids,
            wanted=wanted if step.condition else None,
            reason=reason,
        )

    def _status(self, step: Step) -> StepStatus:
        kept = self._captures[step.id]
        flags = dict.fromkeys(flag.partition(":")[0] for capture in kept for flag in capture.flags)
        changes = [each for each in Change if not self._refusal(each, step)]
        if not kept and Change.RETAKE in changes:
            changes.remove(Change.RETAKE)
        return StepStatus(
            step.id,
            step.title,
            self._done.get(step.id),
            tuple(capture.id for capture in kept),
            tuple(flags),
            self._skipped.get(step.id, ""),
            tuple(changes),
            step.clean and self._reused.issuperset(references_served(step, self._steps)),
        )

    def _skip(self, step: Step, reason: str) -> StepChanged:
        if not reason:
            raise ChangeRefused("A step is skipped only with a reason. Give one.")
        records = [id for id in step.prepares if id not in self._done]
        also = f", with its {len(records)} recording step(s)" if records else ""
        return StepChanged(
            text=f"Skipped: {step.title}{also}. Reason: {reason}",
            change=Change.SKIP,
            steps=[step.id, *records],
            reason=reason,
        )

    def _needed_again(self, step: Step) -> list[str]:
        """Whatever is energised again is earthed again, and a reference needs a clean specimen."""
        if not step.condition:
            return []
        climates = (each for each in self._steps if each.climate and step.id in each.prepares)
        skipped = [each.id for each in climates if each.id in self._skipped]
        uncleaned = step.clean and self._history.cleaning_is_due
        return [f"{step.group}/isolate", *skipped, *["clean"] * uncleaned]

    def _refusal(self, change: Change, step: Step) -> str:
        """Why this step cannot have this change now; empty if it can."""
        skip = change is Change.SKIP
        if self._ended:
            return f"Run {self._history.run.id} has ended. Start a new run."
        if self._labelled or (self._washed and step.action != "stand"):
            return "The coat is washed off, so its steps can no longer be changed."
        if step.action in SAFETY_STEPS:
            return f"“{step.title}” is a safety step. It cannot be skipped, and comes when needed."
        if self._coated and (step.clean or step.action == "clean"):
            return "The specimen is coated, so it is too late for a step that needs it clean."
        if change in (Change.RETAKE, Change.ADD) and step.action != "record":
            return f"“{step.title}” takes no captures at steady state. Choose a recording step."
        if self._recipe.long_test and step.group == TEST:
            return "A long test runs once. To stop it early, end the test."
        too_late_to_dry = step.action == "dry" and "test/mount" in self._done
        if self._recipe.wetting and (step.group == TEST or too_late_to_dry):
            return "A wetting test uses its layer once. To do it otherwise, abort the run."
        if step.action not in ("clean", "dry", "record", "stand", "climate"):
            return f"A run needs “{step.title}” exactly once. To do without it, abort the run."
        if skip:
            return self._skip_refusal(step)
        if step.action == "climate":
            return "The chamber goes to a climate for its recording steps. Repeat one of those."
        if change is Change.REPEAT and step.id not in self._done and not self._captures[step.id]:
            return f"“{step.title}” is still to be done, so there is nothing to repeat."
        return ""

    def _skip_refusal(self, step: Step) -> str:
        if all(id in self._done for id in step.prepares or [step.id]):
            return f"“{step.title}” is already {'skipped' if step.id in self._skipped else 'done'}."
        history = self._history
        if step.action == "clean" and (
            old := unwashed_coating(history.campaign, history.run.specimen)
        ):
            return f"Coating {old.id} may still be on the specimen, so it has to be cleaned."
        return ""

    def _find_step(self, name: str) -> Step:
        for number, step in enumerate(self._steps, 1):
            if name.strip().casefold() in (step.id.casefold(), str(number)):
                return step
        raise ChangeRefused(
            f"This run has no step {name!r}. Give its id or its number from the list of steps."
        )

    def _find_capture(self, id: str) -> Capture:
        run = self._history.run.id
        capture = self._history.campaign.find(Capture, id=id.strip().upper(), run=run)
        if capture is None or capture.purpose is Purpose.SETTLING:
            raise ChangeRefused(
                f"No step of run {run} has a capture {id!r}. Choose one from the list of steps."
            )
        if capture.status is Status.RETAKEN:
            raise ChangeRefused(f"Capture {capture.id} is already retaken.")
        return capture
