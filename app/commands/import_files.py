"""`creepage import`: scope files into a campaign."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from app.cli import CampaignOption, JsonOption, OperatorOption, progress_bar
from app.commands.import_plan import PreviewOption, print_plan
from creepage.importing.files import import_files, preview_files
from creepage.importing.manifest import read_manifest
from creepage.importing.plan import destination, for_preview


def import_manifest(
    manifest: Annotated[
        Path, Argument(help="Columns: file, specimen, coating, voltage_kv, shunt_ohm, esdd_mg_cm2.")
    ],
    campaign: CampaignOption,
    preview: PreviewOption = False,
    operator: OperatorOption = None,
    as_json: JsonOption = False,
) -> None:
    rows = read_manifest(manifest)
    with progress_bar() as progress:
        if preview:
            with for_preview(campaign) as existing:
                plan = preview_files(existing, rows, progress)
        else:
            with destination(campaign) as opened:
                plan = import_files(opened, rows, operator=operator, progress=progress)
    print_plan(plan, preview, as_json)
