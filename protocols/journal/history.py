"""Reading a run's journal: the only account of how far the run has come."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from creepage.campaign.records import Entry, Run, Series, Wash
from creepage.campaign.stand_ins import STAND_IN_NOTE
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.monitoring.findings import INTERRUPTED
from creepage.settings_file import validated
from protocols.journal.events import (
    Answered,
    Change,
    Coated,
    Event,
    FlagsAccepted,
    Logged,
    Monitored,
    Mounted,
    RunEnded,
    StepChanged,
    StepDone,
    TimerSet,
    VoltageChanged,
    WettingEnded,
    read_entry,
)
from protocols.recipes.recipe import Drying, Recipe

E = TypeVar("E", bound=Event)


class History:
    def __init__(self, campaign: Campaign, run: Run) -> None:
        self.campaign = campaign
        self.run = run

    @cached_property
    def recipe(self) -> Recipe:
        return recipe_of(self.run)

    def all(self, kind: type[E], **equal: str) -> list[Logged[E]]:
        entries = self.campaign.journal(run=self.run.id, kind=kind.kind, **equal)
        return [read_entry(entry) for entry in entries]

    def last(self, kind: type[E], **equal: str) -> Logged[E] | None:
        entry = self.campaign.last_entry(run=self.run.id, kind=kind.kind, **equal)
        return read_entry(entry) if entry else None

    def in_order(self, *kinds: type[Event]) -> list[Logged[Any]]:
        entries = self.campaign.journal_of_kinds(self.run.id, [kind.kind for kind in kinds])
        return [read_entry(entry) for entry in entries]

    def in_words(self) -> list[Logged[Event]]:
        """The events that have a text for people."""
        return [read_entry(entry) for entry in self.entries() if entry.data.get("text")]

    def entries(self) -> list[Entry]:
        """All but the measurements, which format 1 kept in the journal too."""
        return self.campaign.journal_without(self.run.id, Monitored.kind)

    @property
    def done(self) -> dict[str, float]:
        """The id of each step that is done or skipped, and when it last was."""
        done = {}
        for logged in self.in_order(StepDone, StepChanged):
            if isinstance(logged.event, StepDone):
                done[logged.step] = logged.at
            elif logged.event.change is Change.SKIP:
                done |= dict.fromkeys(logged.event.steps, logged.at)
            else:
                done = {id: at for id, at in done.items() if id not in logged.event.steps}
        return done

    @property
    def skipped(self) -> dict[str, str]:
        """The id of each step that stays skipped, and why."""
        latest = {id: each.event for each in self.all(StepChanged) for id in each.event.steps}
        return {id: event.reason for id, event in latest.items() if event.change is Change.SKIP}

    def changes_of(self, step: str) -> list[Logged[StepChanged]]:
        return [logged for logged in self.all(StepChanged) if step in logged.event.steps]

    @property
    def flags_accepted(self) -> set[str]:
        """The ids of the flagged captures that the operator chose to keep."""
        return {id for logged in self.all(FlagsAccepted) for id in logged.event.captures}

    @property
    def cleaning_is_due(self) -> bool:
        """Nobody has yet confirmed or skipped the cleaning."""
        confirmed = any(logged.event.key == "clean" for logged in self.all(Answered))
        return not confirmed and "clean" not in self.skipped

    @property
    def coating(self) -> str | None:
        coated = self.last(Coated)
        return coated.event.coating if coated else None

    @property
    def is_washed(self) -> bool:
        """Its coating has an ESDD, whether this run or someone else recorded it."""
        coating = self.coating
        return coating is not None and self.campaign.find(Wash, coating=coating) is not None

    @property
    def voltage_in_doubt(self) -> bool:
        change = self.last(VoltageChanged)
        return change is not None and change.event.state.in_doubt

    @property
    def bench(self) -> dict[str, Any]:
        """Where the specimen was last mounted. The bench file may change between sessions."""
        mounted = self.last(Mounted)
        return mounted.event.bench if mounted else self.run.bench

    @property
    def was_monitored(self) -> bool:
        in_journal = self.campaign.last_entry(run=self.run.id, kind=Monitored.kind)
        return bool(in_journal or self.campaign.find(Series, run=self.run.id))

    @property
    def was_cut_short(self) -> bool:
        """Its wetting test was stopped before it came to an end."""
        return bool(self.recipe.wetting) and self.was_monitored and not self.last(WettingEnded)

    @property
    def end(self) -> str:
        """Why its wetting test or long test ended."""
        stopped = self.last(WettingEnded)
        return stopped.event.end if stopped else INTERRUPTED

    @property
    def last_at(self) -> float | None:
        entry = self.campaign.last_entry(run=self.run.id)
        return entry.at if entry else None

    def remaining_s(self, step: str, now: float) -> float | None:
        """What is left of a step's timer; negative when overdue, None if it has not started."""
        timer = None
        for logged in self.in_order(TimerSet, StepChanged):
            if isinstance(logged.event, TimerSet):
                timer = logged if logged.step == step else timer
            elif step in logged.event.steps:  # Skipped or repeated, it starts from nothing.
                timer = None
        if timer is None:
            return None
        # A clock that was set back must not undo time that the journal has seen pass.
        return timer.event.remaining_s - (max(now, timer.at, self.last_at or now) - timer.at)


@dataclass(frozen=True)
class DryingRun:
    run: Run
    drying: Drying

    @property
    def climate(self) -> tuple[float, float]:
        return self.drying.temperature_c, self.drying.humidity_pct


def recipe_of(run: Run) -> Recipe:
    if run.note == STAND_IN_NOTE:
        raise CreepageError(f"The recipe of run {run.id} is lost. Restore a backup to get it back.")
    return validated(Recipe, run.recipe, f"The recipe of run {run.id}")


def open_runs(campaign: Campaign) -> list[Run]:
    """Runs that have not ended, oldest first."""
    return campaign.runs_without(RunEnded.kind)


def shares_the_rig(run: Run, other: Run) -> bool:
    return run.id == other.id or run.exposure == other.exposure != ""


def exposure_runs(campaign: Campaign, run: Run) -> list[Run]:
    """This run and those that had the voltage with it, by position."""
    return campaign.all(Run, exposure=run.exposure) if run.exposure else [run]


def open_partners(campaign: Campaign, run: Run) -> list[Run]:
    """The other runs of its exposure that have not ended, by position."""
    runs = open_runs(campaign) if run.exposure else []
    return [each for each in runs if each.exposure == run.exposure and each.id != run.id]


def drying_runs(campaign: Campaign, now: float, simulated: bool, but: str = "") -> list[DryingRun]:
    """The runs, other than `but`, whose specimens need the chamber for their drying."""
    found, own = [], campaign.find(Run, id=but)
    for run in open_runs(campaign):
        history = History(campaign, run)
        if (own and shares_the_rig(run, own)) or run.simulated != simulated:
            continue
        drying = (history.remaining_s("dry", now) or 0) > 0 and not history.is_washed
        if drying and (wanted := recipe_of(run).drying):
            found.append(DryingRun(run, wanted))
    return found


def last_voltage(campaign: Campaign, **run_has: str | bool) -> Logged[VoltageChanged] | None:
    """The latest change of voltage in any run with these fields."""
    entry = campaign.last_entry_of_runs(VoltageChanged.kind, **run_has)
    return read_entry(entry) if entry else None
