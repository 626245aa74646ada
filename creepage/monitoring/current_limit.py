"""The current criterion of a long test, such as 60 mA for 2 s on the inclined plane."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from creepage.waveform import Samples

#: A dip up to this long does not start the timer again.
BRIDGED_DIP_S = 0.1
#: With all its dips, the RMS of the whole time must still reach this share of the level.
LEAST_RMS_SHARE = 0.95


class HeldCurrent:
    """The highest RMS current that has lasted for a given time.

    It is a level, and no yes or no, so that it still decides after a shunt is corrected.
    """

    def __init__(self, lasting_s: float) -> None:
        self._lasting_s = lasting_s
        self.restart()

    def restart(self) -> None:
        self._earlier_ma, self._lowest_ma = np.empty(0), 0.0

    def add(self, rms_ma: Samples, mains_hz: float, dead_s: float = 0.0) -> float:
        """Take a record's cycles. Returns the highest level that held up to one of them.

        A scope's dead time before the record counts as the lowest cycle of the records beside it.
        """
        if not len(rms_ma):
            return 0.0
        needed, dip = max(round(self._lasting_s * mains_hz), 1), round(BRIDGED_DIP_S * mains_hz)
        lowest_ma, margin = float(rms_ma.min()), np.zeros(dip)
        unseen = np.full(min(round(dead_s * mains_hz), needed), min(lowest_ma, self._lowest_ma))
        known = np.concatenate([self._earlier_ma, unseen, rms_ma])
        self._earlier_ma, self._lowest_ma = known[-2 * (needed + dip) :], lowest_ma
        if len(known) < needed:
            return 0.0
        raised = sliding_window_view(np.concatenate([margin, known, margin]), dip + 1).max(axis=1)
        bridged = sliding_window_view(raised, dip + 1).min(axis=1)
        held_ma = sliding_window_view(bridged, needed)[-len(rms_ma) :].min(axis=1)
        squares = sliding_window_view(known**2, needed)[-len(rms_ma) :].mean(axis=1)
        return float(np.minimum(held_ma, np.sqrt(squares) / LEAST_RMS_SHARE).max())
