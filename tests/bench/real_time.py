"""A lab as a real one runs: on the wall clock, with no simulated hands, and a person's stand-in."""

import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import astuple

from instruments.clock import WallClock
from protocols.bench.control import Control
from protocols.engine.execution import execute
from protocols.prompts import PAUSE, Answer
from protocols.tasks import MeasureBeaker, Mount, SetVoltage
from tests.lab import Lab, quick_recipe

#: No wait is longer than a test can afford, and the room's climate will do.
BRIEF = {
    "drying": {"duration_h": 0},
    "climate": {"soak_min": 0, "tolerance_k": 10, "tolerance_pct": 30},
    "steady": {"interval_s": 0.2, "rms_tolerance_pct": 10, "harmonic_tolerance_pct": 10},
    "wash": {"stand_min": 0},
}


def brief_recipe(**tables):
    return quick_recipe(**{n: BRIEF.get(n, {}) | tables.get(n, {}) for n in BRIEF | tables})


#: It never settles, so it stays at 10 kV and keeps writing.
RESTLESS = brief_recipe(
    steady={"rms_tolerance_pct": 1e-9, "max_wait_s": 100, "keep_waveforms": True},
    voltage={"levels_kv": [10]},
)


def wait_for(condition, timeout_s=20):
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)
    return found


class StandIn:
    """Turns the variac by the readout. `on` maps a prompt's key to a function that may answer."""

    name = "stand-in"

    def __init__(self, lab, on):
        self._lab, self._on = lab, on

    def ask(self, prompt, waiting):
        lab, self.waiting = self._lab, waiting
        lab.prompts.append(prompt)
        typed = {field.name: field.default for field in prompt.fields}
        if action := self._on.get(prompt.key, lambda prompt: None)(prompt):
            return Answer(action, typed)
        if prompt.key == "fault":
            return Answer(PAUSE)
        for task in prompt.tasks:
            match task:
                case Mount():
                    lab.rig.mount(*astuple(task))
                case SetVoltage(watched=True):
                    self._turn_variac()
                case SetVoltage(kilovolts):
                    lab.rig.set_voltage(kilovolts)
                case MeasureBeaker():
                    lab.rig.wash(task.volume_ml, task.blank)
                    s_m, celsius = lab.rig.beaker()
                    shown = {"conductivity": f"{s_m} S/m", "temperature": f"{celsius} C"}
                    typed |= shown | {"compensation": "off"}
        return Answer(prompt.actions[0], typed)

    def dawdle(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.waiting()
            time.sleep(0.02)

    def _turn_variac(self):
        """It never answers: the recording has to start by itself."""
        lab, seen = self._lab, None
        while True:
            self.dawdle(0.02)
            status = lab.bench.status()
            if seen is None or status.measurement.number > seen + 1:
                seen = status.measurement.number
                short_kv = status.activity.band.target_kv - status.measurement.measured_kv
                if short_kv > 0.2:
                    lab.rig.set_voltage(lab.rig.voltage_kv + min(short_kv, 6))


class RealTimeLab(Lab):
    def __init__(self, folder, **bench):
        super().__init__(folder, clock=WallClock(), **bench)
        self.change_bench(simulation=None)
        self._engine = self._opened.enter_context(ThreadPoolExecutor(1))
        self._opened.callback(lambda: self.control.pause())

    def start(self, recipe=None, name="A1", **nameplate):
        return super().start(recipe or brief_recipe(), name, **nameplate)

    def begin(self, run, on=None, listener=lambda logged: None):
        """The run goes on in the background. The result is the future of its ending."""
        self.control, self.prompts = Control(), []
        self.operator = StandIn(self, on or {})
        bench = self._opened.enter_context(self.connect())
        self._opened.callback(self.control.pause)
        return self._engine.submit(
            execute, self.campaign, run, bench, self.operator, self.control, listener
        )

    @contextmanager
    def locked_database(self):
        with closing(sqlite3.connect(self.campaign.folder / "campaign.sqlite")) as other:
            other.execute("BEGIN EXCLUSIVE")
            yield

    @contextmanager
    def stalled_disk(self):
        """Whoever touches the campaign's connection waits."""
        with self.campaign.transaction():
            yield

    @contextmanager
    def hung_scope(self):
        with self.servers["scope"].lock:
            yield


@contextmanager
def hanging():
    """A function that blocks until the block ends, and an event that is set once it does."""
    entered, released = threading.Event(), threading.Event()

    def hang(*_):
        entered.set()
        released.wait(60)

    try:
        yield hang, entered
    finally:
        released.set()
