"""LabVIEW TDMS, through npTDMS."""

import io
import logging
import re
from pathlib import Path
from typing import Any

from nptdms import TdmsFile
from nptdms.log import log_manager

from creepage.errors import CreepageError
from creepage.readers.labels import Label, split_label, unit_of
from creepage.readers.time_base import TimeBase, time_base
from creepage.readers.traces import (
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


def read_tdms(path: Path, interval_s: float | None) -> Waveform:
    # npTDMS allocates memory for any count in a damaged header. So the counts of cards and scales
    # are checked first, and the file is read from memory, where a read cannot exceed its size.
    data = path.read_bytes()
    _check_cards(data)
    with TdmsFile.open(io.BytesIO(data)) as file:
        _check_scales(file)
        sources = [
            source
            for group in file.groups()
            for source in group.channels()
            if len(source) and source.dtype.kind in "iuf"
        ]
        check_count(sum(map(len, sources)), path.stat().st_size)
        warnings = []
        if file.file_status.incomplete_final_segment:
            warnings.append("The file was cut short while it was written; its end is missing.")
        base = TimeBase(interval_s) if interval_s else None
        if clock := next((source for source in sources if _label(source).names_time), None):
            sources.remove(clock)
            base = time_base(clock[:] * 1.0, _label(clock).unit.scale, None, lambda row: row + 1)
            warnings += base.warnings
        names = [source.name for source in sources]
        traces = [_trace(source, names, base, clock is not None) for source in sources]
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


def _trace(source: Any, names: list[str], base: TimeBase | None, has_clock: bool) -> TimedChannel:
    properties = source.properties
    if "wf_increment" in properties and not has_clock:
        along = unit_of(str(properties.get("wf_xunit_string", "")))
        if along.symbol == "Hz":
            raise CreepageError(SPECTRUM)
        start = float(properties.get("wf_start_offset", 0))
        base = TimeBase(float(properties["wf_increment"]) * along.scale, start * along.scale)
    if base is None:
        raise CreepageError(NO_INTERVAL)
    name = source.name if names.count(source.name) == 1 else f"{source.group_name}/{source.name}"
    unit = _label(source).unit
    return TimedChannel(
        Channel(name, unit.symbol, source[:], unit.scale), base.interval_s, base.start_s
    )
