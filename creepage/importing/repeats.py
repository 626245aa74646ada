"""Finding recordings that were imported before, under the same label or another."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import product

from creepage.campaign.records import Capture, Status
from creepage.errors import CreepageError
from creepage.importing.known import Known
from creepage.waveform import Waveform

#: Captures that agree in all of these are one capture.
_IDENTITY = ("samples_sha256", "specimen", "coating", "voltage_kv")
#: An excluded capture is imported again if one of these has been corrected.
_SET_UP = {
    "shunt_ohm": "shunt",
    "current_gain": "load on the shunt",
    "voltage_gain": "divider ratio",
    "mains_hz": "mains frequency",
}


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
        self._of_source: dict[tuple[str | None, ...], list[Capture]] = defaultdict(list)
        for capture in accepted:
            self._of_source[capture.source_sha256, capture.source, capture.coating].append(capture)
        #: A checksum of samples → the capture or the row that brought them first.
        self._origins = {capture.samples_sha256: capture.id for capture in reversed(accepted)}

    def same_as(self, capture: Capture) -> Capture | None:
        """The capture that it repeats: a stored one, or that of an earlier row."""
        identity = tuple(getattr(capture, name) for name in _IDENTITY)
        same = self._same.setdefault(identity, capture)
        if same is capture:
            return None
        changed = self._changed(same, capture)
        if changed and same.id and same.status is not Status.ACCEPTED:
            self._same[identity] = capture
            return None
        if "shunt_ohm" in changed:
            raise CreepageError(
                f"{capture.source} repeats {same.id or same.source} with another shunt. One"
                " recording has one shunt: fix the row, or amend the stored capture."
            )
        return same

    def doubts(self, stored: Capture, capture: Capture) -> list[str]:
        """A row that is skipped would otherwise seem to have corrected the capture."""
        return [
            f"{stored.id or stored.source} keeps its {_SET_UP[name]}, and this row gives another."
            " If the row is right, exclude the capture and import the row again."
            for name in self._changed(stored, capture)
            if getattr(capture, name) is not None
        ]

    def _changed(self, stored: Capture, capture: Capture) -> list[str]:
        def had(name: str) -> bool:
            value, earlier = getattr(capture, name), self._known.ever(stored, name)
            if name == "mains_hz" and value in (50, 60) and None in earlier:
                return True  # Older imports did not note the usual frequencies.
            return value in earlier or any(value and math.isclose(value, e or 0) for e in earlier)

        return [name for name in _SET_UP if not had(name)]

    def as_new(self, capture: Capture, raw: Waveform, where: str) -> Capture:
        """The capture, with a flag if it repeats samples that have another label."""
        for earlier in self._of_source[capture.source_sha256, capture.source, capture.coating]:
            if earlier.samples_sha256 != capture.samples_sha256 and (
                self._known.current_channel(earlier) == raw.details["current channel"]
            ):
                raise CreepageError(
                    f"{capture.source} is already stored as {earlier.id}, with another probe, unit"
                    f" or interval. Fix the row or, if {earlier.id} is wrong, exclude it first."
                )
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
