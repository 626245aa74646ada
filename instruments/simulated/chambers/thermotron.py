"""Thermotron's 8800, 8200 and 3800, and the older 2800."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from instruments.simulated.chambers.cabinet import Cabinet
from instruments.simulated.framing import Lines
from instruments.simulated.rig import Rig

_COMMAND = re.compile(r"([A-Z]{4})(\d*)(?:,(.*))?")
#: The real codes are not published.
_UNKNOWN, _REFUSED = 1, 2


class _AnyLineEnd(Lines):
    def commands(self) -> Iterator[bytes]:
        rest = b""
        while len(rest) < 4096 and (received := self._connection.recv(4096)):
            *whole, rest = re.split(b"[\r\n]", rest + received)
            yield from filter(None, whole)


class ThermotronSimulator(Cabinet):
    """With no `terminator` it takes any and answers with CRLF, which every client can read."""

    def __init__(
        self,
        rig: Rig,
        *,
        model: int = 8800,
        terminator: bytes | None = None,
        acknowledges: bool = False,
        fahrenheit: bool = False,
        humidity_fitted: bool = True,
        set_points: Literal["at once", "while running", "at next run"] = "at once",
    ) -> None:
        super().__init__(rig, fahrenheit=fahrenheit)
        self.model, self.acknowledges = model, acknowledges
        self.humidity_fitted, self.set_points = humidity_fitted, set_points
        self.command_end = terminator or b"\r\n"
        self.framing = Lines if terminator else _AnyLineEnd
        self.stop_code = 0
        self.options = 1
        self.held = False
        self._pending: dict[str, Any] = {}
        self._errors: deque[int] = deque(maxlen=8)

    def raise_alarm(self) -> None:
        super().raise_alarm()
        self.stop_code = 7

    def restart(self) -> None:
        super().restart()
        self.stop_code = 9

    def stop(self) -> None:
        super().stop()
        self.held = False
        self._set_options(1)  # Options last only as long as the manual run.

    def handle(self, command: str) -> bytes | None:
        if not command:
            return None
        try:
            if command.endswith("?"):
                return self._answer(command[:-1].upper()).encode() + self.command_end
            self._obey(command.upper())
            code = 0
        except (KeyError, ValueError) as error:
            code = _UNKNOWN if isinstance(error, KeyError) else _REFUSED
            self._errors.append(code)
        return b"%d%s" % (code, self.command_end) if self.acknowledges else None

    def _answer(self, name: str) -> str:
        air = self.air
        match name:
            case "PVAR1" | "PVAR3":
                return f"{self.degrees(air.temperature_c):.1f}"
            case "PVAR2":
                return f"{air.humidity_pct:.1f}"
            case "SETP1" | "FVAL1":
                return f"{self.degrees(air.target_c):.1f}"
            case "SETP2" | "FVAL2":
                return f"{air.target_pct:.1f}"
            case "IERR":
                return str(self._errors.pop() if self._errors else 0)
        manual = 16 * air.running
        answers = {
            "IDEN": f"{self.model} Chamber Controller",
            "VRSN": "SIMULATED",
            "CCNF1": 2,
            "CCNF2": 4 * self.humidity_fitted,
            "CONF": 2 * self.humidity_fitted,
            "CCHR1": "CF"[self.fahrenheit],
            "CCHR2": "%",
            "TMPS": int(self.fahrenheit),
            "STAT": 1 if self.program else 32 if self.held else manual,
            "MODE": 1 if self.program else manual,
            "OPTN": self.options & ~2 | 2 * (air.running and air.humidity_on),
            "ALRM1": 32 * self.alarm,
            "ALRM2": 0,
            "SCOD": 1 if air.running else self.stop_code,
            "CMST": int(self.acknowledges),
            "DOOR": 1,
        }
        return str(answers[name])

    def _obey(self, command: str) -> None:
        parts = _COMMAND.fullmatch(command)
        match parts and parts.groups():
            case ("RUNM", "", None) if not self.program:
                if not self.air.running:
                    self._set_options(self.options)
                self.air.set(**self._pending)
                self._pending.clear()
                self.run()
            case ("STOP" | "INIT", "", None):
                self.stop()
                self.stop_code = 5
            case ("HOLD" | "RESM" as name, "", None) if self.air.running:
                self.held = name == "HOLD"
            case ("SETP", "1", str(value)):
                self._set_point(target_c=self.target_c(value))
            case ("SETP", "2", str(value)) if self.humidity_fitted:
                self._set_point(target_pct=self.target_pct(value))
            case ("OPTN", options, None) if self.air.running:
                self._set_options(int(options))
            case ("CMST", "0" | "1" as on, None):
                self.acknowledges = on == "1"
            case _:
                raise KeyError(command)

    def _set_point(self, **target: Any) -> None:
        if self.program or (self.set_points == "while running" and not self.air.running):
            raise ValueError(target)
        if self.set_points == "at next run":
            self._pending |= target
        else:
            self.air.set(**target)

    def _set_options(self, options: int) -> None:
        """Humidity (2) must be fitted, and never goes with product temperature control (1)."""
        if options & 2 and (options & 1 or not self.humidity_fitted):
            raise ValueError(options)
        self.options = options
        self.air.set(humidity_on=bool(options & 2))


class Thermotron2800Simulator(Cabinet):
    """It acknowledges nothing, and is silent about what it does not understand."""

    def handle(self, command: str) -> bytes | None:
        air = self.air
        with suppress(ValueError):
            match command[:3].upper(), command[3:].strip():
                case "SIM", "":  # A real one has no identity, but simulated data must be marked.
                    return b"SIMULATED\r\n"
                case "DTV", "":
                    return b"%.1f\r\n" % self.degrees(air.temperature_c)
                case "DTS", "":
                    return b"%.1f\r\n" % self.degrees(air.target_c)
                case "DRV", "":
                    return b"%.1f\r\n" % air.humidity_pct
                case "DST", "":
                    return b"%d\r\n" % (128 + (3 if self.program else 2 * air.running))
                case "LTS", value:
                    air.set(target_c=self.target_c(value))
                case "LRS", value:
                    air.set(target_pct=self.target_pct(value), humidity_on=True)
                case "RM", "":
                    self.run()
                case "S", "":
                    self.stop()
        return None
