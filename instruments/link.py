"""Commands, replies and binary blocks over one connection."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from instruments.port import Port, VisaPort
from instruments.roles import InstrumentError, Interrupt, never
from instruments.transcript import Transcript
from instruments.transports.transport import SerialFormat

LONGEST_LINE = 1 << 16
LONGEST_BLOCK = 1 << 28
_LONGEST_PREFIX = 64
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_SCPI_INFINITY = 9.9e37


def to_number(text: str) -> float | None:
    """The finite number that an instrument wrote, or None."""
    text = text.strip()
    value = float(text) if _NUMBER.fullmatch(text) else math.inf
    return value if abs(value) < _SCPI_INFINITY else None


class Link:
    """One connection, owned by one thread. Text is latin-1.

    `terminator` ends each command. Any one character of `reply_ends` ends a reply: "\\r\\n" copes
    with CR, LF and CRLF alike, and ">" reads up to a prompt. The END mark of VXI-11, HiSLIP, VICP,
    USB and GPIB counts as a line end. After a command that has no reply, the next waits until
    `pace_s` has passed.

    A failed exchange leaves the link `broken` until `reopen`, so that a late reply can never be
    taken for the answer to a later question.
    """

    def __init__(
        self,
        address: str,
        *,
        visa: str = "@py",
        timeout_s: float = 5.0,
        terminator: str = "\n",
        reply_ends: str = "\n",
        pace_s: float = 0.0,
        baud: int = 9600,
        data_bits: int = 8,
        parity: str = "none",
        stop_bits: int = 1,
        transcript: Transcript | None = None,
    ) -> None:
        self.address, self.timeout_s = address, timeout_s
        self.terminator, self.reply_ends, self.pace_s = terminator, reply_ends, pace_s
        self.broken = False
        self._visa, self._transcript = visa, transcript
        self._serial = SerialFormat(baud, data_bits, parity, stop_bits)
        self._last_command = ""
        self._quiet_until = 0.0
        #: What this instrument has been seen to put before an END mark, in place of a full ending.
        self._short_endings: set[bytes] = set()
        self._port: Port | None = None
        self.reopen()

    @property
    def is_open(self) -> bool:
        return self._port is not None

    def reopen(self) -> None:
        def open_port() -> Port:
            return VisaPort(self.address, self._visa, self.timeout_s, self._serial)

        self.abandon()
        transcript = self._transcript
        self._port = open_port() if transcript is None else transcript.port(self.address, open_port)
        self.broken = False

    def close(self) -> None:
        """It never raises."""
        if self._port is not None:
            self._port.close()
        self._port, self.broken = None, False

    def abandon(self) -> None:
        """Close it as `broken`, because replies may be out of step."""
        self.close()
        self.broken = True

    def write(self, command: str) -> None:
        self.write_bytes((command + self.terminator).encode("latin-1"), command)

    def write_bytes(self, data: bytes, meaning: str) -> None:
        """Send `data` with no terminator. Messages quote `meaning` for it."""
        if (wait_s := self._quiet_until - time.monotonic()) > 0:
            time.sleep(wait_s)
        self._last_command = meaning
        with self._exchange() as port:
            port.write(data)
        self._quiet_until = time.monotonic() + self.pace_s

    def read_bytes(self, count: int) -> bytes:
        """Exactly `count` bytes, for a protocol whose replies have no terminator."""
        with self._exchange() as port:
            return self._exactly(port, count)

    def read_line(self) -> str:
        """The next reply that is not blank, without its end and outer white space."""
        deadline = time.monotonic() + self.timeout_s
        while not (line := self._next_line(deadline)):
            pass
        if _CONTROL_CHARACTER.search(line):
            raise self.garbled(line)
        return line

    def query(self, command: str) -> str:
        self.write(command)
        return self.read_line()

    def query_number(self, command: str) -> float:
        return self.numbers(self.query(command), 1)[0]

    def numbers(self, reply: str, count: int) -> list[float]:
        """The fields of a reply that must be `count` numbers between commas."""
        fields = reply.split(",")
        numbers = [number for number in map(to_number, fields) if number is not None]
        if not len(fields) == len(numbers) == count:
            raise self.garbled(reply)
        return numbers

    def synchronise(self, command: str, answer: re.Pattern[str]) -> str:
        """Ask `command`, and discard leftover replies until one holds `answer`."""
        self.write(command)
        deadline = time.monotonic() + self.timeout_s
        other = ""
        try:
            while not answer.search(line := self._next_line(deadline)):
                other = line or other
        except InstrumentError as error:
            if other:
                raise self.garbled(other) from error
            raise
        return line

    def query_block(
        self, command: str, *, trailer: bytes = b"\n", interrupt: Interrupt = never
    ) -> bytes:
        """The data of an IEEE 488.2 block, read by its stated length and ended by `trailer`."""
        self.write(command)
        with self._exchange() as port:
            data = self._exactly(port, self._block_length(port), interrupt)
            if not self._ends_well(port, data, trailer):
                raise self.garbled("a block that is not of its stated length")
        self._quiet_until = 0.0
        return data

    def garbled(self, reply: str) -> InstrumentError:
        """The error to raise for a reply that makes no sense. It breaks the link."""
        self.abandon()
        return InstrumentError(
            f"The instrument at {self.address} answered {self._last_command[:60]!r} with "
            f"{reply[:80]!a}. Check the cable, and that the address is the right instrument's."
        )

    def _next_line(self, deadline: float) -> str:
        ends = self.reply_ends.encode("latin-1")
        line = bytearray()
        with self._exchange() as port:
            while not line or line[-1] not in ends:
                if len(line) > LONGEST_LINE or time.monotonic() > deadline:
                    raise self.garbled(line.decode("latin-1") or "no reply that ends in time")
                # VISA can stop at only one terminator, so read byte by byte if there are several.
                piece = port.read(4096, ends) if len(ends) == 1 else port.read(1)
                if not piece and line and ends.isspace():
                    self._short_endings.add(b"")
                    piece = ends[:1]
                line += piece
        self._quiet_until = 0.0
        return line[:-1].strip().decode("latin-1")

    def _ends_well(self, port: Port, data: bytes, trailer: bytes) -> bool:
        ending = b""
        while len(ending) < len(trailer) and (piece := port.read(len(trailer) - len(ending))):
            ending += piece
        if ending == trailer or not trailer.startswith(ending):
            return ending == trailer
        # A block that lacks a byte looks just the same, with the trailer's first byte as its last.
        if not data.endswith(trailer[:1]):
            self._short_endings.add(ending)
        return ending in self._short_endings

    def _block_length(self, port: Port) -> int:
        prefix = b""
        while not prefix.endswith(b"#"):
            # A line of text here is the answer to some other question.
            if len(prefix) > _LONGEST_PREFIX or b"\n" in prefix.lstrip():
                raise self.garbled(prefix.decode("latin-1"))
            prefix += self._exactly(port, 1)
        width = self._exactly(port, 1)
        digits = self._exactly(port, int(width)) if width.isdigit() else b""
        if not digits.isdigit() or int(digits) > LONGEST_BLOCK:
            raise self.garbled((prefix + width + digits).decode("latin-1"))
        return int(digits)

    def _exactly(self, port: Port, count: int, interrupt: Interrupt = never) -> bytes:
        pieces = []
        while count:
            interrupt()
            # Some instruments mark the end of each piece of a block.
            if not (piece := port.read(count) or port.read(count)):
                raise self.garbled("a block that is cut short")
            pieces.append(piece)
            count -= len(piece)
        return b"".join(pieces)

    @contextmanager
    def _exchange(self) -> Iterator[Port]:
        if self._port is None:
            raise InstrumentError(f"The link to {self.address} is closed. Connect again.")
        try:
            yield self._port
        except BaseException:
            self.abandon()
            raise
