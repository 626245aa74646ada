"""What the default model knows of a record: how it differs from its clean reference.

No feature depends on the trigger phase, the sample rate or the scope's offset.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from creepage.analysis.cycles import POINTS_PER_CYCLE, Timing, head, nominal_hz, require_cycle
from creepage.analysis.metrics import Phasors, one_cycle, phasors, resistive_part
from creepage.waveform import CURRENT, VOLTAGE, Samples, Waveform

LONGEST_S = 1.0
#: Currents are taken on a scale that is logarithmic above this share of the clean current.
KNEE = 0.02
#: Parts of a half cycle of the voltage, in points. An arc strikes late, and burns until the zero.
STRETCHES = {"rising": (2, 10), "crest": (13, 20), "falling": (23, 31)}

#: Group → name → value. The group "current" is always there; the others if they were recorded.
Features = dict[str, dict[str, float]]


@dataclass(frozen=True, eq=False)
class Cycles:
    """Up to a second of a record, as cycles × points, without its offset."""

    current: Samples
    voltage: Samples | None
    mains_hz: float
    #: Why the record cannot be used, such as "is clipped". Empty if it can.
    fault: str

    @classmethod
    def of(cls, waveform: Waveform, mains_hz: float | None = None) -> Self:
        waveform = head(waveform, LONGEST_S)
        timing = Timing.of(waveform, mains_hz)
        require_cycle(waveform, timing)

        def cut(name: str) -> Samples:
            points = timing.cycles(waveform.channel(name).values, timing.whole_cycles)
            return points - points.mean()

        voltage = cut(VOLTAGE) if timing.source == VOLTAGE else None
        fault = "" if timing.source else "shows no mains current"
        if waveform.channel(CURRENT).clipped:
            fault = "is clipped"
        return cls(cut(CURRENT), voltage, nominal_hz(timing.fundamental_hz), fault)

    @property
    def rms(self) -> float:
        # The floor, far below any scope's noise, keeps logarithms finite for a dead channel.
        return max(float(self.current.std()), 1e-12)


@dataclass(frozen=True)
class Observation:
    """One record as the models see it."""

    features: Features
    rms_a: float
    voltage_kv: float
    mains_hz: float
    temperature_c: float | None
    humidity_pct: float | None


def observe(
    record: Cycles,
    clean: Cycles,
    voltage_kv: float,
    temperature_c: float | None,
    humidity_pct: float | None,
) -> Observation:
    found = {"current": {"test voltage": voltage_kv} | _of_current(record, clean)}
    if record.voltage is not None and clean.voltage is not None:
        found["voltage"] = _against_voltage(record, record.voltage, clean, clean.voltage)
    if temperature_c is not None and humidity_pct is not None:
        found["climate"] = {"temperature": temperature_c, "humidity": humidity_pct}
    features = {group: {k: float(v) for k, v in each.items()} for group, each in found.items()}
    return Observation(
        features, record.rms, voltage_kv, record.mains_hz, temperature_c, humidity_pct
    )


def _level(amperes: float, clean: Cycles) -> float:
    """A logarithm-like scale that also takes zero and negative differences of noisy currents."""
    knee = KNEE * clean.rms
    return np.arcsinh(amperes / knee) + np.log(knee)


def _signed_root(square: float) -> float:
    return np.sign(square) * np.sqrt(abs(square))


def _of_current(record: Cycles, clean: Cycles) -> dict[str, float]:
    ours, theirs = (_own_phasors(each) for each in (record, clean))
    halves = np.abs(record.current).reshape(-1, POINTS_PER_CYCLE // 2)
    added = _signed_root(abs(ours[0]) ** 2 - abs(theirs[0]) ** 2)
    currents = {
        "RMS": record.rms,
        "RMS above clean": record.rms - clean.rms,
        # Surface current is resistive, so it adds in quadrature to the capacitive current.
        "RMS added in quadrature": _signed_root(record.rms**2 - clean.rms**2),
        "fundamental added in quadrature": added,
        "peak": halves.max(axis=1).mean(),
        "spread of the peaks": halves.max(axis=1).std(),
        "change from cycle to cycle": record.current.std(axis=0).mean(),
        "second harmonic": abs(ours[1]),
        "third harmonic": abs(ours[2]),
        "fifth harmonic": abs(ours[4]),
        "seventh harmonic": abs(ours[6]),
        "higher harmonics": np.linalg.norm(ours[8:]),
        "clean third harmonic": abs(theirs[2]),
    }
    found = {name: _level(amperes, clean) for name, amperes in currents.items()}
    # A bounded form of the same feature, which is linear where the clean current dominates.
    found["share of the fundamental added"] = np.arctan(added / (abs(theirs[0]) + clean.rms))
    found["clean RMS"] = np.log(clean.rms)
    for order, name in ((3, "third"), (5, "fifth")):
        # As the current becomes resistive, the fundamental's phase shifts against the harmonics.
        turn = np.exp(1j * (np.angle(ours[order - 1]) - np.angle(theirs[order - 1])))
        found[f"phase of the {name} harmonic (cosine)"] = turn.real
        found[f"phase of the {name} harmonic (sine)"] = turn.imag
    return found


def _own_phasors(cycles: Cycles) -> Phasors:
    """Phasors relative to the current's own fundamental, so that no voltage channel is needed."""
    found = phasors(cycles.current.mean(axis=0))
    return found * np.exp(-1j * np.angle(found[0]) * np.arange(1, len(found) + 1))


def _against_voltage(
    record: Cycles, voltage: Samples, clean: Cycles, clean_voltage: Samples
) -> dict[str, float]:
    ours, lead = _resistive(record.current, voltage)
    theirs, _ = _resistive(clean.current, clean_voltage)
    volts = voltage.std()
    ratio = volts / clean_voltage.std()
    found = {
        "measured voltage": np.log(volts),
        "voltage against the clean record": np.log(ratio),
        "phase angle": lead,
    }
    for name, (first, stop) in STRETCHES.items():
        surface = (ours - ratio * theirs)[first:stop].mean()
        found[f"resistive current, {name}"] = _level(surface, clean)
    return found


def _resistive(current: Samples, voltage: Samples) -> tuple[Samples, float]:
    """Half a mean cycle of the resistive current, and how far the whole current leads."""
    amperes, volts = phasors(current.mean(axis=0)), phasors(voltage.mean(axis=0))
    # A specimen's current leads by 0° to 90°. If it is 180° from that, the shunt is reversed.
    if np.cos(np.angle(amperes[0] / volts[0]) - np.pi / 4) < 0:
        amperes = -amperes
    positive, negative = one_cycle(resistive_part(amperes, volts), POINTS_PER_CYCLE).reshape(2, -1)
    return (positive - negative) / 2, float(np.angle(amperes[0] / volts[0]))
