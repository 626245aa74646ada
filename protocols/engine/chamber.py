"""The climate round the specimen: setting it, and waiting until it is measured."""

from creepage.errors import CreepageError
from creepage.units import parse_quantity, require_between
from instruments.roles import Climate
from protocols.bench.control import RunFault
from protocols.bench.status import ClimateReading
from protocols.engine.context import IDLE_CLIMATE_EVERY_S, StepContext
from protocols.journal.events import Faulted
from protocols.journal.history import DryingRun, History, drying_runs
from protocols.prompts import PAUSE, Answer, Field, Prompt
from protocols.recipes.recipe import (
    CELSIUS_RANGE,
    LEAST_HUMIDITY_PCT,
    ClimateTarget,
    Recipe,
    TestClimate,
)
from protocols.tasks import ReadClimate, SetClimate
from protocols.wording import describe_climate, span

WATCHED_EVERY_S = 10.0
CLIMATE_FIELDS = (
    Field("temperature", "Measured temperature", hint="28 C", unit="°C"),
    Field("humidity", "Measured humidity", hint="70 %", unit="%"),
)


def within(climate: Climate, target: ClimateTarget, wanted: TestClimate) -> bool:
    return (
        abs(climate.temperature_c - target[0]) <= wanted.tolerance_k
        and abs(climate.humidity_pct - target[1]) <= wanted.tolerance_pct
    )


def parse_climate(temperature: str, humidity: str) -> ClimateTarget:
    temperature_c = parse_quantity(temperature, "degC", "temperature")
    humidity_pct = parse_quantity(humidity, "percent", "humidity")
    if not 0 <= humidity_pct <= 100 or not -80 <= temperature_c <= 200:
        raise CreepageError(
            f"A chamber cannot be at {describe_climate(temperature_c, humidity_pct)}."
        )
    return temperature_c, humidity_pct


def parse_target(temperature: str, humidity: str) -> ClimateTarget:
    """A set point given by hand has the limits of a recipe's."""
    temperature_c, humidity_pct = parse_climate(temperature, humidity)
    require_between(temperature_c, *CELSIUS_RANGE, "°C", "The chamber's temperature")
    require_between(humidity_pct, LEAST_HUMIDITY_PCT, 100, "%", "The chamber's humidity")
    return temperature_c, humidity_pct


def interruption(drying: list[DryingRun], target: ClimateTarget) -> str:
    """Whose drying this climate would interrupt, in words; empty if nobody's."""
    if names := ", ".join(each.run.specimen for each in drying if each.climate != target):
        return (
            f"Still drying in this chamber: {names}. Going to {describe_climate(*target)}"
            " interrupts that, and will be noted in their records."
        )
    return ""


class ChamberWatch:
    def __init__(self, context: StepContext, history: History, recipe: Recipe) -> None:
        self._context, self._history, self._wanted = context, history, recipe.climate
        self._monitor = context.bench.climate
        #: While it is set, an alarm or a stop of the chamber stops the run.
        self._target: ClimateTarget | None = None
        self._silent = False
        self._right_since: float | None = None
        self._seen: ClimateReading | None = None
        context.watchers.append(self._watch)

    @property
    def recent(self) -> Climate | None:
        """The latest reading, unless it is too old to be stored with a capture."""
        latest = self._monitor.latest
        return latest.climate if latest and not latest.is_old(self._context.clock.now()) else None

    def hold(self, target: ClimateTarget) -> None:
        context, cause = self._context, f"for specimen {self._history.run.specimen}"
        if target != self._target:
            self.release()
        if self._monitor.manual:
            text = f"Set the chamber to {describe_climate(*target)}."
            context.ask(Prompt("set-chamber", text, ("Set",), tasks=(SetClimate(*target),)))
            context.result(self._monitor.note_manual_setting(target, cause))
        else:
            context.use(lambda: self._monitor.hold(*target, cause))
        self._target, context.climate_every_s = target, WATCHED_EVERY_S

    def hold_for_drying(self, target: ClimateTarget) -> None:
        self._warn_of_others(target)
        self.hold(target)
        if self._monitor.manual:
            self.ask_reading("When the chamber has settled, type what it shows.")

    def hand_back(self) -> None:
        """After a test, give the specimens that are still drying their climate again."""
        if others := self._others():
            self.hold(others[0].climate)
        self.release()

    def release(self) -> None:
        """Stop depending on the chamber. It is left running."""
        self._target = self._right_since = None
        self._context.climate_every_s = IDLE_CLIMATE_EVERY_S

    def is_set_to(self, target: ClimateTarget | None) -> bool:
        return target == self._target

    def await_test_climate(self, target: ClimateTarget | None = None) -> None:
        """Return once it has been measured for the whole soak. Default: the recipe's first."""
        if (wanted := self._wanted) is None:
            return
        target, manual = target or wanted.targets[0], self._monitor.manual
        recent = self.recent
        if manual and self._target == target and recent and within(recent, target, wanted):
            return
        self._warn_of_others(target)
        self.hold(target)
        if manual:
            self._await_typed(target, wanted)
            return
        context, soak_s = self._context, wanted.soak_min * 60
        deadline = context.clock.monotonic() + wanted.max_wait_min * 60
        self._watch()
        while (soaked := self._soaked_s()) is None or soaked < soak_s - 1e-6:
            if self._silent:
                self.read()
            if context.clock.monotonic() > deadline:
                raise RunFault(
                    f"The chamber has not held {describe_climate(*target)} within"
                    f" {span(wanted.max_wait_min * 60)}. Check its door and its water supply."
                )
            if soaked is None:
                context.say(f"Waiting until the chamber measures {describe_climate(*target)}.")
            else:
                context.say(f"Soaking: {span(soak_s - soaked)} left.", soaked / soak_s)
            stride_s = 60 if context.clock.skips else 1
            context.wait(stride_s if soaked is None else min(stride_s, soak_s - soaked))

    def read(self) -> Climate:
        """A fresh reading; from a manual chamber, one that was typed lately."""
        if self._monitor.manual:
            return self.recent or self.ask_reading("Read the chamber.")
        reading = self._context.use(self._monitor.read)
        self._watch()
        return reading.climate

    def ask_reading(self, text: str) -> Climate:
        def typed(answer: Answer) -> Climate:
            return Climate(*parse_climate(answer.values["temperature"], answer.values["humidity"]))

        prompt = Prompt("climate", text, ("Enter",), CLIMATE_FIELDS, tasks=(ReadClimate(),))
        climate = self._context.ask_for(prompt, typed)
        return self._context.result(self._monitor.enter(climate)).climate

    def _await_typed(self, target: ClimateTarget, wanted: TestClimate) -> None:
        text = (
            f"When the chamber has measured {describe_climate(*target)}"
            f" for {span(wanted.soak_min * 60)}, type what it shows."
        )
        reading = self.ask_reading(text)
        while not within(reading, target, wanted):
            measured = describe_climate(reading.temperature_c, reading.humidity_pct)
            reading = self.ask_reading(f"{measured} is out of tolerance. {text}")

    def _soaked_s(self) -> float | None:
        if self._right_since is None:
            return None
        return self._context.clock.monotonic() - self._right_since

    def _watch(self) -> None:
        if self._monitor.manual or self._target is None:
            return
        # The chamber runs on without us, so a day of drying rides out a lost link.
        if (silent := bool(problem := self._monitor.problem)) != self._silent:
            self._silent, self._right_since = silent, None
            self._context.journal.post(Faulted(text=problem or "The chamber answers again."))
        reading = self._monitor.latest
        if silent or reading is None or reading is self._seen:
            return
        self._seen, climate = reading, reading.climate
        if not (self._wanted and within(climate, self._target, self._wanted)):
            self._right_since = None
        elif self._right_since is None:
            self._right_since = self._context.clock.monotonic()
        if climate.alarms or not climate.running:
            self.release()
            state = "has an alarm" if climate.running else "has stopped"
            raise RunFault(f"The chamber {state}. {' '.join(climate.alarms)}".strip())

    def _others(self) -> list[DryingRun]:
        campaign, run, now = self._history.campaign, self._history.run, self._context.clock.now()
        return self._context.read(lambda: drying_runs(campaign, now, run.simulated, but=run.id))

    def _warn_of_others(self, target: ClimateTarget) -> None:
        if target != self._target and (text := interruption(self._others(), target)):
            prompt = Prompt("shared-chamber", text, ("Interrupt the drying", PAUSE))
            self._context.ask_or_pause(prompt)
