"""Writing a run's journal, through the bench's writer."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, TypedDict, TypeVar

from creepage.campaign.records import Run
from creepage.campaign.store import Campaign
from protocols.bench.controller import BenchController
from protocols.bench.worker import Job
from protocols.journal.events import Event, Logged, VoltageChanged
from protocols.prompts import Operator

T = TypeVar("T")
#: Hears of each event once it is on disk, on the engine's thread.
Listener = Callable[[Logged[Any]], None]
#: Adds an event to the change that is being stored.
Note = Callable[[Event], None]
#: An event as its own run logs it, and the other runs that log it too.
_Addressed = tuple[Logged[Any], Sequence[Run]]

log = logging.getLogger(__name__)


class Stamp(TypedDict):
    """Who, when and whether simulated, for a new record."""

    at: float
    operator: str
    simulated: bool


class Journal:
    """Nothing here waits. Without a run, only the bench's own log and the listener hear."""

    def __init__(
        self,
        bench: BenchController,
        operator: Operator,
        listener: Listener,
        specimen: str,
        campaign: Campaign | None = None,
        run: Run | None = None,
    ) -> None:
        self.step = ""
        self.specimen, self.campaign, self.run = specimen, campaign, run
        self._bench, self._operator, self._listener = bench, operator, listener
        #: The other runs of an exposure. While it is set, their journals get the same entries.
        self.partners: Sequence[Run] = ()
        self._unsent: list[_Addressed] = []
        self._pending: deque[tuple[Job[Any], list[_Addressed]]] = deque()

    @property
    def last_job(self) -> Job[Any] | None:
        """Once that is done, all that was posted is."""
        return self._pending[-1][0] if self._pending else None

    def stamp(self) -> Stamp:
        simulated = self.run.simulated if self.run else self._bench.simulated
        return Stamp(at=self._bench.clock.now(), operator=self._operator.name, simulated=simulated)

    def add(self, event: Event) -> None:
        """It goes with whatever is sent next, which saves a sync of the disk."""
        self._unsent.append((self._logged(event, self.run, self.step, self.stamp()), self.partners))

    def post(self, event: Event) -> None:
        self.add(event)
        self.send()

    def send(self) -> None:
        if self._unsent:
            self.post_change(lambda note: None)

    def post_change(self, change: Callable[[Note], T], only: Run | None = None) -> Job[T]:
        """`change` writes records and notes events. Either all of them are stored, or none.

        With `only`, its events are of that one run of the exposure.
        """
        step, stamp = self.step, self.stamp()
        run, partners = only or self.run, () if only else self.partners
        noted, self._unsent = self._unsent, []

        def note(event: Event) -> None:
            noted.append((self._logged(event, run, step, stamp), partners))

        def work() -> T:
            campaign = self.campaign if self.run else None
            try:
                with campaign.transaction() if campaign else nullcontext():
                    result = change(note)
                    for logged, others in noted:
                        if campaign and logged.event.is_journalled:
                            campaign.log(entry := logged.to_entry())
                            for other in others:
                                campaign.log(replace(entry, run=other.id))
                return result
            finally:  # The bench's own log must know of the voltage even if the campaign cannot.
                for logged, _ in noted:
                    if isinstance(logged.event, VoltageChanged):
                        self._bench.log.note_voltage(self.specimen, logged)

        job = self._bench.writer.submit(work)
        self._pending.append((job, noted))
        return job

    def post_to_file(self, append: Callable[[Note], None], run: Run) -> None:
        """`append` leaves the database alone, and only the listener hears what it notes."""
        self.send()
        step, stamp, noted = self.step, self.stamp(), list[_Addressed]()

        def note(event: Event) -> None:
            noted.append((self._logged(event, run, step, stamp), ()))

        self._pending.append((self._bench.writer.submit(lambda: append(note)), noted))

    def deliver(self) -> None:
        """Tell the listener what is on disk by now, or raise why it is not."""
        while self._pending and self._pending[0][0].done():
            job, noted = self._pending.popleft()
            job.result()
            for logged, _ in noted:
                self._listener(logged)

    def _logged(self, event: Event, run: Run | None, step: str, stamp: Stamp) -> Logged[Any]:
        id = run.id if run else ""
        if event.text:
            log.info("%s %s: %s", id or self.specimen, step, event.text)
        return Logged(event, id, step, stamp["at"], stamp["operator"])
