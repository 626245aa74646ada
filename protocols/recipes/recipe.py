"""A recipe: every number of a test, checked before anything is switched on."""

import re
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    WrapValidator,
    model_validator,
)

from creepage.atomic import atomic_path
from creepage.errors import CreepageError
from creepage.settings_file import load_toml, save_toml
from creepage.units import in_unit

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}

#: Allowed for a person to read a prompt and switch off, within the overvoltage limit.
SWITCHING_S = 15.0
COOLING_MIN = 10.0
MAX_RECORD_SAMPLES = 2_000_000
MAX_LIST = 20
CELSIUS_RANGE, LEAST_HUMIDITY_PCT = (5, 85), 5
MAX_CONDITIONS = 400
MAX_LONG_TEST_H = 5000
#: "60,70" and "60; 70", but not "60,5".
_TWO_IN_ONE_TEXT = re.compile(r"\s*([0-9]+)[,; ]+([1-9][0-9]+)")

#: Temperature in °C, and relative humidity in per cent.
ClimateTarget = tuple[float, float]

Celsius = Annotated[float, in_unit("degC"), Field(ge=CELSIUS_RANGE[0], le=CELSIUS_RANGE[1])]
Percent = Annotated[float, in_unit("percent"), Field(gt=0, le=100)]
Humidity = Annotated[Percent, Field(ge=LEAST_HUMIDITY_PCT)]
Word = BeforeValidator(lambda typed: typed.strip().lower() if isinstance(typed, str) else typed)
Kilovolts = Annotated[float, in_unit("kV"), Field(gt=0, le=1200)]
Seconds = Annotated[float, in_unit("s"), Field(gt=0, le=86_400)]
Minutes = Annotated[float, in_unit("minute"), Field(ge=0, le=10_080)]
Grams = Annotated[float, in_unit("g"), Field(ge=0, le=100_000)]
Millilitres = Annotated[float, in_unit("ml"), Field(gt=0, le=100_000)]
Milliamperes = Annotated[float, in_unit("mA"), Field(gt=0)]


def _rising(bins_ma: list[float]) -> list[float]:
    if bins_ma != sorted(set(bins_ma)):
        raise ValueError("surge_bins_ma must rise from each to the next")
    return bins_ma


SurgeBins = Annotated[
    list[Milliamperes], Field(min_length=1, max_length=30), AfterValidator(_rising)
]


def _one_or_several(kind: Any) -> WrapValidator:
    """A plain union would name each fault twice, once for each of its two forms."""
    one = TypeAdapter(kind)
    several = TypeAdapter(Annotated[list[kind], Field(min_length=1, max_length=MAX_LIST)])

    def read(typed: Any, _: object) -> Any:
        if isinstance(typed, str) and (two := _TWO_IN_ONE_TEXT.match(typed)):
            raise ValueError(
                f"{typed!r} reads as several values. Write those as a list, such as"
                f" [{two[1]}, {two[2]}], or one value with a decimal point"
            )
        return (several if isinstance(typed, list) else one).validate_python(typed)

    return WrapValidator(read)


def _listed(values: float | list[float]) -> list[float]:
    return values if isinstance(values, list) else [values]


class RecipeSection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SpecimenDefaults(RecipeSection):
    kind: Annotated[Literal["arrester", "insulator", "trough", "plate"], Word]
    rated_kv: Kilovolts | None = None
    continuous_kv: Kilovolts | None = None
    housing: str = ""
    impulse_ka: Annotated[float, in_unit("kA"), Field(gt=0)] | None = None
    varistors: Annotated[int, Field(gt=0)] | None = None
    creepage_mm: Annotated[float, in_unit("mm"), Field(gt=0)] | None = None
    area_cm2: Annotated[float, in_unit("cm^2"), Field(gt=0)] | None = None
    form_factor: Annotated[float, Field(gt=0)] | None = None


class Shunt(RecipeSection):
    max_ohm: Annotated[float, in_unit("ohm"), Field(gt=0)]
    rated_ma: Milliamperes
    protection: Annotated[str, Field(min_length=1)]
    isolating_transformer: bool = False


class Cleaning(RecipeSection):
    agents: Annotated[list[str], Field(min_length=1)]


class Slurry(RecipeSection):
    nacl_g: Grams
    kaolin_g: Grams
    water_ml: Millilitres


class Drying(RecipeSection):
    duration_h: Annotated[float, in_unit("hour"), Field(ge=0, le=1000)]
    temperature_c: Celsius
    humidity_pct: Humidity
    log_every_min: Annotated[Minutes, Field(ge=0.1)] = 15


class TestClimate(RecipeSection):
    temperature_c: Annotated[Celsius | list[Celsius], _one_or_several(Celsius)]
    humidity_pct: Annotated[Humidity | list[Humidity], _one_or_several(Humidity)]
    tolerance_k: Annotated[float, in_unit("delta_degC"), Field(gt=0, le=50)]
    tolerance_pct: Percent
    soak_min: Minutes
    max_wait_min: Minutes

    @property
    def targets(self) -> list[ClimateTarget]:
        """In the order in which they are run: every humidity at one temperature, then the next."""
        pairs = product(_listed(self.temperature_c), _listed(self.humidity_pct))
        # No chamber tells finer than this, and a converted unit leaves digits beyond it.
        return [(round(celsius, 3), round(percent, 3)) for celsius, percent in pairs]

    @model_validator(mode="after")
    def _soak_fits(self) -> Self:
        if self.max_wait_min <= self.soak_min:
            raise ValueError("max_wait_min must be longer than soak_min")
        return self


class Voltage(RecipeSection):
    levels_kv: Annotated[list[Kilovolts], Field(min_length=1, max_length=MAX_LIST)]
    tolerance_pct: Percent
    #: To allow less time above Uc than the specimen's own curve does.
    overvoltage_limit_s: Seconds | None = None
    cooling_min: Minutes = COOLING_MIN

    @model_validator(mode="after")
    def _levels_differ(self) -> Self:
        if len({f"{level:g}" for level in self.levels_kv}) < len(self.levels_kv):
            raise ValueError("levels_kv lists a voltage twice; use record.segments to repeat one")
        return self


class RecordSettings(RecipeSection):
    duration_s: Annotated[Seconds, Field(ge=0.2, le=10)]
    segments: Annotated[int, Field(ge=1, le=100)] = 1
    min_rate_hz: Annotated[float, in_unit("Hz"), Field(ge=10_000)]
    #: Many digitizers share their rate between the positions. Without it, `min_rate_hz` holds.
    min_digitizer_rate_hz: Annotated[float, in_unit("Hz"), Field(ge=2_000)] | None = None
    min_current_ma: Milliamperes
    min_range_pct: Percent = 10

    def least_rate_hz(self, *, on_digitizer: bool) -> float:
        return (self.min_digitizer_rate_hz if on_digitizer else None) or self.min_rate_hz

    @model_validator(mode="after")
    def _fits_a_scope(self) -> Self:
        if self.duration_s * self.min_rate_hz > MAX_RECORD_SAMPLES:
            raise ValueError(f"duration_s × min_rate_hz is over {MAX_RECORD_SAMPLES} samples")
        return self


class Steady(RecipeSection):
    records: Annotated[int, Field(ge=2, le=100)]
    interval_s: Seconds
    rms_tolerance_pct: Percent
    harmonic_tolerance_pct: Percent
    max_wait_s: Seconds
    keep_waveforms: bool = True
    reference_age_days: Annotated[float, in_unit("day"), Field(ge=0)]


class Wetting(RecipeSection):
    #: A: wet, then energise. B: energise dry, then wet.
    procedure: Annotated[Literal["poured", "a", "b"], Word]
    fog_first_min: Minutes = 0
    duration_min: Annotated[Minutes, Field(gt=0, le=1440)]
    stop_after_dry_band_s: Seconds | None = None
    surge_bins_ma: SurgeBins
    keep_every_s: Seconds
    keep_everything: bool = False
    first_range_ma: Milliamperes
    trip_on_danger: bool = False


class LongTest(RecipeSection):
    #: Under voltage, at each level.
    duration_h: Annotated[float, in_unit("hour"), Field(gt=0)]
    wetting: Annotated[str, Field(min_length=1)]
    wet_first_min: Minutes = 0
    limit_ma: Milliamperes | None = None
    limit_s: Annotated[Seconds, Field(ge=0.2, le=60)] = 2
    flashovers_allowed: Annotated[int, Field(ge=0, le=1000)] = 0
    inspection: Annotated[str, Field(min_length=1)]
    longest_without_current_s: Seconds | None = None
    longest_gap_s: Annotated[Seconds, Field(ge=15, le=3600)] = 120
    surge_bins_ma: SurgeBins
    keep_every_s: Annotated[Seconds, Field(ge=10)]
    keep_everything: bool = False
    first_range_ma: Milliamperes


class Withstand(RecipeSection):
    least_short_circuit_a: Annotated[float, in_unit("A"), Field(gt=0)]
    least_ratio: Annotated[float, Field(gt=0)]


class Washing(RecipeSection):
    volume_ml: Millilitres
    stand_min: Minutes


class Recipe(RecipeSection):
    """It records at steady state, or throughout a wetting test or a long test."""

    name: str
    specimen: SpecimenDefaults
    shunt: Shunt
    cleaning: Cleaning
    slurry: Slurry | None = None
    drying: Drying | None = None
    climate: TestClimate | None = None
    voltage: Voltage
    record: RecordSettings
    steady: Steady | None = None
    wetting: Wetting | None = None
    long_test: LongTest | None = None
    withstand: Withstand | None = None
    wash: Washing | None = None

    @property
    def watched(self) -> Wetting | LongTest | None:
        """The table of a test that is recorded throughout."""
        return self.wetting or self.long_test

    @property
    def planned_s(self) -> float:
        """The time under voltage of such a test."""
        if self.long_test:
            return self.long_test.duration_h * 3600 * len(self.voltage.levels_kv)
        return self.wetting.duration_min * 60 if self.wetting else 0.0

    @property
    def recorded_kv(self) -> list[float]:
        """The voltages at which a coating needs an accepted capture."""
        return self.voltage.levels_kv if self.steady else []

    @property
    def recording_s(self) -> float:
        """Time to keep for the records of one voltage: a scope needs about twice their length."""
        return 2 * self.record.duration_s * self.record.segments

    @property
    def least_settling_s(self) -> float:
        """The time in which steady state is found, if the current is steady from the start."""
        if self.steady is None:
            return 0.0
        return self.steady.records * max(self.steady.interval_s, 2 * self.record.duration_s)

    @property
    def least_energised_s(self) -> float:
        """The time at one voltage that a specimen must stand: its records, and switching."""
        return self.recording_s + 2 * SWITCHING_S

    def changed(self, table: str, **values: Any) -> Self:
        """With other values in one table, if it has that table. They are not checked."""
        old = getattr(self, table)
        return self.model_copy(update={table: old and old.model_copy(update=values)})

    @model_validator(mode="after")
    def _one_kind_of_test(self) -> Self:
        if sum(map(bool, (self.steady, self.wetting, self.long_test))) != 1:
            raise ValueError("give either a [steady] or a [wetting] table, or a [long_test] one")
        if not (self.slurry or self.long_test):
            raise ValueError("a test of a coated specimen needs a [slurry] table")
        if self.steady and not (self.climate and self.wash):
            raise ValueError("a test at steady state needs a [climate] and a [wash] table")
        if self.withstand and not self.wetting:
            raise ValueError("a [withstand] table needs a [wetting] table")
        if self.wetting and len(self.voltage.levels_kv) > 1:
            raise ValueError("a wetting test uses its layer once, so give one voltage in levels_kv")
        climates = len(self.climate.targets) if self.climate else 1
        if self.wetting and climates > 1:
            raise ValueError("a wetting test uses its layer once, so give one climate")
        if climates * len(self.voltage.levels_kv) > MAX_CONDITIONS:
            raise ValueError(
                f"voltages × temperatures × humidities is over {MAX_CONDITIONS}; shorten a list"
            )
        if self.watched and self.record.duration_s > 1:
            raise ValueError("record.duration_s of such a test is at most 1 s, to bound a loss")
        return self

    @model_validator(mode="after")
    def _long_test_is_possible(self) -> Self:
        if not self.long_test:
            return self
        if self.slurry or self.drying or self.wash:
            raise ValueError("a long test has no coat, so leave out [slurry], [drying] and [wash]")
        if self.climate and len(self.climate.targets) > 1:
            raise ValueError("a long test has one climate")
        if self.voltage.levels_kv != sorted(self.voltage.levels_kv):
            raise ValueError("the levels_kv of a long test must rise from each to the next")
        if self.planned_s > MAX_LONG_TEST_H * 3600:
            raise ValueError(f"a long test lasts at most {MAX_LONG_TEST_H} h, over all its levels")
        return self

    @model_validator(mode="after")
    def _records_fit_the_limit(self) -> Self:
        needed = self.least_energised_s
        if (self.voltage.overvoltage_limit_s or needed) < needed:
            raise ValueError(
                f"voltage.overvoltage_limit_s must be at least {needed:g} s, to leave time for"
                " the records and for switching off"
            )
        return self


def recipe_path(name_or_path: str | Path) -> Path:
    path = SHIPPED.get(str(name_or_path).casefold(), Path(name_or_path))
    if not path.is_file():
        raise CreepageError(
            f"There is no recipe {name_or_path}. Give a TOML file or one of: {', '.join(SHIPPED)}."
        )
    return path


def load_recipe(name_or_path: str | Path) -> Recipe:
    path = recipe_path(name_or_path)
    recipe = load_toml(path, Recipe)
    # TOML reads [10,5] as two numbers, and whoever meant 10.5 kV would be given 5 kV as well.
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if re.search(r"\d,\d", re.sub(r'"(?:[^"\\]|\\.)*"|\'[^\']*\'|#.*', "", line)):
            raise CreepageError(
                f"{path}, line {number}: a comma between digits is ambiguous. Write a decimal"
                " point, or put a space after a comma that separates two values."
            )
    return recipe


def copy_recipe(name_or_path: str | Path, target: Path, replace: bool = False) -> None:
    """With its comments, for the lab to edit."""
    _refuse_shipped(target)
    with atomic_path(target, replace=replace) as temporary:
        temporary.write_bytes(recipe_path(name_or_path).read_bytes())


def save_recipe(recipe: Recipe, target: Path, replace: bool = False) -> None:
    _refuse_shipped(target)
    save_toml(target, recipe, replace)


def is_shipped(path: Path) -> bool:
    return path.resolve().parent == Path(__file__).resolve().parent


def _refuse_shipped(target: Path) -> None:
    if is_shipped(target):
        raise CreepageError(f"{target} is among the shipped recipes. Choose another folder.")
