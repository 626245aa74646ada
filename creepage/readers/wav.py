"""WAV files from sound cards and loggers, through SciPy."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from creepage.readers.traces import CUT_SHORT, check_count
from creepage.waveform import Channel, Waveform


def read_wav(path: Path) -> Waveform:
    """Values are fractions of full scale, with no unit."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        rate, codes = wavfile.read(path)
    check_count(codes.size)
    is_cut = any("EOF" in str(warning.message) for warning in caught)
    return replace(wav_waveform(rate, codes), warnings=(CUT_SHORT,) * is_cut)


def mapped_wav(path: Path) -> tuple[int, np.ndarray]:
    """The rate, and codes that stay on the disk until they are used."""
    with warnings.catch_warnings(action="ignore"):
        return wavfile.read(path, mmap=True)


def wav_waveform(rate: int, codes: np.ndarray) -> Waveform:
    codes = codes.astype(codes.dtype.newbyteorder("="), copy=False)
    channels = tuple(
        _channel(f"CH{number}", column) for number, column in enumerate(np.atleast_2d(codes.T), 1)
    )
    return Waveform(channels, 1 / rate)


def _channel(name: str, codes: np.ndarray) -> Channel:
    if codes.dtype.kind == "f":
        return Channel(name, None, codes)
    limits = np.iinfo(codes.dtype)
    full_scale = (limits.max - limits.min + 1) // 2
    # 24-bit samples fill only the top of 32 bits, so they stop short of the highest code.
    margin = full_scale // 2**15
    at_limit = np.count_nonzero((codes >= limits.max - margin) | (codes <= limits.min + margin))
    offset = -1.0 if codes.dtype.kind == "u" else 0.0
    return Channel(name, None, codes, 1 / full_scale, offset, bool(at_limit > 2))
