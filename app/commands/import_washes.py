"""`creepage import-washes`: a wash log into a campaign."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from app.cli import CampaignOption, JsonOption, OperatorOption
from app.commands.import_plan import PreviewOption, print_plan
from calibration.wash_log import import_wash_log, preview_wash_log
from creepage.importing.plan import destination, for_preview


def import_washes(
    log: Annotated[Path, Argument(help="The wash log, as CSV or XLSX.")],
    campaign: CampaignOption,
    preview: PreviewOption = False,
    operator: OperatorOption = None,
    as_json: JsonOption = False,
) -> None:
    if preview:
        with for_preview(campaign) as existing:
            plan = preview_wash_log(existing, log)
    else:
        with destination(campaign) as opened:
            plan = import_wash_log(opened, log, operator=operator)
    print_plan(plan, preview, as_json)
