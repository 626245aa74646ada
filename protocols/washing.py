"""Recording a wash outside its run, the same from the window and from the command line."""

from calibration.wash import WashInputs, record_wash, wash_warnings
from creepage.campaign.records import Coating, Run, Wash
from creepage.campaign.store import Campaign
from protocols.engine.board import end_washed_runs
from protocols.journal.history import History, recipe_of


def warnings_before_wash(campaign: Campaign, coating: str) -> list[str]:
    """Captures that are missing or bad, going by the recipe where the coating has one."""
    runs = campaign.all(Run, specimen=campaign.get(Coating, coating).specimen)
    own = next((run for run in reversed(runs) if History(campaign, run).coating == coating), None)
    return wash_warnings(campaign, coating, recipe_of(own).recorded_kv if own else ())


def wash_coating(
    campaign: Campaign,
    coating: str,
    inputs: WashInputs,
    *,
    operator: str,
    at: float,
    note: str = "",
    active_run: str = "",
) -> Wash:
    """Store the label, and end the coating's run. A run that has the bench ends by itself."""
    with campaign.transaction():
        wash = record_wash(campaign, coating, inputs, operator=operator, at=at, note=note)
        end_washed_runs(campaign, at, operator, but=active_run)
    return wash
