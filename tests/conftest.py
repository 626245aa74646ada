import gc
import os
import uuid
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

from app.window.launch import why_no_window
from tests.warm_start import WarmStart

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Idle threads of the maths libraries spin, and would take the cores from the other workers.
for library in ("OPENBLAS", "OMP"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def pytest_addoption(parser):
    parser.addoption("--require-window", action="store_true", help="fail if Qt cannot load")


def pytest_configure(config):
    if config.getoption("--require-window") and (reason := why_no_window()):
        raise pytest.UsageError(f"The window cannot be tested. {reason}")


def pytest_unconfigure(config):
    """After the summary, where it cannot be missed."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal and (reason := why_no_window()) and not hasattr(config, "workerinput"):
        terminal.write_sep("!", "THE WINDOW WAS NOT TESTED", red=True, bold=True)
        terminal.write_line(reason, red=True)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is loaded here stays for good, so looking for garbage in it is wasted time."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Keep settings and logs out of the real user's folders."""
    monkeypatch.setenv(
        "CREEPAGE_HOME", str(tmp_path_factory.getbasetemp() / "homes" / uuid.uuid4().hex)
    )


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real recordings are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def creepage(tmp_path_factory):
    """Run the real program. No outcome may be a traceback."""
    program = WarmStart(tmp_path_factory.mktemp("streams"))

    def run(*arguments, ok=True, typed=""):
        done = program.run(list(map(str, arguments)), typed)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        return done

    yield run
    program.close()


@pytest.fixture
def no_file_stays_open(tmp_path):
    """On Windows it could be neither moved nor saved again. No collection may hide that."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
        if os.name == "nt":
            for path in list(tmp_path.iterdir()):
                path.rename(path.with_name("moved")).rename(path)
        else:
            assert not [f.path for f in psutil.Process().open_files() if str(tmp_path) in f.path]
    finally:
        if was_collecting:
            gc.enable()


@pytest.fixture
def hastened(monkeypatch):
    from tests.impatience import hasten_timeouts

    hasten_timeouts(monkeypatch)


@pytest.fixture
def open_lab(tmp_path):
    """Opens a `Lab` on the campaign `tmp_path / "campaign"`, closing the one before."""
    from tests.lab import Lab

    labs = []

    def opened(**bench):
        if labs:
            labs[-1].close()
        labs.append(Lab(tmp_path / "campaign", **bench))
        return labs[-1]

    yield opened
    if labs:
        labs[-1].close()


@pytest.fixture
def lab(open_lab):
    return open_lab()


@pytest.fixture
def nothing_happens_unseen(monkeypatch):
    """A live layer stands still between records, or a busy computer would miss its flashover."""
    from instruments.simulated.physics.wet_layer import WetLayer

    def wait(layer, seconds, drive, true_wait=WetLayer.wait):
        true_wait(layer, 0.0 if drive.peak_v else seconds, drive)

    monkeypatch.setattr(WetLayer, "wait", wait)
