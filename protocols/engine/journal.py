"""A run's journal: the only account of how far the run has come."""

import json
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Any

from creepage.campaign.records import Entry, Run
from creepage.campaign.store import Campaign
from instruments.clock import Clock


class Kind(StrEnum):
    DONE = "done"
    ENDED = "ended"
    PAUSED = "paused"
    RESUMED = "resumed"
    ANSWER = "answer"
    COATED = "coated"
    MOUNTED = "mounted"
    TIMER = "timer"
    VOLTAGE = "voltage"
    CLIMATE = "climate"
    SETTLING = "settling"
    MONITOR = "monitor"
    EVENT = "event"
    ALERT = "alert"
    STOPPED = "stopped"
    STORED = "stored"
    WASHED = "washed"
    LABEL = "label"
    FAULT = "fault"
    WARNING = "warning"
    HANDOVER = "handover"


class History:
    """Reads a run's journal."""

    def __init__(self, campaign: Campaign, run: Run) -> None:
        self.campaign = campaign
        self.run = run

    def entries(self, kind: Kind, **equal: Any) -> list[Entry]:
        return self.campaign.journal(run=self.run.id, kind=kind, **equal)

    def last(self, kind: Kind, **equal: Any) -> Entry | None:
        found = self.entries(kind, **equal)
        return found[-1] if found else None

    @property
    def done(self) -> frozenset[str]:
        return frozenset(entry.step for entry in self.entries(Kind.DONE))

    @property
    def coating(self) -> str | None:
        coated = self.last(Kind.COATED)
        return coated.data["coating"] if coated else None

    @property
    def bench(self) -> dict[str, Any]:
        """Where the specimen was last mounted. The bench file may change between sessions."""
        mounted = self.last(Kind.MOUNTED)
        return mounted.data["bench"] if mounted else self.run.bench

    @property
    def was_monitored(self) -> bool:
        return any(self.monitored())

    def monitored(self) -> Iterator[dict[str, Any]]:
        """A wetting test's results, a few at a time: there are thousands."""
        sql = "SELECT number, data FROM journal WHERE run = ? AND kind = ? AND number > ?"
        after = 0
        while batch := self.campaign.query(
            f"{sql} ORDER BY number LIMIT 100", (self.run.id, Kind.MONITOR, after)
        ):
            yield from (json.loads(data) for _, data in batch)
            after = batch[-1][0]

    @property
    def last_at(self) -> float | None:
        found = self.campaign.query(
            "SELECT at FROM journal WHERE run = ? ORDER BY number DESC LIMIT 1", (self.run.id,)
        )
        return found[0][0] if found else None

    def remaining_s(self, step: str, now: float) -> float | None:
        """What is left of a step's timer; negative when overdue, None if it has not started."""
        timer = self.last(Kind.TIMER, step=step)
        if timer is None:
            return None
        # A clock that was set back must not undo time that the journal has seen pass.
        return timer.data["remaining_s"] - (max(now, timer.at, self.last_at or now) - timer.at)


class Journal(History):
    """Writes a run's journal."""

    def __init__(
        self,
        campaign: Campaign,
        run: Run,
        clock: Clock,
        operator: Callable[[], str],
        listener: Callable[[Entry], None],
    ) -> None:
        super().__init__(campaign, run)
        self.step = ""
        self._clock = clock
        self._operator = operator
        self._listener = listener

    def write(self, kind: Kind, text: str = "", **data: Any) -> None:
        self._listener(self.write_to(self.run.id, self.step, kind, text, **data))

    def write_to(self, run: str, step: str, kind: Kind, text: str = "", **data: Any) -> Entry:
        """Also for what this run does to another specimen in the same chamber."""
        data = {"text": text, **data} if text else data
        entry = Entry(run, step, kind, self._clock.now(), self._operator(), data)
        self.campaign.log(entry)
        return entry

    def stamp(self) -> dict[str, Any]:
        """Who, when and whether simulated, for a new record."""
        return {
            "at": self._clock.now(),
            "operator": self._operator(),
            "simulated": self.run.simulated,
        }


def last_voltage(campaign: Campaign, **run_has: Any) -> dict[str, Any]:
    """The latest change of voltage in any run with these fields; empty if there was none."""
    where = "".join(f" AND runs.{name} = ?" for name in run_has)
    found = campaign.query(
        "SELECT run FROM journal CROSS JOIN runs ON runs.id = run"
        f" WHERE kind = ?{where} ORDER BY number DESC LIMIT 1",
        (Kind.VOLTAGE, *run_has.values()),
    )
    return campaign.journal(run=found[0][0], kind=Kind.VOLTAGE)[-1].data if found else {}


def open_runs(campaign: Campaign) -> list[Run]:
    """Runs that have not ended, oldest first."""
    ids = campaign.query(
        "SELECT id FROM runs WHERE id NOT IN (SELECT run FROM journal WHERE kind = ?)"
        " ORDER BY rowid",
        (Kind.ENDED,),
    )
    return [campaign.get(Run, id) for (id,) in ids]
