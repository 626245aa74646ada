"""What is kept of a bench itself, whatever campaign is open: its voltage and its climate."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from creepage.atomic import atomic_path
from instruments.bench import Bench
from protocols.bench.bench_lock import BenchLock
from protocols.bench.status import ClimateReading, HighVoltageState
from protocols.journal.events import Logged, VoltageChanged

VOLTAGE_FILE = "voltage.json"
CLIMATE_HEADER = "time,temperature_c,humidity_pct,set_temperature_c,set_humidity_pct,running\n"


class VoltageRecord(BaseModel):
    """The latest change on the bench, and the latest for each specimen."""

    latest: Logged[VoltageChanged] | None = None
    specimens: dict[str, Logged[VoltageChanged]] = {}


class BenchLog:
    """Each bench has a folder under `root`. With no root, nothing outlives this object."""

    def __init__(self, root: Path | None, bench: Bench) -> None:
        self._lock = BenchLock(root, bench) if root else None
        self._folder = self._lock.folder if self._lock else None
        self._voltage = _load(self._folder / VOLTAGE_FILE) if self._folder else VoltageRecord()

    def close(self) -> None:
        if self._lock:
            self._lock.close()

    def last_voltage(self, specimen: str | None = None) -> Logged[VoltageChanged] | None:
        record = self._voltage
        return record.specimens.get(specimen.casefold()) if specimen else record.latest

    def note_voltage(self, specimen: str, change: Logged[VoltageChanged]) -> None:
        """It is synced when this returns."""
        self._voltage.latest = self._voltage.specimens[specimen.casefold()] = change
        if self._folder:
            with atomic_path(self._folder / VOLTAGE_FILE, replace=True) as temporary:
                temporary.write_text(self._voltage.model_dump_json(), encoding="utf-8")

    def note_climate(self, reading: ClimateReading) -> None:
        if not self._folder:
            return
        when, climate = datetime.fromtimestamp(reading.at, UTC).astimezone(), reading.climate
        measured = (round(climate.temperature_c, 2), round(climate.humidity_pct, 2))
        cells = (when.isoformat(timespec="seconds"), *measured, *(climate.target or ("", "")))
        with (self._folder / f"climate-{when:%Y-%m}.csv").open("a", encoding="utf-8") as file:
            header = "" if file.tell() else CLIMATE_HEADER
            file.write(f"{header}{','.join(map(str, cells))},{int(climate.running)}\n")


def _load(path: Path) -> VoltageRecord:
    try:
        return VoltageRecord.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return VoltageRecord()
    except ValidationError:  # It may have said "live", so the operator is asked.
        unknown = VoltageChanged(state=HighVoltageState.UNKNOWN, kilovolts=0)
        return VoltageRecord(latest=Logged(unknown, "", "", 0.0, ""))
