"""The climate round the specimen: setting it, logging it, and waiting until it is measured."""

from creepage.errors import CreepageError
from creepage.units import parse_quantity
from instruments.roles import Climate, InstrumentError
from protocols.bench.display import span
from protocols.engine.board import DryingRun, drying_runs
from protocols.engine.context import RunFault, StepContext
from protocols.engine.journal import Kind
from protocols.prompts import PAUSE, Answer, Field, Prompt
from protocols.recipes.recipe import Recipe, TestClimate

POLL_S = 5.0
RETRY_S = 30.0
SIMULATED_SETTLING_S = 3600.0
#: How long a reading describes the climate: one from the controller, and one that was typed.
POLLED_HOLDS_S, TYPED_HOLDS_S = 60.0, 1800.0


def describe(temperature_c: float, humidity_pct: float) -> str:
    return f"{round(temperature_c, 1):g} °C and {round(humidity_pct, 1):g} %RH"


def within(climate: Climate, wanted: TestClimate) -> bool:
    return (
        abs(climate.temperature_c - wanted.temperature_c) <= wanted.tolerance_k
        and abs(climate.humidity_pct - wanted.humidity_pct) <= wanted.tolerance_pct
    )


class ChamberWatch:
    def __init__(self, context: StepContext, recipe: Recipe) -> None:
        self._context = context
        self._wanted = recipe.climate
        self._log_every_s = 60 * (recipe.drying.log_every_min if recipe.drying else 15)
        self._manual = context.station.bench.chamber is None
        self._target: tuple[float, float] | None = None
        self._next_poll = self._next_log = 0.0
        self._silent = False
        self._right_since: float | None = None
        self._latest: Climate | None = None
        self._latest_until = 0.0
        context.watchers.append(self._watch)

    @property
    def recent(self) -> Climate | None:
        """The latest reading, unless it is too old to be stored with a capture."""
        return self._latest if self._context.clock.monotonic() < self._latest_until else None

    def hold(self, temperature_c: float, humidity_pct: float) -> None:
        target = (temperature_c, humidity_pct)
        if self._manual:
            self._context.ask(
                Prompt("set-chamber", f"Set the chamber to {describe(*target)}.", ("Set",))
            )
            if remote := self._context.station.remote:
                remote.set_climate(*target)
                self._context.wait(SIMULATED_SETTLING_S)
        else:
            self._context.use("chamber", lambda chamber: chamber.hold(*target))
        if target != self._target:
            self._right_since = None
            self._tell_others(target)
        self._target = target
        self._next_poll = self._next_log = 0.0

    def hold_for_drying(self, target: tuple[float, float]) -> None:
        self._warn_of_others(target)
        self.hold(*target)
        if self._manual:
            self.ask_reading("When the chamber has settled, type what it shows.")

    def hand_back(self) -> None:
        """After a test, give the specimens that are still drying their climate again."""
        if others := self._others():
            self.hold(*others[0].climate)
        self.release()

    def release(self) -> None:
        """Stop watching. The chamber is left running."""
        self._target = self._right_since = None

    def await_test_climate(self) -> None:
        """Return once the chamber has measured the test climate for the whole soak."""
        if (wanted := self._wanted) is None:
            return
        target = (wanted.temperature_c, wanted.humidity_pct)
        if self._manual and self._target == target and self.recent and within(self.recent, wanted):
            return
        self._warn_of_others(target)
        self.hold(*target)
        if self._manual:
            self._await_typed(wanted)
            return
        clock, soak_s = self._context.clock, wanted.soak_min * 60
        deadline = clock.monotonic() + wanted.max_wait_min * 60
        self.read()
        while (soaked := self._soaked_s()) is None or soaked < soak_s:
            if self._silent:
                self.read()
            if clock.monotonic() > deadline:
                raise RunFault(
                    f"The chamber has not held {describe(*target)} within"
                    f" {span(wanted.max_wait_min * 60)}. Check its door and its water supply."
                )
            if soaked is None:
                self._context.say(f"Waiting until the chamber measures {describe(*target)}.")
            else:
                self._context.say(f"Soaking: {span(soak_s - soaked)} left.", soaked / soak_s)
            self._context.wait(60 if soaked is None else min(60, soak_s - soaked))

    def read(self) -> Climate:
        """A fresh reading; from a manual chamber, one that was typed lately."""
        if self._manual:
            return self.recent or self.ask_reading("Read the chamber.")
        return self._accept(self._context.use("chamber", lambda chamber: chamber.read()))

    def ask_reading(self, text: str) -> Climate:
        shown = ("", "")
        if remote := self._context.station.remote:
            celsius, percent = remote.climate()
            shown = (f"{celsius:.1f} C", f"{percent:.1f} %")
        fields = (
            Field("temperature", "Measured temperature", shown[0], "28 C"),
            Field("humidity", "Measured humidity", shown[1], "70 %"),
        )
        self._next_log = 0.0
        return self._accept(
            self._context.ask_for(Prompt("climate", text, ("Enter",), fields), _typed)
        )

    def _await_typed(self, wanted: TestClimate) -> None:
        text = (
            f"When the chamber has measured {describe(wanted.temperature_c, wanted.humidity_pct)}"
            f" for {span(wanted.soak_min * 60)}, type what it shows."
        )
        reading = self.ask_reading(text)
        while not within(reading, wanted):
            measured = describe(reading.temperature_c, reading.humidity_pct)
            reading = self.ask_reading(f"{measured} is out of tolerance. {text}")

    def _soaked_s(self) -> float | None:
        if self._right_since is None:
            return None
        return self._context.clock.monotonic() - self._right_since

    def _watch(self) -> None:
        if (
            self._manual
            or self._target is None
            or self._context.clock.monotonic() < self._next_poll
        ):
            return
        try:
            climate = self._context.instrument("chamber").read()
        except InstrumentError as error:
            # The chamber runs on without us, so a day of drying rides out a lost link.
            self._context.station.drop("chamber")
            self._context.display.problem = f"{error} The climate is not being logged."
            if not self._silent:
                self._context.journal.write(Kind.FAULT, self._context.display.problem)
            self._silent, self._right_since = True, None
            self._next_poll = self._context.clock.monotonic() + RETRY_S
        else:
            self._accept(climate)

    def _accept(self, climate: Climate) -> Climate:
        context = self._context
        now, at = context.clock.monotonic(), context.clock.now()
        if self._silent:
            context.display.problem = ""
            context.journal.write(Kind.FAULT, "The chamber answers again.")
        self._silent, self._latest, self._next_poll = False, climate, now + POLL_S
        self._latest_until = now + (TYPED_HOLDS_S if self._manual else POLLED_HOLDS_S)
        context.display.climate, context.display.climate_at = climate, at
        trend = context.display.climate_trend
        if not trend or abs(at - trend[-1][0]) >= 30:
            trend.append((at, climate.temperature_c, climate.humidity_pct))
        if now >= self._next_log:
            self._next_log = now + self._log_every_s - 1
            self._log(climate)
        if not (self._wanted and within(climate, self._wanted)):
            self._right_since = None
        elif self._right_since is None:
            self._right_since = now
        if climate.alarms or not climate.running:
            self.release()
            state = "has an alarm" if climate.running else "has stopped"
            raise RunFault(f"The chamber {state}. {' '.join(climate.alarms)}".strip())
        return climate

    def _log(self, climate: Climate) -> None:
        journal = self._context.journal
        reading = {"temperature_c": climate.temperature_c, "humidity_pct": climate.humidity_pct}
        with journal.campaign.transaction():
            journal.write(Kind.CLIMATE, "", **reading)
            for other in self._others():
                journal.write_to(other.run.id, "dry", Kind.CLIMATE, "", **reading)

    def _others(self) -> list[DryingRun]:
        journal = self._context.journal
        return [
            other
            for other in drying_runs(journal.campaign, self._context.clock.now())
            if other.run.id != journal.run.id and other.run.simulated == journal.run.simulated
        ]

    def _disturbed_by(self, target: tuple[float, float]) -> list[DryingRun]:
        return [other for other in self._others() if other.climate != target]

    def _warn_of_others(self, target: tuple[float, float]) -> None:
        if target == self._target or not (disturbed := self._disturbed_by(target)):
            return
        names = ", ".join(other.run.specimen for other in disturbed)
        text = (
            f"Still drying in this chamber: {names}. Going to {describe(*target)} interrupts that,"
            " and will be noted in their records."
        )
        self._context.ask_or_pause(Prompt("shared-chamber", text, ("Interrupt the drying", PAUSE)))

    def _tell_others(self, target: tuple[float, float]) -> None:
        journal = self._context.journal
        for other in self._disturbed_by(target):
            text = (
                f"Drying at {describe(*other.climate)} was interrupted: the chamber was set to"
                f" {describe(*target)} for specimen {journal.run.specimen}."
            )
            journal.write_to(other.run.id, "dry", Kind.WARNING, text)


def _typed(answer: Answer) -> Climate:
    temperature_c = parse_quantity(answer.values["temperature"], "degC", "temperature")
    humidity_pct = parse_quantity(answer.values["humidity"], "percent", "humidity")
    if not 0 <= humidity_pct <= 100 or not -80 <= temperature_c <= 200:
        raise CreepageError(f"A chamber cannot measure {describe(temperature_c, humidity_pct)}.")
    return Climate(temperature_c, humidity_pct)
