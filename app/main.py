"""The `creepage` program. It imports only the command that is run."""

import gc
import inspect
import logging
import sys
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_args

import typer
from typer.core import TyperCommand
from typer.main import get_command

from app.commands import COMMANDS, GROUPS
from app.terminal_text import protect_streams
from app.window.launch import launch
from creepage import __version__
from creepage.atomic import refuse_same_file
from creepage.errors import CreepageError, explain
from creepage.notices import NOTICES


def _group(summary: str = "") -> typer.Typer:
    # Plain help text: loading rich for it would double the time that `--help` takes.
    return typer.Typer(
        help=summary, rich_markup_mode=None, add_completion=False, pretty_exceptions_enable=False
    )


def _add_lazily(group: typer.Typer, name: str, target: str, summary: str) -> None:
    """List a placeholder, which imports the real command when it is given its arguments."""

    class Placeholder(TyperCommand):
        def make_context(self, *arguments: Any, **options: Any) -> Any:
            function = resolve_name(f"app.commands.{target}")
            real = _group()
            details = inspect.getdoc(function) or ""
            real.command(name, help=f"{summary}\n\n{details}")(function)
            context = get_command(real).make_context(*arguments, **options)
            _refuse_replacing_an_input(function, context.params)
            return context

    group.command(name, cls=Placeholder, help=summary)(lambda: None)


def _refuse_replacing_an_input(command: Callable[..., Any], given: dict[str, Any]) -> None:
    """With --replace, no command may be given one file twice: one of the two is its output."""
    if given.get("replace"):
        options = inspect.signature(command).parameters.values()
        paths = [given.get(each.name) for each in options if _is_path(each.annotation)]
        for one, other in combinations(map(Path, filter(None, paths)), 2):
            refuse_same_file(one, other)


def _is_path(annotation: Any) -> bool:
    return annotation is Path or any(map(_is_path, get_args(annotation)))


def _program() -> typer.Typer:
    root = _group(
        "Workstation for a high-voltage pollution lab. With no command, opens the window."
    )
    groups = {name: _group(summary) for name, summary in GROUPS.items()}
    for name, group in groups.items():
        root.add_typer(group, name=name, no_args_is_help=True)
    for words, (target, summary) in COMMANDS.items():
        parent, _, name = words.rpartition(" ")
        _add_lazily(groups[parent] if parent else root, name, target, summary)
    return root


cli = _program()


@cli.callback(invoke_without_command=True)
def open_window(context: typer.Context, version: bool = typer.Option(False, "--version")) -> None:
    if version:
        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        launch()


def _keep_freed_memory() -> None:
    """glibc gives freed arrays back to the system, unless it has seen a larger block freed.

    Getting that memory again for each record would take a fifth of the time of a run.
    """
    bytes(16 * 2**20)


def main() -> None:
    protect_streams()
    _keep_freed_memory()
    NOTICES.addHandler(logging.StreamHandler())
    try:
        cli(prog_name="creepage")
    except (CreepageError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")
    finally:
        gc.freeze()  # Collecting the libraries on the way out would take a tenth of a second.
