from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage import CreepageError, inverse_stockwell, spectrogram, stockwell
from creepage.analysis.stockwell import CLASSIC, PAPER, Window
from tests.analysis.signals import angles


def defining_sum(samples, row, window, times):
    """The arrester paper's Eq. 9, doubled."""
    count = len(samples)
    p = np.arange(count) - count // 2
    weight = np.exp(-2 * np.pi**2 * p**2 * window.F / (window.a + (window.b * row**window.c) ** 2))
    terms = np.fft.fft(samples)[(p + row) % count] / count * weight
    return 2 * np.exp(2j * np.pi * np.outer(times, p) / count) @ terms


@given(
    count=st.integers(2, 60) | st.integers(1000, 1400) | st.sampled_from([1024, 1200, 1201]),
    window=st.sampled_from([CLASSIC, PAPER, Window(4, 30, 0.5, 0.8), Window(1, 400, 0, 1)]),
    dtype=st.sampled_from([np.float32, np.float64]),
    seed=st.integers(0, 99),
)
def test_it_equals_the_defining_sum(count, window, dtype, seed):
    random = np.random.default_rng(seed)
    samples = (random.normal(size=count) / 3 + 0.5).astype(dtype)
    values = stockwell(samples, count, window=window).values
    assert values.shape == (count // 2 + 1, count)
    assert values.real.dtype == dtype
    np.testing.assert_allclose(values[0], samples.mean(), atol=1e-6)
    times = [0, count - 1, *random.integers(count, size=6)]
    for row in np.geomspace(1, count // 2, 8).round().astype(int):
        expected = defining_sum(samples.astype(float), row, window, times)
        tolerance = 1e-8 if dtype == np.float64 else 1e-6
        np.testing.assert_allclose(values[row, times], expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("count", [4000, 4001, 4006])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_it_equals_the_stockwell_package(count, dtype):
    peer = pytest.importorskip("stockwell.st")
    samples = np.sin(0.31 * np.arange(count)) + np.random.default_rng(0).normal(size=count) / 3
    ours = stockwell(samples.astype(dtype), count, fmax=1000).values
    assert np.abs(ours - peer.st(samples, 0, 1000)).max() < 1e-6


WINDOWS = [CLASSIC, PAPER, Window(4, 30, 0.5, 0.8), Window(1, 400, 0, 1), Window(b=2)]


@pytest.mark.parametrize("count", [257, 1000, 1009, 1300])
@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 2e-8), (np.float32, 1e-6)])
def test_every_value_is_right_for_a_tone_with_a_pulse(count, window, dtype, tolerance):
    samples = np.sin(1.9 * np.arange(count)).astype(dtype)
    samples[count // 3] += 1
    p, rows = np.fft.fftfreq(count, 1 / count).round(), np.arange(1, count // 2 + 1)[:, None]
    spread = window.a + (window.b * rows**window.c) ** 2
    terms = np.fft.fft(samples.astype(float))[(p.astype(int) + rows) % count]
    expected = 2 * np.fft.ifft(terms * np.exp(-2 * np.pi**2 * p**2 * window.F / spread))
    values = stockwell(samples, 1, window=window).values
    assert np.abs(values[1:] - expected).max() < tolerance * max(1, np.abs(expected).max())


@pytest.mark.parametrize(
    ("shape", "band"),
    [((1, 9), (0, 0.5)), ((300, 64), (0, 0.5)), ((5, 1009), (0, 0.04)), ((3, 1000), (0.1, 0.5))],
)
def test_a_batch_equals_its_records_one_by_one(shape, band):
    records = np.random.default_rng(0).normal(size=shape)
    batch = stockwell(records, 1, *band, workers=2)
    assert batch.values.shape == (shape[0], len(batch.frequencies), len(batch.times))
    for record, values in zip(records, batch.values, strict=True):
        assert np.abs(values - stockwell(record, 1, *band).values).max() < 1e-13


@given(
    shape=st.tuples(st.integers(2, 700)) | st.tuples(st.integers(1, 3), st.integers(2, 300)),
    window=st.sampled_from(WINDOWS),
    dtype=st.sampled_from([np.float32, np.float64]),
    rate=st.sampled_from([0.3, 25_000, 1e9]),
)
def test_the_inverse_gives_the_samples_back(shape, window, dtype, rate):
    samples = np.random.default_rng(0).uniform(-0.5, 1, shape).astype(dtype)
    back = inverse_stockwell(stockwell(samples, rate, window=window))
    assert (back.shape, back.dtype) == (shape, dtype)
    np.testing.assert_allclose(back, samples, rtol=0, atol=1e-7 if dtype == np.float64 else 2e-6)


@given(
    count=st.integers(2, 300),
    first=st.integers(0, 4),
    more=st.integers(0, 12),
    window=st.sampled_from([*WINDOWS, Window(b=20, c=-1)]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_a_narrow_band_of_a_short_record_equals_the_sum(count, first, more, window, dtype):
    samples = np.random.default_rng(count).uniform(-0.5, 1, count).astype(dtype)
    rows = range(min(first, count // 2), min(first + more, count // 2) + 1)
    values = stockwell(samples, count, rows[0], rows[-1], window=window).values
    exact, times = samples.astype(float), np.arange(count)
    assert values.real.dtype == dtype
    for row, found in zip(rows, values, strict=True):
        expected = defining_sum(exact, row, window, times) if row else exact.mean()
        assert np.abs(found - expected).max() < (1e-12 if dtype == np.float64 else 1e-6)


def test_changing_a_result_does_not_change_the_next():
    first = stockwell(np.ones(16), 16)
    first.values[:] = first.times[:] = first.frequencies[:] = 0
    second = stockwell(np.ones(16), 16)
    assert (second.values[0, 0], second.times[8], second.frequencies[8]) == pytest.approx(
        (1, 0.5, 8)
    )


@pytest.mark.parametrize("wrong", [{"rate": [50]}, {"fmax": np.ones(2)}, {"window": "hann"}])
def test_a_setting_of_the_wrong_type_gets_a_message(wrong):
    with pytest.raises(CreepageError):
        stockwell(np.ones(16), **{"rate": 50} | wrong)


def test_the_inverse_of_a_band_is_the_signal_in_that_band():
    samples = 1 + np.sin(angles(50)) + np.sin(angles(150)) + np.sin(angles(250))
    back = inverse_stockwell(stockwell(samples, 50_000, 100, 200))
    np.testing.assert_allclose(back, np.sin(angles(150)), atol=1e-7)


def test_only_a_whole_complex_transform_is_inverted():
    samples = np.sin(angles(50))
    full = stockwell(samples, 50_000, fmax=100)
    cut = replace(full, values=full.values[:, :777], times=full.times[:777])
    magnitude = replace(full, values=abs(full.values))
    for wrong in full.values, cut, magnitude, spectrogram(samples, 50_000):
        with pytest.raises(CreepageError, match="can be inverted"):
            inverse_stockwell(wrong)


def test_a_unit_sine_reads_one_on_labelled_axes():
    full = stockwell(np.sin(angles(150)), rate=50_000, fmin=100, fmax=200)
    np.testing.assert_allclose(full.frequencies, np.arange(100, 201, 5))
    assert full.times[50] == 0.001
    np.testing.assert_allclose(np.abs(full.values[10]), 1, atol=1e-7)


def test_lists_and_integer_codes_are_taken_as_double():
    codes = np.arange(40, dtype=np.int8)
    np.testing.assert_array_equal(stockwell(codes, 1).values, stockwell(codes.tolist(), 1.0).values)


def test_threads_do_not_disturb_each_other():
    records = np.random.default_rng(0).normal(size=(6, 5003))

    def transform(record, workers=None):
        return stockwell(record, 5003, fmax=300, workers=workers).values

    with ThreadPoolExecutor(3) as pool:
        for record, values in zip(records, pool.map(transform, records), strict=True):
            np.testing.assert_array_equal(values, transform(record, workers=1))


def test_a_request_too_big_for_memory_is_refused():
    with pytest.raises(CreepageError, match=r"8,000\.0 GB.*spectrogram"):
        stockwell(np.zeros(1_000_000), 50_000)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"samples": [1, np.nan, 2]}, "Sample 1 is NaN"),
        ({"samples": np.ma.masked_equal([1, 2, 3], 2)}, "masked"),
        ({"samples": []}, "empty"),
        ({"samples": [1j, 2]}, "complex"),
        ({"samples": ["a", "b"]}, "numbers"),
        ({"samples": np.ones((2, 2, 9))}, "records × samples"),
        ({"samples": np.ones((9, 1))}, "records × samples"),
        ({"samples": np.ones((0, 9))}, "records × samples"),
        ({"samples": [[1, 2, 3], [1, 2, np.inf]]}, "Record 1: Sample 2 is NaN"),
        ({"samples": [[1], [1, 2]]}, "unequal length"),
        ({"rate": 0}, "sample rate"),
        ({"rate": np.nan}, "sample rate"),
        ({"rate": "50 kHz"}, "sample rate"),
        ({"fmax": 51}, "half the sample rate"),
        ({"fmin": -1}, "band"),
        ({"fmin": 30, "fmax": 20}, "band"),
        ({"fmin": 11, "fmax": 12}, "every 10 Hz"),
        ({"workers": 0}, "workers"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(CreepageError, match=message):
        stockwell(**{"samples": np.ones(10), "rate": 100} | change)


def test_float32_in_a_scopes_byte_order_stays_single():
    assert stockwell(np.ones(10, ">f4"), 100).values.dtype == np.complex64


def test_a_window_needs_a_width():
    with pytest.raises(CreepageError, match="no width"):
        Window(b=0)
