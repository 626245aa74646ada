"""A long test on the wall clock, fed by a simulated digitizer in another process.

    python -m benchmarks.streaming --seconds 600 --window
    python -m benchmarks.streaming --seconds 60 --highest-rate

The window needs a display, such as that of `xvfb-run -s "-screen 0 1366x768x24"`.
"""

import argparse
import os
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.planted import CALM_S, planted_bench, planted_peaks_ma
from creepage.campaign.records import Run
from creepage.campaign.store import Campaign, open_campaign
from creepage.errors import CreepageError
from instruments.bench import Bench, save_bench
from instruments.digitizers.settings import MOST_SAMPLES_S
from protocols.bench.controller import BenchController
from protocols.engine.execution import execute
from protocols.engine.exposure_course import exposure_course
from protocols.exposures import start_exposure
from protocols.prompts import Answer, Prompt
from protocols.recipes.recipe import Recipe, load_recipe
from protocols.specimens import register_specimen, specimen_fields
from protocols.tasks import SetVoltage

WATCH_S = 0.25
#: Buffers hide a shortfall for a while. So the analysis must not fall further behind.
MOST_LAG_S = 2.0
#: Which part each thread works for. Those that Python did not start are gRPC's.
PARTS = {"stream": "acquisition", "acquisition": "acquisition", "": "acquisition"}
PARTS |= {"engine": "engine", "storage": "storage", "watch": "this benchmark"}
RECORDING, REST = ("acquisition", "engine", "storage"), "the window and the rest"


@dataclass(frozen=True)
class Sample:
    wall_s: float
    #: How far the analysis has got.
    test_s: float
    processor_s: dict[str, float]
    resident_mb: float


@dataclass(frozen=True)
class Trial:
    rate_hz: float
    positions: int
    lost_s: float
    #: By position and by bin.
    planted: list[list[int]]
    counted: list[list[int]]
    samples: list[Sample]

    @property
    def lag_s(self) -> float:
        first, last = self.samples[0], self.samples[-1]
        return (last.wall_s - first.wall_s) - (last.test_s - first.test_s)

    @property
    def holds(self) -> bool:
        return not self.lost_s and self.planted == self.counted and self.lag_s < MOST_LAG_S

    def lines(self) -> Iterator[str]:
        first, last = self.samples[0], self.samples[-1]
        wall_s = last.wall_s - first.wall_s
        share = {
            part: (last.processor_s[part] - first.processor_s[part]) / wall_s
            for part in (*RECORDING, REST)
        }
        verdict = "holds" if self.holds else "DOES NOT HOLD"
        yield f"{self.positions + 1} channels at {self.rate_hz / 1e3:g} kS/s: {verdict}"
        yield f"  Samples lost on each channel: {round(self.lost_s * self.rate_hz):,}"
        wrong = int(np.count_nonzero(np.subtract(self.planted, self.counted)))
        yield (
            f"  Surges: {np.sum(self.planted):,} planted, {np.sum(self.counted):,} counted;"
            f" {wrong} of {np.size(self.planted)} bins differ"
        )
        yield f"  The analysis fell behind by {max(self.lag_s, 0):.1f} s in {wall_s:.0f} s"
        parts = ", ".join(f"{part} {share[part]:.1%}" for part in RECORDING)
        together = sum(share[part] for part in RECORDING)
        yield f"  Of one core: {together:.1%} ({parts}), and {share[REST]:.1%} for {REST}"
        fifths = np.array_split([sample.resident_mb for sample in self.samples], 5)
        yield "  Most memory in each fifth, MB: " + ", ".join(f"{max(mb):.0f}" for mb in fifths)


class Operator:
    """It takes the way forward, and turns the variac."""

    name = "benchmark"

    def __init__(self, variac: Any) -> None:
        self._variac = variac

    def ask(self, prompt: Prompt, waiting: Callable[[], None] = lambda: None) -> Answer:
        if prompt.key == "fault":
            raise CreepageError(prompt.text)
        for task in prompt.tasks:
            if isinstance(task, SetVoltage):
                self._variac.value = task.kilovolts
        return Answer(prompt.actions[0], {field.name: field.default for field in prompt.fields})


@contextmanager
def watching(bench: BenchController, samples: list[Sample]) -> Iterator[None]:
    """Take samples for as long as the test's time counts."""
    done, process = threading.Event(), psutil.Process()
    threads: dict[int, tuple[str, float]] = {}

    def watch() -> None:
        while not done.wait(WATCH_S):
            exposure = bench.activity and bench.activity.exposure
            if not (exposure and exposure.is_counting) or (
                samples and samples[-1].test_s == exposure.time_s
            ):
                continue
            names = {thread.native_id: thread.name for thread in threading.enumerate()}
            for each in process.threads():
                part = PARTS.get(names.get(each.id, ""), REST)
                if each.id not in names and _is_of_qt(each.id):
                    part = REST
                threads[each.id] = (part, each.user_time + each.system_time)
            used_s = defaultdict[str, float](float)
            for part, seconds in threads.values():
                used_s[part] += seconds
            resident_mb = process.memory_info().rss / 1e6
            samples.append(Sample(time.monotonic(), exposure.time_s, used_s, resident_mb))

    thread = threading.Thread(target=watch, name="watch")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _is_of_qt(thread: int) -> bool:
    """On Linux, a thread can be asked for its name as a process can."""
    try:
        return psutil.Process(thread).name().startswith(("Q", "Thread (pooled)"))
    except psutil.Error:
        return False


def start(campaign: Campaign, recipe: Recipe, bench: BenchController) -> Run:
    bench.identify()
    typed = {field.name: field.default for field in specimen_fields(recipe, None)}
    stamp: dict[str, Any] = {"at": time.time(), "operator": Operator.name, "simulated": True}
    specimens = {
        position: register_specimen(campaign, recipe, f"P{position}", typed, **stamp)
        for position in range(1, bench.settings.position_count + 1)
    }
    return start_exposure(campaign, recipe, bench, specimens, Operator.name)[0]


def in_terminal(folder: Path, settings: Bench, recipe: Recipe, operator: Operator) -> list[Sample]:
    samples: list[Sample] = []
    thread = threading.current_thread()
    with open_campaign(folder, write=True) as campaign, BenchController(settings) as bench:
        run, name = start(campaign, recipe, bench), thread.name
        thread.name = "engine"
        with watching(bench, samples):
            execute(campaign, run, bench, operator)
        thread.name = name
    return samples


def in_window(folder: Path, settings: Bench, recipe: Recipe, operator: Operator) -> list[Sample]:
    from PySide6.QtCore import QEventLoop
    from PySide6.QtWidgets import QApplication

    from app.window.application import destroy_window, open_window
    from app.window.garbage import garbage_collected_between_events
    from app.window.starting import start_new

    samples: list[Sample] = []
    QApplication.instance() or QApplication([])
    save_bench(bench_file := folder.with_name("bench.toml"), settings)
    with garbage_collected_between_events():
        window, loop = open_window(folder), QEventLoop()
        window.resize(1366, 768)
        workspace, runner = window.workspace, window.workspace.runner
        workspace.use_bench_file(bench_file)
        workspace.wants_page.emit("Bench")

        def answer(prompt: Prompt | None) -> None:
            if prompt and prompt.key == "fault":
                print(prompt.text)
                runner.pause()
            elif prompt:
                runner.answer(prompt, operator.ask(prompt))

        def refused(why: str) -> None:
            print(why)
            loop.quit()

        runner.prompted.connect(answer)
        runner.stopped.connect(loop.quit)
        with watching(workspace.connect_bench(), samples):
            start_new(workspace, recipe, partial(start, workspace.writer, recipe), refused)
            loop.exec()
        destroy_window(window)
    return samples


def trial(options: argparse.Namespace, rate_hz: float) -> Trial:
    seconds, positions = options.seconds, options.channels - 1
    recipe = load_recipe("inclined-plane").changed(
        "long_test", duration_h=seconds / 3600, wet_first_min=0, keep_everything=options.everything
    )
    recipe = recipe.changed("record", min_rate_hz=min(recipe.record.min_rate_hz, rate_hz))
    choices = {"digitizer": options.digitizer, "positions": positions, "rate_hz": rate_hz}
    with (
        tempfile.TemporaryDirectory() as scratch,
        planted_bench(seconds, **choices) as (settings, variac),
    ):
        os.environ["CREEPAGE_HOME"], folder = scratch, Path(scratch) / "campaign"
        carry_out = in_window if options.window else in_terminal
        samples = carry_out(folder, settings, recipe, Operator(variac))
        if len(samples) < 5:
            raise CreepageError("The test did not get under way.")
        with open_campaign(folder) as campaign:
            course = exposure_course(campaign, campaign.all(Run)[0].id)
    assert recipe.long_test is not None
    edges_ma = [*recipe.long_test.surge_bins_ma, np.inf]
    peaks_ma = planted_peaks_ma(positions, seconds)
    return Trial(
        rate_hz,
        positions,
        lost_s=sum(gap.duration_s for gap in course.gaps),
        planted=[np.histogram(row, edges_ma)[0].tolist() for row in peaks_ma],
        counted=[list(position.totals["surges_seen"]) for position in course.positions],
        samples=samples,
    )


def holds(options: argparse.Namespace, rate_hz: float) -> bool:
    try:
        found = trial(options, rate_hz)
    except CreepageError as error:
        print(f"{rate_hz / 1e3:g} kS/s: DOES NOT HOLD. {error}", flush=True)
        return False
    print(*found.lines(), sep="\n", flush=True)
    return found.holds


def highest_rate(options: argparse.Namespace) -> float:
    """It doubles the rate up to the bench file's limit, and then closes in to a fifth."""
    most_hz = min(MOST_SAMPLES_S // options.channels, 1e6)
    held_hz, failed_hz, rate_hz = 0.0, np.inf, options.rate
    while True:
        if holds(options, rate_hz):
            held_hz = rate_hz
        else:
            failed_hz = rate_hz
        if not held_hz or held_hz == most_hz or failed_hz <= 1.2 * held_hz:
            return held_hz
        rate_hz = min(2 * held_hz, round((held_hz + failed_hz) / 2, -2), most_hz)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=600, help="under voltage")
    parser.add_argument("--channels", type=int, default=16, help="the voltage included")
    parser.add_argument("--rate", type=float, default=50e3, help="samples a second on each")
    parser.add_argument("--digitizer", default="ni-daqmx")
    parser.add_argument("--window", action="store_true", help="run the test from the window")
    parser.add_argument("--everything", action="store_true", help="keep every sample")
    parser.add_argument("--highest-rate", action="store_true", help="search, from --rate up")
    options = parser.parse_args()
    if options.seconds < 3 * CALM_S:
        parser.error(f"--seconds must be at least {3 * CALM_S:g}")
    if options.highest_rate:
        print(f"The highest rate that held: {highest_rate(options) / 1e3:g} kS/s")
    else:
        raise SystemExit(not holds(options, options.rate))


if __name__ == "__main__":
    main()
