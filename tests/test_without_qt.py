"""The tests themselves, on a computer that lacks one of Qt's libraries."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Qt brings its libraries elsewhere")

LACKING = """
import sys, pytest
from app.window import launch
launch.PACKAGES["libabsent.so.0"] = "libabsent0"
sys.exit(pytest.main(["-p", "no:cacheprovider", "tests/settings/test_severity.py", *sys.argv[1:]]))
"""


def run(*options):
    command = [sys.executable, "-c", LACKING, *options]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_the_last_lines_say_so():
    banner, remedy = run().stdout.splitlines()[-2:]
    assert "THE WINDOW WAS NOT TESTED" in banner
    assert "libabsent0" in remedy


def test_ci_fails():
    assert "--require-window" in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
    done = run("--require-window")
    assert done.returncode
    assert "libabsent0" in done.stderr
