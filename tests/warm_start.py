"""Runs the program in a copy of a process that has already loaded the libraries.

Loading them takes a second, which is several times the work of most commands.
"""

import gc
import json
import os
import runpy
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent
#: Not pyvisa_py: it starts a thread of libusb, which a copy would wait for when it ends.
LOADED = (
    "app.commands.amend",
    "app.commands.demo",
    "app.commands.doctor",
    "app.commands.export",
    "app.commands.import_files",
    "app.commands.run",
    "app.commands.storage",
    "app.main",
    "app.report.document",
    "matplotlib.backends.backend_agg",
)
#: Python reads the variables that begin like this only when it starts.
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")


def _start_settings():
    return {name: value for name, value in os.environ.items() if name.startswith(READ_AT_START)}


class WarmStart:
    def __init__(self, folder):
        self._streams = [folder / name for name in ("stdin", "stdout", "stderr")]
        self._settings, self._server = _start_settings(), None

    def run(self, arguments, typed):
        """As `subprocess.run`. A test that changes Python's settings gets a fresh interpreter."""
        command = [sys.executable, "-m", "app", *arguments]
        if sys.platform != "linux" or _start_settings() != self._settings:
            return subprocess.run(
                command, input=typed, capture_output=True, encoding="utf-8", cwd=ROOT, check=False
            )
        self._server = self._server or subprocess.Popen(
            [sys.executable, "-m", "tests.warm_start", *self._streams],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=ROOT,
            process_group=0,
        )
        self._streams[0].write_text(typed, encoding="utf-8")
        try:
            print(json.dumps([arguments, dict(os.environ)]), file=self._server.stdin, flush=True)
            status = int(self._server.stdout.readline())
        except BaseException:  # After a timeout, its answer would go to the next test.
            self.close()
            raise
        printed = (path.read_text(encoding="utf-8") for path in self._streams[1:])
        return subprocess.CompletedProcess(command, status, *printed)

    def close(self):
        if server := self._server:
            self._server = None
            os.killpg(server.pid, signal.SIGKILL)
            server.communicate()


def _serve(streams):
    for module in LOADED:
        import_module(module)
    gc.freeze()
    for request in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        else:
            return _become_the_program(streams, *json.loads(request))


def _become_the_program(streams, arguments, environment):
    for number, (path, mode) in enumerate(zip(streams, "rww", strict=True)):
        with Path(path).open(f"{mode}b") as file:
            os.dup2(file.fileno(), number)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    runpy.run_module("app", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve(sys.argv[1:])
