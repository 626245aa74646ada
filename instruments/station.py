"""The instruments of one bench, connected when they are first needed."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar

from instruments.bench import Bench
from instruments.bench_fields import Connection
from instruments.bench_tables import TERMINATORS, DriverSettings
from instruments.catalogue import find_driver
from instruments.clock import Clock, WallClock
from instruments.link import Link
from instruments.roles import Chamber, Digitizer, Instrument, Meter, Scope, Source, Unsupported
from instruments.scopes.connect import connect_scope
from instruments.simulated.rig_remote import RigRemote
from instruments.sources.guard import GuardedSource, Latch
from instruments.transcript import Transcript

Kind = TypeVar("Kind", bound=Instrument)


class Role(Generic[Kind]):
    """The instrument in one role. It belongs to one thread."""

    def __init__(self, connect: Callable[[], Kind]) -> None:
        self._connect = connect
        self._instrument: Kind | None = None
        #: Once true, it stays true.
        self.simulated = False

    def get(self) -> Kind:
        if self._instrument is None:
            self._instrument = self._connect()
            self.simulated |= self._instrument.simulated
        return self._instrument

    def drop(self) -> None:
        """The next use reconnects."""
        instrument, self._instrument = self._instrument, None
        if instrument:
            instrument.close()


class Station:
    """A role is None where it is manual. Any thread may read the clock."""

    def __init__(
        self, bench: Bench, transcript: Transcript | None = None, *, on_trial: bool = False
    ) -> None:
        self.bench = bench
        self.remote = RigRemote(bench.simulation.address) if bench.simulation else None
        self.clock: Clock = self.remote.clock if self.remote else WallClock()
        self._transcript, self._on_trial = transcript, on_trial
        #: A trip of the source outlives its connection.
        self._latch = Latch()
        chamber, meter = bench.chamber, bench.meter
        self.scope = Role[Scope](self._connect_scope) if bench.scope else None
        self.digitizer = Role[Digitizer](self._connect_digitizer) if bench.digitizer else None
        self.chamber = Role[Chamber](lambda: self._driver(chamber)) if chamber else None
        self.meter = Role[Meter](lambda: self._driver(meter)) if meter else None
        #: Connecting switches it off.
        self.source = Role[Source](self._connect_source) if bench.source else None

    @property
    def simulated(self) -> bool:
        """By its bench file, or by the identity of any instrument that has answered."""
        return self.remote is not None or any(role.simulated for role in self._roles)

    def close(self) -> None:
        for role in self._roles:
            role.drop()
        if self.remote:
            self.remote.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _roles(self) -> list[Role[Any]]:
        return [role for name in self.bench.roles if (role := getattr(self, name))]

    def _connect_scope(self) -> Scope:
        settings = self.bench.scope
        assert settings is not None
        self._refuse_real_in_simulation("scope", settings)
        return connect_scope(
            settings.address,
            visa=self.bench.visa,
            timeout_s=settings.timeout_s,
            transcript=self._transcript,
            driver=settings.driver,
            on_trial=self._on_trial,
        )

    def _connect_digitizer(self) -> Digitizer:
        settings = self.bench.digitizer
        assert settings is not None
        self._refuse_real_in_simulation("digitizer", settings)
        driver = find_driver("digitizer", settings.driver)
        return driver(settings, self.bench.input_names)

    def _connect_source(self) -> Source:
        settings = self.bench.source
        assert settings is not None
        self._refuse_real_in_simulation("source", settings)
        return GuardedSource(lambda: self._driver(settings), self.bench.mains_hz, self._latch)

    def _driver(self, settings: DriverSettings) -> Any:
        """Any, because a plug-in supplies the class."""
        self._refuse_real_in_simulation(settings.role, settings)
        driver = find_driver(settings.role, settings.driver)
        terminator = TERMINATORS.get(getattr(settings, "terminator", ""), driver.terminator)
        link = Link(
            settings.address,
            visa=self.bench.visa,
            timeout_s=settings.timeout_s,
            terminator=terminator,
            reply_ends=driver.prompt or terminator[-1],
            baud=settings.baud or driver.baud,
            parity=driver.parity,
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
