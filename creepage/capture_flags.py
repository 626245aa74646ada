"""The flags of a capture that depend on its divider or its shunt, and so follow a correction.

Each function returns its flag, or an empty text if all is well.
"""

from collections.abc import Sequence

from creepage.condition import describe_voltage

#: How imports once flagged a wrong voltage. Stored captures still have it.
DIVIDER_DOUBT = "The voltage channel reads"
WRONG_VOLTAGE = "voltage out of tolerance"
OPEN_LEAD = "open lead:"
#: Metrics that, on an open lead, describe only the hum that it picks up.
NEED_A_LEAD = ("phase_deg", "resistive_peak_a", "resistive_third_a")

#: An imported record has no recipe, so it is held to the limits of the arrester's.
IMPORT_TOLERANCE_PCT = 5


def least_imported_ma(kilovolts: float) -> float:
    """Less at low voltages. Even a clean, dry specimen draws 1 µA a kV, which is about 3 pF."""
    return min(0.02, 0.001 * kilovolts)


def as_measured(measured_kv: float) -> float:
    """The label of a one-off capture for which nobody gave a voltage."""
    return float(f"{measured_kv:.3g}")


def voltage_out_of_tolerance(
    measured_kv: float | None, kilovolts: float, tolerance_pct: float
) -> str:
    if measured_kv is None or abs(measured_kv - kilovolts) * 100 <= tolerance_pct * kilovolts:
        return ""
    return (
        f"{WRONG_VOLTAGE}: {describe_voltage(measured_kv, '.3g')},"
        f" not {describe_voltage(kilovolts)}"
    )


def has_open_lead(flags: Sequence[str]) -> bool:
    return any(flag.startswith(OPEN_LEAD) for flag in flags)


def open_lead(mains_ma: float, least_ma: float) -> str:
    if mains_ma >= least_ma:
        return ""
    return f"{OPEN_LEAD} only {mains_ma:.2g} mA flows at mains frequency"
