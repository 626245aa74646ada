"""The newest seconds of a stream's spectrogram. Each column is computed once."""

import math
from collections.abc import Callable

import numpy as np

from app.plotting import plot_band
from app.window.plots.pictures import (
    BLANK,
    STEADY_TOP_DB,
    WETTING_TOP_DB,
    Picture,
    Viewport,
    in_decibels,
)
from creepage.analysis.spectrogram import MARGIN_CYCLES, spectrogram
from creepage.waveform import CURRENT, Waveform

SHOWN_S = 2.0
#: The plot shows a little less than the newest, so that it always has columns to scroll to.
KEPT_S = SHOWN_S + 1.0
COLUMN_S = 0.0025
#: Pieces of one size share one plan of the transform.
PIECE_COLUMNS = 80
ROWS = 120
#: While it keeps up, it needs no more of the stream than this.
USUAL_S = 1.0
#: The colours are those for small currents once no peak has reached this for so long.
SMALL_A, SMALL_FOR_S = 0.003, 30.0


class RollingSpectrogram:
    """Each piece is computed with margins of real samples on both sides, so pieces have no seam."""

    def __init__(self, recent: Callable[[float], Waveform | None]) -> None:
        """`recent` gives so many of the newest seconds, with `start_s` on the stream's own axis."""
        self._recent = recent
        self.picture: Picture | None = None
        self._rate, self._large_at_s = 0.0, -math.inf
        #: The number, in the stream, of the first sample that has no column yet.
        self._next = 0

    def advance(self) -> Picture | None:
        waveform = self._recent(USUAL_S)
        if waveform and self.picture and self._top_db(waveform) != self.picture.levels[1]:
            self._rate = 0.0  # All of it is drawn afresh, on the other scale.
        if waveform and not self._joins(waveform):
            waveform = self._recent(KEPT_S)
        if waveform is None:
            return self.picture
        rate, band = waveform.rate, plot_band(waveform.rate, SHOWN_S)
        first, margin = round(waveform.start_s * rate), _margin(rate)
        piece = PIECE_COLUMNS * max(1, round(COLUMN_S * rate))
        end = first + waveform.samples
        if rate != self._rate or not first - KEPT_S * rate < self._next <= end:
            self.picture, self._rate, self._next = None, rate, first + margin
        values = waveform.channel(CURRENT).values
        top_db = self.picture.levels[1] if self.picture else self._top_db(waveform)
        while self._next + piece + margin <= end:
            start = self._next - margin - first
            span_s = (self._next / rate, (self._next + piece) / rate)
            if start >= 0:
                milliamperes = 1e3 * values[start : start + piece + 2 * margin]
                inner_s = (margin / rate, (margin + piece) / rate)
                view = spectrogram(
                    milliamperes, rate, *band, ROWS, PIECE_COLUMNS, *inner_s, spacing="log"
                )
                port = Viewport(span_s, band, "log", PIECE_COLUMNS, top_db)
                new = in_decibels(view, port, 20, "mA")
                self.picture = _joined(self.picture, new) if self.picture else new
            self._next += piece
        return self.picture

    def _top_db(self, waveform: Waveform) -> float:
        if np.abs(waveform.channel(CURRENT).values).max() >= SMALL_A:
            self._large_at_s = waveform.start_s
        return (
            WETTING_TOP_DB if waveform.start_s - self._large_at_s < SMALL_FOR_S else STEADY_TOP_DB
        )

    def _joins(self, waveform: Waveform) -> bool:
        first = round(waveform.start_s * waveform.rate)
        return waveform.rate == self._rate and first <= self._next - _margin(waveform.rate)


def _margin(rate: float) -> int:
    return math.ceil(MARGIN_CYCLES * rate / plot_band(rate, SHOWN_S)[0])


def _joined(old: Picture, new: Picture) -> Picture:
    """Blank where samples are missing between the two."""
    column_s = (new.span_s[1] - new.span_s[0]) / PIECE_COLUMNS
    blank = np.full((ROWS, round((new.span_s[0] - old.span_s[1]) / column_s)), BLANK, np.uint8)
    shades = np.hstack([old.shades, blank, new.shades])[:, -round(KEPT_S / column_s) :]
    span_s = (new.span_s[1] - shades.shape[1] * column_s, new.span_s[1])
    return Picture(shades, new.levels, new.unit, span_s, new.frequencies, new.spacing)
