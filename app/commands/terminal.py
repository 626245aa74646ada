"""The operator at a terminal."""

import os
import queue
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from app.terminal_text import ring_bell
from creepage.campaign.records import Entry
from protocols.bench.display import Display, HighVoltageState
from protocols.engine.context import Control, Stopped
from protocols.engine.journal import Kind
from protocols.prompts import Answer, Prompt

STATUS_EVERY_S = 10


@contextmanager
def pause_on_signals(control: Control) -> Iterator[None]:
    """Ctrl-C, a shutdown and a closed terminal all take the engine's own way out."""
    numbers = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
    before = [signal.signal(number, lambda *_: control.pause()) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


class Screen:
    """Standard output. Once that is lost, nobody can follow the run, so the run is paused."""

    def __init__(self, control: Control) -> None:
        self._control = control
        self.lost = False

    def show(self, text: str, end: str = "\n") -> None:
        try:
            print(text, end=end, flush=True)
        except OSError:
            self._lose()
            # Or Python would fail again when it flushes on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def show_entry(self, entry: Entry) -> None:
        if entry.kind == Kind.STORED:
            self.show(f"stored {entry.data['capture']}")
        elif "text" in entry.data and entry.kind != Kind.ANSWER:
            self.show(f"  {entry.data['text']}")
            if entry.kind == Kind.ALERT and not self.lost:
                ring_bell()

    def _lose(self) -> None:
        self._control.pause()
        self.lost = True


class TerminalOperator(Screen):
    """Reads the keyboard on a thread, so that the engine keeps watch while it waits."""

    def __init__(self, name: str, display: Display, control: Control) -> None:
        super().__init__(control)
        self.name = name
        self._display = display
        self._lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=self._read_keyboard, daemon=True).start()
        threading.Thread(target=self._report_status, daemon=True).start()

    def ask(self, prompt: Prompt, waiting: Callable[[], None]) -> Answer:
        self._display.doing = ""
        self.show(f"\n[{self._state()}]\n{prompt.error or prompt.text}")
        action = self._choose(prompt, waiting) if len(prompt.actions) > 1 else prompt.actions[0]
        if action != prompt.actions[0]:
            return Answer(action)
        values = {}
        for field in prompt.fields:
            offer = f" [{field.default}]" if field.default else f" ({field.hint or 'optional'})"
            values[field.name] = self._line(f"  {field.label}{offer}: ", waiting) or field.default
        lone = () if prompt.fields or len(prompt.actions) > 1 else (f"{action}.",)
        for statement in prompt.checks or lone:
            while self._line(f"  {statement} Type yes: ", waiting).lower() not in ("y", "yes"):
                self.show("  If you cannot confirm it, type pause.")
        return Answer(action, values)

    def _choose(self, prompt: Prompt, waiting: Callable[[], None]) -> str:
        choices = {str(number): action for number, action in enumerate(prompt.actions, 1)}
        for number, action in choices.items():
            self.show(f"  {number}. {action}")
        while (typed := self._line("  Type a number: ", waiting)) not in choices:
            pass
        return choices[typed]

    def _line(self, question: str, waiting: Callable[[], None]) -> str:
        while not self._lines.empty():  # What was typed before a question does not answer it.
            self._lines.get()
        self.show(question, end="")
        while not self.lost:
            try:
                return self._lines.get(timeout=0.05)
            except queue.Empty:
                waiting()
        raise Stopped

    def _read_keyboard(self) -> None:
        stops = {"pause": self._control.pause, "abort": self._control.abort}
        with (
            suppress(OSError),  # The terminal was closed.
            open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard,
        ):
            for line in keyboard:
                typed = line.decode(sys.stdin.encoding, "replace").strip()
                if stop := stops.get(typed.lower()):
                    stop()
                else:
                    self._lines.put(typed)
        self._lose()

    def _report_status(self) -> None:
        """A new activity is shown at once; one whose figures alone have changed, now and then."""
        shown, shown_at = "", 0.0
        while not self.lost:
            time.sleep(0.2)
            doing = self._display.doing
            is_new = re.sub(r"\d", "", doing) != re.sub(r"\d", "", shown)
            if doing not in ("", shown) and (
                is_new or time.monotonic() > shown_at + STATUS_EVERY_S
            ):
                shown, shown_at = doing, time.monotonic()
                self.show(f"  [{self._state()}] {doing}")

    def _state(self) -> str:
        display = self._display
        if display.high_voltage is not HighVoltageState.LIVE:
            return f"High voltage {display.high_voltage}"
        spent = f"; {display.overvoltage_s:.0f} of {display.overvoltage_limit_s:g} s at overvoltage"
        return (
            f"High voltage LIVE at {display.voltage_kv:g} kV{spent * bool(display.overvoltage_s)}"
        )
