"""The `creepage` program. It imports only the command that is run."""

import gc
import inspect
import io
import sys
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperCommand
from typer.main import get_command

from app.commands import COMMANDS, GROUPS
from app.window.launch import launch
from creepage import __version__
from creepage.errors import CreepageError, explain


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
            return get_command(real).make_context(*arguments, **options)

    group.command(name, cls=Placeholder, help=summary)(lambda: None)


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


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # Windows pipes cannot hold σ or Ω.
    try:
        cli(prog_name="creepage")
    except (CreepageError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")
    finally:
        gc.freeze()  # Collecting the libraries on the way out would take a tenth of a second.
