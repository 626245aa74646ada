"""How soon the source is commanded off, and how old the readouts are, on the wall clock (POSIX)."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from pathlib import Path

from app.signals import stop_on_signals
from benchmarks.measure import Row
from creepage.campaign.records import Capture
from creepage.overvoltage import OvervoltageRating
from protocols.journal.events import Ending
from protocols.prompts import Answer, Prompt
from tests.bench.real_time import RESTLESS, RealTimeLab, brief_recipe, wait_for

OBSTACLES = {
    "nothing in the way": "",
    "database locked": "locked_database",
    "disk stalled": "stalled_disk",
    "scope hung": "hung_scope",
}


def _run_out(lab: RealTimeLab) -> None:
    """Make the limit end at this moment."""
    supervisor = lab.bench.supervisor
    spent_s = supervisor.status().overvoltage_s
    supervisor.rerate(OvervoltageRating(9, [[11, spent_s]]))


CAUSES: dict[str, Callable[[RealTimeLab], object]] = {
    "Pause": lambda lab: lab.control.pause(),
    "Ctrl-C": lambda lab: os.kill(os.getpid(), signal.SIGINT),
    "A hang-up": lambda lab: os.kill(os.getpid(), signal.SIGHUP),
    "The overvoltage limit": _run_out,
}


def _time_to_off(folder: Path, cause: Callable[[RealTimeLab], object], obstacle: str) -> float:
    with (
        closing(RealTimeLab(folder, source="keysight-ac6800")) as lab,
        stop_on_signals(lambda: lab.control.pause()),
    ):
        ending = lab.begin(lab.start(RESTLESS))
        wait_for(lambda: lab.campaign.find(Capture))
        with getattr(lab, obstacle)() if obstacle else nullcontext():
            time.sleep(0.7)
            start = time.perf_counter()
            cause(lab)
            wait_for(lambda: lab.rig.voltage_kv == 0)
            seconds = time.perf_counter() - start
        ending.result(60)
    return seconds


def _oldest_readout(folder: Path) -> float:
    """Through a whole test with a manual source, with a second's wait at each prompt."""
    ages = []
    with closing(RealTimeLab(folder)) as lab:

        def sample(waiting: Callable[[], None]) -> None:
            waiting()
            status = lab.bench.status()
            ages.append(status.now - status.measurement.ended_at)

        ending = lab.begin(lab.start(brief_recipe(record={"duration_s": 1})))
        ask = lab.operator.ask

        def slowly(prompt: Prompt, waiting: Callable[[], None]) -> Answer:
            for _ in range(50):
                sample(waiting)
                time.sleep(0.02)
            return ask(prompt, lambda: sample(waiting))

        lab.operator.ask = slowly
        assert ending.result(300) is Ending.FINISHED
    return max(ages)


def rows(scratch: Path) -> Iterator[Row]:
    for number, (name, cause) in enumerate(CAUSES.items()):
        for size, obstacle in OBSTACLES.items():
            seconds = _time_to_off(scratch / f"{number}-{obstacle}", cause, obstacle)
            yield Row(f"{name}, until the source is off", "library", size, seconds)
    oldest_s = _oldest_readout(scratch / "ages")
    yield Row("Oldest readout at any prompt", "library", "a whole test", oldest_s)
