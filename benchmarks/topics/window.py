"""The window at 1366 × 768: its start, its frame time, and its longest stall while it works.

It needs a display, such as that of `xvfb-run -s "-screen 0 1366x768x24"`.
"""

import itertools
import os
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from app.window.application import destroy_window, open_window
from app.window.garbage import garbage_collected_between_events
from app.window.main_window import MainWindow
from app.window.pages.bench.live_plots import LivePlots
from app.window.plots.signal_view import PlotRecord
from app.window.plots.traces import PlotTrace
from benchmarks.measure import Row, in_process
from protocols.bench.acquisition import TREND_POINTS
from protocols.bench.status import CurrentPoint
from protocols.prompts import Answer, Prompt

#: A page counts as open once this table of it has rows.
TABLES = {"Coatings": "in_flight.classes", "Wash": "labels", "Dataset": "table"}
START = """
import os
import app.main
from app.window.launch import why_no_window
why_no_window()
from PySide6.QtWidgets import QApplication
from app.window.application import open_window
qt = QApplication([])
window = open_window(demo_seed={seed})
qt.processEvents()
os._exit(0)
"""


def rows(scratch: Path) -> Iterator[Row]:
    os.environ["CREEPAGE_HOME"] = str(scratch)
    for what, seed in (("first page", None), ("simulated bench", 0)):
        runs = [in_process("-c", START.format(seed=seed)) for _ in range(3)]
        yield Row("Start", "window", what, *min(runs))
    QApplication.instance() or QApplication([])
    for coatings in (28, 275):
        folder = scratch / f"campaign-{coatings}"
        in_process("-m", "app", "demo", "--headless", "--campaign", folder, "--coatings", coatings)
        with garbage_collected_between_events():
            window = open_window(folder, demo_seed=0)
            window.resize(1366, 768)
            if coatings == 28:
                yield from _live(window)
                yield from _long_files(window)
            yield from _working(window, scratch, f"{coatings} coatings")
            destroy_window(window)


def _until(done: Callable[[], object]) -> tuple[float, float]:
    """Run the event loop. Returns the time that took, and the longest that it was held up."""
    loop, start = QEventLoop(), time.perf_counter()
    last, longest = start, 0.0

    def beat() -> None:
        nonlocal last, longest
        now = time.perf_counter()
        last, longest = now, max(longest, now - last)
        if done():
            loop.quit()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    timer.stop()
    return last - start, longest


def _idle(seconds: float) -> None:
    end = time.perf_counter() + seconds
    _until(lambda: time.perf_counter() > end)


class _PaintWatcher(QObject):
    """Notes when each new spectrogram has been painted and handed to the screen."""

    def __init__(self, plots: LivePlots) -> None:
        super().__init__()
        self._plots, self._last = plots, None
        self.count, self.painted_at = 0, 0.0
        plots.signal.spectrogram.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and self._plots.shown is not self._last:
            self._last = self._plots.shown
            QTimer.singleShot(0, self._painted)
        return False

    def _painted(self) -> None:
        self.count, self.painted_at = self.count + 1, time.perf_counter()


class _Feed:
    """Stands in for the scope's thread: it publishes records that were taken beforehand."""

    def __init__(self, window: MainWindow, duration_s: float) -> None:
        self._bench = bench = window.workspace.connection.controller
        jobs = [bench.acquisition.record(duration_s, 50e3) for _ in range(8)]
        self._records = itertools.cycle([job.result() for job in jobs])

    def __call__(self) -> None:
        record, acquisition = next(self._records), self._bench.acquisition
        at = self._bench.clock.now() - record.raw.duration_s
        # With samples of its own, so that a record which is kept by mistake shows as memory.
        channels = tuple(replace(c, codes=c.codes.copy()) for c in record.waveform.channels)
        waveform = replace(record.waveform, channels=channels)
        acquisition.trend.append(CurrentPoint(at, record.metrics.rms_a))
        acquisition.latest = replace(record, at=at, waveform=waveform)


def _live(window: MainWindow) -> Iterator[Row]:
    plots, bench = window.page("Bench").plots, window.workspace.connection.controller
    watcher = _PaintWatcher(plots)
    _idle(1)
    with bench.acquisition.reserved():
        for duration_s, span in ((1.0, "Whole record"), (1.0, "10 cycles"), (0.2, "5 cycles")):
            feed, size = _Feed(window, duration_s), f"{span.lower()} of {duration_s:g} s records"
            for _ in range(TREND_POINTS):
                feed()
            plots.span.choose(span)
            _idle(0.3)
            delays = [_delay(feed, watcher) for _ in range(60)]
            yield Row(
                "Record to screen, 95th percentile", "window", size, np.quantile(delays, 0.95)
            )
            yield Row("One live frame", "window", size, _stream(feed, watcher, 300) / 300)
        for records, size in ((3_000, "first 3,000 records"), (33_000, "next 33,000 records")):
            seconds = _stream(feed, watcher, records)
            yield Row("Live mode, and memory at its end", "window", size, seconds, _resident_mb())


def _delay(feed: _Feed, watcher: _PaintWatcher) -> float:
    _idle(0.04 + 0.01 * random.random())
    count, start = watcher.count, time.perf_counter()
    feed()
    _until(lambda: watcher.count > count)
    return watcher.painted_at - start


def _stream(feed: _Feed, watcher: _PaintWatcher, frames: int) -> float:
    """Seconds to paint so many different records, with a newer one always waiting."""
    end = watcher.count + frames
    return _until(lambda: feed() or watcher.count >= end)[0]


def _resident_mb() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def _long_files(window: MainWindow) -> Iterator[Row]:
    signal = window.show_page("File").signal
    for samples in (1_000_000, 10_000_000):
        values = np.random.default_rng(0).normal(size=samples)
        signal.show_record(PlotRecord((PlotTrace("", values, 50_000),)))
        yield Row(
            "Waveform and spectrogram",
            "window",
            f"{samples:,} samples",
            _until(lambda: not signal.busy)[0],
        )
        zooms = []
        for share in np.geomspace(0.7, 1e-4, 12):
            start = time.perf_counter()
            signal.waveform.view.setXRange(1, 1 + share * samples / 50_000, padding=0)
            _until(lambda: not signal.busy)
            zooms.append(time.perf_counter() - start)
        yield Row("Slowest of 12 zooms", "window", f"{samples:,} samples", max(zooms))


def _working(window: MainWindow, scratch: Path, size: str) -> Iterator[Row]:
    workspace = window.workspace
    campaign, runner = workspace.campaign, workspace.runner

    def timed(work: str, done: Callable[[], object]) -> Iterator[Row]:
        seconds, stall = _until(done)
        yield Row(work, "window", size, seconds)
        yield Row("… its longest stall", "window", size, stall)

    def job(title: str, work: Callable[..., object]) -> Iterator[Row]:
        workspace.jobs.start(title, work, lambda result: None)
        return timed(title, lambda: not workspace.jobs.busy)

    for name, table_of in TABLES.items():
        start, page = time.perf_counter(), window.show_page(name)
        table = attrgetter(table_of)(page)
        _until(table.model().rowCount)
        yield Row(f"Open the {name} page", "window", size, time.perf_counter() - start)
    _until(lambda: "Measuring" not in page.count.text())

    bench = window.show_page("Bench")
    _idle(0.3)

    def answer(prompt: Prompt | None) -> None:
        if prompt:
            typed = {field.name: field.default for field in prompt.fields}
            runner.answer(prompt, Answer(prompt.actions[0], typed))

    runner.prompted.connect(answer)
    _until(bench.new_test.go.isEnabled)
    bench.new_test.go.click()
    _until(lambda: runner.active)
    yield from timed("A simulated test, paced for watching", lambda: not runner.active)
    _idle(0.5)

    out = scratch / size
    out.mkdir()
    yield from job("Export to .h5", lambda progress: _export(campaign, out / "set.h5", progress))
    yield from job("Report", lambda progress: _report(campaign, out / "all.pdf", progress))
    yield from job(
        "Train the default model", lambda progress: _train(campaign, out / "m.h5", progress)
    )
    yield from job("Score every usual method twice", lambda progress: _evaluate(campaign, progress))
    samples = 100_000 if size.startswith("28 ") else 1_000_000
    times = np.arange(samples) / 50_000
    np.savetxt(
        out / "scope.csv",
        np.c_[times, np.sin(314.2 * times)],
        "%.6e",
        ",",
        header="s,CH1 (V)",
        comments="",
    )
    size = f"{samples:,} rows"
    yield from job(
        "Import a CSV", lambda progress: _import(workspace.writer, out / "scope.csv", progress)
    )


# These import what they need on the worker's thread, as the pages do.
def _export(campaign, path, progress):
    from creepage.exporting.export import export

    export(campaign, path, progress=progress)


def _report(campaign, path, progress):
    from app.report.issuing import write_report

    write_report(campaign, path, progress=progress)


def _train(campaign, path, progress):
    from creepage.prediction.severity.training import train

    train(campaign, path, progress=progress)


def _evaluate(campaign, progress):
    from creepage.prediction.severity.study import evaluate

    evaluate(campaign, repeats=2, progress=progress)


def _import(campaign, path, progress):
    from creepage.importing.file_list import FileRow
    from creepage.importing.files import import_files
    from creepage.importing.scope_file import Wiring

    row = FileRow(
        file=path, specimen="B", coating="1", voltage_kv=10, wiring=Wiring(shunt_ohm=10e3)
    )
    import_files(campaign, [row], progress=progress)
