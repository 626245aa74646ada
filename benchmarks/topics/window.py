"""The window at 1366 × 768: its start, its frame time, and its longest stall while it works.

It needs a display, such as that of `xvfb-run -s "-screen 0 1366x768x24"`.
"""

import itertools
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from protocols.bench.display import Frame
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from app.window.application import open_window
from app.window.main_window import MainWindow
from app.window.plots.traces import PlotTrace
from benchmarks.measure import Row, in_process
from creepage.analysis.metrics import measure
from creepage.campaign.records import Capture
from protocols.prompts import Answer, Prompt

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
    qt = QApplication.instance() or QApplication([])
    for coatings in (28, 275):
        folder = scratch / f"campaign-{coatings}"
        in_process("-m", "app", "demo", "--headless", "--campaign", folder, "--coatings", coatings)
        window = open_window(folder, demo_seed=0)
        window.resize(1366, 768)
        if coatings == 28:
            yield from _drawing(window)
        yield from _working(window, scratch, f"{coatings} coatings")
        window.close()
        window.deleteLater()
        qt.processEvents()


def _until(done: Callable[[], object]) -> tuple[float, float]:
    """Run the event loop. Returns the time that took, and the longest that it was held up."""
    loop, beats = QEventLoop(), [time.perf_counter()]

    def beat() -> None:
        beats.append(time.perf_counter())
        if done():
            loop.quit()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    timer.stop()
    return beats[-1] - beats[0], float(np.diff(beats).max())


def _idle(seconds: float) -> None:
    end = time.perf_counter() + seconds
    _until(lambda: time.perf_counter() > end)


class _PaintCounter(QObject):
    """Counts the different spectrograms that reach the screen."""

    def __init__(self, plot: object) -> None:
        super().__init__()
        self.plot, self.last, self.count = plot, None, 0
        plot.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and self.plot.picture is not self.last:
            self.last, self.count = self.plot.picture, self.count + 1
        return False


def _drawing(window: MainWindow) -> Iterator[Row]:
    campaign, plots = window.workspace.campaign, window.page("Bench").plots
    waveforms = map(campaign.waveform, campaign.all(Capture, coating="C0002", voltage_kv=11) * 2)
    frames = itertools.cycle([(each, measure(each)) for each in waveforms])
    display, counter = window.workspace.runner.display, _PaintCounter(plots.signal.spectrogram)

    def feed() -> bool:
        display.frame = frame = Frame(*next(frames), time.time(), 11)
        display.rms_trend.append((frame.at, frame.metrics.rms_a))
        return counter.count >= 300

    for zoomed, size in ((True, "10 cycles of 1 s records"), (False, "whole 1 s records")):
        plots.zoom.setChecked(zoomed)
        counter.count = 0
        yield Row("One live frame", "window", size, _until(feed)[0] / 300)
    display.rms_trend.clear()
    display.rms_trend.extend((time.time() - ago, 1e-3 + ago % 7e-4) for ago in range(6_000, 0, -1))
    counter.count = 0
    yield Row("One live frame", "window", "with 100 minutes of trend", _until(feed)[0] / 300)
    display.frame = None

    signal = window.show_page("File").signal
    for samples in (1_000_000, 10_000_000):
        values = np.random.default_rng(0).normal(size=samples)
        signal.show_signal(PlotTrace("", values, 50_000), "Current", "mA")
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

    for name in ("Coatings", "Wash", "Dataset"):
        start, page = time.perf_counter(), window.show_page(name)
        table = getattr(page, {"Coatings": "classes", "Wash": "labels", "Dataset": "table"}[name])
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
    bench.new_test.go.click()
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
    from app.report.document import write_report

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
