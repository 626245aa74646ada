"""A test's totals in words. Every count comes with the share of time that it covers."""

import math
from collections.abc import Mapping
from typing import Any


def describe_totals(totals: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Rows of name and value, from `Monitor.totals` or an outcome's summary."""
    share = f"{math.floor(100 * totals['coverage'] + 1e-9)} %"
    at_least = "at least " if totals["clipped_records"] else ""
    rest = "" if share == "100 %" else "; the rest was not counted"
    rows = [("Recorded", f"{share} of {totals['elapsed_s']:.0f} s{rest}")]
    if totals.get("longest_gap_s", 0) >= 1:
        rows.append(("Longest time without a record", f"{totals['longest_gap_s']:.0f} s"))
    if totals["cycles_seen"]:
        rms = "initial {initial_ma:.3g}, mean {mean_ma:.3g}, highest {max_ma:.3g} mA"
        rows.append(("RMS current", rms.format_map(totals)))
        rows.append(("Highest peak seen", f"{at_least}{totals['peak_ma']:.4g} mA"))
    # An offset can turn the charge of one polarity round.
    charges = totals["positive_c_seen"] or 0.0, -(totals["negative_c_seen"] or 0.0)
    charge = ", ".join(f"{each:+.3g} C" for each in charges).replace(" -", " −")
    if not totals["capacitive_removed"]:
        charge += " (with the capacitive part, since no voltage was recorded)"
    rows.append((f"Charge in that {share}", charge))
    edges = totals["bins_ma"]
    for low, high, count in zip(edges, [*edges[1:], None], totals["surges_seen"], strict=True):
        span = f"{low:g} to {high:g} mA" if high else f"{low:g} mA or more"
        rows.append((f"Surges of {span}", f"{count} seen in {share} of the time"))
    if totals["clipped_records"]:
        rows.append(("Clipped records", f"{totals['clipped_records']}; their currents read low"))
    firsts = totals["first_events_s"] | {"danger warning": totals["first_danger_s"]}
    return rows + [
        (f"First {name}", f"{at:.0f} s") for name, at in firsts.items() if at is not None
    ]
