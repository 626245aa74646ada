"""A record of a wetting test as a block of a series file, in volts at the inputs.

The last frame of a block is the record in brief. The frames before it, if any, hold every cycle.
"""

import math
import struct
from dataclasses import astuple, dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from creepage.campaign.records import Series
from creepage.campaign.series_file import FRAME_MARKS_BYTES, Frames
from creepage.monitoring.analyser import count_surges
from creepage.monitoring.events import (
    ARCING,
    DRY_BAND,
    EVENTS,
    FLASHOVER,
    NO_VOLTAGE,
    OVER_LIMIT,
    SEVERE_ARCING,
)
from creepage.monitoring.harmonics import HarmonicRatios
from creepage.monitoring.inputs import RmsSummary
from creepage.monitoring.record import RecordCycles, RecordResult
from creepage.monitoring.warning import DANGER, FORECAST, SECURE
from creepage.waveform import Samples

# The order of these is stored, and can never change.
_EVENTS = (ARCING, SEVERE_ARCING, FLASHOVER, NO_VOLTAGE, DRY_BAND)
_FLAGS = (
    *(*_EVENTS, FORECAST, DANGER, "capacitive_removed", "shorted", "ends_live", "clipped"),
    *(OVER_LIMIT, "after_gap"),
)
#: Time, duration, measured voltage, highest peak, floor, both charges and four harmonic ratios.
#: Then how many cycles, surge peaks and bytes of the warning's rule follow.
_EXACT = struct.Struct("<11d3I")
#: A short number is a sign and a logarithm, good to 0.07 %, from 1e-13 to 5e4.
_STEPS_PER_E, _CODE_OF_ONE = 800, 24_000
TICKS_PER_S = 100
#: The surge peaks of a brief are sorted. Each is a set bit, and each clear bit is one step up.
LADDER_BITS = 192
#: More half cycles than this would leave too few steps.
_MOST_IN_BRIEF = 144
RMS_FIELDS = ("rms_mean", "rms_std", "rms_highest", "rms_median")
#: Its voltage, RMS, peak and two surge peaks, and whether it arcs.
_BYTES_PER_CYCLE, _LONGEST_RULE = 21, 80


@dataclass(frozen=True)
class Gains:
    """What one volt at each input stands for."""

    milliamperes: float
    volts: float

    @classmethod
    def of(cls, series: Series) -> "Gains":
        return cls(series.current_gain * 1e3, series.voltage_gain or 1.0)


def brief_type(series: Series) -> np.dtype[np.void]:
    return _brief_type(len(series.bins_ma), bool(series.limit_ma))


@cache
def _brief_type(bins: int, has_limit: bool) -> np.dtype[np.void]:
    short = (*RMS_FIELDS, "lowest", "floor", "positive", "negative", "voltage")
    return np.dtype(
        [
            *[("ticks", "<u4"), ("duration_s", "<f4"), ("highest", "<f4"), ("flags", "<u2")],
            *((name, "<i2") for name in short),
            *[("harmonics", "<i2", (4,)), ("cycles", "u1"), ("arcing_cycles", "u1")],
            *[("surges", "u1", (bins,)), ("ladder", "u1", (LADDER_BITS // 8,))],
            *[("held", "<i2")] * has_limit,
        ]
    )


def block_bytes(cycles: int, bins: int, *, every_cycle: bool) -> int:
    """What a record of so many cycles takes in the file, at most."""
    body = _brief_type(bins, has_limit=True).itemsize
    exact = _EXACT.size + _BYTES_PER_CYCLE * cycles + _LONGEST_RULE
    frames = 1 + math.ceil(exact / body) * (every_cycle or 2 * cycles > _MOST_IN_BRIEF)
    return frames * (body + FRAME_MARKS_BYTES)


def flag_bits(*names: str) -> int:
    return sum(1 << _FLAGS.index(name) for name in names)


def encode(
    result: RecordResult, measured_kv: float | None, series: Series, *, every_cycle: bool
) -> bytes:
    """A record of a short circuit, or in which the voltage went, always keeps every cycle."""
    cycles, gains = result.cycles, Gains.of(series)
    assert cycles is not None
    is_mixed = result.shorted or 0 < len(result.rms_ma) < len(cycles.rms_ma)
    is_long = max(2 * len(cycles.rms_ma), len(cycles.surge_peaks_ma)) > _MOST_IN_BRIEF
    volts = (measured_kv or 0.0) * 1e3 / gains.volts
    brief = _brief(result, cycles, volts, series, has_ladder=not is_long)
    if not (every_cycle or is_mixed or is_long):
        return brief
    exact = _exact(result, cycles, volts, gains)
    return exact + bytes(-len(exact) % len(brief)) + brief


def briefs_of(frames: Frames, series: Series) -> NDArray[np.void]:
    """One for each block."""
    is_last = frames["is_last"] == 1
    bodies = frames["body"] if is_last.all() else frames["body"][is_last]
    return bodies.view(brief_type(series))[:, 0]


def time_s(briefs: NDArray[np.void]) -> Samples:
    return briefs["ticks"] / TICKS_PER_S


def expanded(codes: NDArray[np.int16]) -> Samples:
    return _short_values()[codes.view(np.uint16)]


def _exact(result: RecordResult, cycles: RecordCycles, volts: float, gains: Gains) -> bytes:
    scale, rule = gains.milliamperes, result.rule.encode()
    head = _EXACT.pack(
        *(result.time_s, result.duration_s, volts),
        *(result.highest_ma / scale, result.floor_ma / scale),
        *(result.positive_c * 1e3 / scale, result.negative_c * 1e3 / scale),
        *(astuple(result.harmonics) if result.harmonics else [math.nan] * 4),
        *(len(cycles.rms_ma), len(cycles.surge_peaks_ma), len(rule)),
    )
    voltages = np.zeros_like(cycles.rms_ma) if cycles.voltage_v is None else cycles.voltage_v
    currents = np.concatenate([cycles.rms_ma, cycles.peak_ma, cycles.surge_peaks_ma]) / scale
    values = np.concatenate([voltages / gains.volts, currents]).astype("<f4")
    return head + values.tobytes() + cycles.arcing.tobytes() + rule


def from_exact(content: bytes, brief: Any, series: Series) -> tuple[RecordResult, float | None]:
    """The record of a block that has its cycles, which are not sorted yet, and its measured kV."""
    state, gains = _state(int(brief["flags"])), Gains.of(series)
    start_s, duration_s, volts, highest, floor, positive, negative, *rest = _EXACT.unpack_from(
        content
    )
    *ratios, count, peaks, rule_bytes = rest
    values = np.frombuffer(content, "<f4", 3 * count + peaks, _EXACT.size).astype(np.float64)
    scale, at = gains.milliamperes, _EXACT.size + 4 * len(values)
    currents_ma = values[count:] * scale
    cycles = RecordCycles(
        rms_ma=currents_ma[:count],
        peak_ma=currents_ma[count : 2 * count],
        voltage_v=values[:count] * gains.volts if state["capacitive_removed"] else None,
        arcing=np.frombuffer(content, np.bool_, count, at),
        surge_peaks_ma=currents_ma[2 * count :],
    )
    result = RecordResult(
        **state,
        time_s=start_s,
        duration_s=duration_s,
        covered_s=duration_s,
        highest_ma=highest * scale,
        floor_ma=floor * scale,
        surges=count_surges(cycles.surge_peaks_ma, series.bins_ma),
        positive_c=positive * scale / 1e3,
        negative_c=negative * scale / 1e3,
        harmonics=None if math.isnan(ratios[0]) else HarmonicRatios(*ratios),
        rule=content[at + count : at + count + rule_bytes].decode(),
        held_ma=_held_ma(brief, series),
        cycles=cycles,
    )
    return result, _kilovolts(volts, series)


def _brief(
    result: RecordResult, cycles: RecordCycles, volts: float, series: Series, has_ladder: bool
) -> bytes:
    brief, rms = np.zeros((), brief_type(series)), result.rms
    scale = Gains.of(series).milliamperes
    holds = {*result.events, result.stage, *(n for n in _FLAGS if getattr(result, n, False))}
    brief["flags"] = sum(1 << bit for bit, name in enumerate(_FLAGS) if name in holds)
    brief["ticks"], brief["duration_s"] = round(result.time_s * TICKS_PER_S), result.duration_s
    brief["highest"], brief["voltage"] = result.highest_ma / scale, _shortened(volts)
    currents = {
        **{"rms_mean": rms.mean_ma, "rms_std": rms.std_ma, "rms_highest": rms.highest_ma},
        **{"rms_median": rms.median_ma, "floor": result.floor_ma},
        **{"positive": result.positive_c * 1e3, "negative": result.negative_c * 1e3},
        "lowest": cycles.surge_peaks_ma.min(initial=result.highest_ma),
        **({"held": result.held_ma} if series.limit_ma else {}),
    }
    for name, code in zip(
        currents, _shortened(np.divide([*currents.values()], scale)), strict=True
    ):
        brief[name] = code
    if result.harmonics:
        brief["harmonics"] = _shortened(astuple(result.harmonics))
    # Where a count is too large for this, the frames before hold the true one.
    brief["cycles"], brief["arcing_cycles"] = min(rms.cycles, 255), min(result.arcing_cycles, 255)
    brief["surges"] = np.minimum(result.surges, 255)
    if has_ladder and (count := len(cycles.surge_peaks_ma)):
        lowest, step = _ladder_scale(brief, count)
        rungs = np.log(np.sort(cycles.surge_peaks_ma) / scale / lowest) / step
        bits = np.zeros(LADDER_BITS, np.bool_)
        bits[np.arange(count) + rungs.round().clip(0, LADDER_BITS - count).astype(int)] = True
        brief["ladder"] = np.packbits(bits)
    return brief.tobytes()


def from_brief(brief: Any, series: Series) -> tuple[RecordResult, float | None]:
    """The record and its measured kV."""
    state, gains, fields = _state(int(brief["flags"])), Gains.of(series), brief.item()
    _, duration_s, highest, _, *codes, harmonics, cycles, arcing_cycles, surges = fields[:17]
    scale, values = gains.milliamperes, expanded(np.array([*codes, *harmonics], np.int16))
    mean, std, top, median, _, floor, positive, negative = (values[:8] * scale).tolist()
    volts, *ratios = values[8:].tolist()
    result = RecordResult(
        **state,
        time_s=float(time_s(brief)),
        duration_s=duration_s,
        covered_s=duration_s,
        highest_ma=highest * scale,
        floor_ma=floor,
        surges=surges.tolist(),
        positive_c=positive / 1e3,
        negative_c=negative / 1e3,
        harmonics=HarmonicRatios(*ratios) if ratios[0] else None,
        arcing_cycles=arcing_cycles,
        rms_in_brief=RmsSummary(cycles, mean, std, top, median),
        held_ma=_held_ma(brief, series),
    )
    return result, _kilovolts(volts, series)


def _ladder_scale(brief: Any, count: int) -> tuple[float, float]:
    """The lowest surge peak, and the logarithm of one step."""
    lowest = float(_short_values()[int(brief["lowest"])])
    return lowest, max(math.log(brief["highest"] / lowest), 1e-9) / (LADDER_BITS - count)


def _held_ma(brief: Any, series: Series) -> float:
    if not series.limit_ma:
        return 0.0
    return float(_short_values()[int(brief["held"])]) * Gains.of(series).milliamperes


def _kilovolts(volts: float, series: Series) -> float | None:
    return volts * series.voltage_gain / 1e3 if series.voltage_gain else None


@cache
def _state(flags: int) -> dict[str, Any]:
    holds = {name: bool(flags >> bit & 1) for bit, name in enumerate(_FLAGS)}
    events = [event for event in EVENTS if holds.pop(event)]
    stages = [stage for stage in (FORECAST, DANGER) if holds.pop(stage)]
    return {**holds, "events": events, "began": [], "stage": stages[0] if stages else SECURE}


def _shortened(values: ArrayLike) -> NDArray[np.int16]:
    with np.errstate(divide="ignore"):
        sizes = np.log(np.abs(values)) * _STEPS_PER_E + _CODE_OF_ONE
    return (np.sign(values) * sizes.round().clip(0, 2**15 - 1)).astype(np.int16)


@cache
def _short_values() -> Samples:
    codes = np.arange(2**16, dtype=np.uint16).view(np.int16).astype(np.float64)
    return np.sign(codes) * np.exp((np.abs(codes) - _CODE_OF_ONE) / _STEPS_PER_E)
