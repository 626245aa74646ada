"""Reading a capture's file by its path, with or without its campaign."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from creepage.campaign import capture_file
from creepage.campaign.layout import CAPTURES
from creepage.campaign.records import Capture
from creepage.campaign.store import open_campaign
from creepage.errors import CreepageError
from creepage.waveform import Waveform, calibrated

AS_FIRST_STORED = (
    "Its campaign's record of it could not be read. These are its values as first stored, without"
    " any later correction of the shunt or the divider."
)
_SHOWN = ("id", "specimen", "coating", "purpose", "status", "voltage_kv")


def looks_like_capture(path: Path) -> bool:
    """Told without HDF5, which must not see a damaged file before its checksum is tested."""
    with path.open("rb") as file:
        return b'"current_gain": ' in file.read(1 << 16)


def read_capture(path: Path) -> Waveform:
    """In amperes and volts, with the main fields of its record among the details."""
    content = path.read_bytes()
    capture = capture_file.stored_capture(content, "the file")
    warnings = [AS_FIRST_STORED]
    current = _record_in(path.absolute().parent.parent, capture.id)
    if current and current.sha256 == capture.sha256:
        capture, warnings = current, []
    elif current and path.parent.name == CAPTURES and path.stem == current.id:
        raise CreepageError("this capture was cut short or altered. Restore it from a backup.")
    raw = capture_file.decode(content, "the file")
    facts = {name: str(value) for name in _SHOWN if (value := getattr(capture, name))}
    if capture.simulated:
        facts["data"] = "SIMULATED"
    waveform = calibrated(raw, capture.current_gain, capture.voltage_gain)
    return replace(waveform, details={**raw.details, **facts}, warnings=(*raw.warnings, *warnings))


def _record_in(folder: Path, id: str) -> Capture | None:
    with suppress(CreepageError), open_campaign(folder) as campaign:
        return campaign.find(Capture, id=id)
    return None
