"""A record of the scope, placed on the time axis of the live plots."""

import math
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache

import numpy as np

from app.window.plots.pictures import Comparison
from app.window.plots.signal_view import PlotRecord
from creepage.analysis.cycles import AnalysisRecord, Timing, analysis_record
from creepage.waveform import VOLTAGE, Samples, Waveform
from protocols.bench.status import Measurement

NO_REFERENCE = (
    "This view needs a clean reference. It appears when a test records a coated specimen."
)
NO_SIGNAL = "This view appears when the voltage is on."
NO_VOLTAGE = "Phase needs a voltage channel, so that the records share a time reference."


class View(StrEnum):
    STOCKWELL = "Stockwell"
    AGAINST_CLEAN = "Against clean"
    PHASE = "Phase"


def place_record(
    record: Measurement, span_s: tuple[float, float], view: View, reference: Waveform | None
) -> PlotRecord:
    """The span holds the record's peak, and starts on a rising zero crossing where it can."""
    waveform, plain = record.waveform, PlotRecord.of(record.waveform)
    timing = Timing.of(waveform, record.metrics.cycle_hz) if record.live else None
    start_s = _origin_s(plain.traces[0].values, waveform.rate, span_s, timing)
    current = replace(plain.traces[0], start_s=start_s)
    voltage = plain.voltage and replace(plain.voltage, start_s=start_s)
    if view is View.STOCKWELL:
        return PlotRecord((current,), voltage)
    if timing is None:
        why_not = NO_SIGNAL
    elif view is View.PHASE and (voltage is None or timing.source != VOLTAGE):
        why_not = NO_VOLTAGE
    elif reference is not None and (view is not View.PHASE or _aligned(reference).is_in_phase):
        clean = _in_step(_aligned(reference), timing, waveform.samples)
        return PlotRecord((current,), voltage, Comparison(clean, view is View.PHASE, "clean"))
    elif view is View.PHASE and voltage:
        return PlotRecord((current,), voltage, Comparison(voltage.values, True, "the voltage"))
    else:
        why_not = NO_REFERENCE
    return PlotRecord((current,), voltage, no_picture=why_not)


def _origin_s(
    values: Samples, rate: float, span_s: tuple[float, float], timing: Timing | None
) -> float:
    """Where on the time axis the first sample goes."""
    width_s, duration_s = span_s[1] - span_s[0], len(values) / rate
    peak_s = int(np.abs(values).argmax()) / rate
    earliest_s, latest_s = max(0.0, peak_s - width_s), max(0.0, min(peak_s, duration_s - width_s))
    first_s = min(max(peak_s - width_s / 2, earliest_s), latest_s)
    if timing:
        period_s, edge_s = timing.period / rate, timing.first_edge / rate + span_s[0]
        cycles = (first_s - edge_s) / period_s
        for whole in sorted((math.floor(cycles), math.ceil(cycles)), key=lambda n: abs(n - cycles)):
            if earliest_s <= edge_s + whole * period_s <= latest_s:
                return -timing.first_edge / rate - whole * period_s
    return span_s[0] - first_s


_aligned = lru_cache(maxsize=1)(analysis_record)


def _in_step(clean: AnalysisRecord, timing: Timing, samples: int) -> Samples:
    """The clean current in mA, repeated so that its cycles fall on those of the record."""
    points = len(clean.current)
    places = (np.arange(samples) - timing.first_edge) * (points / clean.cycles / timing.period)
    return 1e3 * np.interp(
        places % points, np.arange(points + 1), np.resize(clean.current, points + 1)
    )
