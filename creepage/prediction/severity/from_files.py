"""A model's estimate for a scope file that is in no campaign."""

from pathlib import Path

from creepage.importing.scope_file import Wiring, read_pair, read_scope_file
from creepage.prediction.severity.model import Estimate, SeverityModel


def predict_file(
    model: SeverityModel,
    coated: Path,
    clean: Path | None,
    wiring: Wiring,
    voltage_kv: float,
    temperature_c: float | None = None,
    humidity_pct: float | None = None,
    *,
    specimen: str | None = None,
    allow_simulated_model: bool = False,
) -> Estimate:
    record, reference = (
        read_pair(coated, clean, wiring) if clean else (read_scope_file(coated, wiring), None)
    )
    return model.predict(
        record.waveform,
        reference.waveform if reference else None,
        voltage_kv,
        temperature_c,
        humidity_pct,
        specimen=specimen,
        simulated=record.simulated,
        allow_simulated_model=allow_simulated_model,
    )
