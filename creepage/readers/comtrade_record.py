"""COMTRADE records from disturbance recorders, through the comtrade package."""

import re
from pathlib import Path
from typing import Any

import comtrade
import numpy as np

from creepage.errors import CreepageError
from creepage.readers.labels import UNREADABLE, unit_of
from creepage.readers.time_base import TimeBase, time_base
from creepage.readers.traces import NOT_UTF8, TimedChannel, check_count, on_one_time_base
from creepage.waveform import Channel, Waveform

_SECTION = re.compile(rb"(?im)^--- file type: ([a-z]+)[^\n]*---\r?\n")
_STAMP = re.compile(r"(?m)^[0-9/. -]*, *[0-9]+: ?[0-9]+: ?[0-9]+(?:[.,:]([0-9]*))?(?= *\r?$)")
#: An empty cell, or the code of the 1991 revision.
_MISSING = {False: re.compile(rb",(?=[,\r\n])"), True: re.compile(rb",(?:999999)?(?=[,\r\n])")}


def read_comtrade(path: Path, samples: Path | None) -> Waveform:
    """`samples` is the .dat beside a .cfg. A .cff holds both."""
    if samples:
        settings, data = path.read_bytes(), samples.read_bytes()
    else:
        parts = _SECTION.split(path.read_bytes())
        sections = dict(zip(map(bytes.upper, parts[1::2]), parts[2::2], strict=True))
        settings, data = sections[b"CFG"], sections[b"DAT"]
    text = _STAMP.sub(_plain_stamp, settings.decode("utf-8-sig", "replace"))
    layout = _checked_layout(text, len(data))
    if layout.ft.upper() == "ASCII":
        # The package knows only one mark for a missing sample, and only without padding.
        data = data.translate(None, b" \t")
        data = _MISSING[layout.rev_year == "1991"].sub(b",nan", data)
    record = comtrade.Comtrade(
        use_numpy_arrays=True, use_double_precision=True, ignore_warnings=True
    )
    record.read(text, data)
    base = _time_base(record)
    sources = record.cfg.analog_channels
    warnings = list(base.warnings)
    if any(s.pors.upper() == "S" and s.primary != s.secondary for s in sources):
        warnings.append("The values are secondary ones: the transformer ratios are not applied.")
    if any(UNREADABLE in source.uu for source in sources):
        warnings.append(NOT_UTF8)
    traces = [
        TimedChannel(_channel(source, values, record), base.interval_s)
        for source, values in zip(sources, record.analog, strict=True)
    ]
    return on_one_time_base(traces, warnings, {"model": record.rec_dev_id})


def _plain_stamp(stamp: re.Match[str]) -> str:
    """The package rejects many real stamps. Only the digits after the point are used here."""
    return f"01/01/2000,00:00:00.{stamp[1] or 0}"


def _checked_layout(text: str, data_bytes: int) -> comtrade.Cfg:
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
    return settings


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
