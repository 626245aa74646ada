"""Tektronix ISF: a SCPI preamble and one block of codes.

RigolWFM is not used here. It takes all codes as signed and all units as volts, and drops last
samples that look like a line end.
"""

import re
from pathlib import Path

import numpy as np

from creepage.errors import CreepageError
from creepage.readers.labels import unit_of
from creepage.readers.traces import (
    PEAK_DETECT,
    SPECTRUM,
    TimedChannel,
    check_count,
    on_one_time_base,
)
from creepage.waveform import Channel, Waveform

CURVE = re.compile(rb":CURVE? +#([1-9])")


def read_isf(path: Path) -> Waveform:
    data = path.read_bytes()
    traces, warnings, end = [], [], 0
    # A scope may save all its channels in one file, one after another.
    while curve := CURVE.search(data, end, end + 8192):
        preamble = data[end : curve.start()].decode("ascii", "replace")
        start = curve.end() + int(curve[1])
        end = start + abs(int(data[curve.end() : start]))
        traces.append(_trace(preamble, data, start, end))
        if _field(preamble, "PT_F").startswith("ENV"):
            warnings = [PEAK_DETECT]
    return on_one_time_base(traces, warnings)


def _trace(preamble: str, data: bytes, start: int, end: int) -> TimedChannel:
    def number(name: str) -> float:
        return float(_field(preamble, name))

    if unit_of(_field(preamble, "XUN")).symbol == "Hz":
        raise CreepageError(SPECTRUM)
    order = "<" if _field(preamble, "BYT_O") == "LSB" else ">"
    kind = {"RP": "u", "FP": "f"}.get(_field(preamble, "BN_F"), "i")
    stored = np.dtype(f"{order}{kind}{number('BYT_N'):.0f}")
    count = (end - start) // stored.itemsize
    check_count(count, (len(data) - start) // stored.itemsize)
    codes = np.frombuffer(data, stored, count, start).astype(stored.newbyteorder("="))
    at_limit = 0
    if kind != "f":
        limits = np.iinfo(codes.dtype)
        step = (limits.max - limits.min + 1) // 256
        at_limit = int(((codes > limits.max - step) | (codes <= limits.min + step)).sum())
    unit = unit_of(_field(preamble, "YUN"))
    gain = number("YMU") * unit.scale
    offset = number("YZE") * unit.scale - number("YOF") * gain
    name = _field(preamble, "WFI").partition(",")[0].upper() or "CH1"
    start_s = number("XZE") - float(_field(preamble, "PT_O") or 0) * number("XIN")
    channel = Channel(name, unit.symbol, codes, gain, offset, at_limit > 2)
    return TimedChannel(channel, number("XIN"), start_s)


def _field(preamble: str, short_name: str) -> str:
    found = re.search(rf'(?:^|[;:]) ?{short_name}[A-Z]* +"?([^;"]*)', preamble)
    return found[1].strip() if found else ""
