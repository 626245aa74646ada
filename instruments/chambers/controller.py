"""What the chamber drivers share: limits, units, read-back and the wording of a stop."""

from abc import abstractmethod
from collections.abc import Callable

from creepage.units import require_between
from instruments.bench_tables import ChamberSettings
from instruments.driver import Driver, to_celsius, wait_until
from instruments.roles import Chamber, Climate, InstrumentError, Unsupported

#: An entry of `Climate.alarms` that starts with this is a normal stop, and not a fault.
STOPPED = "Stopped:"
HUMIDITY_OFF = f"{STOPPED} the humidity system is switched off."
UNNAMED_ALARM = "An alarm is active: its panel names the cause."
_CHECK_THE_PANEL = (
    "On its panel, check the limits, that remote control is allowed, and that no ramp is set."
)
_SAME_K = 0.101


def faults(climate: Climate) -> list[str]:
    return [alarm for alarm in climate.alarms if not alarm.startswith(STOPPED)]


def warning(text: str) -> str:
    return f"The chamber warns: {text.rstrip('.') or 'see its panel'}."


def on_panel(celsius: float, fahrenheit: bool) -> str:
    return f"{celsius * 1.8 + 32 if fahrenheit else celsius:.1f}"


class Controller(Driver[ChamberSettings], Chamber):
    #: How many seconds it may take to show new settings.
    settling_s = 0

    @abstractmethod
    def start(self, temperature_c: float, humidity_pct: float) -> None:
        """Send the set points and run, with humidity on. `hold` reads them back."""

    def hold(self, temperature_c: float, humidity_pct: float) -> None:
        require_between(temperature_c, -80, 200, "°C", "A chamber temperature")
        require_between(humidity_pct, 0, 100, "%", "A relative humidity")
        self.start(temperature_c, humidity_pct)
        climate = self.read()
        for _ in range(self.settling_s):
            at_target = climate.target and agrees(climate.target, temperature_c, humidity_pct)
            if at_target and not climate.alarms:
                break
            wait_until(self.clock, self.clock.monotonic() + 1)
            climate = self.read()
        if not climate.running or HUMIDITY_OFF in climate.alarms:
            raise self.fault(" ".join(["did not start.", *climate.alarms, "Look at its panel."]))
        if climate.target and not agrees(climate.target, temperature_c, humidity_pct):
            raise self.fault(
                f"was set to {temperature_c:g} °C and {humidity_pct:g} %RH, but reads back"
                f" {climate.target[0]:g} °C and {climate.target[1]:g} %RH, and is running."
                f" {_CHECK_THE_PANEL}"
            )

    def confirm_before_starting(self, temperature_c: float, read_back: Callable[[], float]) -> None:
        """A controller that ignored the set point would heat the specimen to the last user's."""
        for waited_s in range(self.settling_s + 1):
            wait_until(self.clock, self.clock.monotonic() + bool(waited_s))
            if same_temperature(taken_c := read_back(), temperature_c):
                return
        raise self.not_taken(temperature_c, taken_c, "so it was not started")

    def not_taken(self, temperature_c: float, taken_c: float, state: str) -> InstrumentError:
        return self.fault(
            f"was set to {temperature_c:g} °C, but reads back {taken_c:g} °C, {state}."
            f" {_CHECK_THE_PANEL}"
        )

    def marked(self, name: str, says_simulated: Callable[[], bool]) -> str:
        """The identity of a controller that states none. Only one on this computer is asked."""
        try:
            return name + " SIMULATED" * (self.settings.is_loopback and says_simulated())
        except InstrumentError:
            if self.link.broken:
                self.link.reopen()
            return name

    def tell(self, *commands: str) -> None:
        """Send a command that may not be acknowledged. The read-back shows any refusal."""
        for command in commands:
            self.send(command)
            self.check_in_step(stray_lines=1)

    def temperature(self, text: str, fahrenheit: bool = False) -> float:
        low, high = (-150, 480) if fahrenheit else (-100, 250)
        return to_celsius(self.number(text, low, high), fahrenheit)

    def humidity(self, text: str) -> float:
        """Parse a humidity. A wet bulb can read a little below 0 % or above 100 %."""
        return self.number(text, -2, 105)

    def busy(self) -> Unsupported:
        return Unsupported(
            f"The chamber at {self.link.address} is running a program of its own."
            " Stop it on the panel, or wait until it ends."
        )

    def without_humidity(self) -> Unsupported:
        return Unsupported(
            f"The chamber at {self.link.address} has no humidity control."
            " Use another chamber, or make this one manual."
        )


def same_temperature(one_c: float, other_c: float) -> bool:
    return abs(one_c - other_c) < _SAME_K


def agrees(target: tuple[float, float], temperature_c: float, humidity_pct: float) -> bool:
    """Compare set points loosely: controllers keep tenths of a degree, and some whole percent."""
    return same_temperature(target[0], temperature_c) and abs(target[1] - humidity_pct) < 0.501
