"""Which untested oscilloscopes have passed the doctor on this computer, and with which driver."""

import hashlib
from pathlib import Path

from creepage.atomic import atomic_path
from creepage.home import home


def has_passed(identity: str, driver: str) -> bool:
    return _note(identity, driver).exists()


def note_passed(identity: str, driver: str) -> None:
    path = _note(identity, driver)
    path.parent.mkdir(exist_ok=True)
    with atomic_path(path, replace=True) as temporary:
        temporary.write_text(f"{identity}\n{driver}\n", encoding="utf-8")


def _note(identity: str, driver: str) -> Path:
    """The identity holds the serial number and the firmware, so either change needs a new check."""
    digest = hashlib.sha256(f"{identity}\n{driver}".encode()).hexdigest()
    return home() / "tried-scopes" / f"{digest[:32]}.txt"
