"""An old folder of 500 files, through `import` and `evaluate`, beside its ceiling."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.main import cli
from creepage import open_campaign
from creepage.prediction.severity.study import evaluate
from tests.prediction.severity.archive import PATTERN, Shot, ceiling, shots, write_folder

COATINGS = 125


def report(title: str, every: list[Shot]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        files, folder = write_folder(Path(scratch, "old"), every), Path(scratch, "lab")
        arguments = ["import", str(files), "--pattern", PATTERN, "--campaign", str(folder)]
        cli(arguments, standalone_mode=False)
        with open_campaign(folder) as campaign:
            study = evaluate(campaign, ["default"])
    scores = {name: score.accuracy for name, score in study.methods.items()}
    scores["ceiling"] = ceiling(every, study.predictions)
    print(title, *(f"{name} {100 * score:.1f} %" for name, score in scores.items()), sep="\n  ")


if __name__ == "__main__":
    every = shots(COATINGS)
    report("As labelled", every)
    labels = np.random.default_rng(1).permutation([each.esdd for each in every[::4]])
    report("Labels shuffled", [replace(each, esdd=labels[each.coating]) for each in every])
