"""Whether the current and the voltage of a record are on the right leads, the right way round.

A specimen is a capacitance in parallel with resistance and arcs. So its current leads the voltage
by 0° to 90°, lags only while it arcs, and is more distorted than the voltage.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.waveform import CURRENT, VOLTAGE, Channel, Waveform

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


@dataclass(frozen=True)
class Fundamental:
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

    @property
    def is_steady(self) -> bool:
        return self.share > 0.8


def can_check(waveform: Waveform, hz: float) -> bool:
    return waveform.duration_s * hz >= 2 and waveform.rate >= 4 * _ORDERS * hz


def crossed_leads(current: Fundamental, voltage: Fundamental) -> str:
    """Swapping the channels negates the lead, and reversing one of them adds 180°."""
    lead_deg = np.angle(current.phasor / voltage.phasor, deg=True)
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


def fundamentals(waveform: Waveform, hz: float) -> tuple[Fundamental, Fundamental | None]:
    """Of the current and the voltage, over the whole cycles of the first second."""
    size = max(1, int(waveform.rate / _RATE_HZ))
    period = waveform.rate / size / hz
    cycles = min(int(waveform.samples // size / period), round(hz))
    count = int(cycles * period + 0.5)
    turn = np.exp(-2j * np.pi / period * np.arange(count))
    orders = np.cumprod(np.broadcast_to(turn, (_ORDERS, count)), axis=0) * (math.sqrt(2) / count)

    def of(channel: Channel) -> Fundamental:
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
        return Fundamental(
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
