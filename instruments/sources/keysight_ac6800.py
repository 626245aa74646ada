"""The Keysight AC6800B series, over SCPI."""

import re

from instruments.driver import wait_until
from instruments.replies import spells, to_flag
from instruments.roles import Unsupported
from instruments.sources.guard import Supply

_RANGES_V = (155, 310)
_RESOLUTION = 0.11
#: The most that its voltmeter may show when off, and how many waits of 0.25 s it gets for that.
_RESIDUAL_V, _DECAY_POLLS = 2.0, 8
_QUESTIONABLE = {
    1: "Its over-voltage protection acted.",
    2: "Its over-current protection acted: the specimen may have flashed over.",
    4: "It has a hardware fault.",
    8: "Its low-voltage protection acted.",
    16: "It is too hot.",
    32: "Its watchdog expired, because nothing was watching the test.",
    256: "Its calibration is faulty.",
    512: "Its over-power protection acted.",
    1024: "It limited the peak current, so the test voltage sagged.",
    2048: "It limited the power, so the test voltage sagged.",
    4096: "It limited the current, so the test voltage sagged.",
    8192: "Its sense leads are faulty.",
    16384: "Its own meter is overloaded.",
}


class KeysightAC6800(Supply):
    port = 5025

    def identify(self) -> str:
        identity = self.synchronise("*IDN?", "AC680")
        if not re.search(r"AC680\dB", identity):
            raise Unsupported(
                f"{identity} is not a B model, so it has no watchdog to switch it off if this"
                " program dies. Make the source manual."
            )
        return identity

    def switch_off(self) -> None:
        # Clearing a trip restores the programmed output, so that must be off and zero too.
        self._set({"OUTP": False, "VOLT:LIM:LOW": 0, "VOLT": 0})
        for _ in range(_DECAY_POLLS):
            if (volts := self.ask_number("MEAS:VOLT:AC?", 0, 1000)) <= _RESIDUAL_V:
                break
            wait_until(self.clock, self.clock.monotonic() + 0.25)
        else:
            raise self.fault(f"was switched off, but still measures {volts:g} V.")
        self._set({"OUTP:PROT:WDOG": False})
        self.check_in_step()

    def prepare(self, volts: float, hertz: float) -> None:
        span = next((span for span in _RANGES_V if volts <= span), None)
        if span is None:
            raise Unsupported(
                f"That needs {volts:.4g} V on the primary, and the source gives {_RANGES_V[-1]} V."
                " Choose a lower voltage, or check transformer_ratio and max_kv in the bench file."
            )
        self.send("*CLS")
        # It refuses the low range while the last arming's limit lies above it.
        self._set({"VOLT:LIM:STAT": False, "VOLT:LIM:UPP": _RANGES_V[0]})
        self._set(
            {
                "OUTP:COUP": "AC",  # Any DC would saturate the transformer.
                "VOLT:RANG": span,
                "FREQ": hertz,
                "CURR": self.settings.current_limit_a,
                "CURR:PROT:STAT": True,
                "VOLT:LIM:UPP": min(volts + _RESOLUTION, span),
                "VOLT:LIM:STAT": True,
                "VOLT": 0,
                "OUTP:PROT:WDOG:DEL": round(self.settings.watchdog_s),
                "OUTP:PROT:WDOG": True,
            }
        )
        self.check_in_step()

    def switch_on(self) -> None:
        self._set({"OUTP": True})

    def set_volts(self, volts: float) -> None:
        self._set({"VOLT": volts})

    def faults(self, volts: float | None) -> list[str]:
        # A trip leaves OUTP? at 1, and only the event register remembers a short one.
        bits = self.ask_integer("STAT:QUES:COND?") | self.ask_integer("STAT:QUES?")
        on, watched = self.ask_flag("OUTP?"), self.ask_flag("OUTP:PROT:WDOG?")
        programmed = self.ask_number("VOLT?", 0, 1000)
        self.check_in_step()
        faults = [words for bit, words in _QUESTIONABLE.items() if bits & bit]
        if unknown := bits & ~sum(_QUESTIONABLE):
            faults.append(f"It reports fault {unknown}: see its manual.")
        if volts is None and on:
            faults.append("Something else switched it on.")
        if volts is not None and not (on and watched and abs(programmed - volts) <= _RESOLUTION):
            faults.append("It restarted, or something else changed its settings.")
        return faults

    def clear(self) -> None:
        self.send("OUTP:PROT:CLE")
        self.send("*CLS")

    def _set(self, settings: dict[str, float | str]) -> None:
        """Send all the settings, then read all back, so that a restart in between is noticed."""
        for header, value in settings.items():
            self.send(f"{header} {_written(value)}")
        for header, value in settings.items():
            reply = self.ask_value(f"{header}?")
            if isinstance(value, str):
                taken = spells(reply, value)
            elif isinstance(value, bool):
                if (flag := to_flag(reply)) is None:
                    raise self.link.garbled(reply)
                taken = flag is value
            else:
                taken = abs(self.number(reply, 0, 1e4) - value) <= _RESOLUTION
            if not taken:
                raise self.fault(
                    f"was sent {header} {_written(value)}, but reads back {reply}"
                    f" ({self.ask_value('SYST:ERR?')}). Check the bench file against its ratings."
                )


def _written(value: float | str) -> str:
    if isinstance(value, bool):
        return "ON" if value else "OFF"
    return value if isinstance(value, str) else f"{round(value, 2):g}"
