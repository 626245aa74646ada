"""What every simulated chamber has, whichever controller is fitted."""

from instruments.simulated.rig import Rig
from instruments.simulated.server import AlarmingSimulator

LOWEST_C, HIGHEST_C = -70.0, 180.0


class Cabinet(AlarmingSimulator):
    def __init__(self, rig: Rig, *, fahrenheit: bool = False) -> None:
        self.air = rig.air
        self.fahrenheit = fahrenheit
        self.alarm = False
        #: A stored program is running, started on the panel.
        self.program = False

    def raise_alarm(self) -> None:
        self.stop()
        self.alarm = True

    def restart(self) -> None:
        self.stop()
        self.alarm = False

    def run(self) -> None:
        self.alarm = False
        self.air.set(running=True)

    def stop(self) -> None:
        self.program = False
        self.air.set(running=False)

    def degrees(self, celsius: float) -> float:
        return celsius * 9 / 5 + 32 if self.fahrenheit else celsius

    def target_c(self, typed: str) -> float:
        """Like `target_pct`, it raises ValueError for what the controller would refuse."""
        degrees = float(typed)
        return _within((degrees - 32) * 5 / 9 if self.fahrenheit else degrees, LOWEST_C, HIGHEST_C)

    def target_pct(self, typed: str) -> float:
        return _within(float(typed), 0, 100)


def _within(value: float, low: float, high: float) -> float:
    if not low <= value <= high:
        raise ValueError(value)
    return value
