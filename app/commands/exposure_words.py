"""What the operator types, and reads, while several specimens or a long test are recorded."""

from creepage.monitoring.warning import STAGE_WORDS
from creepage.text_table import TextTable
from protocols.bench.status import ExposureStatus, PositionStatus
from protocols.engine.exposure_requests import (
    AddNote,
    EndTest,
    ExposureRequest,
    Interrupt,
    TakeOutRequest,
)

EXPOSURE_HELP = (
    "While it records, type positions, note TEXT, interrupt REASON, out POSITION REASON,"
    " failed POSITION REASON or end REASON."
)
VERBS = ("note", "interrupt", "out", "failed", "end")


def exposure_request(typed: str) -> ExposureRequest | None:
    """None if it is not one, or lacks its position."""
    verb, _, rest = typed.partition(" ")
    position, _, reason = rest.strip().partition(" ")
    match verb.lower():
        case "note" if rest.strip():
            return AddNote(rest)
        case "interrupt":
            return Interrupt(rest)
        case "end":
            return EndTest(rest)
        case "out" | "failed" if position.isdecimal():
            return TakeOutRequest(int(position), reason, failed=verb.lower() == "failed")
    return None


def position_lines(exposure: ExposureStatus) -> list[str]:
    headings = ("Position", "Specimen", "mA rms", "Highest peak, mA", "Flashovers", "State")
    rows = [
        (str(p.number), p.specimen, _rms(p), f"{p.peak_ma:.4g}", str(p.flashovers), _state(p))
        for p in exposure.positions
    ]
    return TextTable(headings, rows).lines()


def currents_in_brief(exposure: ExposureStatus) -> str:
    return ", ".join(f"{each.number}: {_rms(each)}" for each in exposure.positions) + " mA rms"


def _rms(position: PositionStatus) -> str:
    if position.rms_ma is None:
        return "–"
    return f"{'over ' * position.clipped}{position.rms_ma:.3g}"


def _state(position: PositionStatus) -> str:
    if position.end or not position.alert:
        return f"ended: {position.end}"
    return STAGE_WORDS[position.alert.stage] + ", arcing" * position.arcing
