"""What a campaign records. Each class is a table, and each field a column.

Times are seconds since 1970. Fields that hold a list or a dict are stored as JSON.
"""

import getpass
import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar

from creepage.condition import Condition

#: Of the keys in a run's frozen recipe and bench. To rename or drop a key, raise this, and add a
#: migration that rewrites `runs` and the benches in the journal's `mounted` entries.
SETTINGS_VERSION = 1
_CUT_SHORT = "it was cut short"
_OUTDATED = "its series cannot be read, so a correction has not reached it"
_UNWATCHED = "too little of it was watched"
#: The time of a record of which only the name could be recovered.
UNKNOWN_TIME = 0.0
#: The kind of such a specimen, until someone gives it or a recipe is run on it.
UNKNOWN_KIND = "unknown"


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # An account with no name, as in some containers.
        return "unknown"


@dataclass(frozen=True, kw_only=True)
class Record:
    table: ClassVar[str]
    #: Left empty, the campaign numbers the record after this prefix.
    prefix: ClassVar[str]

    id: str = ""
    at: float = field(default_factory=time.time)
    operator: str = field(default_factory=login_name)
    simulated: bool = False
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Specimen(Record):
    """An arrester, an insulator or a trough. Its id is the name that the lab gives it."""

    table = "specimens"
    prefix = "S"

    kind: str = "arrester"
    maker: str = ""
    model: str = ""
    serial_number: str = ""
    rated_kv: float | None = None
    continuous_kv: float | None = None
    housing: str = ""
    impulse_ka: float | None = None
    varistors: int | None = None
    creepage_mm: float | None = None
    area_cm2: float | None = None
    form_factor: float | None = None
    #: The maker's curve above `continuous_kv`: pairs of kV rms and the seconds allowed there.
    overvoltage_curve: list[list[float]] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Photo(Record):
    """A picture of a specimen. Its `note` is the caption."""

    table = "photos"
    prefix = "F"

    specimen: str
    #: The name of the file that it was copied from.
    source: str
    suffix: str
    sha256: str
    #: Why someone took it out of the register; empty if nobody did.
    withdrawn: str = ""


@dataclass(frozen=True, kw_only=True)
class Coating(Record):
    """One coat of slurry. `at` is when it was brushed on."""

    table = "coatings"
    prefix = "C"

    specimen: str
    nacl_g: float | None = None
    kaolin_g: float | None = None
    water_ml: float | None = None
    location: str = ""
    #: Its severity class, where an import gave that but no ESDD. A wash goes before it.
    stated_class: str = ""
    #: The coatings of one batch are from one slurry.
    batch: str = ""


@dataclass(frozen=True, kw_only=True)
class Run(Record):
    """One pass through a recipe, frozen as it stood. The journal says how far it has come."""

    table = "runs"
    prefix = "R"

    specimen: str
    recipe: dict[str, Any]
    bench: dict[str, Any]
    settings_version: int = SETTINGS_VERSION
    #: The runs of one batch are coated and dried together.
    batch: str = ""
    #: The runs of one exposure are under the same voltage together, each at its own position.
    exposure: str = ""
    position: int = 1

    @property
    def is_long_test(self) -> bool:
        return bool(self.recipe.get("long_test"))


class Purpose(StrEnum):
    TEST = "test"
    REFERENCE = "reference"
    #: Taken while waiting for steady state.
    SETTLING = "settling"
    #: Kept from a wetting test, round an event or at an interval.
    MONITOR = "monitor"
    #: Saved from the live view, outside any recipe. It stays out of the dataset.
    MANUAL = "manual"


class Status(StrEnum):
    ACCEPTED = "accepted"
    #: Found faulty while mounted, and not accepted by the operator.
    RETAKEN = "retaken"
    EXCLUDED = "excluded"
    #: Its file is missing or damaged, and someone has accepted that.
    LOST = "lost"


@dataclass(frozen=True, kw_only=True)
class Capture(Record):
    """One waveform file, and what is needed to read amperes and volts from it."""

    table = "captures"
    prefix = "W"

    specimen: str
    #: None on a clean specimen.
    coating: str | None
    purpose: Purpose
    voltage_kv: float
    #: Amperes for each unit of the file's current channel, input loading included.
    current_gain: float
    #: Volts on the specimen for each unit of the file's voltage channel.
    voltage_gain: float | None = None
    shunt_ohm: float | None = None
    measured_kv: float | None = None
    mains_hz: float | None = None
    temperature_c: float | None = None
    humidity_pct: float | None = None
    #: The climate that a recipe asked for. The two above are what was measured.
    nominal_temperature_c: float | None = None
    nominal_humidity_pct: float | None = None
    run: str | None = None
    step: str = ""
    status: Status = Status.ACCEPTED
    status_reason: str = ""
    flags: list[str] = field(default_factory=list)
    #: The instrument's identity, or the name of the imported file.
    source: str = ""
    source_sha256: str | None = None
    #: Of an import's current samples, by which it is known again under any name or layout.
    samples_sha256: str | None = None
    #: False for a file that was imported without a date. Its `at` then only keeps the rows' order.
    dated: bool = True
    #: Role → the register's entry as it stood at the time.
    equipment: dict[str, Any] = field(default_factory=dict)
    # The campaign fills in the rest when it stores the file.
    samples: int = 0
    interval_s: float = 0.0
    sha256: str = ""

    @property
    def recorded_at(self) -> float | None:
        return self.at if self.dated else None

    @property
    def condition(self) -> Condition:
        """As its recipe asked for it, or else as it was measured."""
        if self.nominal_humidity_pct is None:
            return Condition(self.voltage_kv, self.temperature_c, self.humidity_pct)
        climate = (self.nominal_temperature_c, self.nominal_humidity_pct)
        return Condition(self.voltage_kv, *climate, nominal=True)


@dataclass(frozen=True, kw_only=True)
class Wash(Record):
    """The label of a coating. Its class follows from the campaign's class scheme."""

    table = "washes"
    prefix = "L"

    coating: str
    esdd_mg_cm2: float
    #: Expanded, k = 2. None where the ESDD was imported without its readings.
    uncertainty_mg_cm2: float | None = None
    nsdd_mg_cm2: float | None = None
    #: The readings and settings, from which the ESDD can be computed again.
    inputs: dict[str, Any] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    equipment: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Series(Record):
    """One position's series file, and what is needed to read amperes and volts from it.

    A run has one for each voltage level or circuit. `at` is when the first record of the first
    one began, and the times in all of them count from there.
    """

    table = "series"
    prefix = "T"

    run: str
    step: str = ""
    position: int = 1
    #: Nominal.
    voltage_kv: float
    mains_hz: float
    #: Of the source and its resistor, without the shunt.
    series_ohm: float
    shunt_ohm: float
    #: As for a capture.
    current_gain: float
    voltage_gain: float | None = None
    bins_ma: list[float]
    #: If not, most records are kept only in brief.
    every_cycle: bool = True
    #: From a digitizer, which has no dead time between its records.
    continuous: bool = False
    #: The voltage was measured before the series resistor.
    at_supply: bool = False
    #: The specimen fails when this RMS current has lasted this long. None without such a criterion.
    limit_ma: float | None = None
    limit_s: float | None = None


class Result(StrEnum):
    #: It ran to its end without a flashover, however much it arced.
    WITHSTOOD = "withstood"
    FLASHOVER = "flashover"
    #: By another criterion of a long test, such as its current limit or the length of a track.
    FAILED = "failed"
    #: It ended early, or too little of it was watched.
    CUT_SHORT = "cut short"


class Arcing(StrEnum):
    NONE = "none"
    SOME = "some"
    SEVERE = "severe"

    @property
    def words(self) -> str:
        return {"none": "no arc", "some": "arcing", "severe": "severe arcing"}[self]


@dataclass(frozen=True, kw_only=True)
class Outcome(Record):
    """How a wetting test or a long test ended."""

    table = "outcomes"
    prefix = "O"

    run: str
    coating: str
    voltage_kv: float
    result: Result
    arcing: Arcing = Arcing.NONE
    #: Whether its records cover enough of it, and show a current.
    watched: bool = True
    #: How the measured voltage missed the nominal one; empty if it did not.
    wrong_voltage: str = ""
    #: Why someone withdrew it; empty if nobody did.
    withdrawn: str = ""
    #: A correction has not reached its summary. `current_outcomes` counts it again.
    outdated: bool = False
    summary: dict[str, Any] = field(default_factory=dict)

    @property
    def flashover(self) -> bool:
        return self.result is Result.FLASHOVER

    @property
    def failed(self) -> bool:
        return self.result is Result.FAILED

    @property
    def is_long_test(self) -> bool:
        return "under_voltage_s" in self.summary

    @property
    def withstood(self) -> bool:
        return self.result is Result.WITHSTOOD

    @property
    def cut_short(self) -> bool:
        return self.result is Result.CUT_SHORT

    @property
    def not_counted(self) -> str:
        """Why no verdict may rest on it; empty if one may. No gap undoes a failure."""
        if self.withdrawn:
            return f"withdrawn ({self.withdrawn})"
        if self.outdated and not self.flashover:
            return _OUTDATED
        if not (self.watched or self.flashover or self.failed):
            return _UNWATCHED
        return _CUT_SHORT if self.cut_short else self.wrong_voltage

    @property
    def not_for_training(self) -> str:
        """Why it is no row of a dataset; empty if it is one."""
        if self.is_long_test or self.failed:
            return self.not_counted or "it is a long test"
        return self.not_counted or _OUTDATED * self.outdated or _UNWATCHED * (not self.watched)

    @property
    def outcome(self) -> int | None:
        """The paper's: 0 no arc, 1 arcing, 2 severe arcing or flashover. None if not counted."""
        if self.not_counted:
            return None
        return 2 if self.flashover or self.failed else list(Arcing).index(self.arcing)

    @property
    def _worst_seen(self) -> str:
        """A long test may allow some flashovers."""
        counts = {
            "flashover": self.summary.get("flashovers"),
            "possible flashover": self.summary.get("possible_flashovers"),
        }
        seen = [f"{n} {name}{'s' * (n > 1)}" for name, n in counts.items() if n]
        return " and ".join(seen) if seen and self.is_long_test else self.arcing.words

    @property
    def words(self) -> str:
        facts = f"{self.result}, with {self._worst_seen}" if self.withstood else self.result
        if self.not_counted == _CUT_SHORT:
            return f"{facts}, so not counted"
        if self.not_counted:
            return f"{facts}; not counted: {self.not_counted}"
        return facts if self.is_long_test else f"{facts} (outcome {self.outcome})"


@dataclass(frozen=True, kw_only=True)
class Equipment(Record):
    """An entry of the equipment register. A new certificate is a new entry."""

    table = "equipment"
    prefix = "E"

    role: str
    name: str
    certificate: str = ""
    #: ISO date.
    due: str | None = None
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Check(Record):
    """A check of an instrument against a standard."""

    table = "checks"
    prefix = "K"

    role: str
    passed: bool
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class CampaignSetting(Record):
    """A choice that holds for the whole campaign. Its id is the setting's name."""

    table = "settings"
    prefix = "P"

    value: dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """A line of a run's journal."""

    run: str
    step: str
    kind: str
    at: float
    operator: str
    data: dict[str, Any]


@dataclass(frozen=True)
class Amendment:
    number: int
    table: str
    record: str
    field: str
    old: Any
    new: Any
    at: float
    operator: str
    reason: str


def stored_kinds() -> dict[str, type]:
    """Table → the class of its rows."""
    records = {kind.table: kind for kind in Record.__subclasses__()}
    return {**records, "journal": Entry, "amendments": Amendment}


def table_of(kind: type) -> str:
    return next(table for table, stored in stored_kinds().items() if stored is kind)
