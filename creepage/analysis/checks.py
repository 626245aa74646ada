"""Checks on the input of every analysis."""

import math
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np
import psutil
from numpy.typing import ArrayLike, DTypeLike, NDArray

from creepage.errors import CreepageError
from creepage.waveform import CURRENT, VOLTAGE, Waveform

ALWAYS_FITS_BYTES = 100_000_000


def checked_samples(samples: ArrayLike) -> NDArray[Any]:
    """One channel of finite real numbers: float32 as it came, and anything else as float64."""
    if type(samples) is not np.ndarray and np.ma.is_masked(samples):
        raise CreepageError("Some samples are masked. Fill the gaps, or cut them out.")
    try:
        values = np.asarray(samples)
    except ValueError:
        raise CreepageError("The samples are rows of unequal length. Pass one channel.") from None
    if values.dtype.kind == "c":
        raise CreepageError("The samples are complex. Pass real values, such as samples.real.")
    if values.dtype.kind not in "fiub":
        raise CreepageError("The samples must be an array of numbers, such as channel.values.")
    if values.ndim != 1:
        raise CreepageError(
            f"The samples have shape {values.shape}. Pass one channel as a 1-D array."
        )
    if len(values) < 2:
        raise CreepageError("The record is empty or holds one sample. Pass at least two.")
    single = values.dtype.type is np.float32  # In either byte order.
    values = values.astype(np.float32 if single else np.float64, copy=False)
    finite = np.isfinite(values)
    if np.count_nonzero(finite) < len(finite):  # Quicker than all() on a short record.
        raise CreepageError(
            f"Sample {finite.argmin()} is NaN or infinite ({np.count_nonzero(~finite)} in all)."
            " Fill the gaps, or cut them out."
        )
    return values


def checked_records(samples: ArrayLike) -> NDArray[Any]:
    """One record, or records × samples."""
    try:
        values = np.asanyarray(samples)
    except ValueError:
        raise CreepageError("The records are of unequal length. Cut them to one length.") from None
    if values.ndim < 2:
        return checked_samples(values)
    if values.ndim > 2 or not len(values) or values.shape[1] < 2:
        raise CreepageError(
            f"The samples have shape {values.shape}. Pass one record as a 1-D array, or several as"
            " records × samples."
        )
    records = []
    for number, record in enumerate(values):
        try:
            records.append(checked_samples(record))
        except CreepageError as error:
            raise CreepageError(f"Record {number}: {error}") from None
    return np.array(records)


def check_waveform(waveform: Waveform) -> None:
    if not isinstance(waveform, Waveform):
        raise CreepageError(
            f"This needs a Waveform, which has a sample rate, and got {type(waveform).__name__}."
            " Make one with Waveform((Channel('current', 'A', samples),), 1 / rate)."
        )
    if not waveform.find(CURRENT):
        raise CreepageError(
            f"There is no channel 'current' among {', '.join(c.name for c in waveform.channels)}."
            " Read the file with read_current, which finds the current and gives it in amperes."
        )


def check_units(waveform: Waveform) -> None:
    check_waveform(waveform)
    for name, unit, cause in ((CURRENT, "A", "shunt"), (VOLTAGE, "V", "divider")):
        if (channel := waveform.find(name)) and channel.unit not in (unit, None):
            raise CreepageError(
                f"Channel {name} is in {channel.unit}, not in {unit}. Allow for the {cause} or the"
                f" prefix first, with read_current or channel.scaled(factor, {name!r}, {unit!r})."
            )


def check_rate(rate: float) -> None:
    if not (isinstance(rate, Real) and 0 < rate < math.inf):
        raise CreepageError(
            f"The sample rate is {rate!r}. Give a positive number of samples a second."
        )


def check_band(fmin: float, fmax: float, rate: float) -> None:
    check_rate(rate)
    numbers = isinstance(fmin, Real) and isinstance(fmax, Real)
    if not (numbers and 0 <= fmin <= fmax <= rate / 2 * (1 + 1e-9)):
        raise CreepageError(
            f"The band from {fmin} to {fmax} Hz is not possible. Choose 0 ≤ fmin ≤ fmax ≤"
            f" {rate / 2:g} Hz, which is half the sample rate."
        )


def check_count(name: str, count: int) -> None:
    if not (isinstance(count, Integral) and count >= 1):
        raise CreepageError(f"{name} is {count!r}. Give a whole number, 1 or more.")


def empty_result(rows: int, columns: int, dtype: DTypeLike, way_round: str) -> NDArray[Any]:
    """Allocate a result, or raise if it is so large that the computer would swap."""
    size = int(rows) * int(columns) * np.dtype(dtype).itemsize
    if size < ALWAYS_FITS_BYTES or size < psutil.virtual_memory().available * 2 / 3:
        with suppress(MemoryError):
            return np.empty((rows, columns), dtype)
    raise CreepageError(
        f"A result of {rows:,} × {columns:,} values needs {size / 1e9:,.1f} GB, which is too much"
        f" for this computer's free memory. {way_round}"
    )
