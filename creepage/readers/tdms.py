"""LabVIEW TDMS, through npTDMS."""

import io
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager
from nptdms.scaling import get_scaling

from creepage.errors import CreepageError
from creepage.readers.labels import Label, Unit, split_label, unit_of
from creepage.readers.stamps import can_time_samples, seconds_from_first
from creepage.readers.time_base import TimeBase, time_base
from creepage.readers.traces import (
    CUT_SHORT,
    NO_INTERVAL,
    SPECTRUM,
    TimedChannel,
    check_count,
    on_one_time_base,
)
from creepage.waveform import Channel, Waveform

log_manager.set_level(logging.ERROR)  # It would print its own warnings beside ours.

#: After a channel's path, a DAQmx index: its kind of scaler, and how many of them follow.
_DAQMX_INDEX = re.compile(rb"(?s)'([ij])\x12\0\0.{4}\x01\0\0\0.{8}(.{4})")
_SCALER_BYTES = {b"i": 20, b"j": 17}
_MAX_CARDS = _MAX_SCALES = 1000
_OPENING_BYTES = 2**22
#: LabVIEW counts from 1904, so a stamp in that year is a relative time and not a date.
_NO_DATE = np.datetime64("1905-01-01")


def read_tdms(path: Path, interval_s: float | None) -> Waveform:
    # npTDMS allocates memory for any count in a damaged header. So the counts of cards and scales
    # are checked first, and the file is read from memory, where a read cannot exceed its size.
    data = path.read_bytes()
    _check_cards(data)
    with TdmsFile.open(io.BytesIO(data)) as file:
        _check_scales(file)
        check_count(sum(map(len, _filled_channels(file))), path.stat().st_size)
        return _waveform(file, interval_s, slice(None))


def tdms_slices(
    path: Path,
    interval_s: float | None,
    slices: Callable[[int, int], Iterable[tuple[slice, float]]],
) -> Iterator[tuple[Waveform, float]]:
    """The parts that `slices` makes of so many samples and channels. None unless they run level."""
    with path.open("rb") as raw:
        _check_cards(raw.read(_OPENING_BYTES))
        raw.seek(0)
        with TdmsFile.open(raw) as file:
            _check_scales(file)
            every = _filled_channels(file)
            lengths, starts = set(map(len, every)), set(map(_start_time, every))
            if len(lengths) == len(starts) == 1 and not any(map(_is_clock, every)):
                for samples, done in slices(lengths.pop(), len(every)):
                    yield _waveform(file, interval_s, samples), done


def _filled_channels(file: TdmsFile) -> list[Any]:
    return [source for group in file.groups() for source in group.channels() if len(source)]


def _waveform(file: TdmsFile, interval_s: float | None, samples: slice) -> Waveform:
    every = _filled_channels(file)
    warnings = [CUT_SHORT] * bool(file.file_status.incomplete_final_segment)
    clocks = [source for source in every if _is_clock(source)]
    sources = [s for s in every if s.dtype.kind in "iuf" and not _is_clock(s)]
    epoch = next(filter(None, map(_start_time, [*sources, *clocks])), None)
    names, traces = [source.name for source in sources], []
    for source in sources:
        base = _time_base(source, clocks, interval_s, epoch)
        is_unique = names.count(source.name) == 1
        name = source.name if is_unique else f"{source.group_name}/{source.name}"
        unit = _label(source).unit
        if _lacks_its_scale(source, file):
            unit = Unit("counts")
            warnings.append(
                f"{name} has a scale that cannot be applied, so its values are raw counts."
                " Save it with scaled values."
            )
        warnings += [warning for warning in base.warnings if warning not in warnings]
        channel = Channel(name, unit.symbol, source[samples], unit.scale)
        traces.append(TimedChannel(channel, base.interval_s, base.start_s))
    return on_one_time_base(traces, warnings)


def _check_cards(data: bytes) -> None:
    for index in _DAQMX_INDEX.finditer(data):
        scalers = int.from_bytes(index[2], "little") * _SCALER_BYTES[index[1]]
        if (
            int.from_bytes(data[index.end() + scalers : index.end() + scalers + 4], "little")
            > _MAX_CARDS
        ):
            raise ValueError("too many acquisition cards")


def _check_scales(file: TdmsFile) -> None:
    channels = [channel for group in file.groups() for channel in group.channels()]
    for properties in (each.properties for each in (file, *file.groups(), *channels)):
        numbered = re.findall(r"NI_Scale\[([0-9]+)", " ".join(properties))
        if max(map(int, [properties.get("NI_Number_Of_Scales", 0), *numbered])) > _MAX_SCALES:
            raise ValueError("too many scales")


def _label(source: Any) -> Label:
    label, unit = split_label(source.name), unit_of(str(source.properties.get("unit_string", "")))
    return Label(label.name, unit) if unit.symbol else label


def _lacks_its_scale(source: Any, file: TdmsFile) -> bool:
    """npTDMS gives the raw values if it does not know a channel's kind of scale."""
    levels = source.properties, file[source.group_name].properties, file.properties
    return get_scaling(*levels) is None and any(
        properties.get("NI_Scaling_Status") != "scaled"
        and properties.get("NI_Number_Of_Scales") != 0
        and any(name.startswith("NI_Scale[") for name in properties)
        for properties in levels
    )


def _is_clock(source: Any) -> bool:
    return source.dtype.kind == "M" or (source.dtype.kind in "iuf" and _label(source).names_time)


def _start_time(source: Any) -> np.datetime64 | None:
    start = source[0] if source.dtype.kind == "M" else source.properties.get("wf_start_time")
    return start if isinstance(start, np.datetime64) and start > _NO_DATE else None


def _time_base(
    source: Any, clocks: list[Any], given_s: float | None, epoch: np.datetime64 | None
) -> TimeBase:
    """From a channel of times, the channel's properties or `given_s`. Stamps count from `epoch`."""

    def delay_s(channel: Any) -> float:
        start = _start_time(channel)
        return float(seconds_from_first(np.array([epoch, start]))[1]) if start else 0.0

    properties = source.properties
    is_known = given_s is not None or "wf_increment" in properties
    # A clock in the channel's own group comes first, and plain times come before stamps.
    for clock in sorted(
        clocks, key=lambda c: (c.group_name != source.group_name, c.dtype.kind == "M")
    ):
        if len(clock) != len(source) and (is_known or clock.dtype.kind == "M"):
            continue
        if clock.dtype.kind != "M":
            return time_base(clock[:] * 1.0, _label(clock).unit.scale, None, lambda row: row + 1)
        if can_time_samples(seconds := seconds_from_first(clock[:]), is_known):
            base = time_base(seconds, 1.0, None, lambda row: row + 1)
            return replace(base, start_s=delay_s(clock))
    if "wf_increment" in properties:
        along = unit_of(str(properties.get("wf_xunit_string", "")))
        if along.symbol == "Hz":
            raise CreepageError(SPECTRUM)
        start_s = float(properties.get("wf_start_offset", 0)) * along.scale + delay_s(source)
        return TimeBase(float(properties["wf_increment"]) * along.scale, start_s)
    if given_s is None:
        raise CreepageError(NO_INTERVAL)
    return TimeBase(given_s)
