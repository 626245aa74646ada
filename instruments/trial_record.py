"""The record that the connection test takes: its figures, and what it says about the wiring."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from creepage.analysis.metrics import measure
from creepage.condition import describe_voltage
from creepage.text_table import NOTHING, TextTable
from creepage.waveform import Waveform, calibrated
from instruments.bench import Bench
from instruments.roles import model_name
from instruments.wiring import NO_CURRENT, WiringCheck, check_wiring

#: The length of the trial record, which is that of one analysis record.
TRIAL_S = 0.2


@dataclass(frozen=True)
class Signal:
    """A figure is None where the record does not show it."""

    scope_model: str
    #: Both are rms, with any noise.
    current_ma: float
    voltage_kv: float | None
    frequency_hz: float | None
    #: How far the current leads the voltage.
    phase_deg: float | None
    capacitance_pf: float | None

    def __str__(self) -> str:
        shown = (f"{name.lower()} {text}" for name, text in self.table().rows if text != NOTHING)
        return f"It shows {', '.join(shown)}."

    def table(self) -> TextTable:
        figures = (
            ("Current", self.current_ma, "{:.4g} mA".format),
            ("Voltage", self.voltage_kv, lambda kilovolts: describe_voltage(kilovolts, ".4g")),
            ("Frequency", self.frequency_hz, "{:.2f} Hz".format),
            ("Current leads by", self.phase_deg, "{:.1f}°".format),
            ("Capacitance", self.capacitance_pf, "{:.0f} pF".format),
        )
        rows = [(name, NOTHING if x is None else form(x)) for name, x, form in figures]
        return TextTable((), rows, self.scope_model)


@dataclass(frozen=True)
class Wiring:
    #: Whether every channel had a signal to check.
    checked: bool
    doubts: tuple[str, ...]
    #: What could not be checked, and how the user can do that.
    advice: str


@dataclass(frozen=True, eq=False)
class TrialRecord:
    #: In amperes and volts.
    waveform: Waveform
    signal: Signal
    wiring: Wiring

    @classmethod
    def of(cls, seen: Waveform, identity: str, bench: Bench) -> Self:
        """`seen` is as the scope gave it: the shunt's volts, then the divider's."""
        waveform = calibrated(bench.named(seen), bench.current_gain, bench.voltage_gain)
        metrics = measure(waveform, bench.mains_hz)
        check = check_wiring(waveform, metrics, bench)
        has_mains = (check.has_current or check.has_voltage) and metrics.fundamental_hz > 0
        signal = Signal(
            scope_model=model_name(identity),
            current_ma=metrics.rms_a * 1e3,
            voltage_kv=None if metrics.voltage_rms_v is None else metrics.voltage_rms_v / 1e3,
            frequency_hz=metrics.fundamental_hz if has_mains else None,
            phase_deg=metrics.phase_deg if check.has_current and check.has_voltage else None,
            capacitance_pf=check.capacitance_f and check.capacitance_f * 1e12,
        )
        if any(channel.clipped for channel in seen.channels):
            return cls(
                waveform, signal, Wiring(False, (), "The record clips, so it reads too low.")
            )
        checked = check.has_current and (check.has_voltage or not bench.has_voltage)
        return cls(waveform, signal, Wiring(checked, check.doubts, _advice(check, signal, bench)))


def wiring_of_positions(records: Sequence[TrialRecord]) -> Wiring:
    """One verdict for all. A position without current may just be empty."""
    if len(records) == 1:
        return records[0].wiring
    wirings = dict(enumerate((record.wiring for record in records), 1))
    checked = [wiring for wiring in wirings.values() if wiring.checked]
    doubted: dict[str, list[int]] = {}
    for number, wiring in wirings.items():
        for doubt in wiring.doubts:
            if not (checked and doubt == NO_CURRENT):
                doubted.setdefault(doubt, []).append(number)
    doubts = tuple(f"{doubt} ({_positions(numbers)}.)" for doubt, numbers in doubted.items())
    advice = "" if doubts else (checked or [wirings[1]])[0].advice
    unchecked = [number for number, wiring in wirings.items() if not wiring.checked]
    if checked and unchecked and not doubts:
        advice = (
            f"{_positions(unchecked)} could not be checked: no steady current shows. If it has a"
            f" specimen, check the lead from the shunt and the input's name. {advice}"
        )
    return Wiring(not unchecked, doubts, advice)


def _positions(numbers: Sequence[int]) -> str:
    return f"Position{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


def _advice(check: WiringCheck, signal: Signal, bench: Bench) -> str:
    if check.doubts:
        return ""
    if not (check.has_current or check.has_voltage):
        remedy = (
            "This test switches the source off, so watch the live signal when you next energise."
            if bench.source
            else "Test again with a specimen mounted and the test voltage on."
        )
        return (
            f"There is no signal at mains frequency, so the wiring could not be checked. {remedy}"
        )
    current = (
        f"Is {signal.current_ma:.3g} mA what you expect? If not, check the shunt's value and the"
        " current probe's factor."
    )
    if not bench.has_voltage:
        return f"With no voltage channel, only the frequency could be checked. {current}"
    if not check.has_voltage:
        return (
            "The voltage is too small to tell from hum, so the wiring could not be checked. If the"
            " test voltage is on, check the divider's lead, and that the channels are not swapped."
        )
    voltage = (
        f"Compare {describe_voltage(signal.voltage_kv or 0, '.3g')} with your own meter."
        " If they differ, check the divider ratio and the voltage probe's factor,"
        " and that the channels are not swapped."
    )
    if not check.has_current:
        return (
            "The current is too small to tell from noise, so its lead could not be checked. Test"
            f" again with a wet specimen. {voltage}"
        )
    return f"A record cannot prove its own scale. {voltage} {current}"
