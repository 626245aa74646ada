import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage import CreepageError, spectrogram, stockwell
from creepage.analysis.spectrogram import ZoomableSpectrogram, cross_spectrogram
from creepage.analysis.stockwell import PAPER, Window
from creepage.progress import Cancelled
from tests.analysis.signals import angles


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def exact_row(samples, rate, hz, times):
    bins = np.arange(1, min(len(samples), int(2 * hz * len(samples) / rate) + 2))
    frequencies = bins * rate / len(samples)
    terms = np.fft.fft(samples)[bins] * np.exp(-2 * np.pi**2 * (frequencies / hz - 1) ** 2)
    return np.abs(np.exp(2j * np.pi * np.outer(times, frequencies)) @ terms) * 2 / len(samples)


@given(
    shape=st.sampled_from([(400, 1e4), (5003, 1e4), (30_011, 1e4), (100_003, 1e6), (60_000, 3e5)]),
    start=st.floats(0, 0.99),
    rows=st.integers(1, 200),
    columns=st.integers(90, 300),
    spacing=st.sampled_from(["linear", "log"]),
)
def test_a_zoomed_view_equals_the_transform(shape, start, rows, columns, spacing):
    count, rate = shape
    samples, start_s = noise(count) * np.sqrt(rate / 1e4), start * count / rate
    view = spectrogram(
        samples, rate, 30, 2500, rows, columns, start_s, start_s + 0.03, spacing=spacing
    )
    assert view.values.shape == (rows, columns)
    for row in {0, rows // 3, rows - 1}:
        expected = exact_row(samples, rate, view.frequencies[row], view.times[::40])
        np.testing.assert_allclose(view.values[row, ::40], expected, atol=2e-4)


@pytest.mark.parametrize("spacing", ["linear", "log"])
@pytest.mark.parametrize("rate", [200, 500, 2_000, 4_999, 50_000, 1_000_000])
@pytest.mark.parametrize("hertz", [50, 60])
def test_by_default_a_unit_mains_sine_reads_one_at_any_rate(hertz, rate, spacing):
    view = spectrogram(np.sin(angles(hertz, rate, 1)), rate, spacing=spacing)
    row = view.values.mean(axis=1).argmax()
    assert view.frequencies[row] == pytest.approx(hertz, rel=0.01)
    np.testing.assert_allclose(view.values[row], 1, atol=3e-3)


@pytest.mark.parametrize("rate", [0.01, 1, 50, 51])
def test_the_defaults_suit_a_slow_logger(rate):
    assert spectrogram(noise(1_000), rate).frequencies[-1] == rate / 2


def test_log_rows_keep_one_ratio():
    view = spectrogram(noise(1_000), 10_000, 25, 1_600, 7, spacing="log")
    np.testing.assert_allclose(view.frequencies, [25, 50, 100, 200, 400, 800, 1_600])


def test_a_column_holds_the_peak_of_its_stretch():
    samples = noise(10_000)
    view = spectrogram(samples, 10_000, 10, 1000, 100, 50)
    full = np.abs(stockwell(samples, 10_000, 10, 1000).values[::10])
    peaks = full.reshape(100, 50, -1).max(axis=2)
    assert (view.values < peaks * 1.03).all()
    assert np.median(view.values / peaks) > 0.96


@given(at=st.integers(0, 49_999), columns=st.sampled_from([1000, 997, 320]))
def test_a_short_pulse_keeps_its_peak_in_every_row(at, columns):
    pulse = np.roll(np.arange(50_000) < 5, at)
    view = spectrogram(pulse, 50_000, 25, 2500, 256, columns)
    centred = spectrogram(np.arange(50_000) < 5, 50_000, 25, 2500, 256, 1, 0, 4 / 50_000)
    assert (view.values.max(axis=1) > 0.9 * centred.values[:, 0]).all()
    apart_s = abs(view.times[view.values[-1].argmax()] - (at + 2) / 50_000)
    assert min(apart_s, 1 - apart_s) < 1 / columns


def test_rows_reach_from_the_mean_to_nyquist():
    view = spectrogram(np.sin(angles(100, 1000, 1)) - 3, 1000, 0, 500, 6, 10)
    np.testing.assert_allclose(view.values[:2], [[3] * 10, [1] * 10], atol=1e-5)


def test_the_cross_transform_gives_the_phase_between_two_records():
    angle = angles()
    view = cross_spectrogram(2 * np.sin(angle + 0.4), 3 * np.sin(angle), 50_000, 25, 2500, 100, 20)
    np.testing.assert_allclose(view.values[1], 6 * np.exp(0.4j), atol=1e-4)
    with pytest.raises(CreepageError, match="analysis_record"):
        cross_spectrogram(angle, angle[1:], 50_000)


@pytest.fixture(scope="module")
def long_record():
    samples = np.sin(angles(50, 10_000, 60.0007))
    samples[[123_456, 300_001]] += 50
    return samples


@pytest.mark.parametrize("span", [(None, None), (10, 31), (12.3, 12.4), (-5, 13)])
def test_a_kept_record_zooms_like_a_fresh_one(long_record, span):
    kept = ZoomableSpectrogram(long_record, 10_000, 25, 2500, 100).view(*span, columns=200)
    fresh = spectrogram(long_record, 10_000, 25, 2500, 100, 200, *span)
    np.testing.assert_allclose(kept.times, fresh.times)
    np.testing.assert_allclose(kept.values[5:].max(axis=1), fresh.values[5:].max(axis=1), rtol=0.1)
    assert kept.values[-1].max() > 0.9 * 50 * 2 * 0.25 / np.sqrt(2 * np.pi)


def test_few_columns_over_a_wide_band_take_little_memory(long_record):
    tracemalloc.start()
    view = spectrogram(long_record, 10_000, 0.01, 5000, 101, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(view.values[1], 1, atol=0.25)
    assert peak < 150e6


def test_the_overview_can_be_cancelled(long_record):
    def cancel(fraction, doing):
        raise Cancelled

    with pytest.raises(Cancelled):
        ZoomableSpectrogram(long_record, 10_000, progress=cancel)


def test_threads_share_a_plan_safely():
    records = [noise(20_000, seed) for seed in range(12)]
    with ThreadPoolExecutor(3) as pool:
        views = list(pool.map(lambda record: spectrogram(record, 50_000), records))
    for record, view in zip(records, views, strict=True):
        np.testing.assert_array_equal(view.values, spectrogram(record, 50_000).values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rows": 0}, "rows"),
        ({"spacing": "mel"}, "'linear' or 'log'"),
        ({"spacing": "log", "fmin": 0}, "Raise fmin"),
        ({"rows": 10**10}, "too many"),
        ({"columns": 2.5}, "columns"),
        ({"columns": 10**11}, "GB"),
        ({"start_s": 2}, "holds nothing"),
        ({"stop_s": np.nan}, "holds nothing"),
        ({"fmax": 30_000}, "half the sample rate"),
        ({"samples": [np.inf, 1]}, "infinite"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(CreepageError, match=message):
        spectrogram(**{"samples": np.ones(500), "rate": 50_000} | change)


@pytest.mark.parametrize("window", [PAPER, Window(F=9), Window(a=400, b=0)])
@pytest.mark.parametrize("count", [500, 1_001])
def test_any_window_gives_the_transform_with_that_window(window, count):
    pair = noise(count), noise(count, 1)
    ours, theirs = (stockwell(x, count, 0, 40, window=window).values[:, 100:200] for x in pair)
    zoom = (count, 0, 40, 41, 100, 99.5 / count, 199.5 / count)
    view = spectrogram(pair[0], *zoom, window=window)
    np.testing.assert_allclose(view.values, np.abs(ours), atol=1e-4)
    cross = cross_spectrogram(*pair, *zoom, window=window)
    np.testing.assert_allclose(cross.values, ours * theirs.conj(), atol=2e-4)


@pytest.mark.parametrize("at", [3_000, 3_333, 3_777])
def test_a_pulse_keeps_its_peak_under_the_papers_window(at):
    pulse = np.eye(1, 10_000, at)[0]
    peaks = np.abs(stockwell(pulse, 50_000, 50, 500, window=PAPER).values[::10]).max(axis=1)
    view = ZoomableSpectrogram(pulse, 50_000, 50, 500, 10, window=PAPER).view(columns=7)
    np.testing.assert_allclose(view.values.max(axis=1), peaks, rtol=0.1)


def test_a_batch_equals_its_records_one_by_one():
    records = np.random.default_rng(0).normal(size=(3, 500))
    batch = spectrogram(records, 2_000, columns=50)
    for record, values in zip(records, batch.values, strict=True):
        alone = spectrogram(record, 2_000, columns=50)
        np.testing.assert_array_equal(values, alone.values)
        np.testing.assert_array_equal(batch.times, alone.times)


def test_changing_a_view_changes_no_later_one():
    zoomable = ZoomableSpectrogram(np.sin(np.arange(2_000)), 10_000)
    zoomable.view().frequencies[:] /= 1e3
    assert zoomable.view().frequencies[0] == 10
