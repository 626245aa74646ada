"""What can happen in a run. Each event is stored as a journal entry with its fields as keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from creepage.campaign.folder import StorageError
from creepage.campaign.records import Entry
from creepage.campaign.series_file import CHECKPOINT
from creepage.conductivity import ConductivityReading
from creepage.monitoring import journal_series
from creepage.monitoring.record import RecordResult
from protocols.bench.status import HighVoltageState


class Ending(StrEnum):
    FINISHED = "finished"
    PAUSED = "paused"
    ABORTED = "aborted"


class Change(StrEnum):
    RETAKE = "retake"
    ADD = "add"
    REPEAT = "repeat"
    SKIP = "skip"


@dataclass(frozen=True, kw_only=True)
class Event:
    #: Its name in the stored journal. It can never change.
    kind: ClassVar[str]
    is_journalled: ClassVar[bool] = True
    #: For people. An event without it is not shown to them.
    text: str = ""

    def to_data(self) -> dict[str, Any]:
        return self._adapter().dump_python(self, exclude=None if self.text else {"text"})

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls._adapter().validate_python(data)

    @classmethod
    @cache
    def _adapter(cls) -> TypeAdapter[Any]:
        return TypeAdapter(cls)


@dataclass(frozen=True, kw_only=True)
class StepDone(Event):
    kind = "done"


@dataclass(frozen=True, kw_only=True)
class StepChanged(Event):
    """After a skip its steps count as done. After any other change they are to be done again."""

    kind = "changed"
    change: Change
    #: The step that the operator chose, then those that go with it.
    steps: list[str]
    #: The captures that left the dataset.
    replaced: list[str] = field(default_factory=list)
    #: The accepted captures that the chosen step needs from now on.
    wanted: int | None = None
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class FlagsAccepted(Event):
    """The operator was offered a retake of these captures, and kept them."""

    kind = "kept"
    captures: list[str]


@dataclass(frozen=True, kw_only=True)
class ChamberMoved(Event):
    """The chamber is sent to the climate of this entry's step."""

    kind = "moved"


@dataclass(frozen=True, kw_only=True)
class RunEnded(Event):
    kind = "ended"
    ending: Ending
    #: Why it was aborted.
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class RunPaused(Event):
    kind = "paused"


@dataclass(frozen=True, kw_only=True)
class Gap(Event):
    """A time in which nothing was watched: a pause, a crash, or the computer's sleep."""

    kind = "resumed"
    gap_s: float


@dataclass(frozen=True, kw_only=True)
class Answered(Event):
    kind = "answer"
    key: str
    action: str


@dataclass(frozen=True, kw_only=True)
class Coated(Event):
    kind = "coated"
    coating: str


@dataclass(frozen=True, kw_only=True)
class Mounted(Event):
    kind = "mounted"
    #: The bench file as it stood, frozen like `Run.bench`.
    bench: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class TimerSet(Event):
    kind = "timer"
    remaining_s: float


@dataclass(frozen=True, kw_only=True)
class VoltageChanged(Event):
    kind = "voltage"
    state: HighVoltageState
    kilovolts: float
    #: A programmable source gave it, so that source can vouch for its being off.
    programmable: bool = False
    #: Since the specimen last cooled: its time above Uc, and the highest voltage in that time.
    overvoltage_s: float = 0.0
    highest_kv: float = 0.0
    #: When the voltage last went off, and how long the specimen must then cool.
    off_at: float = 0.0
    cooling_s: float = 0.0


@dataclass(frozen=True, kw_only=True)
class ClimateRead(Event):
    kind = "climate"
    temperature_c: float
    humidity_pct: float


@dataclass(frozen=True, kw_only=True)
class Settling(Event):
    kind = "settling"
    cycle_rms_ma: list[float]
    harmonics_ma: list[float | None]


@dataclass(frozen=True, kw_only=True)
class Monitored(Event):
    """One record of a wetting test. It is stored in a series file, and listeners hear of it."""

    kind = journal_series.KIND
    is_journalled = False
    measured_kv: float | None
    result: RecordResult


@dataclass(frozen=True, kw_only=True)
class Checkpoint(Event):
    """By this, a series file that has lost its end is noticed."""

    kind = CHECKPOINT
    #: The id of each of the run's series → the bytes of its file that are on disk.
    sizes: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Observed(Event):
    """The first arcing or dry band of a test, and each flashover."""

    kind = "event"
    #: From the test's first record, here and below. Format 2 did not store it.
    time_s: float | None = None
    #: One of the monitor's events.
    event: str = ""


@dataclass(frozen=True, kw_only=True)
class RecordsMissed(Event):
    """A gap between two records of a wetting test."""

    kind = "gap"
    #: From switch-on to its start.
    time_s: float
    gap_s: float


@dataclass(frozen=True, kw_only=True)
class AlertChanged(Event):
    kind = "alert"
    stage: str
    time_s: float | None = None


@dataclass(frozen=True, kw_only=True)
class Acknowledged(Event):
    """A flashover alarm was acknowledged, perhaps after its run had ended."""

    kind = "acknowledged"


@dataclass(frozen=True, kw_only=True)
class WettingEnded(Event):
    """One specimen's wetting test or long test is over."""

    kind = "stopped"
    end: str
    time_s: float | None = None


@dataclass(frozen=True, kw_only=True)
class UnderVoltage(Event):
    """A long test's time counts from here."""

    kind = "counting"
    time_s: float
    kilovolts: float


@dataclass(frozen=True, kw_only=True)
class Interrupted(Event):
    """A long test's time does not count from here."""

    kind = "interrupted"
    time_s: float
    cause: str


@dataclass(frozen=True, kw_only=True)
class Noted(Event):
    """The operator's remark during a test."""

    kind = "note"
    time_s: float


@dataclass(frozen=True, kw_only=True)
class Stored(Event):
    kind = "stored"
    capture: str
    time_s: float | None = None


@dataclass(frozen=True, kw_only=True)
class Washed(Event):
    kind = "washed"
    volume_ml: float
    blank: ConductivityReading | None


@dataclass(frozen=True, kw_only=True)
class Labelled(Event):
    kind = "label"
    #: None for the outcome of a wetting test.
    wash: str | None = None


@dataclass(frozen=True, kw_only=True)
class Faulted(Event):
    kind = "fault"


@dataclass(frozen=True, kw_only=True)
class Warned(Event):
    """It stays on the board and in the report."""

    kind = "warning"


@dataclass(frozen=True, kw_only=True)
class HandedOver(Event):
    kind = "handover"


_KINDS = {each.kind: each for each in Event.__subclasses__()}
E = TypeVar("E", bound=Event, covariant=True)


@dataclass(frozen=True)
class Logged(Generic[E]):
    """An event with its place and time."""

    event: E
    #: Empty while the source is driven by hand.
    run: str
    step: str
    at: float
    operator: str

    def to_entry(self) -> Entry:
        event = self.event
        return Entry(self.run, self.step, event.kind, self.at, self.operator, event.to_data())


def read_entry(entry: Entry) -> Logged[Any]:
    try:
        event = _KINDS[entry.kind].from_data(entry.data)
    except (KeyError, ValidationError) as error:
        raise StorageError(
            f"A {entry.kind!r} entry in the journal of run {entry.run} is damaged."
            " Run `creepage verify`."
        ) from error
    return Logged(event, entry.run, entry.step, entry.at, entry.operator)


#: These come often, and change no list of runs, coatings or captures.
ROUTINE = (ClimateRead, Settling, VoltageChanged, Answered, Monitored)
