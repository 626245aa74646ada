"""Finding recordings that were imported before, under the same label or another."""

from dataclasses import replace
from itertools import product

from creepage.campaign.records import Capture, Status
from creepage.errors import CreepageError
from creepage.importing.known import Known

#: Captures that agree in all of these are one capture.
_IDENTITY = ("samples_sha256", "specimen", "coating", "voltage_kv")


class Repeats:
    def __init__(self, known: Known) -> None:
        self._known = known
        stored = [capture for capture in known.stored(Capture) if capture.samples_sha256]
        self._same = {
            identity: capture
            for capture in stored
            for identity in product(*(known.ever(capture, name) for name in _IDENTITY))
        }
        accepted = [capture for capture in stored if capture.status is Status.ACCEPTED]
        self._of_file = {(capture.samples_sha256, capture.source): capture for capture in accepted}
        #: A checksum of samples → the capture or the row that brought them first.
        self._origins = {capture.samples_sha256: capture.id for capture in reversed(accepted)}

    def if_new(self, capture: Capture, where: str) -> Capture | None:
        """The capture, or None if it is already stored.

        It is flagged if it repeats other samples.
        """
        same = self._same.setdefault(tuple(getattr(capture, name) for name in _IDENTITY), capture)
        if same is not capture:
            if capture.shunt_ohm not in self._known.ever(same, "shunt_ohm"):
                raise CreepageError(
                    f"{capture.source} repeats {same.id or same.source} with another shunt. One"
                    " recording has one shunt: fix the row, or amend the stored capture."
                )
            return None
        # A stored file under a new label is more likely an edited row than a new measurement.
        stored = self._of_file.get((capture.samples_sha256, capture.source))
        if stored and (stored.coating or capture.coating):
            raise CreepageError(
                f"{capture.source} is already stored as {stored.id}, with another specimen, coating"
                f" or voltage. Fix the row or, if {stored.id} is wrong, exclude it first."
            )
        if (origin := self._origins.setdefault(capture.samples_sha256, where)) == where:
            return capture
        doubt = f"It holds the same samples as {origin}, so it is no separate measurement."
        return replace(capture, flags=[*capture.flags, doubt])
