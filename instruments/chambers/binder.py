"""Binder chambers with an MB2 or MB1 controller, over Modbus.

Unconfirmed, and so set in the bench file: Modbus TCP on port 502, and the meaning of the MB2's
operation lines. No register for the identity, the unit or alarms is known.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from instruments.chambers.controller import HUMIDITY_OFF, STOPPED, Controller, same_temperature
from instruments.modbus import Modbus, Refused
from instruments.roles import Climate


class Registers(NamedTuple):
    """Each pair is temperature and humidity."""

    measured: tuple[int, int]
    active: tuple[int, int]
    set_points: tuple[tuple[int, int], ...]
    read_state: int
    write_state: int


_REGISTERS = {
    "MB2": Registers((0x1004, 0x100A), (0x10B2, 0x10B4), ((0x114C, 0x114E),), 0x1292, 0x1158),
    # Clients disagree on which pair is for manual mode, so both are written.
    "MB1": Registers(
        (0x11A9, 0x11CD), (0x1077, 0x1079), ((0x156F, 0x1571), (0x1581, 0x1583)), 0x1A22, 0x1A22
    ),
}
_MB1_BASIC, _MB1_MANUAL, _MB1_PROGRAM = 0x1000, 0x0800, 0x0400
#: Where the simulator keeps the letters of this word, one in each register.
_SIMULATED_AT, _SIMULATED = 0xFF00, list(b"SIMULATED")
#: A round number with its two words swapped comes out smaller than this.
_TINY = 1e-9
_OTHER_CONTROLLER = "Check registers in the bench file, and that it has humidity control."
_REFUSALS = {
    1: _OTHER_CONTROLLER,
    2: _OTHER_CONTROLLER,
    3: "The value is outside the limits set on its panel.",
    4: "It is not ready. Look for an alarm on its panel.",
    5: "Remote changes are locked. Unlock them on its panel.",
}


class Binder(Controller):
    port = 10001
    settling_s = 5

    def identify(self) -> str:
        settings = self.settings
        usual = "TCP" if "::502::" in self.link.address else "RTU"
        self._modbus = Modbus(self.link, self.clock, rtu=(settings.modbus or usual) == "RTU")
        self._model, self._unit = settings.registers or "MB2", settings.unit_id or 1
        self._registers = _REGISTERS[self._model]
        self._idle = _line(settings.idle_line, 2)
        self._humidity_off = _line(settings.humidity_off_line, 1)
        self.read()
        return self.marked(f"Binder {self._model}", self._says_simulated)

    def start(self, temperature_c: float, humidity_pct: float) -> None:
        state = self._state()
        if self._model == "MB2":
            wanted = state & ~(self._idle | self._humidity_off)
        elif state & _MB1_PROGRAM:
            raise self.busy()
        else:
            wanted = state if self._is_running(state) else state | _MB1_MANUAL
        with self._refusals_in_words():
            for pair in self._registers.set_points:
                for register, value in zip(pair, (temperature_c, humidity_pct), strict=True):
                    words = Modbus.convert_to_registers(value, Modbus.DATATYPE.FLOAT32, "little")
                    self._modbus.write_registers(register, words, device_id=self._unit)
            if not self._is_running(state):
                self.confirm_before_starting(temperature_c, lambda: self._taken_c(temperature_c))
            if wanted != state:
                register = self._registers.write_state
                self._modbus.write_register(register, wanted, device_id=self._unit)

    def read(self) -> Climate:
        measured = self._climate(*map(self._float, self._registers.measured))
        if not any(measured):
            raise self.fault(f"gives zero for both temperature and humidity. {_OTHER_CONTROLLER}")
        active = [self._float(register) for register in self._registers.active]
        # Ask this last. Its reply is shorter, which shows that the earlier ones were in step.
        state = self._state()
        alarms: tuple[str, ...] = ()
        if not (running := self._is_running(state)):
            alarms = (f"{STOPPED} it is idle.",)
        elif self._model == "MB2" and state & self._humidity_off:
            alarms = (HUMIDITY_OFF,)
        # What an idle controller gives as its set points is not known.
        return Climate(*measured, running, alarms, None if alarms else self._climate(*active))

    def _taken_c(self, wanted_c: float) -> float:
        """An idle controller may show a new set point only where it was written."""
        active_c = float(self._float(self._registers.active[0]))
        if same_temperature(active_c, wanted_c):
            return active_c
        return float(self._float(self._registers.set_points[-1][0]))

    def _says_simulated(self) -> bool:
        return self._words(_SIMULATED_AT, len(_SIMULATED)) == _SIMULATED

    def _is_running(self, state: int) -> bool:
        if self._model == "MB2":
            return not state & self._idle
        return bool(state & (_MB1_BASIC | _MB1_MANUAL | _MB1_PROGRAM))

    def _state(self) -> int:
        return self._words(self._registers.read_state, 1)[0]

    def _climate(self, temperature: str, humidity: str) -> tuple[float, float]:
        return self.temperature(temperature), self.humidity(humidity)

    def _float(self, register: int) -> str:
        words = self._words(register, 2)
        value: Any = Modbus.convert_from_registers(words, Modbus.DATATYPE.FLOAT32, "little")
        if 0 < abs(value) < _TINY:
            raise self.fault(f"has no usable number at 0x{register:04X}. {_OTHER_CONTROLLER}")
        return f"{value:.3f}"

    def _words(self, register: int, count: int) -> list[int]:
        with self._refusals_in_words():
            reply = self._modbus.read_holding_registers(register, count=count, device_id=self._unit)
        return list(reply.registers)

    @contextmanager
    def _refusals_in_words(self) -> Iterator[None]:
        try:
            yield
        except Refused as error:
            raise self.fault(
                f"refused register 0x{error.register:04X} (Modbus exception {error.code})."
                f" {_REFUSALS.get(error.code, 'See its manual.')}"
            ) from error


def _line(number: int | None, usual: int) -> int:
    """The bit of an operation line. They count from 1, and 0 is none."""
    return 1 << (usual if number is None else number) >> 1
