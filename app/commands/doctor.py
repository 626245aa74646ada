"""`creepage doctor`: the connection test."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from app.cli import BenchOption, JsonOption, ReplaceOption, print_json, progress_bar
from app.home import bench_logs
from creepage.atomic import check_writable
from instruments.bench import load_bench
from instruments.doctor import Checkup, examine
from instruments.transcript import Transcript
from protocols.bench.bench_lock import BenchLock


def doctor(
    bench: BenchOption,
    transcript: Annotated[
        Path | None, typer.Option(help="Save everything said on the wire to this file.")
    ] = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    """It never energises, and leaves the chamber as it is."""
    if transcript:
        check_writable(transcript, replace)
    wire = Transcript() if transcript else None
    settings = load_bench(bench)
    with closing(BenchLock(bench_logs(), settings)), progress_bar() as progress:
        checkup = examine(settings, wire, progress)
    if transcript and wire:
        wire.save(transcript, replace=replace)
    if as_json:
        print_json(checkup.to_json())
    else:
        _print_checkup(checkup)
    if not checkup.ok:
        raise typer.Exit(1)


def _print_checkup(checkup: Checkup) -> None:
    answered = {each.role: each for each in checkup.findings if each.identity}
    width = max(8, *(len(part) for part, _, _ in checkup.rows()))
    for part, result, details in checkup.rows():
        print(f"{part:{width}} {result:9} {details}")
        if finding := answered.get(part):
            print(f"{'':{width + 10}} {finding.identity} at {finding.address}")
    if checkup.record and len(checkup.records) == 1:
        print("", *checkup.record.signal.table().lines(), sep="\n")
    print(f"\n{checkup.verdict}.")
    if checkup.simulated:
        print("This bench is SIMULATED.")
