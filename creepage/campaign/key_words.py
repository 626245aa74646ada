"""The keys under which values are stored, and those values, as a reader would say them."""

from typing import Any

from creepage.condition import describe_voltage

#: A key's ending → its unit. Where two fit, the first holds.
_UNITS = {
    "_mg_cm2": "mg/cm²",
    "_cm2": "cm²",
    "_kv_s": "kV/s",
    "_s_m": "S/m",
    "_kv": "kV",
    "_v": "V",
    "_ka": "kA",
    "_ma": "mA",
    "_a": "A",
    "_ohm": "Ω",
    "_hz": "Hz",
    "_mm": "mm",
    "_ml": "ml",
    "_g": "g",
    "_pct": "%",
    "_c": "°C",
    "_k": "K",
    "_days": "days",
    "_h": "h",
    "_min": "min",
    "_s": "s",
}
#: Key → its words, where the key without its unit does not say it well.
_WORDS = {
    "id": "name",
    "at": "time",
    "inputs": "readings",
    "value": "setting",
    "esdd_mg_cm2": "ESDD",
    "nsdd_mg_cm2": "NSDD",
    "uncertainty_mg_cm2": "uncertainty of the ESDD",
    "nacl_g": "NaCl",
    "stated_class": "class",
    "status_reason": "reason for the status",
    "rated_kv": "rated voltage",
    "continuous_kv": "continuous operating voltage",
    "impulse_ka": "impulse current",
    "creepage_mm": "creepage distance",
    "area_cm2": "washed area",
    "measured_kv": "measured voltage",
    "withstood_kv": "highest level stood",
    "mains_hz": "mains frequency",
    "series_ohm": "series resistor",
    "current_gain": "amperes for each volt",
    "voltage_gain": "divider ratio",
    "volume_ml": "wash water",
    "shown_s_m": "conductivity",
    "raw": "as read",
    "b_source": "temperature factor",
    "outdated": "waiting to be counted again",
    "initial_ma": "initial current",
    "mean_ma": "mean current",
    "max_ma": "highest current",
    "std_ma": "standard deviation of the current",
    "peak_ma": "peak current",
    "bins_ma": "surge limits",
    "positive_c_seen": "positive charge in coulombs",
    "negative_c_seen": "negative charge in coulombs",
}


def describe_key(key: str) -> str:
    """Such as "wash water" for volume_ml."""
    return _WORDS.get(key) or key.removesuffix(_ending(key)).replace("_", " ")


def describe_value(key: str, value: Any) -> str:
    """With the unit that its key ends in."""
    if value is None or value == "":
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        given = ((name, each) for name, each in value.items() if each not in (None, ""))
        return ", ".join(f"{describe_key(k)} {describe_value(k, each)}" for k, each in given)
    if isinstance(value, list):
        return "; ".join(describe_value(key, each) for each in value) or "none"
    if not isinstance(value, int | float):
        return str(value)
    unit = _UNITS.get(_ending(key), "")
    if unit == "kV":
        return describe_voltage(value, ".7g")
    if unit == "S/m":  # As a meter shows it.
        value, unit = value * 1e4, "µS/cm"
    return f"{value:.7g} {unit}".strip()


def _ending(key: str) -> str:
    return next((ending for ending in _UNITS if key.endswith(ending)), "")
