"""What one record says about the wiring of the bench.

A specimen is a capacitance in parallel with resistance and arcs. So its current leads the voltage
by 0° to 90°, lags only while it arcs, and is more distorted than the voltage. These checks cannot
see a scale error that leaves the figures possible, such as most wrong probe factors.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.analysis.metrics import Metrics
from creepage.waveform import CURRENT, VOLTAGE, Channel, Waveform
from instruments.bench import Bench

MAINS_TOLERANCE = 0.03
#: At the scope's input, less than this may be hum that a lead has picked up.
HUM_V = 0.01
#: From `LEAST_TEST_V` up, even a clean, dry specimen draws the current of this capacitance.
LEAST_F, LEAST_TEST_V = 3e-12, 1e3
MOST_F, MOST_TEST_V = 10e-9, 1.2e6
#: Records are reduced to block means at about this rate, which keeps the orders below.
_RATE_HZ = 5_000
_ORDERS = 7

SWAPPED = (
    "Swapped channels: the voltage channel looks like a current, and the current channel like a"
    " voltage. Exchange the two leads, or the two channel numbers of the bench."
)
REVERSED = (
    "Reversed lead: the current is upside down against the voltage. Check which side of the"
    " shunt and of the divider is earthed, and any isolating amplifier."
)
SWAPPED_OR_REVERSED = (
    "Swapped channels or a reversed lead: the current lags the voltage by a quarter of a cycle,"
    " but it should lead. Check which lead goes to which channel, and which way round."
)
NO_CURRENT = (
    "Voltage without current: even a clean, dry specimen would draw more. Check the lead from the"
    " shunt, the current channel's number, and that the specimen is earthed only through the shunt."
)
NO_VOLTAGE = (
    "Current without voltage: the voltage channel shows no test voltage. Check the lead from the"
    " divider, the voltage channel's number, and that the two channels are not swapped."
)


@dataclass(frozen=True)
class WiringCheck:
    #: Each names the fault, then a colon, the evidence and the fix. Steady faults keep their text.
    doubts: tuple[str, ...]
    #: Whether the channel shows the mains, clear of noise and hum.
    has_current: bool
    has_voltage: bool
    #: What the specimen appears to have, where its current is largely capacitive.
    capacitance_f: float | None = None


@dataclass(frozen=True)
class _Fundamental:
    """One channel at the mains frequency, in rms amperes or volts."""

    phasor: complex
    #: The standard error of `rms`.
    noise: float
    #: Orders 2 to 7 over the fundamental.
    distortion: float
    #: The fundamental's share of all that varies. It is low in noise, and while switching.
    share: float
    #: The most that the record could hide.
    most: float
    #: Whether the trace has so few levels that their steps distort it.
    is_coarse: bool

    @property
    def rms(self) -> float:
        return abs(self.phasor)

    @property
    def is_clear(self) -> bool:
        return self.rms > 15 * self.noise


def wiring_doubts(waveform: Waveform, metrics: Metrics, bench: Bench) -> tuple[str, ...]:
    """What looks wrong in a calibrated record. A record with no signal raises no doubt."""
    return check_wiring(waveform, metrics, bench).doubts


def check_wiring(waveform: Waveform, metrics: Metrics, bench: Bench) -> WiringCheck:
    hz = metrics.fundamental_hz
    if waveform.duration_s * hz < 2 or waveform.rate < 4 * _ORDERS * hz:
        return WiringCheck((), has_current=False, has_voltage=False)
    current, voltage = _fundamentals(waveform, hz)
    hum_a = HUM_V * bench.scope.current_probe / bench.shunt_ohm
    hum_v = HUM_V * bench.scope.voltage_probe * bench.divider_ratio
    has_voltage = voltage is not None and voltage.is_clear and voltage.rms > hum_v
    # Beside a test voltage, a current as small as hum is taken to be the specimen's.
    has_current = current.is_clear and (has_voltage or current.rms > hum_a)
    if any(channel.clipped for channel in waveform.channels):
        return WiringCheck((), has_current, has_voltage)  # A flashover breaks every rule.

    steady = [
        each
        for each, seen in ((current, has_current), (voltage, has_voltage))
        if each and seen and each.share > 0.8
    ]
    doubts, capacitance_f = [], None
    if voltage and has_voltage and steady:
        per_farad = math.tau * hz * voltage.rms
        if voltage.rms >= LEAST_TEST_V and current.most < LEAST_F * per_farad:
            if has_current and current.rms > hum_a:
                doubts.append(_scale_doubt("the current is too small for this voltage"))
            else:
                doubts.append(NO_CURRENT)
        elif has_current:
            lead = np.angle(current.phasor / voltage.phasor)
            doubts.append(_crossed_leads(math.degrees(lead), current, voltage))
            if math.radians(30) < lead < math.radians(105) and not any(doubts):
                capacitance_f = current.rms * math.sin(lead) / per_farad
        if not (any(doubts) or voltage.is_coarse):
            doubts.append(_wrong_scale(metrics.rms_a, voltage.rms, capacitance_f, bench))
    elif voltage and has_current and voltage.most < hum_v:
        # A few volts of test voltage are real only if they could drive this current.
        too_low = voltage.most < 2 * current.rms * bench.shunt_ohm or current.rms > 300 * hum_a
        if too_low or voltage.rms < 5 * voltage.noise:
            doubts.append(NO_VOLTAGE)
    elif steady and not voltage:
        doubts.append(_wrong_scale(metrics.rms_a, None, None, bench))
    timed_by = current if metrics.phase_deg is None else voltage
    if timed_by in steady and abs(hz / bench.mains_hz - 1) > MAINS_TOLERANCE:
        doubts.append(
            f"Wrong mains frequency: the signal is at {hz:.0f} Hz, but the bench says"
            f" {bench.mains_hz:g} Hz. Correct the bench's mains frequency, or the source's."
        )
    return WiringCheck(tuple(filter(None, doubts)), has_current, has_voltage, capacitance_f)


def _crossed_leads(lead_deg: float, current: _Fundamental, voltage: _Fundamental) -> str:
    """Swapping the channels negates the lead, and reversing one of them adds 180°."""
    voltage_is_rougher = voltage.distortion > 1.5 * current.distortion
    if -100 < lead_deg < -80 and not voltage_is_rougher:
        current_is_rougher = current.distortion > 1.5 * voltage.distortion
        return REVERSED if current_is_rougher else SWAPPED_OR_REVERSED
    if not -100 < lead_deg < 105:
        return REVERSED
    # Arcs make a current lag, and distort the voltage too, but their current is never a sine.
    if current.distortion < 0.08 and current.share > 0.95:
        is_rough = voltage.distortion > max(0.1, 4 * current.distortion) and not voltage.is_coarse
        if lead_deg < -10 or is_rough:
            return SWAPPED
    return ""


def _wrong_scale(amperes: float, volts: float | None, farads: float | None, bench: Bench) -> str:
    ceiling_v = 1.25e3 * bench.source.max_kv if bench.source else MOST_TEST_V
    if volts and volts > ceiling_v:
        evidence = "the voltage is more than the source can give"
    elif bench.shunt_rated_ma and amperes * 1e3 > bench.shunt_rated_ma:
        evidence = "the current is more than the shunt's rating"
    elif volts and amperes * bench.series_ohm > 10 * volts:
        evidence = "the series resistor would take ten times the voltage that is shown"
    elif farads and farads > MOST_F:
        evidence = f"the specimen would have more than {MOST_F * 1e9:g} nF"
    else:
        return ""
    return _scale_doubt(evidence)


def _scale_doubt(evidence: str) -> str:
    return (
        f"Wrong probe or ratio: {evidence}. Compare the bench's probe factors, divider ratio,"
        " shunt and series resistor with the real ones."
    )


def _fundamentals(waveform: Waveform, hz: float) -> tuple[_Fundamental, _Fundamental | None]:
    """Of the current and the voltage, over the whole cycles of the first second."""
    size = max(1, int(waveform.rate / _RATE_HZ))
    period = waveform.rate / size / hz
    cycles = min(int(waveform.samples // size / period), round(hz))
    count = int(cycles * period + 0.5)
    turn = np.exp(-2j * np.pi / period * np.arange(count))
    orders = np.cumprod(np.broadcast_to(turn, (_ORDERS, count)), axis=0) * (math.sqrt(2) / count)

    def of(channel: Channel) -> _Fundamental:
        codes = channel.codes[: count * size]
        means = codes.reshape(count, size).sum(axis=1, dtype=np.float64) * (channel.gain / size)
        means -= means.mean()
        phasors = (orders * means).sum(axis=1)
        powers, variance = np.abs(phasors) ** 2, float(np.square(means).mean())
        first = max(float(powers[0]), np.finfo(float).tiny)
        noise = math.sqrt(max(variance - powers.sum(), 1e-12 * variance) / count)
        step = _step(codes) * abs(channel.gain)
        # A signal smaller than one step can leave the trace flat.
        hidden = step if variance < (step / 10) ** 2 else 0.0
        return _Fundamental(
            phasor=complex(phasors[0]),
            noise=noise,
            distortion=math.sqrt(powers[1:].sum() / first),
            share=math.sqrt(first / variance) if variance else 0.0,
            most=math.sqrt(first) + 4 * noise + hidden,
            is_coarse=first < (5 * step) ** 2,
        )

    voltage = waveform.find(VOLTAGE)
    return of(waveform.channel(CURRENT)), of(voltage) if voltage else None


def _step(codes: NDArray[Any]) -> float:
    """Between two levels of the converter. An 8-bit scope may send its levels as 16-bit words."""
    if codes.dtype.kind == "f":
        return 0.0
    changes = np.diff(codes[:: 1 + len(codes) // 1000].astype(np.int64))
    return float(np.gcd.reduce(changes) or (1 if codes.itemsize == 1 else 256))
