"""What the operator can ask of a long test, or of a wetting test, while it has the bench."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AddNote:
    text: str


@dataclass(frozen=True)
class Interrupt:
    """Switch off for an inspection. Only a long test can go on afterwards."""

    reason: str = ""


@dataclass(frozen=True)
class TakeOutRequest:
    """One specimen's test ends, and the others go on. The voltage stays as it is."""

    position: int
    reason: str
    #: The operator saw it fail. If not, its test is cut short.
    failed: bool = False


@dataclass(frozen=True)
class EndTest:
    """For all specimens, before the time is up."""

    reason: str


ExposureRequest = AddNote | Interrupt | TakeOutRequest | EndTest
