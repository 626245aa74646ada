"""What the bench shows: one immutable value, from which every interface takes its words."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from creepage.analysis.metrics import Metrics
from creepage.campaign.records import Capture
from creepage.monitoring.warning import STAGE_WORDS, Alert
from creepage.waveform import VOLTAGE, Waveform
from instruments.roles import Climate
from instruments.wiring import NO_VOLTAGE

if TYPE_CHECKING:
    from creepage.monitoring.course import WettingFigures

#: Older than this, a record or a polled climate no longer describes the bench.
RECORD_HOLDS_S = 2.0
CLIMATE_HOLDS_S = 60.0
TYPED_CLIMATE_HOLDS_S = 1800.0


class HighVoltageState(StrEnum):
    UNKNOWN = "unknown: treat as live"
    LIVE = "live"
    OFF = "off, not yet earthed"
    EARTHED = "isolated and earthed"

    @property
    def in_doubt(self) -> bool:
        """The voltage has not been confirmed off."""
        return self in (HighVoltageState.LIVE, HighVoltageState.UNKNOWN)


@dataclass(frozen=True, eq=False)
class Measurement:
    """One record of the scope, and its figures."""

    #: Volts at the scope's inputs, as they are stored.
    raw: Waveform
    #: Amperes through the specimen and volts across it.
    waveform: Waveform
    metrics: Metrics
    #: When the record began.
    at: float
    #: It shows test voltage or mains current.
    live: bool
    #: Records are numbered in the order in which they are armed.
    number: int = 0
    #: The current stands clear of noise and hum. If not, its THD and phase mean nothing.
    has_current: bool = True
    #: What looks wrong with the wiring in this record.
    doubts: tuple[str, ...] = ()
    position: int = 1

    @property
    def ended_at(self) -> float:
        return self.at + self.raw.duration_s

    @property
    def measured_kv(self) -> float | None:
        volts = self.metrics.voltage_rms_v
        return None if volts is None else volts / 1e3

    @property
    def lacks_voltage(self) -> bool:
        """A current flows, but the voltage channel shows nothing that could drive it."""
        return NO_VOLTAGE in self.doubts

    @property
    def trusted_kv(self) -> float | None:
        return None if self.lacks_voltage or self.clipped(VOLTAGE) else self.measured_kv

    def clipped(self, name: str) -> bool:
        """The channel ran off the screen, so its figures are too low."""
        channel = self.raw.find(name)
        return channel is not None and channel.clipped

    def is_old(self, now: float) -> bool:
        # The next record may be as long as this one. And the clock may have been set back.
        return abs(now - self.ended_at) > RECORD_HOLDS_S + self.raw.duration_s


@dataclass(frozen=True)
class ClimateReading:
    climate: Climate
    at: float
    #: The operator read it off a manual chamber.
    typed: bool = False

    def is_old(self, now: float) -> bool:
        return abs(now - self.at) > (TYPED_CLIMATE_HOLDS_S if self.typed else CLIMATE_HOLDS_S)


@dataclass(frozen=True)
class VoltageBand:
    """Where the operator is to bring the voltage."""

    target_kv: float
    low_kv: float
    high_kv: float

    def holds(self, kilovolts: float) -> bool:
        return self.low_kv <= kilovolts <= self.high_kv


@dataclass(frozen=True)
class VoltageStatus:
    #: LIVE whenever the scope sees voltage, whatever anyone has said.
    state: HighVoltageState = HighVoltageState.UNKNOWN
    #: When that was last confirmed or measured.
    at: float | None = None
    #: What was asked of the source or the operator.
    set_kv: float = 0.0
    #: Time above the specimen's Uc, and what its curve allows; None while no limit applies.
    overvoltage_s: float = 0.0
    overvoltage_limit_s: float | None = None
    #: Why the voltage must go off now. Empty once it is confirmed off.
    alarm: str = ""


NOT_NEEDED = "not needed, since an earlier clean reference serves"


@dataclass(frozen=True)
class StepStatus:
    id: str
    title: str
    done_at: float | None = None
    #: Its accepted captures, and their flags.
    captures: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    #: Why it was skipped; empty if it was not.
    skipped: str = ""
    #: What the operator may do to it now: values of `journal.events.Change`.
    changes: tuple[str, ...] = ()
    #: It counts as done, because an earlier clean reference serves.
    not_needed: bool = False


class AlarmLevel(IntEnum):
    FORECAST = 1
    DANGER = 2
    POSSIBLE_FLASHOVER = 3
    FLASHOVER = 4
    #: A specimen has passed the current limit of a long test.
    FAILED = 5


@dataclass(frozen=True, eq=False)
class Alarm:
    level: AlarmLevel
    specimen: str
    run: str
    at: float
    reason: str
    #: Of a flashover: the last record with cycles before it. It may hold the flashover too.
    lead_up: Measurement | None = None
    #: The folder of its run's campaign, which may be closed before it is acknowledged.
    campaign: Path | None = None
    #: Of a warning: what to do about it.
    advice: str = ""

    @property
    def name(self) -> str:
        return self.level.name.replace("_", " ")


@dataclass(frozen=True)
class WettingStatus:
    """One specimen's wetting test, so far."""

    specimen: str
    run: str
    #: The warning as it stands now, whatever was acknowledged. None after a flashover.
    alert: Alert | None
    figures: WettingFigures
    limit_s: float


@dataclass(frozen=True)
class PositionStatus:
    number: int
    specimen: str
    run: str
    #: Of the latest second. None while it has no reading, and once its test has ended.
    rms_ma: float | None = None
    #: The latest second ran off the input's range, so its current reads low.
    clipped: bool = False
    arcing: bool = False
    #: None once its test has ended.
    alert: Alert | None = None
    #: Why its test ended; empty while it goes on.
    end: str = ""
    #: These are of the whole test so far.
    peak_ma: float = 0.0
    flashovers: int = 0
    bins_ma: tuple[float, ...] = ()
    surges: tuple[int, ...] = ()


@dataclass(frozen=True)
class ExposureStatus:
    """A long test, or a wetting test of several specimens. Its trends are read from the series."""

    #: The recipe's name.
    title: str
    #: The level that is due now.
    kilovolts: float
    positions: tuple[PositionStatus, ...]
    under_voltage_s: float
    planned_s: float
    #: The share of the time under voltage that was recorded.
    coverage: float
    #: The time under voltage is running.
    is_counting: bool
    #: It is a long test, so it can go on after an interruption.
    can_interrupt: bool
    #: The end of the latest record, on the time axis of the series.
    time_s: float = 0.0
    limit_ma: float | None = None


@dataclass(frozen=True)
class Activity:
    """The run, or the driving by hand, whose turn it is."""

    specimen: str
    #: None while the source is driven by hand.
    run: str | None = None
    #: How many other runs do its steps with it.
    partners: int = 0
    coating: str | None = None
    steps: tuple[StepStatus, ...] = ()
    step: str = ""
    doing: str = ""
    progress: float | None = None
    #: A fault that it is riding out, or that stopped it.
    problem: str = ""
    #: Set while the operator brings the voltage to a level.
    band: VoltageBand | None = None
    #: The clean reference to show beside each record.
    reference: Waveform | None = None
    #: The latest accepted capture of a coated specimen.
    capture: Capture | None = None
    #: From the start of a wetting test of one specimen.
    wetting: WettingStatus | None = None
    exposure: ExposureStatus | None = None


@dataclass(frozen=True)
class CurrentPoint:
    at: float
    rms_a: float
    #: The id of the capture, if this record was stored as one.
    capture: str = ""


@dataclass(frozen=True)
class BenchStatus:
    #: The bench's time, which on a simulated bench skips every wait.
    now: float
    simulated: bool = False
    #: The scope's maker and model, once it has answered.
    scope: str = ""
    measurement: Measurement | None = None
    records_per_s: float = 0.0
    voltage: VoltageStatus = VoltageStatus()
    climate: ClimateReading | None = None
    #: Instruments that do not answer, and a disk that does not keep up.
    problems: tuple[str, ...] = ()
    #: What has looked wrong with the wiring in the last few records.
    doubts: tuple[str, ...] = ()
    activity: Activity | None = None
    #: Those that nobody has acknowledged, the newest first.
    alarms: tuple[Alarm, ...] = ()

    @property
    def troubles(self) -> tuple[str, ...]:
        warnings = self.climate.climate.warnings if self.climate else ()
        return (*self.problems, *self.doubts, *warnings)

    @property
    def alert(self) -> Alert | None:
        """The worst flashover warning that stands, while a wetting test may be under voltage."""
        if not (self.activity and self.voltage.state.in_doubt):
            return None
        positions = self.activity.exposure.positions if self.activity.exposure else ()
        alerts = [each.alert for each in (self.activity.wetting, *positions) if each and each.alert]
        return max(alerts, key=lambda alert: list(STAGE_WORDS).index(alert.stage), default=None)
