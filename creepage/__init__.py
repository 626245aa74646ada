"""Leakage-current analysis and campaign records for a high-voltage pollution lab."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from creepage.errors import CreepageError

if TYPE_CHECKING:
    from creepage.analysis.metrics import measure
    from creepage.analysis.spectrogram import spectrogram
    from creepage.analysis.stockwell import inverse_stockwell, stockwell
    from creepage.campaign.store import open_campaign
    from creepage.importing.scope_file import read_current
    from creepage.monitoring.analyser import LeakageAnalyser
    from creepage.readers.reading import read_waveform
    from creepage.waveform import Channel, Waveform

__version__ = "0.2.0"
__all__ = [
    "Channel",
    "CreepageError",
    "LeakageAnalyser",
    "Waveform",
    "inverse_stockwell",
    "measure",
    "open_campaign",
    "read_current",
    "read_waveform",
    "spectrogram",
    "stockwell",
]

# Loaded on first use, so that `creepage --help` does not wait for SciPy.
_HOMES = {
    "Channel": "creepage.waveform",
    "LeakageAnalyser": "creepage.monitoring.analyser",
    "Waveform": "creepage.waveform",
    "inverse_stockwell": "creepage.analysis.stockwell",
    "measure": "creepage.analysis.metrics",
    "open_campaign": "creepage.campaign.store",
    "read_current": "creepage.importing.scope_file",
    "read_waveform": "creepage.readers.reading",
    "spectrogram": "creepage.analysis.spectrogram",
    "stockwell": "creepage.analysis.stockwell",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'creepage' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
