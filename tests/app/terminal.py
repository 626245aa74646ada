"""The real program on a pseudo-terminal."""

import os
import re
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PROGRAM = [sys.executable, "-m", "app"]
needs_posix = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")


class Terminal:
    def __init__(self, *arguments):
        import pty

        self._screen, own = pty.openpty()
        self.process = subprocess.Popen(
            [*PROGRAM, *arguments], cwd=ROOT, stdin=own, stdout=own, stderr=own
        )
        os.close(own)
        self.text = ""

    def converse(self, until=None, replies=()):
        """Answer each question in the obvious way, until it asks about `until`, or ends."""
        fresh, start = "", len(self.text)
        while True:
            try:
                fresh += os.read(self._screen, 4096).decode(errors="replace")
            except OSError:
                self.text += fresh
                return self.close()
            if re.search(r"(yes|number|[\])]): $", fresh):
                self.text, question, fresh = self.text + fresh, fresh, ""
                if until and until in self.text[start:]:
                    return None
                line = question.rpartition("\n")[2]
                known = {"Type yes": "yes", "Type a number": "1", **dict(replies)}
                self.type(next((reply for cue, reply in known.items() if cue in line), ""))

    def close(self):
        os.close(self._screen)
        return self.process.wait()

    def type(self, line):
        os.write(self._screen, f"{line}\n".encode())
