"""The makers' binary formats, through RigolWFM.

RigolWFM reports every channel as volts, and every record as one sweep in time. The true unit and
kind of record are taken from its low-level parsers.
"""

import re
import struct
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from kaitaistruct import KaitaiStruct
from RigolWFM import Wfm, detect_model
from RigolWFM.dho import is_bin_file
from RigolWFM.wfm import Parse_WFM_Error

from creepage.errors import CreepageError
from creepage.readers.labels import Unit, unit_of
from creepage.readers.rigol_dho import read_dho
from creepage.readers.traces import PEAK_DETECT, SEQUENCE, SPECTRUM, TimedChannel, on_one_time_base
from creepage.waveform import Channel, Waveform

_AS_CSV = "Recall it on the scope and save it as CSV."
_REFUSED = {
    "Z": f"Rigol DS1000Z .wfm files decode about 15 % too high. {_AS_CSV}",
    "Siglent": f"no reader of Siglent .bin files is confirmed. {_AS_CSV}",
    "SiglentOld": f"no reader of Siglent .bin files is confirmed. {_AS_CSV}",
    "Yokogawa": f"no reader of Yokogawa binary files is confirmed. {_AS_CSV}",
    "yokogawa_wvf": f"no reader of Yokogawa binary files is confirmed. {_AS_CSV}",
}
#: Rigol DS1000C, DS4000, DS6000, MSO7000 and MSO8000.
_UNCONFIRMED = ("C", "4", "6", "7", "8")
_CHECK = "Check the values against the scope's screen, or save as CSV."

# RigolWFM never closes the files that its parsers open, and Windows cannot move or replace an open
# file. It takes only names, so its parsers are made to read the whole file at once.
KaitaiStruct.from_file = classmethod(
    lambda parser, name: parser.from_bytes(Path(name).read_bytes())
)


@dataclass(frozen=True)
class _HeaderFacts:
    """What a header says that RigolWFM does not pass on."""

    #: By channel number, or 0 for all. None where RigolWFM's unit is the file's.
    units: dict[int, str] | None = None
    time_unit: str = "s"
    sequence: bool = False
    peak_detect: bool = False
    #: The converter's limits, as the top byte of a code; none for a format that holds no codes.
    rails: tuple[int, ...] = ()
    #: To add to the values that RigolWFM gives.
    offset: float = 0.0
    warnings: list[str] = field(default_factory=list)


def read_maker(path: Path) -> Waveform:
    try:
        model = detect_model(str(path))
    except Parse_WFM_Error:
        raise CreepageError(f"this is not a known kind of binary recording. {_AS_CSV}") from None
    if model in _REFUSED:
        raise CreepageError(_REFUSED[model])
    if model == "DHO" and not is_bin_file(str(path)):
        return read_dho(path)
    facts = _facts(path.read_bytes(), model)
    if unit_of(facts.time_unit).symbol == "Hz":
        raise CreepageError(SPECTRUM)
    if unit_of(facts.time_unit).symbol not in ("s", None):
        raise CreepageError("this is not a recording against time. Save the channel itself.")
    if facts.sequence:
        raise CreepageError(SEQUENCE)
    record = Wfm.from_file(str(path), model)
    if record.iq_info:
        raise CreepageError("this is a radio I/Q record, not a waveform. Save the channel itself.")
    warnings = facts.warnings + [PEAK_DETECT] * facts.peak_detect
    if model in _UNCONFIRMED:
        warnings.append(f"Decoding is not confirmed for this series of scope. {_CHECK}")
    traces = [_trace(source, facts) for source in record.channels if source.volts is not None]
    details = {"model": record.header_name, "serial": record.serial_number}
    return on_one_time_base(traces, warnings, details)


def _trace(source: Any, facts: _HeaderFacts) -> TimedChannel:
    if facts.units is not None:
        unit = unit_of(facts.units.get(source.channel_number, facts.units.get(0, "")))
    else:
        # Some formats give an enum, and DS2000 may give the bare number of one.
        name = getattr(source.unit, "name", "")
        unit = Unit({"v": "V", "a": "A", "w": "W", "db": "dB"}.get(name))
    clipped = np.isin(source.raw, facts.rails).sum() > 2 if facts.rails else False
    name = source.name.replace("CH ", "CH")
    offset = facts.offset * unit.scale
    channel = Channel(name, unit.symbol, source.volts, unit.scale, offset, bool(clipped))
    return TimedChannel(channel, float(source.seconds_per_point), float(source.times[0]))


def _facts(data: bytes, model: str) -> _HeaderFacts:
    if model == "LeCroy":
        return _lecroy(data[data.index(b"WAVEDESC") :])
    if model == "Tek":
        return _tektronix(data)
    if model == "RohdeSchwarz":
        return _rohde_schwarz(data)
    if data[:2] in (b"AG", b"RG"):
        return _keysight_container(data)
    return _HeaderFacts(rails=(0, 255))


def _lecroy(data: bytes) -> _HeaderFacts:
    version = "1_0" if data[16:26] == b"LECROY_1_0" else "2_3"
    header = _parse(f"lecroy_{version}_{'le' if data[34] else 'be'}_trc", data).wavedesc
    return _HeaderFacts(
        units={0: _text(header.vert_unit)},
        time_unit=_text(header.hor_unit),
        sequence=header.subarray_count > 1,
        peak_detect=header.record_type in (6, 9),
        rails=(127, 128),
        # For this template RigolWFM subtracts the offset in divisions, and not the one in volts.
        offset=header.acq_vert_offset - header.vertical_offset if version == "1_0" else 0.0,
    )


def _tektronix(data: bytes) -> _HeaderFacts:
    if b"LLWFM" in data[:8]:
        return _HeaderFacts(
            units={}, warnings=[f"Decoding is not confirmed for this format. {_CHECK}"]
        )
    version = "001" if data[3:10] == b"WFM#001" else "002"
    file = _parse(f"tektronix_wfm_{version}_{'le' if data[0] == 0x0F else 'be'}_wfm", data)
    values = file.wfm_header.exp_dim1
    return _HeaderFacts(
        units={0: _text(values.units)},
        time_unit=_text(file.wfm_header.imp_dim1.units),
        sequence=file.static_file_info.n_fast_frames_minus_1 > 0,
        peak_detect=values.storage_type == 1,
        rails=(127, 128) if values.format == 0 else (),
    )


def _rohde_schwarz(data: bytes) -> _HeaderFacts:
    found = {item.get("Name"): item.attrib for item in reversed([*ElementTree.XML(data).iter()])}
    labels = {0: found.get("ViewUnit", {}).get("Value", "")}
    if found["MultiChannelExport"]["Value"].endswith("_ON"):
        sources, units = found["MultiChannelSource"], found.get("MultiChannelViewUnit", {})
        labels = {
            int(number[1]): units.get(slot, "")
            for slot, source in sources.items()
            if (number := re.search(r"_CH?([1-4])", source))
        }
    return _HeaderFacts(
        units={number: label.rpartition("_")[2] for number, label in labels.items()},
        sequence=found["NumberOfAcquisitions"]["Value"] != "1",
    )


def _keysight_container(data: bytes) -> _HeaderFacts:
    """Rigol's .bin has Keysight's layout. Only the first waveform's header is checked."""
    start = 16 if data[2:4] == b"03" else 12
    size, kind, x_unit = struct.unpack_from("<II40xI", data, start)
    segment = struct.unpack_from("<I", data, start + 136)[0] if size >= 140 else 0
    if kind == 2 and data[:2] == b"AG":
        raise CreepageError("this is a peak-detect record. Record in normal mode, or save as CSV.")
    return _HeaderFacts(
        time_unit="Hz" if x_unit == 6 else "s",
        sequence=data[:2] == b"AG" and segment > 0,
        peak_detect=kind == 2,
    )


def _parse(module: str, data: bytes) -> Any:
    parser = getattr(import_module(f"RigolWFM.{module}"), module.title().replace("_", ""))
    return parser.from_bytes(data)


def _text(padded: bytes) -> str:
    return padded.partition(b"\0")[0].decode("ascii", "replace")
