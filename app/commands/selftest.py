"""`creepage selftest`: ESDDs with known answers."""

from dataclasses import asdict

import typer

from app.cli import JsonOption, print_json
from calibration.selftest import self_test
from creepage import __version__


def selftest(json: JsonOption = False) -> None:
    trials = self_test()
    passed = sum(trial.passed for trial in trials)
    if json:
        results = [asdict(trial) | {"passed": trial.passed} for trial in trials]
        print_json({"ok": passed == len(trials), "version": __version__, "trials": results})
    else:
        print(*trials, f"Creepage {__version__}: {passed} of {len(trials)} passed.", sep="\n")
    raise typer.Exit(0 if passed == len(trials) else 1)
