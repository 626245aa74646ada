"""The instruments of one bench, connected when they are first needed."""

from typing import Any, Self

from instruments.bench import TERMINATORS, Bench, Connection, DriverSettings
from instruments.catalogue import find_driver
from instruments.clock import Clock, WallClock
from instruments.link import Link
from instruments.roles import Chamber, Instrument, Meter, Scope, Source, Unsupported
from instruments.scopes.connect import connect_scope
from instruments.simulated.rig_remote import RigRemote
from instruments.sources.guard import GuardedSource, Latch
from instruments.transcript import Transcript


class Station:
    """Each instrument belongs to one thread. Any thread may read the clock."""

    def __init__(self, bench: Bench, transcript: Transcript | None = None) -> None:
        self.bench = bench
        self.remote = RigRemote(bench.simulation.address) if bench.simulation else None
        self.clock: Clock = self.remote.clock if self.remote else WallClock()
        #: Once true, it stays true.
        self.simulated = self.remote is not None
        self._transcript = transcript
        self._connected: dict[str, Instrument] = {}
        self._latch = Latch()

    def scope(self) -> Scope:
        return self.instrument("scope")

    def chamber(self) -> Chamber | None:
        return self.instrument("chamber")

    def meter(self) -> Meter | None:
        return self.instrument("meter")

    def source(self) -> Source | None:
        """Connecting switches it off."""
        return self.instrument("source")

    def instrument(self, role: str) -> Any:
        """None where the role is manual."""
        settings = getattr(self.bench, role)
        if settings and role not in self._connected:
            self._refuse_real_in_simulation(role, settings)
            instrument = self._connected[role] = self._connect(role, settings)
            if instrument.simulated:
                self.simulated = True
        return self._connected.get(role)

    def drop(self, role: str) -> None:
        """The next use reconnects. A trip of the source stays latched."""
        if instrument := self._connected.pop(role, None):
            instrument.close()

    def close(self) -> None:
        for role in list(self._connected):
            self.drop(role)
        if self.remote:
            self.remote.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _connect(self, role: str, settings: Any) -> Instrument:
        if role == "scope":
            return connect_scope(
                settings.address,
                visa=self.bench.visa,
                timeout_s=settings.timeout_s,
                transcript=self._transcript,
            )
        if role == "source":
            return GuardedSource(lambda: self._driver(settings), self.bench.mains_hz, self._latch)
        return self._driver(settings)

    def _driver(self, settings: DriverSettings) -> Any:
        driver = find_driver(settings.role, settings.driver)
        terminator = TERMINATORS.get(getattr(settings, "terminator", ""), driver.terminator)
        link = Link(
            settings.address,
            visa=self.bench.visa,
            timeout_s=settings.timeout_s,
            terminator=terminator,
            reply_ends=driver.prompt or terminator[-1],
            baud=settings.baud or driver.baud,
            transcript=self._transcript,
        )
        try:
            return driver(link, settings, self.clock)
        except BaseException:
            link.close()
            raise

    def _refuse_real_in_simulation(self, role: str, settings: Connection) -> None:
        """A simulation's clock skips every wait, which would rush a real ramp or a real drying."""
        if self.remote and not settings.is_loopback:
            raise Unsupported(
                f"The {role} at {settings.address} is not part of the simulated bench."
                " To use real instruments, remove the [simulation] table from the bench file."
            )
