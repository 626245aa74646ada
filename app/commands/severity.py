"""`train severity` and `evaluate severity`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from app.cli import CampaignOption, JsonOption, ReplaceOption, print_json, progress_bar
from app.commands.studies import NewModelOption, PlotOption, print_study
from creepage import open_campaign
from creepage.atomic import check_writable
from creepage.prediction.severity.methods import REPEATS, USUAL_METHODS, SavedMethod, Split
from creepage.prediction.severity.prediction_file import write_predictions
from creepage.prediction.severity.study import evaluate
from creepage.prediction.severity.training import train

RepeatsOption = Annotated[int, Option(help="How many 70:30 splits to score on.")]
SimulatedOption = Annotated[
    bool, Option("--simulated", help="Use the simulated records of a campaign that has real ones.")
]


def evaluate_severity(
    campaign: CampaignOption,
    methods: Annotated[
        str,
        Option(help="With commas; `all` adds the st- and cwt- front ends. rms is always shown."),
    ] = ",".join(USUAL_METHODS),
    repeats: RepeatsOption = REPEATS,
    split: Annotated[
        Split,
        Option(
            help="`specimen` leaves one out at a time, `date` the latest. `record` is optimistic."
        ),
    ] = "coating",
    seed: Annotated[int, Option(help="Chooses the splits.")] = 0,
    simulated: SimulatedOption = False,
    details: Annotated[
        bool, Option("--details", help="Add rates by class, confusion matrices and the ANOVA.")
    ] = False,
    plot: PlotOption = None,
    predictions: Annotated[
        Path | None, Option(help="Save what was said of each record, as CSV.")
    ] = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    for path in filter(None, (plot, predictions)):
        check_writable(path, replace)
    with open_campaign(campaign) as opened, progress_bar() as progress:
        study = evaluate(
            opened,
            methods.split(","),
            repeats=repeats,
            split=split,
            seed=seed,
            simulated=simulated,
            progress=progress,
        )
    if as_json:
        print_json(study.to_json())
    else:
        print_study(study, study.detail_tables() if details else ())
    if predictions:
        write_predictions(study, predictions, replace=replace)
    if plot:  # matplotlib is slow to load.
        from app.figures.severity import study_figure
        from app.figures.waveform import save_figure

        save_figure(study_figure(study), plot, replace=replace)


def train_severity(
    campaign: CampaignOption,
    model: NewModelOption,
    method: Annotated[
        SavedMethod, Option(help="`default` gives ESDD and an interval, `xst-svm` a class.")
    ] = "default",
    repeats: RepeatsOption = REPEATS,
    simulated: SimulatedOption = False,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    with open_campaign(campaign) as opened, progress_bar() as progress:
        trained = train(
            opened,
            model,
            method,
            repeats=repeats,
            simulated=simulated,
            replace=replace,
            progress=progress,
        )
    if as_json:
        about = {"model": str(model), "training_sha256": trained.training_set.sha256}
        print_json(trained.scores.to_json() | about)
    else:
        print_study(trained.scores)
        print(f"\nWrote {model}.")
