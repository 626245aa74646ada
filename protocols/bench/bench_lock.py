"""One Creepage at a time may use a bench."""

import re
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pyvisa import rname

from creepage.errors import CreepageError
from instruments.bench import Bench


class BenchLock:
    """Held until it is closed, in the bench's own folder under `root`."""

    def __init__(self, root: Path, bench: Bench) -> None:
        self.folder = root / _folder_name(bench.inputs.location)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.folder / "bench.lock", thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise CreepageError(
                f"Another Creepage is using the {bench.input_role} at {bench.inputs.location}."
                " Disconnect it there first."
            ) from None

    def close(self) -> None:
        self._lock.release()


def _folder_name(address: str) -> str:
    """The same however the address is spelt."""
    with suppress(rname.InvalidResourceName):
        address = rname.to_canonical_name(address.upper())
    return re.sub(r"[^\w.]+", "-", address.lower().replace("localhost", "127.0.0.1"))[:100]
