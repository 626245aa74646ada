"""A test's totals in words. A count that covers only a share of the time says so."""

import math
from collections.abc import Mapping
from typing import Any

from creepage.condition import describe_voltage
from creepage.durations import clock_span, hours


def share_recorded(totals: Mapping[str, Any]) -> str:
    """Rounded down. Near the whole it has a decimal, since that can be hours of a long test."""
    tenths = math.floor(1000 * totals["coverage"] + 1e-6)
    return f"{tenths / 10:g} %" if tenths >= 990 else f"{tenths // 10} %"


def describe_totals(totals: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Rows of name and value, from `Monitor.totals` or an outcome's summary."""
    share, is_long = share_recorded(totals), "under_voltage_s" in totals
    at_least = "at least " if totals["clipped_records"] else ""
    is_whole = share == "100 %"
    rest = "" if is_whole else "; the rest was not counted"
    if is_long:
        rows = _of_long_test(totals, f"{share} of that time{rest}")
    else:
        rows = [("Recorded", f"{share} of {totals['elapsed_s']:.0f} s{rest}")]
    if totals.get("longest_gap_s", 0) >= 1 and not is_long:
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
    rows.append(("Charge" if is_whole else f"Charge in that {share}", charge))
    edges = totals["bins_ma"]
    for low, high, count in zip(edges, [*edges[1:], None], totals["surges_seen"], strict=True):
        span = f"{low:g} to {high:g} mA" if high else f"{low:g} mA or more"
        seen = str(count) if is_whole else f"{count} seen in {share} of the time"
        rows.append((f"Surges of {span}", seen))
    if totals["clipped_records"]:
        rows.append(("Clipped records", f"{totals['clipped_records']}; their currents read low"))
    firsts = totals["first_events_s"] | {"danger warning": totals["first_danger_s"]}
    return rows + [
        (f"First {name}", clock_span(at) if is_long else f"{at:.0f} s")
        for name, at in firsts.items()
        if at is not None
    ]


def describe_flashovers(totals: Mapping[str, Any]) -> str:
    """Of a long test that counts them."""
    words = f"{totals['flashovers']}, of {totals['flashovers_allowed']} allowed"
    if possible := totals.get("possible_flashovers"):
        words += f". Up to {possible} more may have tripped the supply unseen"
    return words


def _of_long_test(totals: Mapping[str, Any], recorded: str) -> list[tuple[str, str]]:
    gaps = f"{totals['gaps']}, of {totals['gap_s']:.1f} s in all" if totals["gaps"] else "none"
    rows = [
        ("Under voltage", f"{hours(totals['under_voltage_s'])} of {hours(totals['planned_s'])}"),
        ("Recorded", recorded),
        ("Gaps in that time", gaps),
        ("Interruptions", str(totals["interruptions"] or "none")),
    ]
    if totals.get("levels", 1) > 1:
        stood_kv = totals["withstood_kv"]
        rows.append(("Highest level stood", describe_voltage(stood_kv) if stood_kv else "none"))
    if not totals.get("limit_ma"):
        rows.append(("Flashovers", describe_flashovers(totals)))
    if (without_s := totals["longest_without_current_s"]) >= 10:
        rows.append(("Longest time with no current", clock_span(without_s)))
    return rows
