"""The conductivity meter's thread."""

from creepage.conductivity import ConductivityReading
from instruments.roles import InstrumentError
from instruments.station import Station
from protocols.bench.worker import Job, Worker


class MeterReader(Worker):
    def __init__(self, station: Station) -> None:
        super().__init__("meter")
        self._role = station.meter

    def read(self) -> Job[ConductivityReading]:
        return self.submit(self._read)

    def _read(self) -> ConductivityReading:
        assert self._role is not None
        try:
            return self._role.get().read()
        except InstrumentError:
            self._role.drop()
            raise

    def _release(self) -> None:
        if self._role:
            self._role.drop()
