"""The options and the output that commands share."""

import inspect
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from app.terminal_text import printable, unprotected_stderr
from creepage.progress import Progress, no_progress

CampaignOption = Annotated[Path, typer.Option("--campaign", help="The campaign folder.")]
BenchOption = Annotated[Path, typer.Option("--bench", help="The bench file.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
ReplaceOption = Annotated[bool, typer.Option("--replace", help="Replace an existing file.")]
OperatorOption = Annotated[
    str | None, typer.Option("--operator", help="Who is doing this. Default: your login name.")
]
CaptureArgument = Annotated[str, typer.Argument(help="A capture's id, such as W000012.")]
ReasonOption = Annotated[str, typer.Option("--reason", help="Why. It is kept with the amendment.")]
FirstDayOption = Annotated[str | None, typer.Option(help="The first day, such as 2027-03-01.")]
LastDayOption = Annotated[str | None, typer.Option(help="The last day.")]

Command = Callable[..., Any]


def with_options(build: Command) -> Callable[[Command], Command]:
    """Give a command the options of `build`, and what `build` makes of them as first argument."""
    shared = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        first, *own = inspect.signature(command).parameters.values()

        @wraps(command)
        def run(**options: Any) -> None:
            built = build(**{name: options.pop(name) for name in shared})
            command(**{first.name: built}, **options)

        both = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
        run.__signature__ = inspect.Signature(both)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in both}
        return run

    return decorate


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, where that is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    # Imported here, because rich is slow to load and only a terminal needs it.
    import rich.console
    import rich.markup
    import rich.progress

    console = rich.console.Console(file=unprotected_stderr())
    # Redirected, whatever is printed meanwhile would reach the terminal unprotected.
    with rich.progress.Progress(
        console=console, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda fraction, doing: bar.update(
            task, completed=fraction, description=rich.markup.escape(printable(doing))
        )
