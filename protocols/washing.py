"""Recording a wash outside its run, the same from the window and from the command line."""

from collections.abc import Container

from calibration.wash import WashInputs, record_wash, wash_warnings
from creepage.campaign.records import Coating, Run, Wash
from creepage.campaign.store import Campaign
from protocols.engine.board import end_washed_runs, is_unearthed, unwashed_coating
from protocols.engine.progress import accepted_captures, captures_wanted
from protocols.journal.history import History, recipe_of
from protocols.recipes.plan import plan


def coatings_to_wash(campaign: Campaign) -> list[Coating]:
    """Those with no wash, oldest first. A long test's contaminant is never washed into a beaker."""
    long_tests = (run for run in campaign.all(Run) if run.is_long_test)
    left_out = {History(campaign, run).coating for run in long_tests}
    left_out |= {wash.coating for wash in campaign.all(Wash)}
    return [coating for coating in campaign.all(Coating) if coating.id not in left_out]


def warnings_before_wash(campaign: Campaign, coating: str) -> list[str]:
    """Signs that another coating is meant, then the captures that are missing or bad."""
    specimen, doubts = campaign.get(Coating, coating).specimen, []
    runs = campaign.all(Run, specimen=specimen)
    own = next((run for run in reversed(runs) if History(campaign, run).coating == coating), None)
    later = unwashed_coating(campaign, specimen)
    if own and later and later.id != coating:
        doubts.append(
            f"{specimen} has since been coated again, as {later.id}. Check the id on the beaker."
        )
    elif own and is_unearthed(History(campaign, own)):
        doubts.append(f"{specimen} is mounted, not earthed. Earth the rig before you touch it.")
    if own and own.recipe:  # A rebuild may have recovered a run without its recipe.
        return doubts + run_warnings(History(campaign, own))
    return doubts + wash_warnings(campaign, coating)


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
