"""An Orion Star A212 in the rig's beaker: it echoes, prompts, compensates and switches units."""

import math

from instruments.simulated.rig import Rig
from instruments.simulated.server import Simulator

_SYSTEM = "A212 Cond, SIMULATED, 3.04"
_ANSWERS = {"": "", "SETCSV": "", "SYSTEM": _SYSTEM}
_CELL_PER_CM = 0.475
#: In a new sample it starts this much low, and settles with this time constant.
_LAG, _SETTLING_S = 0.05, 1.5


class OrionStarSimulator(Simulator):
    command_end = b"\r"

    def __init__(
        self,
        rig: Rig,
        *,
        percent_per_k: float = 2.1,
        reference_c: float = 25.0,
        fahrenheit: bool = False,
    ) -> None:
        self._rig = rig
        self.percent_per_k, self.reference_c = percent_per_k, reference_c
        self.fahrenheit = fahrenheit
        self._sample, self._dipped_at = rig.beaker(), -math.inf
        self._count = 0

    def restart(self) -> None:
        self._count = 0

    def handle(self, command: str) -> bytes:
        word = command.upper()
        answer = self._line() if word == "GETMEAS" else _ANSWERS.get(word, "Invalid command")
        return f"{command:16}\r\n\r\n\r{answer}\n\r\r> ".encode("latin-1")

    def _line(self) -> str:
        now = self._rig.clock.monotonic()
        if (sample := self._rig.beaker()) != self._sample:
            self._sample, self._dipped_at = sample, now
        siemens_m, celsius = sample
        micro = siemens_m * 1e4 * (1 - _LAG * math.exp((self._dipped_at - now) / _SETTLING_S))
        shown = micro / (1 + self.percent_per_k / 100 * (celsius - self.reference_c))
        value = f"{shown:.2f}, uS/cm" if shown < 2000 else f"{shown / 1000:.3f}, mS/cm"
        self._count += 1
        return (
            f"{_SYSTEM}, ABCDE, 01/03/15 16:05:41, SAMPLE, CH-1, COND, {value},"
            f" {micro / _CELL_PER_CM:.2f}, uS, {self._degrees(celsius)},"
            f" {self.percent_per_k:.1f},%/C, {self._degrees(self.reference_c)},"
            f" {_CELL_PER_CM:.4f}, /cm, M100, #{self._count}"
        )

    def _degrees(self, celsius: float) -> str:
        return f"{celsius * 9 / 5 + 32:.1f}, F" if self.fahrenheit else f"{celsius:.1f}, C"
