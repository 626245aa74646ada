"""The flags of a capture that depend on its divider or its shunt, and so follow a correction.

Each function returns its flag, or an empty text if all is well.
"""

import math

DIVIDER_DOUBT = "The voltage channel reads"
WRONG_VOLTAGE = "voltage out of tolerance"
OPEN_LEAD = "open lead:"

#: An imported record has no recipe to give a tolerance.
IMPORT_TOLERANCE = 0.2


def divider_doubt(measured_kv: float | None, kilovolts: float) -> str:
    if measured_kv is None or math.isclose(measured_kv, kilovolts, rel_tol=IMPORT_TOLERANCE):
        return ""
    return f"{DIVIDER_DOUBT} {measured_kv:.3g} kV. Check the divider ratio."


def voltage_out_of_tolerance(
    measured_kv: float | None, kilovolts: float, tolerance_pct: float
) -> str:
    if measured_kv is None or abs(measured_kv / kilovolts - 1) * 100 <= tolerance_pct:
        return ""
    return f"{WRONG_VOLTAGE}: {measured_kv:.3g} kV, not {kilovolts:g} kV"


def open_lead(mains_ma: float, least_ma: float) -> str:
    if mains_ma >= least_ma:
        return ""
    return f"{OPEN_LEAD} only {mains_ma:.2g} mA flows at mains frequency"
