"""COMTRADE records from disturbance recorders, through the comtrade package."""

import re
from pathlib import Path
from typing import Any

import comtrade
import numpy as np

from creepage.errors import CreepageError
from creepage.readers.labels import unit_of
from creepage.readers.time_base import TimeBase, time_base
from creepage.readers.traces import TimedChannel, check_count, on_one_time_base
from creepage.waveform import Channel, Waveform

_SECTION = re.compile(rb"(?im)^--- file type: ([a-z]+)[^\n]*---\r?\n")


def read_comtrade(path: Path, samples: Path | None) -> Waveform:
    """`samples` is the .dat beside a .cfg. A .cff holds both."""
    if samples:
        settings, data = path.read_bytes(), samples.read_bytes()
    else:
        parts = _SECTION.split(path.read_bytes())
        sections = dict(zip(map(bytes.upper, parts[1::2]), parts[2::2], strict=True))
        settings, data = sections[b"CFG"], sections[b"DAT"]
    text = settings.decode("utf-8-sig", "replace")
    _check_counts(text, len(data))
    record = comtrade.Comtrade(
        use_numpy_arrays=True, use_double_precision=True, ignore_warnings=True
    )
    record.read(text, data)
    base = _time_base(record)
    sources = record.cfg.analog_channels
    warnings = list(base.warnings)
    if any(s.pors.upper() == "S" and s.primary != s.secondary for s in sources):
        warnings.append("The values are secondary ones: the transformer ratios are not applied.")
    traces = [
        TimedChannel(_channel(source, values, record), base.interval_s)
        for source, values in zip(sources, record.analog, strict=True)
    ]
    return on_one_time_base(traces, warnings, {"model": record.rec_dev_id})


def _check_counts(text: str, data_bytes: int) -> None:
    """Refuse counts that the file cannot hold, because the package allocates memory for them."""
    lines = text.splitlines()
    if any(int(count) > len(lines) for count in re.findall(r"\d+", lines[1].replace("_", ""))):
        raise ValueError("more channels than lines")
    settings = comtrade.Cfg(ignore_warnings=True)
    settings.read(text)
    if len({rate for rate, _ in settings.sample_rates}) > 1:
        raise CreepageError("the sample rate changes within the record. Save it at one rate.")
    least_row_bytes = 4 + 2 * settings.analog_count + settings.status_count // 8
    check_count(settings.sample_rates[-1][1], data_bytes // least_row_bytes)


def _time_base(record: Any) -> TimeBase:
    if record.time[-1] == 0:  # The package leaves zeros where the samples ran out.
        check_count(len(record.time), int(np.argmax(record.time)) + 1)
    # Time stamps often wrap round, so they count only where the record gives no rate.
    if rate := record.cfg.sample_rates[0][0]:
        return TimeBase(1 / rate)
    return time_base(record.time, 1.0, None, lambda row: row + 1)


def _channel(source: Any, values: Any, record: Any) -> Channel:
    if record.rev_year == "1991" and record.ft.upper() == "BINARY":
        # This revision marks a missing sample with -1, which is also a normal code near zero.
        values = np.nan_to_num(values, nan=source.b - source.a)
    unit = unit_of(source.uu)
    return Channel(source.name, unit.symbol, values, unit.scale)
