"""Whether a test put its specimen under the voltage that was asked for, with a current to watch."""

from collections import defaultdict
from typing import TypeVar

import numpy as np

from creepage.capture_flags import WRONG_VOLTAGE, voltage_out_of_tolerance
from creepage.condition import describe_voltage
from creepage.monitoring.briefs import Briefs
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.events import OVER_LIMIT
from creepage.monitoring.record import StoredRecord
from creepage.monitoring.withstand import allowed_lapse_s
from creepage.waveform import Samples

Value = TypeVar("Value", float, Samples)
_MOST_THOUSANDTHS = 100_000


class Stress:
    """Feed it each record. Its memory does not grow with the length of the test."""

    def __init__(self, circuit: Circuit) -> None:
        #: Set it anew for each voltage level.
        self.circuit = circuit
        self._highest_ma = self._elapsed_s = 0.0
        #: The measured voltage that was highest for its level, and that level, in kV.
        self._highest_kv, self._its_level_kv = 0.0, circuit.voltage_v / 1e3
        self._shorted = self._was_over_limit = False
        #: Of the latest record that kept its voltage to its end. A failure on the limit fixes it.
        self.steady_kv = 0.0
        #: The supply's voltage, in thousandths of the nominal one → the time spent there.
        self._seconds_at: defaultdict[int, float] = defaultdict(float)

    def add(self, record: StoredRecord) -> None:
        result = record.result
        self._shorted |= result.shorted
        if result.harmonics:  # Without them, it shows only noise or an offset.
            self._highest_ma = max(self._highest_ma, result.rms.highest_ma)
        if record.measured_kv is not None:
            self._note_highest(record.measured_kv)
            share = round(self._thousandths(record.measured_kv * 1e3, result.rms.highest_ma))
            since_s = result.time_s if result.after_gap else self._elapsed_s
            self._seconds_at[share] += result.end_s - since_s
            if result.is_steady and not self._was_over_limit:
                self.steady_kv = record.measured_kv
        self._was_over_limit |= OVER_LIMIT in result.events
        self._elapsed_s = result.end_s

    def add_briefs(self, briefs: Briefs) -> None:
        """The same as `add` for each of them."""
        rms_ma, volts = briefs.milliamperes("rms_highest"), briefs.measured_v
        self._shorted |= bool(briefs.has("shorted").any())
        self._highest_ma = float(rms_ma.max(initial=self._highest_ma, where=briefs.has_current))
        over = np.flatnonzero(briefs.has(OVER_LIMIT))
        if briefs.series.voltage_gain:
            self._note_highest(float(volts.max()) / 1e3)
            since_s = np.append(self._elapsed_s, briefs.end_s[:-1])
            since_s = np.where(briefs.has("after_gap"), briefs.start_s, since_s)
            shares = self._thousandths(volts, rms_ma).clip(0, _MOST_THOUSANDTHS).round()
            seconds = np.bincount(shares.astype(int), briefs.end_s - since_s)
            for share in np.flatnonzero(seconds).tolist():
                self._seconds_at[share] += float(seconds[share])
            before = briefs[: over[0] + 1] if len(over) else briefs
            steady = np.flatnonzero(before.has("ends_live") & ~before.has("shorted"))
            if len(steady) and not self._was_over_limit:
                self.steady_kv = float(volts[steady[-1]]) / 1e3
        self._was_over_limit |= bool(len(over))
        self._elapsed_s = float(briefs.end_s[-1])

    @property
    def usual_share(self) -> float | None:
        """The supply's voltage over the nominal one, as a median in time. None if not recorded."""
        left_s = sum(self._seconds_at.values()) / 2
        for share, seconds in sorted(self._seconds_at.items()):
            if (left_s := left_s - seconds) <= 0:
                return share / 1e3
        return None

    def voltage_fault(self, tolerance_pct: float, *, flashed: bool) -> str:
        """How the voltage missed the nominal one; empty if it did not, or was not recorded."""
        highest_kv, kilovolts = self._highest_kv, self._its_level_kv
        if flashed:  # What flashed over at less would have done so at the full voltage.
            return voltage_out_of_tolerance(max(highest_kv, kilovolts), kilovolts, tolerance_pct)
        if fault := voltage_out_of_tolerance(highest_kv or None, kilovolts, tolerance_pct):
            return fault
        least = 1 - tolerance_pct / 100
        low_s = sum(seconds for share, seconds in self._seconds_at.items() if share < 1e3 * least)
        if low_s > allowed_lapse_s(self._elapsed_s):
            return (
                f"{WRONG_VOLTAGE}: under {describe_voltage(least * kilovolts, '.3g')} for"
                f" {low_s:.0f} s"
            )
        return ""

    def missing_current(self, least_ma: float) -> str:
        """A dry band can hide the current for a time, but a wet layer must carry one at first."""
        if self._shorted or self._highest_ma > least_ma:
            return ""
        return (
            f"No record shows a mains current over {least_ma:g} mA (record.min_current_ma): the"
            " shunt's lead is off, or the layer never got wet."
        )

    def _note_highest(self, measured_kv: float) -> None:
        level_kv = self.circuit.voltage_v / 1e3
        if measured_kv * (self._its_level_kv or 1.0) > self._highest_kv * (level_kv or 1.0):
            self._highest_kv, self._its_level_kv = measured_kv, level_kv

    def _thousandths(self, measured_v: Value, rms_ma: Value) -> Value:
        """What the leakage drops in the series resistance is no fault of the supply."""
        drop_ohm = 0.0 if self.circuit.at_supply else self.circuit.source_ohm
        return 1e3 * (measured_v + rms_ma / 1e3 * drop_ohm) / (self.circuit.voltage_v or 1.0)
