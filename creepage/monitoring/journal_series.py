"""Wetting tests of campaign format 1, whose measurements are in the journal, in milliamperes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from creepage.campaign.records import Capture, Purpose, Run, Series
from creepage.campaign.store import Campaign
from creepage.monitoring.analyser import BINS_MA, count_surges
from creepage.monitoring.record import RecordResult, StoredRecord

KIND = "monitor"
#: The ends of a record hold up to this many cycles that are not whole.
PART_CYCLES = 2


def settings(campaign: Campaign, run_id: str) -> tuple[Series, Series] | None:
    """The row that such a test would have now, and the one that it would have had at the time.

    Its first record was kept as a capture, and corrections change that capture's gains.
    """
    if not (last := campaign.last_entry(run=run_id, kind=KIND)):
        return None
    run, mounted = campaign.get(Run, run_id), campaign.last_entry(run=run_id, kind="mounted")
    bench = mounted.data["bench"] if mounted else run.bench
    series = Series(
        run=run.id,
        step=last.step,
        voltage_kv=run.recipe.get("voltage", {}).get("levels_kv", [0.0])[0],
        mains_hz=bench.get("mains_hz", 50.0),
        series_ohm=bench.get("series_ohm", 0.0),
        shunt_ohm=bench.get("shunt_ohm", 0.0),
        current_gain=1.0,
        bins_ma=(run.recipe.get("wetting") or {}).get("surge_bins_ma", list(BINS_MA)),
    )
    if not (captures := campaign.all(Capture, run=run.id, purpose=Purpose.MONITOR)):
        return series, series
    names = ("shunt_ohm", "current_gain", "voltage_gain")
    now: dict[str, Any] = {n: getattr(captures[0], n) or getattr(series, n) for n in names}
    amended = campaign.amendments(table=Capture.table, record=captures[0].id)
    first = now | {each.field: each.old for each in reversed(amended) if each.field in names}
    return replace(series, **now), replace(series, **first)


def records(campaign: Campaign, series: Series, first: Series) -> Iterator[StoredRecord]:
    current = series.current_gain / first.current_gain
    voltage = (series.voltage_gain or 1.0) / (first.voltage_gain or 1.0)
    for entry in campaign.stream_journal(series.run, KIND):
        result, measured_kv = RecordResult.from_data(entry.data), entry.data.get("measured_kv")
        if series != first and result.clipped and _lost_cycles(result, series.mains_hz):
            result = replace(result, shorted=True)
        if current != 1:
            result = _scaled(result, current, series.bins_ma)
        yield StoredRecord(entry.at, entry.step, measured_kv and measured_kv * voltage, result)


def _lost_cycles(result: RecordResult, mains_hz: float) -> bool:
    """Only cycles under voltage were kept, so a short circuit shows by those that are missing."""
    return len(result.rms_ma) < result.covered_s * mains_hz - PART_CYCLES


def _scaled(result: RecordResult, ratio: float, bins_ma: list[float]) -> RecordResult:
    """Only the peak of each whole cycle is known, so both of its halves are counted at that."""
    peaks_ma = np.multiply(result.peak_ma, ratio)
    halves_ma = np.repeat(peaks_ma[peaks_ma > result.floor_ma * ratio], 2)
    return replace(
        result,
        rms_ma=np.multiply(result.rms_ma, ratio).tolist(),
        peak_ma=peaks_ma.tolist(),
        highest_ma=result.highest_ma * ratio,
        floor_ma=result.floor_ma * ratio,
        surges=count_surges(halves_ma, bins_ma),
        positive_c=result.positive_c * ratio,
        negative_c=result.negative_c * ratio,
    )
