"""What is in flight: each open run's next action and when it is due."""

from dataclasses import dataclass
from enum import StrEnum

from creepage.campaign.records import Coating, Outcome, Run, Wash
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from protocols.bench.status import HighVoltageState
from protocols.engine.progress import steps_to_do
from protocols.journal.events import (
    Answered,
    Coated,
    Ending,
    HandedOver,
    Logged,
    Mounted,
    RunEnded,
    VoltageChanged,
    Warned,
    Washed,
    WettingEnded,
)
from protocols.journal.history import (
    History,
    exposure_runs,
    last_voltage,
    open_partners,
    open_runs,
    recipe_of,
    shares_the_rig,
)
from protocols.recipes.plan import Step, plan
from protocols.wording import span

NOT_CONFIRMED_OFF = "The high voltage has not been confirmed off: treat it as live."
#: The steps that are done when their timer runs out.
TIMED = ("dry", "stand")


class Stage(StrEnum):
    PREPARING = "preparing"
    DRYING = "drying"
    DUE = "due"
    MOUNTED = "mounted"
    AWAITING_WASH = "waiting for its wash"
    STANDING = "standing"
    INTERRUPTED = "interrupted"
    OUT = "out of the test"


@dataclass(frozen=True)
class InFlight:
    specimen: str
    coating: str | None
    #: None for a coating that was imported, or whose run was aborted.
    run: str | None
    stage: Stage
    next_action: str
    due_at: float | None
    location: str
    operator: str
    handover: str
    warnings: tuple[str, ...]
    simulated: bool
    batch: str = ""
    #: The rig has not been earthed since this specimen last had voltage.
    unearthed: bool = False
    #: It is a long test that has begun and is not over, whatever the state of the rig.
    part_way: bool = False

    @property
    def state(self) -> str:
        return f"{self.stage}, not earthed" if self.unearthed else self.stage

    @property
    def in_doubt(self) -> bool:
        return NOT_CONFIRMED_OFF in self.warnings

    def due(self, now: float) -> str:
        if self.due_at is None:
            return ""
        wait_s = self.due_at - now
        return f"in {span(wait_s)}" if wait_s > 0 else f"{span(wait_s)} ago"


def unwashed_coating(campaign: Campaign, specimen: str) -> Coating | None:
    """The specimen's latest coating, if it has no label yet."""
    latest = campaign.find(Coating, specimen=specimen)
    labelled = latest and any(campaign.find(kind, coating=latest.id) for kind in (Wash, Outcome))
    return None if labelled else latest


def specimens_on_rig(campaign: Campaign, simulated: bool) -> list[str]:
    """Those that were mounted last, unless they have since been coated or washed."""
    if not (mounted := campaign.last_entry_of_runs(Mounted.kind, simulated=simulated)):
        return []
    runs = exposure_runs(campaign, campaign.get(Run, mounted.run))
    return [run.specimen for run in runs if not _was_taken_off(History(campaign, run))]


def _was_taken_off(history: History) -> bool:
    if history.recipe.long_test:  # Its coating is the contaminant, which comes on the rig.
        return False
    handled = history.in_order(Mounted, Coated, Washed)
    return history.is_washed or not (handled and isinstance(handled[-1].event, Mounted))


def end_washed_runs(campaign: Campaign, now: float, operator: str, but: str = "") -> None:
    """A run whose wash was recorded elsewhere has nothing left to do."""
    for run in open_runs(campaign):
        history = History(campaign, run)
        if run.id != but and history.is_washed and _row(history, now) is None:
            text = f"Run {run.id} is finished: its wash is recorded."
            ended = RunEnded(text=text, ending=Ending.FINISHED)
            campaign.log(Logged(ended, run.id, "", now, operator).to_entry())


def board(campaign: Campaign, now: float) -> list[InFlight]:
    """Open runs, then the coatings with no label and no open run."""
    with campaign.transaction():
        rows = [row for run in open_runs(campaign) if (row := _row(History(campaign, run), now))]
        in_runs = {row.coating for row in rows}
        waiting = [each for each in campaign.unlabelled_coatings() if each.id not in in_runs]
    return rows + [
        InFlight(
            specimen=coating.specimen,
            coating=coating.id,
            run=None,
            stage=Stage.AWAITING_WASH,
            next_action="Wash",
            due_at=None,
            location=coating.location,
            operator=coating.operator,
            handover=coating.note,
            warnings=(),
            simulated=coating.simulated,
            batch=coating.batch,
        )
        for coating in waiting
    ]


def find_in_flight(campaign: Campaign, name: str, now: float) -> Run | None:
    """The open run of the specimen, coating or run with this name."""
    for row in board(campaign, now):
        names = (row.specimen, row.coating or row.specimen, row.run)
        if row.run and name.strip().casefold() in (str(each).casefold() for each in names):
            return campaign.get(Run, row.run)
    return None


def require_in_flight(campaign: Campaign, name: str, now: float) -> Run:
    if run := find_in_flight(campaign, name, now):
        return run
    raise CreepageError(f"No run of {name!r} is open. `creepage board` lists those that are.")


def hand_over(campaign: Campaign, name: str, note: str, operator: str, now: float) -> None:
    """Leave a note for the next shift. Earlier notes stay in the journal."""
    if not note.strip():
        raise CreepageError("The handover note is empty.")
    run = require_in_flight(campaign, name, now)
    campaign.log(Logged(HandedOver(text=note.strip()), run.id, "", now, operator).to_entry())


def _row(history: History, now: float) -> InFlight | None:
    run, recipe = history.run, recipe_of(history.run)
    steps, to_do = plan(recipe), steps_to_do(history, recipe, None)
    in_doubt = history.voltage_in_doubt
    if not (to_do or in_doubt):
        return None
    step = to_do[0] if to_do else Step("test/isolate", "De-energise and earth", "isolate")
    left = None if history.was_monitored and step.condition else history.remaining_s(step.id, now)
    unearthed = is_unearthed(history)
    stage = Stage.MOUNTED if unearthed else _stage(step, steps, left)
    part_way = step.action == "endure" and history.was_monitored
    if part_way and not (in_doubt or unearthed):
        stage = Stage.INTERRUPTED
    if stage is Stage.MOUNTED and not in_doubt and _is_displaced(history):
        stage = Stage.DUE if history.coating else Stage.PREPARING
    if part_way and _is_out_before_others(history):
        stage = Stage.OUT
    if left is not None and left <= 0 and step.id in TIMED:
        step = to_do[min(1, len(to_do) - 1)]
    warnings = [logged.event.text for logged in history.all(Warned)]
    if in_doubt:
        warnings.insert(0, NOT_CONFIRMED_OFF)
    handover, answer = history.last(HandedOver), history.last(Answered)
    coating = history.coating
    return InFlight(
        specimen=run.specimen,
        coating=coating,
        run=run.id,
        stage=stage,
        next_action="Wait for the other positions" if stage is Stage.OUT else step.title,
        due_at=None if left is None else now + left,
        location=history.campaign.get(Coating, coating).location if coating else "",
        operator=answer.operator if answer else run.operator,
        handover=f"{handover.event.text} ({handover.operator})" if handover else "",
        warnings=tuple(warnings),
        simulated=run.simulated,
        batch=run.batch or run.exposure,
        unearthed=unearthed,
        part_way=part_way,
    )


def is_unearthed(history: History) -> bool:
    """No specimen is mounted before the rig is earthed, so a later mounting ends this too."""
    own, campaign, simulated = history.last(VoltageChanged), history.campaign, history.run.simulated
    was_mounted = history.last(Mounted) is not None
    if not (own and was_mounted) or own.event.state is HighVoltageState.EARTHED:
        return False
    of_rig = last_voltage(campaign, simulated=simulated) or own
    return not _is_displaced(history) and of_rig.event.state is not HighVoltageState.EARTHED


def _is_out_before_others(history: History) -> bool:
    partners = open_partners(history.campaign, history.run) if history.last(WettingEnded) else []
    return any(not History(history.campaign, run).last(WettingEnded) for run in partners)


def _is_displaced(history: History) -> bool:
    mounted = history.campaign.last_entry_of_runs(Mounted.kind, simulated=history.run.simulated)
    return mounted is not None and not shares_the_rig(
        history.campaign.get(Run, mounted.run), history.run
    )


def _stage(step: Step, steps: list[Step], left: float | None) -> Stage:
    ids = [each.id for each in steps]
    if step.id in TIMED and left is not None and left <= 0:
        return Stage.DUE
    if step.clean and step.action != "mount":
        return Stage.MOUNTED
    if step.id == "clean" or ("coat" in ids and ids.index(step.id) <= ids.index("coat")):
        return Stage.PREPARING
    named = {
        "dry": Stage.DRYING,
        "test/mount": Stage.DUE,
        "wash": Stage.AWAITING_WASH,
        "outcome": Stage.DUE,
        "stand": Stage.STANDING,
        "conductivity": Stage.DUE,
    }
    return named.get(step.id, Stage.MOUNTED)
