"""The HDF5 files of Keysight scopes."""

from pathlib import Path
from typing import Any

import h5py

from creepage.errors import CreepageError
from creepage.readers.labels import unit_of
from creepage.readers.traces import SEQUENCE, SPECTRUM, TimedChannel, check_count, on_one_time_base
from creepage.waveform import Channel, Waveform


def read_keysight_h5(path: Path) -> Waveform:
    with h5py.File(path, "r", locking=False) as file:
        if "Waveforms" not in file:
            raise CreepageError(
                "this HDF5 file is not from a Keysight scope. Save your own arrays as .npz or"
                " .mat. Open a campaign's export with h5py or MATLAB."
            )
        groups = dict(file["Waveforms"].items())
        if any(group.attrs.get("NumSegments", 0) > 1 for group in groups.values()):
            raise CreepageError(SEQUENCE)
        in_time = {
            name: group
            for name, group in groups.items()
            if unit_of(_text(group.attrs["XUnits"])).symbol != "Hz"
        }
        if groups and not in_time:
            raise CreepageError(SPECTRUM)
        check_count(sum(int(group.attrs["NumPoints"]) for group in in_time.values()))
        return on_one_time_base([_trace(name, group) for name, group in in_time.items()], [])


def _trace(name: str, group: h5py.Group) -> TimedChannel:
    (stored,) = group.values()
    settings = group.attrs
    if stored.external or stored.is_virtual or stored.ndim != 1 or stored.dtype.kind not in "iuf":
        raise ValueError("the samples are not a plain list")
    check_count(settings["NumPoints"], len(stored))
    unit = unit_of(_text(settings["YUnits"]))
    # Floats are already scaled, although the file gives a scale for them too.
    gain, offset = (1, 0) if stored.dtype.kind == "f" else (settings["YInc"], settings["YOrg"])
    codes = stored[: settings["NumPoints"]]
    channel = Channel(
        name, unit.symbol, codes, float(gain) * unit.scale, float(offset) * unit.scale
    )
    return TimedChannel(channel, float(settings["XInc"]), float(settings["XOrg"]))


def _text(value: Any) -> str:
    return value.decode("ascii", "replace") if isinstance(value, bytes) else str(value)
