"""The real program on a pseudo-terminal."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

from tests.conftest import ROOT

PROGRAM = [sys.executable, "-m", "app"]
#: Windows gives its own exit code to a program whose console is closed.
ENDED_WELL = (0, 0xC000013A)
STOP_SIGNALS = (
    ["SIGINT", "SIGBREAK", "CTRL_CLOSE_EVENT"]
    if os.name == "nt"
    else ["SIGINT", "SIGHUP", "SIGQUIT", "SIGTSTP"]
)


class PseudoTerminal:
    def __init__(self, command, folder):
        self._screen, own = os.openpty()
        self._process = subprocess.Popen(command, cwd=folder, stdin=own, stdout=own, stderr=own)
        os.close(own)

    def send(self, name):
        self._process.send_signal(getattr(signal, name))

    def close(self):
        os.close(self._screen)
        return self._process.wait()

    def read(self):
        with suppress(OSError):  # The program has ended.
            return os.read(self._screen, 4096)
        return b""

    def as_text(self, shown):
        return shown.decode(errors="replace")

    def type(self, line):
        os.write(self._screen, f"{line}\n".encode())


if os.name == "nt":
    from tests.app.windows_console import WindowsConsole as Console
else:
    Console = PseudoTerminal


class Terminal(Console):
    def __init__(self, *arguments):
        super().__init__([*PROGRAM, *arguments], ROOT)
        self.text = ""

    def converse(self, until=None, replies=()):
        """Answer each question in the obvious way, until it asks about `until`, or ends."""
        fresh, start = b"", len(self.text)
        while shown := self.read():
            fresh += shown
            if re.search(r"(yes|number|[\])]): $", question := self.as_text(fresh)):
                self.text, fresh = self.text + question, b""
                if until and until in self.text[start:]:
                    return None
                line = question.rpartition("\n")[2]
                known = {"Type yes": "yes", "Type a number": "1", **dict(replies)}
                self.type(next((reply for cue, reply in known.items() if cue in line), ""))
        self.text += self.as_text(fresh)
        return self.close()
