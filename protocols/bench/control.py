"""The ways in which work on the bench is cut short."""

from enum import Enum

from creepage.errors import CreepageError
from instruments.roles import InstrumentError, SourceTripped


class Stop(Enum):
    PAUSE = "pause"
    ABORT = "abort"


class Stopped(Exception):
    """The operator asked to pause or abort."""


class RunFault(CreepageError):
    """The work cannot go on until someone has looked at the bench."""


class SourceFault(RunFault):
    """The source tripped or fell silent. It stays off until the operator resets it."""

    def __init__(self, cause: InstrumentError) -> None:
        super().__init__(str(cause))
        self.is_off = isinstance(cause, SourceTripped)


class Control:
    """Pause and abort, from any thread or from a signal handler. It takes no lock."""

    def __init__(self) -> None:
        self.wanted: Stop | None = None

    def pause(self) -> None:
        self.wanted = self.wanted or Stop.PAUSE

    def abort(self) -> None:
        self.wanted = Stop.ABORT
