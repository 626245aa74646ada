"""What a technician does by hand, carried to the simulated rig, also from another process.

Each way the wire holds one JSON line: `[action, arguments]`, then `[error, result]`.
"""

import json
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from creepage.errors import CreepageError
from instruments.clock import Clock, WallClock
from instruments.link import Link
from instruments.roles import InstrumentError
from instruments.simulated.server import Server, Simulator

if TYPE_CHECKING:
    from instruments.simulated.rig import Rig

#: The engine reads the clock at every turn, so in the rig's own process it skips the socket.
_CLOCKS_HERE: dict[str, Clock] = {}


class _RigSimulator(Simulator):
    def __init__(self, rig: "Rig") -> None:
        self._actions: dict[str, Callable[..., Any]] = {
            "mount": rig.mount,
            "take_out": rig.take_out,
            "wet": rig.wet,
            "set_voltage": rig.set_voltage,
            "voltage": lambda: rig.voltage_kv,
            "wash": rig.wash,
            "beaker": rig.beaker,
            "set_climate": lambda celsius, percent: rig.air.set(
                target_c=celsius, target_pct=percent, running=True, humidity_on=True
            ),
            "climate": lambda: (rig.air.temperature_c, rig.air.humidity_pct),
            "time": lambda: (rig.clock.now(), rig.clock.monotonic()),
            "sleep": rig.clock.sleep,
        }

    def handle(self, command: str) -> bytes:
        try:
            action, arguments = json.loads(command)
            reply = [None, self._actions[action](*arguments)]
        except (ValueError, TypeError, KeyError) as error:
            reply = [str(error), None]
        return json.dumps(reply).encode() + b"\n"

    def restart(self) -> None:
        """The rig has no settings."""


class RigServer(Server):
    def __init__(self, rig: "Rig") -> None:
        super().__init__(_RigSimulator(rig))
        _CLOCKS_HERE[self.address] = rig.clock

    def close(self) -> None:
        _CLOCKS_HERE.pop(self.address, None)
        super().close()


class RigRemote:
    """Connects on first use. Any thread may call it."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._link: Link | None = None
        self._lock = threading.Lock()
        self.clock: Clock = _CLOCKS_HERE.get(address) or _RemoteClock(self._do)

    def mount(
        self,
        specimen: str,
        kind: str,
        area_cm2: float,
        coating: str | None,
        salt_g_per_l: float,
        position: int = 1,
    ) -> None:
        self._do("mount", specimen, kind, area_cm2, coating, salt_g_per_l, position)

    def take_out(self, position: int) -> None:
        self._do("take_out", position)

    def wet(self) -> None:
        self._do("wet")

    def set_voltage(self, kv: float) -> None:
        self._do("set_voltage", kv)

    def voltage(self) -> float:
        """Where the variac stands, in kV."""
        return float(self._do("voltage"))

    def set_climate(self, temperature_c: float, humidity_pct: float) -> None:
        self._do("set_climate", temperature_c, humidity_pct)

    def climate(self) -> tuple[float, float]:
        """What the chamber's panel shows, in °C and %RH."""
        return tuple(self._do("climate"))

    def wash(self, volume_ml: float, blank: bool = False) -> None:
        self._do("wash", volume_ml, blank)

    def beaker(self) -> tuple[float, float]:
        """Conductivity at the water's own temperature in S/m, and that temperature in °C."""
        return tuple(self._do("beaker"))

    def close(self) -> None:
        with self._lock:
            if self._link:
                self._link.close()
            self._link = None

    def _do(self, action: str, *arguments: object) -> Any:
        with self._lock:
            try:
                if self._link is None or self._link.broken:
                    self._link = Link(self._address)
                reply = self._link.query(json.dumps([action, arguments]))
                refusal, result = json.loads(reply)
            except (ValueError, TypeError) as error:
                raise InstrumentError(
                    f"The simulated rig at {self._address} does not answer. Start"
                    " `creepage simulate` again, and use the bench file that it writes."
                ) from error
        if refusal is not None:
            raise CreepageError(refusal)
        return result


class _RemoteClock:
    """It never raises: once the rig has gone, time runs on at its real pace from where it was."""

    skips = flows = True

    def __init__(self, do: Callable[..., Any]) -> None:
        self._do = do
        self._lost = False
        self._last = (time.time(), time.monotonic())
        self._last_at = time.monotonic()

    def now(self) -> float:
        return self._time()[0]

    def monotonic(self) -> float:
        return self._time()[1]

    def sleep(self, seconds: float) -> None:
        self._ask("sleep", seconds)
        if self._lost:
            WallClock().sleep(seconds)

    def _time(self) -> tuple[float, float]:
        if fresh := self._ask("time"):
            self._last, self._last_at = fresh, time.monotonic()
            return fresh
        since_s = time.monotonic() - self._last_at
        return self._last[0] + since_s, self._last[1] + since_s

    def _ask(self, action: str, *arguments: object) -> Any:
        try:
            return None if self._lost else self._do(action, *arguments)
        except InstrumentError:
            self._lost = True
            return None
