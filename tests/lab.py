"""A simulated lab for tests: a campaign, a bench on loopback, and an operator who can be told."""

from contextlib import ExitStack
from unittest.mock import patch

import pytest

from calibration.readings import typed_reading
from calibration.wash import WashInputs
from creepage import open_campaign
from creepage.campaign.records import Capture, Purpose, Status, Wash
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.fast_clock import FastClock
from protocols.bench.control import Control
from protocols.bench.controller import BenchController
from protocols.demo import ScriptedOperator
from protocols.engine.execution import execute, start_run
from protocols.engine.position import Position
from protocols.engine.step_control import StepRequests
from protocols.exposures import start_exposure
from protocols.journal.events import Faulted
from protocols.journal.history import History
from protocols.prompts import Answer
from protocols.recipes.recipe import Recipe, load_recipe
from protocols.specimens import find_specimen, register_specimen, specimen_fields
from protocols.technician import with_nameplate
from protocols.washing import wash_coating


class Crash(BaseException):
    pass


def recipe_with(name="arrester", **tables):
    data = load_recipe(name).model_dump()
    for table, changes in tables.items():
        data[table] |= changes
    return Recipe.model_validate(data)


def flashing_recipe():
    """An insulator that flashes over within a second or two."""
    return recipe_with(
        "insulator-a",
        slurry={"nacl_g": 40},
        voltage={"levels_kv": [10]},
        drying={"duration_h": 0},
        record={"min_rate_hz": 10_000, "duration_s": 0.2},
    )


def quick_recipe(**tables):
    """The arrester recipe with short records, and little kept besides its captures."""
    quick = {
        "drying": {"log_every_min": 240},
        "climate": {"soak_min": 1},
        "record": {"duration_s": 0.2},
        "steady": {"records": 2, "max_wait_s": 6, "keep_waveforms": False},
    }
    return recipe_with(
        **{name: quick.get(name, {}) | tables.get(name, {}) for name in quick | tables}
    )


class Operator(ScriptedOperator):
    """`on` maps a prompt's key to a function, which may act and may return an action or values."""

    def __init__(self, simulated, bench, on):
        super().__init__(simulated, bench)
        self.on, self.prompts = on, []

    def ask(self, prompt, waiting):
        self.prompts.append(prompt)
        self.waiting = waiting
        chosen = self.on.get(prompt.key, lambda prompt: None)(prompt)
        defaults = {field.name: field.default for field in prompt.fields}
        if isinstance(chosen, str):
            return Answer(chosen, defaults)
        if isinstance(chosen, dict):
            return Answer(prompt.actions[0], defaults | chosen)
        return super().ask(prompt, waiting)


class Lab:
    """Its clock does not flow unless it is given one that does."""

    def __init__(self, folder, **bench):
        self._opened = ExitStack()
        self.campaign = self._opened.enter_context(open_campaign(folder, write=True))
        # Syncing matters only in a power cut, and would take half of these tests' time.
        self.campaign.query("PRAGMA synchronous = OFF")
        bench.setdefault("clock", FastClock(flows=False))
        self.simulated = self._opened.enter_context(SimulatedBench(**bench))
        self.rig, self.servers = self.simulated.rig, self.simulated.servers
        self.clock = self.rig.clock
        if source := self.simulated.bench.source:
            source.ramp_kv_s = 10
        self.control, self.prompts, self.bench = Control(), [], None
        #: The text of the latest fault.
        self.problem = ""

    def close(self):
        self._opened.close()

    def connect(self, **options):
        self.bench = BenchController(self.simulated.bench, **options)
        return self.bench

    def start(self, recipe=None, name="A1", **nameplate):
        recipe = recipe or quick_recipe()
        specimen = self.register(recipe, name, **nameplate)
        with self.connect(looking=False) as bench:
            return start_run(self.campaign, recipe, bench, specimen, "day shift")

    def expose(self, recipe, names):
        """`names` are by position."""
        specimens = {at: self.register(recipe, name) for at, name in names.items()}
        with self.connect(looking=False) as bench:
            return start_exposure(self.campaign, recipe, bench, specimens, "day shift")

    def register(self, recipe, name, **nameplate):
        fields = with_nameplate(specimen_fields(recipe, find_specimen(self.campaign, name)))
        typed = {field.name: field.default for field in fields} | nameplate
        stamp = {"operator": "day shift", "at": self.clock.now(), "simulated": True}
        return register_specimen(self.campaign, recipe, name, typed, **stamp)

    def work(self, run, on=None, listener=lambda logged: None):
        """One session, on a connection of its own."""

        def listen(logged):
            if isinstance(logged.event, Faulted):
                self.problem = logged.event.text
            listener(logged)

        self.control, self.problem, self.refusals = Control(), "", []
        requests = self.requests = StepRequests(self.refusals.append)
        with self.connect() as bench:
            operator = self.operator = Operator(self.simulated, bench, on or {})
            self.prompts = operator.prompts
            return execute(
                self.campaign, run, bench, operator, self.control, listen, None, requests
            )

    def crash_before_the_verdict(self, run, listener=lambda logged: None):
        """The record that ends a specimen's test is stored, and the end itself is not."""
        with patch.object(Position, "finish", side_effect=Crash), pytest.raises(Crash):
            self.work(run, listener=listener)

    @property
    def state(self):
        return self.bench.status().voltage.state

    def change_bench(self, **settings):
        self.simulated.bench = self.simulated.bench.model_copy(update=settings)

    def wash_by_hand(self, run):
        """As the Wash page does, outside the run."""
        inputs = WashInputs.simple(typed_reading("700 uS/cm", "20 C", "off"), 100, 500)
        coating = History(self.campaign, run).coating
        wash_coating(self.campaign, coating, inputs, operator="day shift", at=self.clock.now())

    def pause_at(self, kind, step):
        """A listener that asks for a pause when this is written to the journal."""
        return lambda logged: is_at(logged, kind, step) and self.control.pause()

    @property
    def asked(self):
        return [prompt.key for prompt in self.prompts]

    def texts(self, run, kind):
        return [logged.event.text for logged in History(self.campaign, run).all(kind)]

    def tests(self, status=Status.ACCEPTED, **equal):
        return self.campaign.all(Capture, purpose=Purpose.TEST, status=status, **equal)

    def label(self, run):
        return self.campaign.find(Wash, coating=History(self.campaign, run).coating)


def is_at(logged, kind, step):
    return isinstance(logged.event, kind) and logged.step == step


def spoil(lab, change):
    """Alter what reaches the scope, until the returned function is called."""
    simulator = lab.servers["scope"].simulator
    true = simulator._inputs
    simulator._inputs = lambda *record: change(true(*record))
    return lambda prompt: setattr(simulator, "_inputs", true)
