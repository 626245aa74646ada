"""Watching the operator bring the voltage into its band."""

from protocols.bench.status import Measurement, VoltageBand

#: The voltage holds once it has stayed in its band for this long, and within this share of itself.
HOLD_S = 1.5
STILL = 0.01


class Approach:
    def __init__(self, band: VoltageBand, before: Measurement | None) -> None:
        self._band = band
        # If the last level lies in this band too, its standing still says nothing.
        self._has_been_outside = not (before and band.holds(before.measured_kv or 0))
        self._first: Measurement | None = None

    def holds(self, latest: Measurement | None) -> bool:
        kilovolts = latest.trusted_kv if latest else None
        if latest is None or kilovolts is None:
            self._first = None
        elif not self._band.holds(kilovolts):
            self._first, self._has_been_outside = None, True
        elif self._first is None or abs((self._first.measured_kv or 0) / kilovolts - 1) > STILL:
            self._first = latest
        else:
            return self._has_been_outside and latest.ended_at - self._first.ended_at >= HOLD_S
        return False
