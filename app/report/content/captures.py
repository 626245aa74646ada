"""The currents of a coating's captures, climate by climate."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from app.report.content.blocks import Block, Chart, Excerpt, Excerpts, Text, figure, listed, section
from app.report.content.snapshot import CampaignSnapshot, Examined, grouped
from creepage.campaign.records import Capture, Coating, Purpose, Status
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.text_table import NOTHING, TextTable

#: A longer wetting test keeps hundreds of captures. All are listed; this many are drawn.
MOST_PLOTS = 8
HEADER = (
    *("Capture", "Voltage set", "Voltage read", "°C", "%RH", "RMS mA", "Peak mA", "THD %"),
    *("Lead °", "Resistive peak mA"),
)
KEY = (
    "THD is the total harmonic distortion of the current. Lead is the angle by which the current"
    " leads the voltage. The resistive peak is that of the current without its capacitive part."
)


def climate_of(capture: Capture) -> str:
    """As its recipe asked for it; empty if none did."""
    return listed(
        figure(capture.nominal_temperature_c, "°C"), figure(capture.nominal_humidity_pct, "%RH")
    )


def condition_of(capture: Capture) -> str:
    return listed(describe_voltage(capture.voltage_kv), climate_of(capture))


def spread_over(captures: Sequence[Capture]) -> Sequence[Capture]:
    """A few to draw. They are counted from the end, where a wetting test has its flashover."""
    return captures[::-1][:: math.ceil(len(captures) / MOST_PLOTS) or 1][::-1]


def capture_figures(
    snapshot: CampaignSnapshot, captures: Sequence[Capture], title: str = "Captures"
) -> Iterator[Block]:
    for climate, own in _by_climate(captures):
        read = _readable(snapshot, own)
        table = TextTable(HEADER, [_row(capture, found) for capture, found in read])
        yield from section(
            f"{title} at {climate}" if climate else title, table, "No file could be read."
        )
        yield from (Text(text, warning=True) for each in own for text in _remarks(snapshot, each))
    accepted = [each for each in captures if each.status == Status.ACCEPTED]
    excerpts = [
        Excerpt(f"{capture.id}, {condition_of(capture)}", found.excerpt_a, found.excerpt_s)
        for capture, found in _readable(snapshot, spread_over(accepted))
    ]
    if excerpts:
        yield from (Text(KEY), Excerpts(excerpts))


def currents_by_condition(snapshot: CampaignSnapshot, coating: Coating) -> Iterator[Block]:
    """A row for each climate, and a column for each voltage."""
    climates = _accepted_tests(snapshot, coating)
    voltages = sorted({each.voltage_kv for _, own in climates for each in own})
    rows = [
        (
            climate or "Not known",
            *(
                _coated_and_clean(snapshot, [c for c in own if c.voltage_kv == kv])
                for kv in voltages
            ),
        )
        for climate, own in climates
    ]
    table = TextTable(("Climate", *map(describe_voltage, voltages)), rows)
    return section("Mean RMS leakage current in mA (clean specimen in brackets)", table)


def humidity_chart(snapshot: CampaignSnapshot, coating: Coating) -> Iterator[Block]:
    """Its lines follow the order of the test, because salt remembers its humidity."""
    series: dict[str, list[tuple[float, float]]] = {}
    for _, in_climate in _accepted_tests(snapshot, coating):
        in_climate.sort(key=lambda each: each.voltage_kv)
        for own in grouped(in_climate, lambda each: each.voltage_kv).values():
            first, rms_ma = own[0], _mean_rms_ma(snapshot, own)
            if first.nominal_humidity_pct is not None and rms_ma is not None:
                air = figure(first.nominal_temperature_c, "°C")
                name = listed(describe_voltage(first.voltage_kv), air)
                series.setdefault(name, []).append((first.nominal_humidity_pct, rms_ma))
    if len({humidity for points in series.values() for humidity, _ in points}) > 1:
        axes = "Relative humidity (%)", "RMS current (mA)"
        yield Chart("Leakage current against humidity", *axes, series, style="o-")


def _by_climate(captures: Sequence[Capture]) -> list[tuple[str, list[Capture]]]:
    """In their order. A climate that a recipe comes back to stands apart from its first time."""
    stays = grouped(captures, lambda each: (each.step.rpartition("/")[0], _air(each)))
    seen: Counter[str] = Counter()
    named = []
    for own in stays.values():
        seen[air := _air(own[0])] += 1
        named.append((air + ", again" * (bool(air) and seen[air] > 1), own))
    return named


def _air(capture: Capture) -> str:
    """Without a recipe's climate, readings are rounded so that their scatter makes no new row."""
    if capture.nominal_humidity_pct is not None or capture.humidity_pct is None:
        return climate_of(capture)
    celsius = capture.temperature_c and 5 * round(capture.temperature_c / 5)
    return f"about {listed(figure(celsius, '°C'), f'{5 * round(capture.humidity_pct / 5)} %RH')}"


def _accepted_tests(
    snapshot: CampaignSnapshot, coating: Coating
) -> list[tuple[str, list[Capture]]]:
    tests = [each for each in snapshot.captures_of[coating.id] if each.purpose == Purpose.TEST]
    # A retaken capture holds its climate's place in the order.
    kept = (
        (air, [c for c in own if c.status == Status.ACCEPTED]) for air, own in _by_climate(tests)
    )
    return [(air, own) for air, own in kept if own]


def _coated_and_clean(snapshot: CampaignSnapshot, captures: Sequence[Capture]) -> str:
    clean = [found for each in captures if (found := snapshot.references.of(each))]
    coated_ma, clean_ma = (
        figure(_mean_rms_ma(snapshot, own), form="#.4g") for own in (captures, clean)
    )
    return f"{coated_ma} ({clean_ma})" if clean else coated_ma


def _readable(
    snapshot: CampaignSnapshot, captures: Sequence[Capture]
) -> list[tuple[Capture, Examined]]:
    examined = ((each, snapshot.examined(each)) for each in captures)
    return [(each, found) for each, found in examined if isinstance(found, Examined)]


def _mean_rms_ma(snapshot: CampaignSnapshot, captures: Sequence[Capture]) -> float | None:
    values = [found.metrics.rms_a * 1e3 for _, found in _readable(snapshot, captures)]
    return fmean(values) if values else None


def _remarks(snapshot: CampaignSnapshot, capture: Capture) -> Iterator[str]:
    if capture.status != Status.ACCEPTED:
        reason = f" Reason: {capture.status_reason}" if capture.status_reason else ""
        yield f"{capture.id} is {capture.status}, and is not used.{reason}"
    yield from (f"{capture.id}: {flag}" for flag in capture.flags)
    if isinstance(error := snapshot.examined(capture), CreepageError):
        yield str(error)


def _row(capture: Capture, examined: Examined) -> tuple[str, ...]:
    found, read_kv = examined.metrics, capture.measured_kv
    return (
        capture.id if capture.status == Status.ACCEPTED else f"{capture.id} ({capture.status})",
        describe_voltage(capture.voltage_kv),
        NOTHING if read_kv is None else describe_voltage(float(f"{read_kv:.4g}")),
        figure(capture.temperature_c, form=".1f"),
        figure(capture.humidity_pct, form=".1f"),
        figure(found.rms_a, form="#.4g", scale=1e3),
        figure(found.peak_a, form="#.4g", scale=1e3),
        figure(found.thd, form=".1f", scale=100),
        figure(found.phase_deg, form=".1f"),
        figure(found.resistive_peak_a, form="#.3g", scale=1e3),
    )
