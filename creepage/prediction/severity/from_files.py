"""A model's estimate for a scope file that is in no campaign."""

from dataclasses import replace
from pathlib import Path

from creepage.importing.known import folded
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
    trained = model.training_set.specimens
    if specimen and specimen not in trained:
        specimen = next((name for name in trained if folded(name) == folded(specimen)), specimen)
    estimate = model.predict(
        record.waveform,
        reference.waveform if reference else None,
        voltage_kv,
        temperature_c,
        humidity_pct,
        specimen=specimen,
        simulated=record.simulated,
        allow_simulated_model=allow_simulated_model,
    )
    if specimen and specimen not in trained:
        note = f"The model has no specimen {specimen}. It knows {', '.join(trained)}."
        return replace(estimate, notes=(*estimate.notes, note))
    return estimate
