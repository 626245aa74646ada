"""Batches: runs that share one slurry and one drying. All else is each run's own."""

from collections.abc import Iterable

from creepage.campaign.records import Run
from creepage.campaign.store import Campaign
from protocols.engine.progress import lacking_references, steps_to_do
from protocols.journal.events import Event, Logged, RunEnded
from protocols.journal.history import History

COAT, DRY = "coat", "dry"


def next_batch_name(campaign: Campaign) -> str:
    return f"B{len({run.batch for run in campaign.all(Run) if run.batch}) + 1:04}"


def members(history: History) -> list[History]:
    """The open runs of this run's batch, in the order in which they were started."""
    campaign, batch = history.campaign, history.run.batch
    runs = [History(campaign, run) for run in campaign.all(Run, batch=batch)] if batch else []
    return [each for each in runs if not each.last(RunEnded)]


def waits_for_its_coat(history: History, mains_hz: float) -> bool:
    """Its cleaning and its clean references are behind it."""
    left = steps_to_do(history, history.recipe, None)
    is_next = not history.coating and bool(left) and left[0].id == COAT
    return is_next and not lacking_references(history, mains_hz)


def to_prepare_first(history: History, mains_hz: float) -> list[Run]:
    """The runs that hold up this run's coating. Empty if none does, or only this run itself."""
    waiting = [] if history.coating else members(history)
    late = [
        each.run for each in waiting if not (each.coating or waits_for_its_coat(each, mains_hz))
    ]
    return late if any(run.id != history.run.id for run in late) else []


def coated_with(history: History, mains_hz: float) -> list[History]:
    """The other runs that get the slurry that this run is about to mix."""
    return [each for each in _others(history) if waits_for_its_coat(each, mains_hz)]


def drying_with(history: History) -> list[History]:
    """The other runs on this run's timer. One whose drying was skipped or repeated has its own."""

    def shares(each: History) -> bool:
        return bool(each.coating) and not (DRY in each.done or each.changes_of(DRY))

    return list(filter(shares, _others(history))) if shares(history) else []


def is_first_to_dry(history: History) -> bool:
    runs = history.campaign.all(Run, batch=history.run.batch)
    others = (History(history.campaign, run) for run in runs)
    return not any(DRY in each.done and DRY not in each.skipped for each in others)


def names(histories: Iterable[History]) -> str:
    """Such as "A1, A2 and A3"."""
    listed = [each.run.specimen for each in histories]
    return " and ".join(filter(None, (", ".join(listed[:-1]), *listed[-1:])))


def log_for(other: History, step: str, event: Event, at: float, operator: str) -> None:
    other.campaign.log(Logged(event, other.run.id, step, at, operator).to_entry())


def _others(history: History) -> list[History]:
    return [each for each in members(history) if each.run.id != history.run.id]
