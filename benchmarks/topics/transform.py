"""The Stockwell transform, the spectrogram and the metrics."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, best_time, in_library
from creepage import spectrogram, stockwell
from creepage.analysis.cycles import analysis_record
from creepage.analysis.metrics import measure
from creepage.analysis.spectrogram import ZoomableSpectrogram, cross_spectrogram
from creepage.waveform import CURRENT, VOLTAGE, Channel, Waveform

RATE, FMIN, FMAX = 50_000, 25, 2_500
Peer = tuple[str, Callable[[], object]] | None


def rows(scratch: Path) -> Iterator[Row]:
    yield from _short()
    yield from _full()
    yield from _frames()
    yield from _long()
    for count in (50_000, 500_000):
        channels = Channel(CURRENT, "A", _record(count)), Channel(VOLTAGE, "V", _record(count))
        waveform, size = Waveform(channels, 1 / RATE), f"2 × {count:,} samples"
        yield in_library("Metrics", size, partial(measure, waveform))
        yield in_library("Analysis record", size, partial(analysis_record, waveform))


def _short() -> Iterator[Row]:
    for count in (32, 64, 128, 256, 1_000, 1_009, 2_500):
        samples = _record(count)
        for band, fmax in (("all rows", RATE // 2), ("to 2.5 kHz", FMAX)):
            ours, peer = partial(stockwell, samples, RATE, fmax=fmax), _whole_peer(samples, fmax)
            yield in_library("Short record", f"{count:,} samples, {band}", ours, peer, repeats=200)
    records = np.tile(_record(1_000), (500, 1))
    for band, fmax in (("all rows", RATE // 2), ("to 2.5 kHz", FMAX)):
        ours, peer = partial(stockwell, records, RATE, fmax=fmax), _whole_peer(records, fmax)
        row = in_library("Batch", f"500 × 1,000 samples, {band}", ours, peer, repeats=2)
        # A virtual machine is slow to hand out gigabytes that it has not used just before.
        yield replace(row, seconds=best_time(ours, 3))


def _full() -> Iterator[Row]:
    double, size = _record(20_000), "0.4 s to 2.5 kHz"
    for precision, samples in (("double", double), ("single", double.astype(np.float32))):
        work, ours = f"Full transform, {precision}", partial(stockwell, samples, RATE, fmax=FMAX)
        yield in_library(work, size, ours, _whole_peer(double), repeats=15)
        yield in_library(f"{work}, one thread", size, partial(ours, workers=1), _whole_peer(double))
        write = partial(np.full, (1_001, len(samples)), 1j, np.result_type(samples, np.complex64))
        yield in_library(f"Merely writing the output, {precision}, one thread", size, write)
    ours = partial(stockwell, double, RATE, fmax=FMAX)
    yield in_library("Full transform, double", size, ours, _mne(double))
    for count, size in (
        (20_011, "20,011 samples (prime)"),
        (64_000, "1.28 s: ten times the values"),
    ):
        samples = _record(count)
        ours = partial(stockwell, samples, RATE, fmax=FMAX)
        yield in_library("Full transform, double", size, ours, _whole_peer(samples), repeats=3)


def _frames() -> Iterator[Row]:
    for count, size in ((50_000, "1 s"), (49_999, "49,999 samples (prime)"), (500_000, "10 s")):
        samples = _record(count)
        ours = partial(spectrogram, samples, RATE, FMIN, FMAX)
        # A millisecond needs many more tries than the peer's half second to show its best.
        seconds = best_time(ours, 100)
        row = in_library("Frame of 256 × 1000", size, ours, _row_peer(samples), repeats=2)
        yield replace(row, seconds=seconds)
    samples = _record(50_000)
    yield in_library("Cross frame", "1 s", partial(cross_spectrogram, samples, samples, RATE))


def _long() -> Iterator[Row]:
    samples, size = _record(10_000_019), "10,000,019 samples (prime)"
    yield in_library("Spectrogram", size, partial(spectrogram, samples, RATE), repeats=2)
    yield in_library(
        "Overview for zooming", size, partial(ZoomableSpectrogram, samples, RATE), repeats=2
    )
    kept = ZoomableSpectrogram(samples, RATE)
    # Every width is new, so no plan is cached.
    zooms = [partial(kept.view, 1, 1 + width) for width in np.geomspace(0.001, 199, 40)]
    yield Row("Slowest of 40 zooms", "library", size, max(best_time(zoom, 1) for zoom in zooms))


def _record(count: int) -> np.ndarray:
    mains = np.sin(2 * np.pi * 50.02 * np.arange(count) / RATE)
    return mains + 0.3 * mains**9 + np.random.default_rng(0).normal(0, 0.02, count)


def _whole_peer(samples: np.ndarray, fmax: int = FMAX) -> Peer:
    """It takes a batch one record at a time, and is spared the cost of keeping the results."""
    if not find_spec("stockwell"):
        return None
    from stockwell import st

    records, top = list(np.atleast_2d(samples)), samples.shape[-1] * fmax // RATE
    return "stockwell", lambda: [st.st(record, 0, top).shape for record in records]


def _row_peer(samples: np.ndarray) -> Peer:
    if not find_spec("stockwell"):
        return None
    from stockwell import st

    bins = [round(hz * len(samples) / RATE) for hz in np.linspace(FMIN, FMAX, 256)]
    return "stockwell", lambda: [st.st(samples, row, row).shape for row in bins]


def _mne(samples: np.ndarray) -> Peer:
    if not find_spec("mne"):
        return None
    from mne.time_frequency import tfr_array_stockwell

    options = {"fmin": 0, "fmax": FMAX, "n_fft": len(samples), "verbose": False}
    return "MNE, power only", partial(tfr_array_stockwell, samples[None, None], RATE, **options)
