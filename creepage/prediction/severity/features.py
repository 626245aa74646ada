"""What the default model knows of a record: its shape, and how it differs from a clean one.

No feature depends on the trigger phase, the sample rate or the scope's offset.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from creepage.analysis.cycles import POINTS_PER_CYCLE, Timing, head, nominal_hz, require_cycle
from creepage.analysis.faults import MAINS_TOLERANCE
from creepage.analysis.metrics import Phasors, one_cycle, phasors, resistive_part
from creepage.waveform import CURRENT, VOLTAGE, Samples, Waveform

LONGEST_S = 1.0
#: Far below any scope's noise. It keeps logarithms finite for a dead channel.
LEAST_A = 1e-12
#: Currents are taken on a scale that is logarithmic above this share of the clean current.
KNEE = 0.02
#: Parts of a half cycle of the voltage, in points. An arc strikes late, and burns until the zero.
STRETCHES = {"rising": (2, 10), "crest": (13, 20), "falling": (23, 31)}

NO_MAINS = "shows no mains current"

#: Group → name → value. "shape" is always there. "current" needs a clean reference, "phase" a
#: voltage channel, and "voltage" both. "temperature" and "humidity" are there if they are known.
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
        fault = "" if timing.source else NO_MAINS
        if waveform.channel(CURRENT).clipped:
            fault = "is clipped"
        hz = timing.fundamental_hz
        if abs(hz / nominal_hz(hz) - 1) <= MAINS_TOLERANCE:
            hz = nominal_hz(hz)
        return cls(cut(CURRENT), voltage, hz, fault)

    def is_at(self, mains_hz: float) -> bool:
        return abs(self.mains_hz / mains_hz - 1) <= MAINS_TOLERANCE

    @property
    def rms(self) -> float:
        return max(float(self.current.std()), LEAST_A)


@dataclass(frozen=True)
class Observation:
    """One record as the models see it."""

    features: Features
    rms_a: float
    voltage_kv: float
    mains_hz: float
    temperature_c: float | None
    humidity_pct: float | None
    #: Peak values.
    fundamental_a: float
    clean_fundamental_a: float | None

    def has(self, groups: Iterable[str]) -> bool:
        return all(group in self.features for group in groups)

    def values(self, groups: Iterable[str]) -> dict[str, float]:
        """The features of those groups that it has, by name."""
        return {k: v for group in groups for k, v in self.features.get(group, {}).items()}


def observe(
    record: Cycles,
    clean: Cycles | None,
    voltage_kv: float,
    temperature_c: float | None,
    humidity_pct: float | None,
) -> Observation:
    found = {"shape": {"test voltage": voltage_kv} | _of_shape(record)}
    if record.voltage is not None:
        found["phase"] = _of_phase(record, record.voltage)
    if clean:
        found["current"] = {"test voltage": voltage_kv} | _of_current(record, clean)
        if record.voltage is not None and clean.voltage is not None:
            found["voltage"] = _against_voltage(record, record.voltage, clean, clean.voltage)
    for name, value in (("temperature", temperature_c), ("humidity", humidity_pct)):
        if value is not None:
            found[name] = {name: value}
    return Observation(
        {group: {k: float(v) for k, v in each.items()} for group, each in found.items()},
        record.rms,
        voltage_kv,
        record.mains_hz,
        temperature_c,
        humidity_pct,
        _fundamental(record),
        _fundamental(clean) if clean else None,
    )


def _fundamental(cycles: Cycles) -> float:
    return max(float(abs(_own_phasors(cycles)[0])), LEAST_A)


def _of_shape(record: Cycles) -> dict[str, float]:
    harmonics, knee = _own_phasors(record), KNEE * record.rms
    peaks = np.abs(record.current).reshape(-1, POINTS_PER_CYCLE // 2).max(axis=1)
    currents = {
        "scatter of the peaks": peaks.std(),
        "scatter from cycle to cycle": record.current.std(axis=0).mean(),
        "share of the second harmonic": abs(harmonics[1]),
        "share of the higher harmonics": np.linalg.norm(harmonics[8:]),
    }
    found = {"size": np.log(record.rms), "crest factor": np.log1p(peaks.mean() / record.rms)}
    for order, name in ((3, "third"), (5, "fifth"), (7, "seventh")):
        currents[f"share of the {name} harmonic"] = size = abs(harmonics[order - 1])
        # The phase of a harmonic that is lost in the noise fades to nothing.
        turn = harmonics[order - 1] / (size + knee / 10)
        found[f"angle of the {name} harmonic (cosine)"] = turn.real
        found[f"angle of the {name} harmonic (sine)"] = turn.imag
    return found | {name: np.arcsinh(amperes / knee) for name, amperes in currents.items()}


def _of_phase(record: Cycles, voltage: Samples) -> dict[str, float]:
    resistive, lead = _resistive(record.current, voltage)
    found = {"measured voltage": np.log(voltage.std()), "phase angle": lead}
    for name, (first, stop) in STRETCHES.items():
        found[f"whole resistive current, {name}"] = _level(resistive[first:stop].mean(), record)
    return found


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
