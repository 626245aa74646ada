"""`creepage import`: scope files into a campaign."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli import CampaignOption, JsonOption, OperatorOption, progress_bar
from app.commands.import_plan import PreviewOption, print_plan, ways_out
from creepage.errors import CreepageError
from creepage.importing.file_list import parse_settings
from creepage.importing.files import import_files, preview_files
from creepage.importing.folder import read_folder
from creepage.importing.manifest import read_manifest
from creepage.importing.plan import UnsoundPlan, destination, for_preview
from creepage.severity import load_scheme


def import_scope_files(
    source: Annotated[Path, Argument(help="A manifest, or a folder with --pattern.")],
    campaign: CampaignOption,
    patterns: Annotated[
        list[str] | None,
        Option(
            "--pattern",
            help="A path with columns in braces, and {} for text to skip, such as"
            " {specimen}/ESDD{esdd_mg_cm2}_{voltage_kv}kV_{}.csv. May repeat.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", help="COLUMN=VALUE, for the files that lack that column. May repeat."),
    ] = None,
    classes: Annotated[
        str | None, Option(help="The classes of a new campaign: a shipped scheme, or a TOML file.")
    ] = None,
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Leave out and list the files that cannot be used.")
    ] = False,
    preview: PreviewOption = False,
    operator: OperatorOption = None,
    as_json: JsonOption = False,
) -> None:
    by_name = patterns or source.is_dir()
    files = read_folder(source, patterns or []) if by_name else read_manifest(source)
    files = files.with_settings(parse_settings(settings or []))
    scheme = load_scheme(classes) if classes else None
    with progress_bar() as progress:
        if preview:
            with for_preview(campaign) as existing:
                plan = preview_files(existing, files, progress, scheme=scheme, skip_bad=skip_bad)
        else:
            try:
                with destination(campaign) as opened:
                    plan = import_files(
                        opened,
                        files,
                        operator=operator,
                        scheme=scheme,
                        skip_bad=skip_bad,
                        progress=progress,
                    )
            except UnsoundPlan as error:
                raise CreepageError("\n".join([str(error), *ways_out(error.plan)])) from None
    print_plan(plan, preview, as_json)
