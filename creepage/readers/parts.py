"""A long recording, read a part at a time. Text, TDMS, WAV and .npy files can be of any size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from creepage.errors import CreepageError
from creepage.readers.arrays import arrays_waveform
from creepage.readers.cells import check_size, damaged, naming
from creepage.readers.columns import sort_columns
from creepage.readers.grid import Grid, read_grid
from creepage.readers.header import Header
from creepage.readers.numbers import parse_columns
from creepage.readers.reading import checked_waveform, read_waveform
from creepage.readers.text import grid_waveform
from creepage.readers.text_span import LOOK_BYTES, TextSpan
from creepage.waveform import Samples, Waveform

PART_BYTES = 2**23
#: Over all the channels of a part.
PART_SAMPLES = 2**20
#: A step of this many intervals is a gap. Where over 1 % of the steps are, times were rounded.
_LONG_STEP, _MOST_GAPS = 1.75, 0.01


@dataclass(frozen=True)
class Part:
    waveform: Waveform
    gap_before_s: float = 0.0
    #: The share of the file that has been read.
    done: float = 1.0


def read_parts(path: Path, interval_s: float | None = None) -> Iterator[Part]:
    """The parts follow each other, and have the same channels and rate."""
    reader = _READERS.get(path.suffix.lower())
    first = None
    with naming(path):
        check_size(path, 10**9)
        for part in reader(path, interval_s) if reader else ():
            waveform = checked_waveform(part.waveform, interval_s if first is None else None)
            first = first or waveform
            if not _is_alike(first, waveform):
                raise CreepageError(
                    "the channels or the sample rate change within the file. Save each recording"
                    " in a file of its own."
                )
            yield replace(part, waveform=waveform)
    if first is None:
        whole = read_waveform(path, interval_s)
        for samples, done in _slices(whole.samples, len(whole.channels)):
            channels = tuple(replace(c, codes=c.codes[samples]) for c in whole.channels)
            yield Part(replace(whole, channels=channels), done=done)


def _is_alike(first: Waveform, later: Waveform) -> bool:
    # The times of a short stretch show its rate only roughly.
    slack = 0.01 + 2 / min(first.samples, later.samples)
    return math.isclose(first.interval_s, later.interval_s, rel_tol=slack) and [
        (c.name, c.unit) for c in first.channels
    ] == [(c.name, c.unit) for c in later.channels]


def _slices(count: int, channels: int) -> Iterator[tuple[slice, float]]:
    parts = math.ceil(count * channels / PART_SAMPLES)
    bounds = [count * number // parts for number in range(parts + 1) if parts]
    return ((slice(start, stop), stop / count) for start, stop in pairwise(bounds))


def _text_parts(path: Path, interval_s: float | None) -> Iterator[Part]:
    text = TextSpan.of_file(path)
    spans = list(_whole_lines(text))
    opening = read_grid(spans[0])
    if len(spans) > 1 and not (opening.body and opening.body.source is path):
        return  # Text that has to be rewritten is read whole.
    header = Header(opening)
    time = sort_columns(opening, header).time
    last_s = None
    for span in spans:
        grid = opening if span is spans[0] else _continued(opening, span, span is spans[-1])
        stretches = [(grid, 0.0)]
        if time:
            times = grid.columns[time.place] * time.label.unit.scale
            stretches, last_s = _unbroken(grid, times, last_s), times[-1]
        for stretch, gap_s in stretches:
            waveform = grid_waveform(stretch, header, interval_s)
            if len(spans) * len(stretches) > 1:
                # The length in the header is that of the whole file.
                about_part = (w for w in waveform.warnings if "samples, but the file has" not in w)
                waveform = replace(waveform, warnings=tuple(about_part))
            yield Part(waveform, gap_s, (span.stop - text.start) / len(text))


def _whole_lines(text: TextSpan) -> Iterator[TextSpan]:
    count = math.ceil(len(text) / PART_BYTES) or 1
    near = [len(text) * number // count for number in range(1, count)]
    ends = [at + text.read(at, at + LOOK_BYTES).find(b"\n") + 1 for at in near]
    return (text.part(start, stop) for start, stop in pairwise([0, *ends, len(text)]))


def _continued(opening: Grid, span: TextSpan, is_last: bool) -> Grid:
    assert opening.form
    if is_last:  # A logger that was cut off leaves a part of a row.
        span = span.part(0, len(span) - len(span.read(-LOOK_BYTES).rpartition(b"\n")[2]))
    columns = dict(zip(opening.form.places, parse_columns(span, opening.form), strict=True))
    return replace(opening, columns=columns, body=span)


def _unbroken(grid: Grid, times: Samples, last_s: float | None) -> list[tuple[Grid, float]]:
    """The stretches between gaps, each with the gap before it. A lone sample is left out."""
    steps = np.diff(times, prepend=times[0] if last_s is None else last_s)
    usual = float(np.nanmedian(steps))
    if steps[0] < 0 <= usual:
        raise CreepageError(
            f"the time goes back on line {grid.line_of(0)}, so this is not one recording. Save each"
            " recording in a file of its own."
        )
    gaps = np.flatnonzero(steps > _LONG_STEP * usual).tolist()
    if not usual > 0 or len(gaps) > _MOST_GAPS * len(times) or (steps[1:] <= 0).any():
        return [(grid, 0.0)]
    stretches, gap_s = [], 0.0
    for start, stop in pairwise(sorted({0, *gaps, len(times)})):
        gap_s += steps[start] - usual if start in gaps else 0.0
        if stop - start < 2:
            gap_s += usual
            continue
        columns = {place: values[start:stop] for place, values in grid.columns.items()}
        stretches.append((replace(grid, columns=columns, first_row=start), float(gap_s)))
        gap_s = 0.0
    return stretches


def _npy_parts(path: Path, interval_s: float | None) -> Iterator[Part]:
    try:
        shape = np.load(path, "r", allow_pickle=False).shape
    except (ValueError, EOFError):
        return  # The reader of whole files says what is wrong.
    if math.prod(shape) <= PART_SAMPLES:
        return
    along, end_s = int(np.argmax(shape)), None
    for samples, done in _slices(shape[along], math.prod(shape) // shape[along]):
        # Mapped afresh, so that the pages of earlier parts are given back.
        values = np.array(np.moveaxis(np.load(path, "r", allow_pickle=False), along, 0)[samples])
        waveform = arrays_waveform({"": values}, interval_s)
        gap_s = waveform.start_s - end_s if end_s and waveform.start_s else 0.0
        yield Part(waveform, gap_s * (gap_s > waveform.interval_s / 2), done)
        end_s = waveform.start_s + waveform.duration_s


def _wav_parts(path: Path, _: float | None) -> Iterator[Part]:
    from creepage.readers.wav import mapped_wav, wav_waveform  # SciPy's readers are slow to load.

    try:
        with damaged("WAV file"):
            rate, codes = mapped_wav(path)
    except CreepageError:
        return  # SciPy cannot map 24-bit samples, or a file that is cut short.
    shape = codes.shape
    del codes  # Windows holds a mapped file, and an error's traceback would keep the mapping.
    for samples, done in _slices(shape[0], math.prod(shape[1:])):
        yield Part(wav_waveform(rate, np.array(mapped_wav(path)[1][samples])), done=done)


def _tdms_parts(path: Path, interval_s: float | None) -> Iterator[Part]:
    from creepage.readers.tdms import tdms_slices  # npTDMS is slow to load.

    if path.stat().st_size > PART_BYTES:
        with damaged("TDMS file"):
            for waveform, done in tdms_slices(path, interval_s, _slices):
                yield Part(waveform, done=done)


_READERS = {
    **dict.fromkeys((".csv", ".txt", ".tsv", ".lvm"), _text_parts),
    ".npy": _npy_parts,
    ".tdms": _tdms_parts,
    ".wav": _wav_parts,
}
