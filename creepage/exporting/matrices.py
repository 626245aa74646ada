"""Time-frequency matrices as further columns of an export."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any

import numpy as np

from creepage.analysis.spectrogram import cross_spectrogram, spectrogram
from creepage.errors import CreepageError
from creepage.exporting.columns import Loaded
from creepage.exporting.tables import ExportColumn

FMIN_HZ = 25.0
MAX_HZ = 20_000.0
MAX_CELLS = 1_000_000


class Transform(StrEnum):
    STOCKWELL = "stockwell"
    XST = "xst"


@dataclass(frozen=True)
class Matrices:
    """Frequencies × times of each row's analysis record, with the classic window."""

    transform: Transform | str
    rows: int = 100
    columns: int = 200
    fmax_hz: float = 2_500.0

    def __post_init__(self) -> None:
        if self.transform not in list(Transform):
            raise CreepageError(
                f"There are no matrices {self.transform!r}. Choose {' or '.join(Transform)}."
            )
        if not (2 <= self.rows <= 2_000 and 2 <= self.columns <= 10_000):
            raise CreepageError("A matrix has 2 to 2,000 rows and 2 to 10,000 columns.")
        if self.rows * self.columns > MAX_CELLS:
            raise CreepageError(
                f"A matrix of {self.rows} × {self.columns} has over {MAX_CELLS:,} cells. Ask for"
                " fewer, or compute it from `current` with creepage.stockwell."
            )
        if not FMIN_HZ < self.fmax_hz <= MAX_HZ:
            raise CreepageError(f"The top frequency must be from {FMIN_HZ:g} to {MAX_HZ:g} Hz.")

    def table_columns(self) -> list[ExportColumn]:
        grid = (FMIN_HZ, self.fmax_hz, self.rows, self.columns)
        axes = (
            f"{self.rows} even steps from {FMIN_HZ:g} to {self.fmax_hz:g} Hz ×"
            f" {self.columns} equal stretches of the record, each at its peak"
        )

        def column(
            name: str, unit: str, meaning: str, value: Callable[[Loaded], Any]
        ) -> ExportColumn:
            return ExportColumn(name, np.float32, unit, f"{meaning}: {axes}", value, grid[2:])

        def stockwell(row: Loaded) -> Any:
            return spectrogram(row.record.current, row.record.rate, *grid).values

        @lru_cache(maxsize=1)  # Magnitude and phase come from one transform.
        def xst(row: Loaded) -> tuple[Any, Any]:
            if row.clean is None:
                return None, None
            record, clean = row.record, row.clean.record
            values = cross_spectrogram(record.current, clean.current, record.rate, *grid).values
            has_phase = row.has_phase and row.clean.has_phase
            return np.abs(values), np.angle(values) if has_phase else None

        if self.transform == Transform.STOCKWELL:
            return [column("stockwell", "A", "Magnitude of the S-transform", stockwell)]
        what = "of the cross S-transform with the clean reference, NaN without one"
        return [
            column("xst_magnitude", "A^2", f"Magnitude {what}", lambda row: xst(row)[0]),
            column(
                "xst_phase",
                "rad",
                f"Phase {what} or unless both show their phase against a voltage channel",
                lambda row: xst(row)[1],
            ),
        ]
