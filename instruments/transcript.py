"""Everything said on the wire, to save and to play back through the real drivers."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from creepage.atomic import atomic_path
from creepage.errors import CreepageError
from instruments.port import Port, take
from instruments.roles import InstrumentError


@dataclass
class Event:
    address: str
    #: "opened", "sent", "received" or "failed".
    kind: str
    #: The bytes as latin-1, or the message of the failure. Nothing received is an END mark.
    text: str = ""


class Transcript:
    """Records every link that it is given to. The file has one JSON event a line."""

    def __init__(self) -> None:
        self.events: list[Event] = []

    def port(self, address: str, open_port: Callable[[], Port]) -> Port:
        return _RecordingPort(address, open_port, self.events)

    def save(self, path: Path, *, replace: bool = False) -> None:
        lines = "".join(json.dumps(asdict(event)) + "\n" for event in self.events)
        with atomic_path(path, replace=replace) as temporary:
            temporary.write_text(lines, encoding="utf-8")


class Replay(Transcript):
    """Stands in for the instruments of a transcript. Nothing is opened."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.events = list(events)
        self._left: dict[str, deque[Event]] = defaultdict(deque)
        for event in self.events:
            self._left[event.address].append(event)

    @classmethod
    def load(cls, path: Path) -> "Replay":
        try:
            lines = path.read_text(encoding="utf-8-sig").splitlines()
            return cls(map(TypeAdapter(Event).validate_json, filter(None, lines)))
        except ValueError as error:
            raise CreepageError(f"{path} is not a transcript that Creepage saved.") from error

    @property
    def addresses(self) -> list[str]:
        return list(self._left)

    def port(self, address: str, open_port: Callable[[], Port]) -> Port:
        return _ReplayPort(self._left[address])


class _RecordingPort:
    def __init__(self, address: str, open_port: Callable[[], Port], events: list[Event]) -> None:
        self._address, self._events = address, events
        with self._noting_failure():
            self._port = open_port()
        self._note("opened", "")

    def write(self, data: bytes) -> None:
        with self._noting_failure():
            self._port.write(data)
        self._note("sent", data.decode("latin-1"))

    def read(self, count: int, until: bytes = b"") -> bytes:
        with self._noting_failure():
            data = self._port.read(count, until)
        if self._last.kind == "received" and self._last.text and data:
            self._last.text += data.decode("latin-1")
        else:
            self._note("received", data.decode("latin-1"))
        return data

    def close(self) -> None:
        self._port.close()

    def _note(self, kind: str, text: str) -> None:
        self._last = Event(self._address, kind, text)
        self._events.append(self._last)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except InstrumentError as error:
            self._note("failed", str(error))
            raise


class _ReplayPort:
    def __init__(self, events: deque[Event]) -> None:
        self._events = events
        self._unread = bytearray()
        self._next("opened")

    def write(self, data: bytes) -> None:
        recorded = self._next("sent")
        if recorded != data:
            raise InstrumentError(
                f"The driver sent {data!r} where the transcript has {recorded!r}."
            )

    def read(self, count: int, until: bytes = b"") -> bytes:
        if not self._unread:
            self._unread += self._next("received")
        return take(self._unread, count, until)

    def close(self) -> None:
        self._unread.clear()

    def _next(self, kind: str) -> bytes:
        if not self._events:
            raise InstrumentError("The transcript has ended, but the driver asked for more.")
        event = self._events.popleft()
        if event.kind == "failed":
            raise InstrumentError(event.text)
        if event.kind != kind:
            raise InstrumentError(f"The transcript has {event.kind!r} where {kind!r} was due.")
        return event.text.encode("latin-1")
