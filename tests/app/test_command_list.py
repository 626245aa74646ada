"""The list of commands, and what the program loads to start."""

import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from app.commands import COMMANDS
from app.main import cli

LOADED = """
import sys
from app.main import cli
cli(sys.argv[1:], standalone_mode=False)
print(*sys.modules)
"""


@pytest.mark.parametrize("words", COMMANDS)
def test_each_listed_command_loads_and_shows_its_summary(words):
    done = CliRunner().invoke(cli, [*words.split(), "--help"], catch_exceptions=False)
    assert done.exit_code == 0
    assert COMMANDS[words][1] in " ".join(done.output.split())


def test_a_mistyped_command_gets_a_suggestion():
    done = CliRunner().invoke(cli, ["veriffy"])
    assert done.exit_code == 2
    assert "verify" in done.output


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"numpy", "rich", "app.commands.run"}),
        ("--version", {"numpy", "rich"}),
        ("train --help", {"numpy"}),
        ("esdd --help", {"numpy"}),
        ("classes", {"numpy"}),
        ("exclude --help", {"scipy"}),
        ("doctor --help", {"scipy", "creepage.campaign.store"}),
        ("inspect --help", {"matplotlib"}),
        ("predict --help", {"matplotlib", "sklearn", "pyarrow"}),
    ],
)
def test_a_command_does_not_load_the_libraries_of_others(line, unwanted):
    command, root = [sys.executable, "-c", LOADED, *line.split()], Path(__file__).parents[2]
    printed = subprocess.check_output(command, cwd=root, text=True, errors="replace")
    loaded = set(printed.splitlines()[-1].split())
    assert "app.main" in loaded
    assert not loaded & (unwanted | {"PySide6"})
