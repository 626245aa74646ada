"""Open a recording in any known format. A library that is slow to load is imported on first use."""

import math
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from creepage.errors import CreepageError
from creepage.readers.arrays import read_numpy
from creepage.readers.cells import check_size, damaged, naming
from creepage.readers.isf import CURVE, read_isf
from creepage.readers.labels import UNREADABLE
from creepage.readers.text import read_text
from creepage.readers.traces import MAX_MB, NOT_UTF8, OVER_RANGE, SPECTRUM, TOO_SHORT
from creepage.readers.xlsx import read_xlsx
from creepage.waveform import Channel, Waveform

OWN_INTERVAL = "the file's own sample interval"
_MAKERS = re.compile(rb"(?s)[AR]G[01][0-9]|...WFM#|.{0,32}WAVEDESC|\xa5\xa5|<\?xml")
#: gzip, bzip2, xz, 7-Zip and RAR.
_PACKED = re.compile(rb"\x1f\x8b\x08|BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a")
_MATLAB = re.compile(rb"MATLAB [0-9.]+ MAT-file")


def read_waveform(path: Path | str, interval_s: float | None = None) -> Waveform:
    """Channels are in V or A if the file names a unit. `interval_s` is for files with no times."""
    path = Path(path)
    with naming(path), np.errstate(all="ignore"):
        check_size(path, MAX_MB)
        return checked_waveform(_read(path, interval_s), interval_s)


def checked_waveform(waveform: Waveform, given_interval_s: float | None) -> Waveform:
    """The checks that every format shares."""
    waveform = _checked(waveform)
    if given_interval_s is not None and not math.isclose(
        given_interval_s, waveform.interval_s, rel_tol=0.01
    ):
        raise CreepageError(f"{OWN_INTERVAL} is {waveform.interval_s:g} s. Give no other.")
    return waveform


def companions(path: Path | str) -> tuple[Path, ...]:
    """The other files that `read_waveform` reads for this one. Either of a pair may be named."""
    path = Path(path)
    return tuple(part for part in _pair(path) or () if part != path)


def _pair(path: Path) -> tuple[Path, Path] | None:
    """The settings and the samples of a COMTRADE or a Rohde & Schwarz record."""
    for endings in ((".cfg", ".dat"), (".bin", ".Wfm.bin")):
        for own in reversed(endings):
            if path.name.lower().endswith(own.lower()):
                stem = path.name[: -len(own)]
                settings, samples = (
                    path if ending == own else _beside(path, stem, ending) for ending in endings
                )
                return (settings, samples) if settings and samples else None
    return None


def _beside(path: Path, stem: str, ending: str) -> Path | None:
    spellings = (path.with_name(stem + end) for end in (ending, ending.upper(), ending.lower()))
    return next((other for other in spellings if other.is_file()), None)


def _read(path: Path, interval_s: float | None) -> Waveform:
    path, samples = _pair(path) or (path, None)
    if samples:
        check_size(path, MAX_MB)
        check_size(samples, MAX_MB)
    with path.open("rb") as file:
        head = file.read(8192)
    suffix = path.suffix.lower()
    if not samples and (
        suffix == ".cfg" or b"<Database" in head or path.name.lower().endswith(".wfm.bin")
    ):
        raise CreepageError(
            "this is half of a record. Keep a COMTRADE .cfg and its .dat, or a Rohde & Schwarz"
            " .bin and its .Wfm.bin, in one folder and under one name."
        )
    if suffix in (".cfg", ".cff"):
        from creepage.readers.comtrade_record import read_comtrade

        with damaged("COMTRADE record"):
            return read_comtrade(path, samples)
    if head.startswith(b"TDSm"):
        from creepage.readers.tdms import read_tdms

        with damaged("TDMS file"):
            return read_tdms(path, interval_s)
    if suffix == ".mat" or _MATLAB.match(head):
        from creepage.readers.matlab import read_matlab

        with damaged("MATLAB file"):
            return read_matlab(path, interval_s)
    if suffix in (".npy", ".npz") or head.startswith(b"\x93NUMPY"):
        with damaged("NumPy file"):
            return read_numpy(path, interval_s)
    if suffix == ".zip" or _PACKED.match(head):
        raise CreepageError("this file is compressed. Unpack it, and open the recording inside.")
    if head.startswith(b"PAR1\x15"):
        raise CreepageError("Parquet is not read. Save the recording as CSV, or as NumPy arrays.")
    if head.startswith(b"PK\3\4"):
        return read_xlsx(path, interval_s)
    if head[8:12] == b"WAVE" and head[:4] in (b"RIFF", b"RIFX", b"RF64"):
        from creepage.readers.wav import read_wav

        with damaged("WAV file"):
            return read_wav(path)
    if head.startswith(b"\x89HDF"):
        from creepage.campaign.loose_capture import looks_like_capture, read_capture
        from creepage.readers.keysight_h5 import read_keysight_h5

        if looks_like_capture(path):
            return read_capture(path)
        with damaged("HDF5 file"):
            return read_keysight_h5(path)
    if CURVE.search(head):
        with damaged("ISF file"):
            return read_isf(path)
    if suffix in (".wfm", ".bin", ".trc") or _MAKERS.match(head):
        from creepage.readers.makers import read_maker

        with damaged("scope file"):
            return read_maker(path)
    return read_text(path, interval_s)


def _checked(waveform: Waveform) -> Waveform:
    if all((channel.unit or "").casefold().startswith("db") for channel in waveform.channels):
        raise CreepageError(SPECTRUM)
    if waveform.samples < 2:
        raise CreepageError(TOO_SHORT)
    if not (1e-15 < waveform.interval_s < 1e6 and math.isfinite(waveform.start_s)):
        raise CreepageError(
            f"a sample interval of {waveform.interval_s:g} s cannot be right. Check the times."
        )
    seen: Counter[str] = Counter()
    channels = []
    for channel in waveform.channels:
        seen[channel.name.casefold()] += 1
        if (repeat := seen[channel.name.casefold()]) > 1:
            channel = replace(channel, name=f"{channel.name} #{repeat}")
        channels.append(_within_range(channel))
    warnings = list(waveform.warnings)
    for channel in channels:
        if channel.clipped:
            warnings.append(
                f"{channel.name} went beyond the instrument's range, so its peaks are cut off."
            )
        if UNREADABLE in f"{channel.name}{channel.unit}" and NOT_UTF8 not in warnings:
            warnings.append(NOT_UTF8)
    return replace(waveform, channels=tuple(channels), warnings=tuple(warnings))


def _within_range(channel: Channel) -> Channel:
    """Hold over-range samples at the highest or lowest value that was measured."""
    codes = channel.codes
    if not abs(channel.gain) + abs(channel.offset) < OVER_RANGE or not channel.gain:
        raise CreepageError(f"the scale of {channel.name} is damaged. Copy the file again.")
    low, high = float(codes.min()), float(codes.max())
    if math.isnan(low):
        raise CreepageError(
            f"{channel.name} has no value at sample {np.isnan(codes).argmax() + 1}."
            " Save one unbroken recording."
        )
    if max(-low, high) < OVER_RANGE:
        return channel
    measured = codes[np.abs(codes) < OVER_RANGE]
    if not len(measured):
        raise CreepageError(f"all of {channel.name} is over range. Record on a wider range.")
    return replace(channel, codes=codes.clip(measured.min(), measured.max()), clipped=True)
