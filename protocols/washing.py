"""Recording a wash outside its run, the same from the window and from the command line."""

from collections.abc import Container

from calibration.wash import WashInputs, record_wash, wash_warnings
from creepage.campaign.records import Coating, Run, Wash
from creepage.campaign.store import Campaign
from protocols.engine.board import end_washed_runs
from protocols.engine.progress import accepted_captures, captures_wanted
from protocols.journal.history import History, recipe_of
from protocols.recipes.plan import plan


def warnings_before_wash(campaign: Campaign, coating: str) -> list[str]:
    """Captures that are missing or bad, going by the recipe where the coating has one."""
    runs = campaign.all(Run, specimen=campaign.get(Coating, coating).specimen)
    own = next((run for run in reversed(runs) if History(campaign, run).coating == coating), None)
    if own and own.recipe:  # A rebuild may have recovered a run without its recipe.
        return run_warnings(History(campaign, own))
    return wash_warnings(campaign, coating)


def run_warnings(history: History, known: Container[str] = ()) -> list[str]:
    """`known` are the captures whose flags need not be said again."""
    recipe, coating = recipe_of(history.run), history.coating
    assert coating is not None
    warnings = wash_warnings(history.campaign, coating, recipe.recorded_kv, known)
    steps = [step for step in plan(recipe) if step.action == "record" and not step.clean]
    kept = accepted_captures(history)
    # A voltage with no capture at all is among the warnings already.
    recorded_kv = {step.kilovolts for step in steps if kept[step.id]}
    short = [
        f"{step.condition} has {len(kept[step.id])} of {wanted}"
        for step in steps
        if step.kilovolts in recorded_kv
        and len(kept[step.id]) < (wanted := captures_wanted(history, recipe, step))
    ]
    return [f"Captures are missing: {'; '.join(short)}."] * bool(short) + warnings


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
