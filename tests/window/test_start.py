"""What the window loads, and when."""

import subprocess
import sys

from tests.conftest import ROOT

STARTED = """
import sys
from app.window import application
qt = application.QApplication([])
window = application.open_window()
print(*sys.modules, flush=True)
window.start_demo()
print(*sys.modules, flush=True)
application.destroy_window(window)
"""


def test_the_engine_is_loaded_after_the_first_page_and_before_it_must_switch_off():
    printed = subprocess.check_output([sys.executable, "-c", STARTED], cwd=ROOT, text=True)
    at_start, connected = (set(line.split()) for line in printed.splitlines())
    slow = {"scipy", "h5py", "pyvisa", "pyqtgraph", "creepage.campaign.store", "instruments.bench"}
    assert not at_start & slow
    assert connected >= {"protocols.manual", "protocols.engine.step_control"}
