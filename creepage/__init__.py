"""Leakage-current analysis and campaign records for a high-voltage pollution lab."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from creepage.errors import CreepageError

if TYPE_CHECKING:
    from creepage.analysis.spectrogram import spectrogram
    from creepage.analysis.stockwell import inverse_stockwell, stockwell
    from creepage.campaign.store import open_campaign
    from creepage.monitoring.analyser import LeakageAnalyser
    from creepage.readers.reading import read_waveform

__version__ = "0.2.0"
__all__ = [
    "CreepageError",
    "LeakageAnalyser",
    "inverse_stockwell",
    "open_campaign",
    "read_waveform",
    "spectrogram",
    "stockwell",
]

# Loaded on first use, so that `creepage --help` does not wait for SciPy.
_HOMES = {
    "LeakageAnalyser": "creepage.monitoring.analyser",
    "inverse_stockwell": "creepage.analysis.stockwell",
    "open_campaign": "creepage.campaign.store",
    "read_waveform": "creepage.readers.reading",
    "spectrogram": "creepage.analysis.spectrogram",
    "stockwell": "creepage.analysis.stockwell",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'creepage' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
