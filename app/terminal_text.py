"""Keeps users' text as text in a terminal, where a control character could hide or fake output."""

import io
import re
import sys
from contextlib import suppress
from typing import TextIO

# All controls but the tab and the end of a line, and the marks that reverse the order of text.
_CONTROLS = re.compile("[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def printable(text: str) -> str:
    """With each control character spelt out, as in \\x1b."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


class _PrintableStream(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(printable(text))
        return len(text)


def protect_streams() -> None:
    """From here on, all that is printed goes through `printable`. Redirected, it is UTF-8."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a pipe or a file its local code page, which lacks σ and Ω.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
            safe = _PrintableStream(
                stream.buffer,
                stream.encoding,
                stream.errors,
                line_buffering=stream.line_buffering,
                write_through=stream.write_through,
            )
            setattr(sys, name, safe)


def unprotected_stderr() -> TextIO:
    """For our own control codes, such as those of a progress bar."""
    return sys.__stderr__ or sys.stderr


def ring_bell() -> None:
    if sys.__stdout__ and sys.__stdout__.isatty():
        with suppress(OSError):  # A terminal that has gone is noticed by the next line of text.
            print("\a", end="", file=sys.__stdout__, flush=True)
