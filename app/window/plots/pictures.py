"""Spectrograms as shades that are ready to draw. They are made off the window's thread."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from app.plotting import plot_band
from app.window.plots.traces import PlotTrace
from creepage.analysis.spectrogram import (
    Spacing,
    ZoomableSpectrogram,
    cross_spectrogram,
    spectrogram,
)
from creepage.analysis.stockwell import TimeFrequency
from creepage.waveform import Samples

#: Evenly spaced up to 2.5 kHz, these fall on every harmonic of 50 and 60 Hz.
ROWS = 250
MOST_COLUMNS = 1_000
RANGE_DB = 60
#: The top of the locked colours, in dB re 1 mA: for an arrester, and for a wetting test.
STEADY_TOP_DB, WETTING_TOP_DB = 10, 40
#: So that a flat line is drawn dark.
LOWEST_TOP_DB = -120
#: A phase is shown where both signals stand this far above their noise, and are not negligible.
ABOVE_NOISE, LEAST_SHARE = 6.0, 0.003
#: The shade that stands for no value. Values take the others.
BLANK = 0


@dataclass(frozen=True)
class Viewport:
    """The part of time and frequency that is on screen."""

    span_s: tuple[float, float]
    #: None for the whole band that suits the record.
    band_hz: tuple[float, float] | None
    spacing: Spacing
    columns: int
    #: The top of the colour scale; None to fit it to the picture.
    top_db: float | None


@dataclass(frozen=True, eq=False)
class Picture:
    shades: NDArray[np.uint8]
    levels: tuple[float, float]
    unit: str
    span_s: tuple[float, float]
    frequencies: Samples
    spacing: Spacing
    is_phase: bool = False

    def value_at(self, seconds: float, hertz: float) -> float | None:
        (start_s, stop_s), (low, high) = self.span_s, self.levels
        column = math.floor((seconds - start_s) / (stop_s - start_s) * self.shades.shape[1])
        if not 0 <= column < self.shades.shape[1]:
            return None
        shade = int(self.shades[np.abs(self.frequencies - hertz).argmin(), column])
        return None if shade == BLANK else low + (shade - 1) / 254 * (high - low)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Another signal on the record's time base, for the cross transform."""

    values: Samples
    as_phase: bool
    name: str


def whole_band(trace: PlotTrace, spacing: Spacing) -> tuple[float, float]:
    low, high = plot_band(trace.rate, trace.duration_s)
    return (low if spacing == "log" else high / ROWS), high


class PictureMaker:
    """It keeps the last record's transform, so that zooming in time is quick."""

    def __init__(self) -> None:
        self._kept: tuple[object, ZoomableSpectrogram] | None = None

    def make(self, trace: PlotTrace, other: Comparison | None, port: Viewport) -> Picture | None:
        start_s = max(port.span_s[0] - trace.start_s, 0)
        stop_s = min(port.span_s[1] - trace.start_s, trace.duration_s)
        if start_s >= stop_s:
            return None
        port = replace(port, span_s=(trace.start_s + start_s, trace.start_s + stop_s))
        whole = whole_band(trace, port.spacing)
        low, high = port.band_hz or whole
        band = (low, min(high, whole[1])) if low < whole[1] else whole
        if other is None:
            if not self._kept or self._kept[0] != (trace, band, port.spacing):
                whole_record = ZoomableSpectrogram(
                    trace.values, trace.rate, *band, ROWS, spacing=port.spacing
                )
                self._kept = (trace, band, port.spacing), whole_record
            view = self._kept[1].view(start_s, stop_s, port.columns)
            return in_decibels(view, port, 20, trace.unit)
        grid = (trace.rate, *band, ROWS, port.columns // 2, start_s, stop_s)
        cross = cross_spectrogram(trace.values, other.values, *grid, spacing=port.spacing)
        if not other.as_phase:
            return in_decibels(cross, port, 10, f"{trace.unit}²")
        shades = _shades(np.angle(cross.values, deg=True), -180, 180)
        for values in (trace.values, other.values):
            alone = spectrogram(values, *grid, spacing=port.spacing)
            shades[alone.values <= _least_signal(values, trace.rate, alone)] = BLANK
        unit = f"° ahead of {other.name}"
        return Picture(
            shades, (-180, 180), unit, port.span_s, cross.frequencies, port.spacing, True
        )


def in_decibels(view: TimeFrequency, port: Viewport, per_decade: int, unit: str) -> Picture:
    sizes = np.abs(view.values)
    decibels = np.log10(np.maximum(sizes, np.float32(1e-20), out=sizes), out=sizes)
    decibels *= per_decade
    top = port.top_db
    if top is None:
        top = max(LOWEST_TOP_DB, 10 * math.ceil(decibels.max() / 10 - 0.01))
    levels = (top - RANGE_DB, top)
    label = f"dB re 1 {unit}".strip()
    shades = _shades(decibels, *levels)
    return Picture(shades, levels, label, port.span_s, view.frequencies, port.spacing)


def _shades(values: NDArray[np.floating], low: float, high: float) -> NDArray[np.uint8]:
    gain = 254 / (high - low)
    values *= gain
    values += 1.5 - low * gain
    return values.clip(1, 255, out=values).astype(np.uint8)


def _least_signal(values: Samples, rate: float, view: TimeFrequency) -> Samples:
    """For each row, the size below which its phase is that of noise."""
    duration_s = len(values) / rate
    bins = np.abs(fft.rfft(values, norm="forward")[: int(view.frequencies[-1] * duration_s) + 64])
    # Harmonics fill few bins, so the median is the noise. A row's window sums f·T/(2√π) bins.
    power = (2 * np.median(bins)) ** 2 / math.log(2)
    noise = np.sqrt(power * np.maximum(1, view.frequencies * duration_s / (2 * math.sqrt(math.pi))))
    return np.maximum(ABOVE_NOISE * noise, LEAST_SHARE * view.values.max())[:, None]
