"""Whether a test put its specimen under the voltage that was asked for, with a current to watch."""

from collections import defaultdict

from creepage.capture_flags import WRONG_VOLTAGE, voltage_out_of_tolerance
from creepage.condition import describe_voltage
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.record import StoredRecord
from creepage.monitoring.withstand import allowed_lapse_s


class Stress:
    """Feed it each record. Its memory does not grow with the length of the test."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._highest_kv = self._highest_ma = self._elapsed_s = 0.0
        self._shorted = False
        #: The supply's voltage, in thousandths of the nominal one → the time spent there.
        self._seconds_at: defaultdict[int, float] = defaultdict(float)

    def add(self, record: StoredRecord) -> None:
        result, circuit = record.result, self._circuit
        self._shorted |= result.shorted
        if result.harmonics:  # Without them, it shows only noise or an offset.
            self._highest_ma = max(self._highest_ma, result.rms.highest_ma)
        if record.measured_kv is not None:
            self._highest_kv = max(self._highest_kv, record.measured_kv)
            # What the leakage drops in the series resistance is no fault of the supply.
            supply_v = record.measured_kv * 1e3 + result.rms.highest_ma / 1e3 * circuit.source_ohm
            share = round(1e3 * supply_v / (circuit.voltage_v or 1.0))
            self._seconds_at[share] += result.end_s - self._elapsed_s
        self._elapsed_s = result.end_s

    def voltage_fault(self, tolerance_pct: float, *, flashed: bool) -> str:
        """How the voltage missed the nominal one; empty if it did not, or was not recorded."""
        kilovolts = self._circuit.voltage_v / 1e3
        if flashed:  # What flashed over at less would have done so at the full voltage.
            highest_kv = max(self._highest_kv, kilovolts)
            return voltage_out_of_tolerance(highest_kv, kilovolts, tolerance_pct)
        if fault := voltage_out_of_tolerance(self._highest_kv or None, kilovolts, tolerance_pct):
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
