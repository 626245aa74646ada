"""A simulated instrument on a loopback socket."""

import socket
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Self

from instruments.simulated import faults
from instruments.simulated.faults import Fault, Injection, Schedule
from instruments.simulated.framing import Lines


class Simulator(ABC):
    """An instrument's side of the conversation. The server calls it from one thread at a time."""

    command_end: bytes = b"\n"
    framing: type[Lines] = Lines
    #: A second client can connect, but is not answered until the first has left.
    one_client: bool = False
    sends_blocks: bool = False
    #: A reply that its client never got goes to the next one.
    keeps_unread: bool = False

    @abstractmethod
    def handle(self, command: str) -> bytes | None:
        """The reply, with its terminator. `command` has no outer white space, and may be empty."""

    @abstractmethod
    def restart(self) -> None:
        """Come back as after a power cut."""


class AlarmingSimulator(Simulator):
    @abstractmethod
    def raise_alarm(self) -> None:
        """See `Fault.ALARM`."""


class Server:
    """Serves `simulator` at the VISA address `address` until it is closed."""

    def __init__(self, simulator: Simulator, framing: type[Lines] | None = None) -> None:
        self.simulator = simulator
        self._framing = framing or simulator.framing
        #: Hold it to read or change the simulator from another thread.
        self.lock = threading.RLock()
        #: The faults that have happened, and the number of commands so far.
        self.fired: list[Fault] = []
        self.commands = 0
        self._schedule = Schedule()
        self._refusals = 0.0
        self._unread = b""
        self._connections: set[socket.socket] = set()
        self._turn = threading.Semaphore(1 if simulator.one_client else 64)
        self._closed = threading.Event()
        self._listener, self.address = self._framing.listen()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    @property
    def possible_faults(self) -> list[Fault]:
        can_alarm = isinstance(self.simulator, AlarmingSimulator)
        return [fault for fault in Fault if can_alarm or fault is not Fault.ALARM]

    def inject(
        self,
        fault: Fault | str,
        *,
        on: str = "",
        after: int = 0,
        times: float = 1,
        delay_s: float = 10.0,
    ) -> None:
        """Let `after` commands that contain `on` pass, then fail the next `times`.

        With neither `on` nor `after`, the `SPONTANEOUS` faults happen at once. For refuse, `times`
        counts connections. `times=math.inf` lasts until `heal`. `delay_s` is for late.
        """
        injection = Injection(Fault(fault), on, after, times, delay_s)
        if injection.fault in faults.SPONTANEOUS and not on and not after:
            self.fired.append(injection.fault)
            self._upset(injection)
            injection.times -= 1
            if injection.fault is Fault.REFUSE or not injection.times:
                return
        self._schedule.add(injection)

    def heal(self) -> None:
        """Forget every fault that has not happened yet."""
        self._schedule.clear()
        self._refusals = 0

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        # Closing a listener does not wake `accept` everywhere; a last caller does.
        with suppress(OSError):
            socket.create_connection(self._listener.getsockname(), timeout=1).close()
        self._acceptor.join(1)
        self._listener.close()
        self._hang_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _accept(self) -> None:
        while not self._closed.is_set():
            with suppress(ConnectionError):
                connection, _ = self._listener.accept()
                if self._refusals or self._closed.is_set():
                    self._refusals = max(self._refusals - 1, 0)
                    connection.close()
                    continue
                self._connections.add(connection)
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            try:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                wire = self._framing(connection, self.simulator.command_end)
                if wire.greet():
                    with self._turn:
                        self._converse(wire, connection)
            finally:
                self._connections.discard(connection)

    def _converse(self, wire: Lines, connection: socket.socket) -> None:
        with self.lock:
            unread, self._unread = self._unread, b""
        if unread:
            wire.send(unread)
        for line in wire.commands():
            if connection not in self._connections:
                return
            command = line.strip().decode("latin-1")
            self.commands += 1
            if injection := self._due(faults.ON_COMMAND, command):
                self._upset(injection)
                if injection.fault is Fault.STALL:
                    while connection.recv(1 << 16):
                        pass
                    return
                if injection.fault not in (Fault.RESET, Fault.ALARM):
                    continue
            with self.lock:
                reply = self.simulator.handle(command)
            if reply:
                self._reply(wire, reply, command)

    def _due(self, kinds: frozenset[Fault], command: str) -> Injection | None:
        if injection := self._schedule.due(kinds, command):
            self.fired.append(injection.fault)
        return injection

    def _upset(self, injection: Injection) -> None:
        if injection.fault is Fault.REFUSE:
            self._refusals = injection.times
        if injection.fault in (Fault.RESTART, Fault.RESET):
            with self.lock:
                self.simulator.restart()
        if injection.fault is Fault.ALARM and isinstance(self.simulator, AlarmingSimulator):
            with self.lock:
                self.simulator.raise_alarm()
        if injection.fault in (Fault.REFUSE, Fault.DROP, Fault.RESTART):
            self._hang_up()

    def _reply(self, wire: Lines, reply: bytes, command: str) -> None:
        can_cut = not self.simulator.sends_blocks or faults.is_block(reply)
        injection = self._due(faults.ON_BLOCK if can_cut else faults.ON_REPLY, command)
        if injection is None:
            wire.send(reply)
        elif injection.fault is Fault.CUT_BLOCK:
            wire.send(reply[: len(reply) // 2], whole=False)
        elif injection.fault is Fault.GARBAGE:
            wire.send(faults.garble(reply))
        elif wire.hold_back(injection.delay_s, self._closed):
            wire.send(reply)
        elif self.simulator.keeps_unread:
            self._unread = reply

    def _hang_up(self) -> None:
        for connection in list(self._connections):
            self._connections.discard(connection)
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
