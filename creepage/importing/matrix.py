"""Files that hold many records: one in each row, or one in each column."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from creepage.analysis.cycles import USUAL_MAINS_HZ
from creepage.analysis.metrics import measure
from creepage.errors import CreepageError
from creepage.readers.cells import MAX_COLUMNS, check_size, naming
from creepage.readers.reading import read_waveform
from creepage.readers.traces import MAX_MB, NO_INTERVAL
from creepage.waveform import CURRENT, Channel, Samples, Waveform

#: A file with more channels than any scope is a matrix of records.
MOST_CHANNELS = 16
_WIDE_ROW = re.compile(rb"(?:[-+.0-9eE]+ *([,;\t ]) *){%d}" % MAX_COLUMNS)
_RECORDS_TRIED = 5


def read_records(path: Path, interval_s: float | None, mains_hz: float | None) -> Waveform:
    """As `read_waveform`, but each record of a matrix is a channel, whichever way it lies."""
    file = _wide_text(path, interval_s) or read_waveform(path, interval_s)
    if len(file.channels) <= MOST_CHANNELS and not file.details.get("matrix"):
        return file
    with naming(path):
        matrix = np.stack([channel.values for channel in file.channels])
        if _lies_across(matrix, file.interval_s, mains_hz or USUAL_MAINS_HZ):
            matrix = np.ascontiguousarray(matrix.T)
            file = replace(file, channels=_channels(matrix, file.channels[0].unit))
        _check_ends(matrix)
    warnings = tuple(text for text in file.warnings if not text.startswith("The matrix is read"))
    return replace(file, warnings=warnings)


def _wide_text(path: Path, interval_s: float | None) -> Waveform | None:
    """Bare numbers in more columns than a recording has channels. None for any other file."""
    with path.open("rb") as file:
        row = _WIDE_ROW.match(file.read(50 * MAX_COLUMNS).removeprefix(b"\xef\xbb\xbf").lstrip())
    if not row:
        return None
    with naming(path):
        check_size(path, MAX_MB)
        if interval_s is None or not interval_s > 0:
            raise CreepageError(NO_INTERVAL)
        try:
            separator = row[1].decode().strip() or None
            matrix = np.loadtxt(path, delimiter=separator, ndmin=2, encoding="utf-8-sig")
            if not np.isfinite(matrix).all():
                raise ValueError
        except ValueError:
            raise CreepageError(
                "a matrix must be all numbers, with decimal points, in rows of one length."
            ) from None
    if len(matrix) > 1 and (np.diff(matrix[0]) > 0).all():  # A heading of times or of numbers.
        matrix = matrix[1:]
    return Waveform(_channels(matrix, None), interval_s, details={"matrix": "text"})


def _channels(matrix: Samples, unit: str | None) -> tuple[Channel, ...]:
    return tuple(Channel(f"CH{number}", unit, row) for number, row in enumerate(matrix, 1))


def _lies_across(matrix: Samples, interval_s: float, mains_hz: float) -> bool:
    """Whether the records are the columns of `matrix`. Only a record shows the mains."""
    if len(matrix) <= MOST_CHANNELS or len(matrix) * interval_s * mains_hz < 0.95:
        return False
    along, across = (_mains_share(each, interval_s, mains_hz) for each in (matrix, matrix.T))
    if max(along, across) <= 2 * min(along, across):
        raise CreepageError(
            "it is not clear whether the rows or the columns of this matrix are records. Check the"
            " sample interval, or save each record in its own file."
        )
    return across > along


def _mains_share(records: Samples, interval_s: float, mains_hz: float) -> float:
    shares = []
    for place in np.linspace(0, len(records) - 1, _RECORDS_TRIED).astype(int):
        found = measure(Waveform((Channel(CURRENT, "A", records[place]),), interval_s), mains_hz)
        varies = found.ac_rms_a > 1e-6 * found.rms_a
        shares.append(found.harmonics_a[0] / found.ac_rms_a if varies else 0)
    return float(np.median(np.nan_to_num(shares)))


def _check_ends(records: Samples) -> None:
    """Data sets often keep a label beside each record's samples, where it would read as a pulse."""
    steps = np.abs(np.diff(records[:: 1 + len(records) // 100]))
    if steps.shape[1] > 2:
        jumps = np.maximum(steps[:, 0], steps[:, -1]) > 3 * steps[:, 1:-1].max(axis=1)
        if jumps.mean() > 0.3:
            raise CreepageError(
                "the first or last number of each record is no sample, but perhaps a label or an"
                " index. Save the samples alone."
            )
