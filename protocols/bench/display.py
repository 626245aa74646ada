"""What a run shows. The engine writes the latest values, and a screen reads them when it can."""

from collections import deque
from dataclasses import dataclass, field
from enum import StrEnum

from creepage.analysis.metrics import Metrics
from creepage.campaign.records import Capture
from creepage.monitoring.warning import Alert
from creepage.waveform import Waveform
from instruments.roles import Climate

TREND_POINTS = 8_000


class HighVoltageState(StrEnum):
    UNKNOWN = "unknown: treat as live"
    LIVE = "live"
    OFF = "off, not yet earthed"
    EARTHED = "isolated and earthed"


#: The states in which the voltage has not been confirmed off.
IN_DOUBT = (HighVoltageState.LIVE, HighVoltageState.UNKNOWN)


@dataclass(frozen=True)
class Frame:
    waveform: Waveform
    metrics: Metrics
    at: float
    voltage_kv: float
    reference: Waveform | None = None


@dataclass
class Display:
    #: Step id → title, in order.
    steps: dict[str, str] = field(default_factory=dict)
    done: frozenset[str] = frozenset()
    step: str = ""
    doing: str = ""
    progress: float | None = None
    #: A fault that the run is riding out.
    problem: str = ""
    #: The bench's time, which on a simulated bench runs fast.
    now: float = 0.0

    high_voltage: HighVoltageState = HighVoltageState.UNKNOWN
    high_voltage_at: float | None = None
    voltage_kv: float = 0.0
    overvoltage_s: float = 0.0
    overvoltage_limit_s: float | None = None

    climate: Climate | None = None
    climate_at: float | None = None
    frame: Frame | None = None
    #: The latest accepted capture of a coated specimen.
    capture: Capture | None = None
    #: During a wetting test: the flashover warning, and the totals and rules in words.
    alert: Alert | None = None
    totals: tuple[str, ...] = ()
    #: (time, amperes) and (time, °C, %RH)
    rms_trend: deque[tuple[float, float]] = field(
        default_factory=lambda: deque(maxlen=TREND_POINTS)
    )
    climate_trend: deque[tuple[float, float, float]] = field(
        default_factory=lambda: deque(maxlen=TREND_POINTS)
    )

    def clear(self) -> None:
        vars(self).update(vars(Display()))


def span(seconds: float) -> str:
    """A duration as a person would say it."""
    seconds = round(abs(seconds))
    if seconds < 120:
        return f"{seconds} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours >= 72:
        return f"{hours // 24} days"
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"
