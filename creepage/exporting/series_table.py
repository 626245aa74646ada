"""The figures of each record of some runs, as one table in Parquet or CSV."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from creepage.campaign.records import Run, Series
from creepage.exporting.delimited import BOM, spreadsheet_cell
from creepage.monitoring.briefs import Briefs
from creepage.monitoring.events import EVENTS, LONGEST_SEAM_S
from creepage.monitoring.record import StoredRecord
from creepage.monitoring.series import StoredSeries
from creepage.monitoring.series_blocks import flag_bits
from creepage.monitoring.warning import DANGER, FORECAST, SECURE, STAGE_WORDS
from creepage.progress import Progress

#: Records that have their cycles take much memory, so they are turned into rows this many at once.
RECORDS_AT_ONCE = 2_000
GROUP_ROWS = 100_000

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class _Figure:
    name: str
    kind: type
    of_briefs: Callable[[Briefs], NDArray[Any]]
    of_record: Callable[[StoredRecord], Any]


def _of_cycles(name: str, field: str, of_record: Callable[[StoredRecord], float]) -> _Figure:
    return _Figure(
        name,
        np.float32,
        lambda b: np.where(b.cycles, b.milliamperes(field), np.nan),
        lambda r: of_record(r) if r.result.rms.cycles else math.nan,
    )


def _harmonic(place: int, name: str) -> _Figure:
    return _Figure(
        f"{name}_pct",
        np.float32,
        lambda b: 100 * b.harmonic(place),
        lambda r: 100 * getattr(r.result.harmonics, name, math.nan),
    )


def _surges(place: int, edge_ma: float) -> _Figure:
    return _Figure(
        f"surges_from_{edge_ma:.10g}_ma",
        np.int32,
        lambda b: b.rows["surges"][:, place],
        lambda r: r.result.surges[place],
    )


def _stages(briefs: Briefs) -> NDArray[Any]:
    words = np.array([STAGE_WORDS[stage] for stage in (SECURE, FORECAST, DANGER)], object)
    return words[briefs.has(FORECAST) + 2 * briefs.has(DANGER)]


@cache
def _events_by_flags() -> NDArray[Any]:
    return np.array(
        [
            ", ".join(event for event in EVENTS if flags & flag_bits(event))
            for flags in range(flag_bits(*EVENTS) + 1)
        ],
        object,
    )


def _figures(series: Series) -> list[_Figure]:
    single = np.float32
    held = _Figure("held_ma", single, lambda b: b.milliamperes("held"), lambda r: r.result.held_ma)
    return [
        _Figure("time_s", float, lambda b: b.start_s, lambda r: r.result.time_s),
        _Figure("duration_s", single, lambda b: b.duration_s, lambda r: r.result.duration_s),
        _Figure("after_gap", bool, lambda b: b.has("after_gap"), lambda r: r.result.after_gap),
        _Figure("measured_kv", single, lambda b: b.measured_v / 1e3, lambda r: r.measured_kv),
        _Figure("cycles", np.int32, lambda b: b.cycles, lambda r: r.result.rms.cycles),
        _of_cycles("mean_rms_ma", "rms_mean", lambda r: r.result.rms.mean_ma),
        _of_cycles("std_rms_ma", "rms_std", lambda r: r.result.rms.std_ma),
        _of_cycles("highest_rms_ma", "rms_highest", lambda r: r.result.rms.highest_ma),
        *[held] * bool(series.limit_ma),
        _Figure("highest_ma", single, lambda b: b.peak_ma, lambda r: r.result.highest_ma),
        _Figure("clipped", bool, lambda b: b.has("clipped"), lambda r: r.result.clipped),
        _Figure("positive_c", single, lambda b: b.positive_c, lambda r: r.result.positive_c),
        _Figure("negative_c", single, lambda b: b.negative_c, lambda r: r.result.negative_c),
        *(_harmonic(*each) for each in enumerate(("thd", "third", "fifth"))),
        _Figure(
            "arcing_cycles",
            np.int32,
            lambda b: b.rows["arcing_cycles"],
            lambda r: r.result.arcing_cycles,
        ),
        *(_surges(*each) for each in enumerate(series.bins_ma)),
        _Figure("warning", object, _stages, lambda r: STAGE_WORDS[r.result.stage]),
        _Figure(
            "events",
            object,
            lambda b: _events_by_flags()[b.rows["flags"] & flag_bits(*EVENTS)],
            lambda r: ", ".join(event for event in EVENTS if event in r.result.events),
        ),
    ]


def write(
    tests: Sequence[tuple[Run, StoredSeries]], path: Path, progress: Progress, *, as_csv: bool
) -> None:
    """The runs are of one recipe, and so have the same columns."""
    run, series = tests[0][0], tests[0][1].series
    nothing: Columns = {each.name: np.empty(0, each.kind) for each in _figures(series)}
    about = {"simulated": any(each.simulated for each, _ in tests), "exposure": run.exposure}
    # pandas shows this entry as DataFrame.attrs.
    metadata = {"PANDAS_ATTRS": json.dumps(about)}
    schema = _batch(run, series, nothing, 0.0, as_csv).schema.with_metadata(metadata)
    with path.open("xb") as file:
        file.write(BOM * as_csv)
        with (pyarrow.csv.CSVWriter if as_csv else _parquet_writer)(file, schema) as writer:
            waiting = list[pa.RecordBatch]()
            for batch in _batches(tests, progress, as_csv):
                waiting.append(batch)
                if sum(map(len, waiting)) >= GROUP_ROWS:
                    writer.write_table(pa.Table.from_batches(waiting, schema))
                    waiting.clear()
            writer.write_table(pa.Table.from_batches(waiting, schema))


def _parquet_writer(file: Any, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(file, schema, compression="zstd")


def _batches(
    tests: Sequence[tuple[Run, StoredSeries]], progress: Progress, as_csv: bool
) -> Iterator[pa.RecordBatch]:
    for done, (run, stored) in enumerate(tests):
        end_s, rows = 0.0, 0
        frames = sum(part.file.frames for part in stored.parts if part.file)
        for series, columns in _columns(stored):
            share = min(rows / max(frames, 1), 1)
            progress((done + share) / len(tests), f"Writing run {run.id}")
            yield _batch(run, series, columns, end_s, as_csv)
            end_s = float(columns["time_s"][-1] + columns["duration_s"][-1])
            rows += len(columns["time_s"])


def _columns(stored: StoredSeries) -> Iterator[tuple[Series, Columns]]:
    pieces = stored.recounted(stored.new_monitor())
    for (series, in_brief), group in groupby(pieces, lambda p: (p[0], isinstance(p[1], Briefs))):
        figures, same = _figures(series), (piece for _, piece in group)
        while some := list[Any](islice(same, 1 if in_brief else RECORDS_AT_ONCE)):
            values = (
                f.of_briefs(*some) if in_brief else [*map(f.of_record, some)] for f in figures
            )
            yield (
                series,
                {f.name: np.asarray(v, f.kind) for f, v in zip(figures, values, strict=True)},
            )


def _batch(
    run: Run, series: Series, columns: Columns, end_before_s: float, as_csv: bool
) -> pa.RecordBatch:
    time_s, duration_s = columns["time_s"], columns["duration_s"]
    blind_s = time_s - np.append(end_before_s, time_s + duration_s)[:-1]
    is_gap = columns["after_gap"] | (blind_s > LONGEST_SEAM_S)
    labels = {
        **{"simulated": run.simulated, "exposure": run.exposure, "run": run.id},
        **{"position": run.position, "specimen": run.specimen},
        "nominal_kv": float(series.voltage_kv),
    }
    milliseconds = np.rint((series.at + time_s) * 1e3).astype(np.int64)
    arrays = {
        **{
            name: pa.repeat(spreadsheet_cell(value) if as_csv else value, len(time_s))
            for name, value in labels.items()
        },
        "started_at": _moments(milliseconds, as_csv),
        "time_s": pa.array(time_s),
        "gap_before_s": pa.array((blind_s * is_gap).clip(min=0).round(3) + 0.0),
    }
    for name, values in columns.items():
        kind = pa.string() if values.dtype == object else None
        if name not in ("time_s", "after_gap"):
            arrays[name] = pa.array(values, kind, from_pandas=True)  # NaN becomes an empty cell.
    return pa.record_batch(arrays)


def _moments(milliseconds: NDArray[np.int64], as_text: bool) -> pa.Array:
    if not as_text:
        return pa.array(milliseconds, pa.timestamp("ms", "UTC"))
    # To write any zone, even UTC, pyarrow needs a database of zones that Windows lacks.
    without_zone = pa.array(milliseconds, pa.timestamp("ms")).cast(pa.string())
    return pc.binary_join_element_wise(without_zone, "Z", "")
