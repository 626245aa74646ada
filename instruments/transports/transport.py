"""What a port asks of each transport."""

from typing import NamedTuple, Protocol


class SerialFormat(NamedTuple):
    baud: int
    data_bits: int
    parity: str
    stop_bits: int


class Received(NamedTuple):
    data: bytes
    #: The instrument marked this as the end of its message.
    ends: bool = False


class Transport(Protocol):
    """It raises whatever its library raises, and `TimeoutError` or `EOFError` where it can tell."""

    #: It marks the end of each message, so it can be read in large pieces without a terminator.
    has_messages: bool

    def set_timeout(self, seconds: float) -> None: ...

    def send(self, data: bytes) -> None: ...

    def receive(self, count: int, until: bytes) -> Received:
        """At most `count` bytes, and no more than its slowest link brings within the timeout."""

    def close(self) -> None: ...
