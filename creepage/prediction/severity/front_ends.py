"""The time-frequency pictures that the paper feeds to its autoencoder."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from creepage.analysis.cycles import RECORD_SAMPLES, analysis_record
from creepage.analysis.stockwell import PAPER, SampledRows, Window
from creepage.waveform import Waveform

Picture = NDArray[np.float32]

#: Bins of the analysis record, 5 Hz each: 25 Hz to 1.25 kHz, closer where the window is narrow.
ROWS = np.array([5, 8, 10, 13, 16, 20, 25, 30, 40, 50, 70, 90, 120, 160, 200, 250])
COLUMNS = 40
POINTS_PER_COLUMN = 25
#: Apart from a factor for each row, this window's magnitudes are a Morlet wavelet's (ω₀ = 6).
MORLET = Window(F=(6 / (2 * np.pi)) ** 2)
FLOOR = 1e-12
CELLS = len(ROWS) * COLUMNS
#: A picture ends with the nominal voltage and, for XST, the size of the reference. Any parts of
#: the climate that varied in training follow those.
CONDITIONS = 2

_POINTS = COLUMNS * POINTS_PER_COLUMN
_stockwell = SampledRows(RECORD_SAMPLES, ROWS, _POINTS, PAPER)
_wavelet = SampledRows(RECORD_SAMPLES, ROWS, _POINTS, MORLET)


def magnitudes(waveform: Waveform, mains_hz: float | None, front_end: str) -> Picture:
    """Rows × points for one record, in mA."""
    current = analysis_record(waveform, mains_hz).current
    milliamperes = (current - current.mean()) * 1e3
    if front_end == "cwt":
        return np.abs(_wavelet(milliamperes)) / np.sqrt(ROWS, dtype=np.float32)[:, None]
    return np.abs(_stockwell(milliamperes))


def picture(
    record: Picture,
    clean: Picture | None,
    front_end: str,
    voltage_kv: float,
    climate: Iterable[float] = (),
) -> Picture:
    """The logarithms of each cell's mean magnitude and of the `CONDITIONS`, then the climate."""
    power = 1.0
    if front_end == "xst":
        assert clean is not None
        # |XST| is the product of the two magnitudes. Left unscaled, it would square the spread of
        # capacitance between specimens instead of cancelling it.
        power = float(np.mean(np.square(clean))) + FLOOR
        record = record * clean / power
    cells = record.reshape(-1, POINTS_PER_COLUMN).mean(axis=1)
    logarithms = np.log(np.append(cells, [voltage_kv, power**0.5]) + FLOOR, dtype=np.float32)
    return np.append(logarithms, np.fromiter(climate, np.float32))
