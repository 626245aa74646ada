import numpy as np
import pytest

from app.window.plots import rolling
from app.window.plots.pictures import BLANK, STEADY_TOP_DB, WETTING_TOP_DB, Viewport, in_decibels
from app.window.plots.rolling import KEPT_S, ROWS, RollingSpectrogram
from creepage.analysis.spectrogram import spectrogram
from creepage.waveform import CURRENT, Channel, Waveform

RATE = 10_000
ORIGIN_S = 3_600_000.0


class Stream:
    """Mains current with pulses and noise, 1,000 hours into a stream."""

    def __init__(self):
        dice, times = np.random.default_rng(0), np.arange(9 * RATE) / RATE
        self.amperes = 0.01 * np.sin(2 * np.pi * 50.3 * times) + dice.normal(0, 1e-3, len(times))
        self.amperes[dice.integers(0, len(times), 90)] += 0.2
        self.first = self.end = 0

    def recent(self, seconds):
        start = max(self.first, self.end - round(seconds * RATE))
        channel = Channel(CURRENT, "A", self.amperes[start : self.end])
        return Waveform((channel,), 1 / RATE, ORIGIN_S + start / RATE)

    def roll(self, rolled, until_s):
        dice = np.random.default_rng(1)
        while self.end < until_s * RATE:
            self.end += int(dice.integers(200, 2_500))
            picture = rolled.advance()
        return picture


def test_the_pieces_join_to_the_spectrogram_of_the_whole_and_none_is_computed_twice(monkeypatch):
    calls = []
    monkeypatch.setattr(
        rolling, "spectrogram", lambda *a, **k: calls.append(1) or spectrogram(*a, **k)
    )
    stream = Stream()
    picture = stream.roll(RollingSpectrogram(stream.recent), 6)
    span_s = tuple(np.subtract(picture.span_s, ORIGIN_S))
    assert np.diff(span_s) == pytest.approx(KEPT_S)
    assert len(calls) == round((span_s[1] - 0.2) / 0.2)
    band, columns = tuple(picture.frequencies[[0, -1]]), picture.shades.shape[1]
    whole = spectrogram(1e3 * stream.amperes, RATE, *band, ROWS, columns, *span_s, spacing="log")
    wanted = in_decibels(whole, Viewport(span_s, band, "log", columns, WETTING_TOP_DB), 20, "mA")
    assert np.abs(picture.shades.astype(int) - wanted.shades).max() <= 1


def test_missing_samples_stay_blank_and_a_long_gap_starts_afresh():
    stream = Stream()
    stream.roll(rolled := RollingSpectrogram(stream.recent), 2)
    stream.first = stream.end = round(2.7 * RATE)
    picture = stream.roll(rolled, 4)
    shown = {at: picture.value_at(ORIGIN_S + at, 50) for at in (1.5, 2.5, 3.3)}
    assert shown == {1.5: pytest.approx(20, abs=2), 2.5: None, 3.3: pytest.approx(20, abs=2)}
    stream.first = stream.end = round(7.5 * RATE)
    picture = stream.roll(rolled, 8.5)
    assert picture.span_s[0] > ORIGIN_S + 7.5
    assert (picture.shades != BLANK).all()


def test_the_colours_suit_a_small_current_until_it_grows():
    stream = Stream()
    stream.amperes[: 2 * RATE] /= 1_000
    rolled = RollingSpectrogram(stream.recent)
    assert stream.roll(rolled, 1.5).levels[1] == STEADY_TOP_DB
    picture = stream.roll(rolled, 3)
    assert picture.levels[1] == WETTING_TOP_DB
    assert picture.value_at(ORIGIN_S + 2.4, 50) == pytest.approx(20, abs=2)
