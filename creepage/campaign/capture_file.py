"""The immutable HDF5 file of one capture."""

import hashlib
import io
import json
import sqlite3
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import h5py

from creepage.campaign.origin import Origin, is_foreign, own_uuid
from creepage.campaign.records import Capture, Purpose, Status
from creepage.campaign.rows import names, to_json
from creepage.errors import CreepageError
from creepage.hdf5_image import opened_image, with_checksum
from creepage.waveform import Channel, Waveform


def encode(waveform: Waveform, record: Mapping[str, Any], origin: Origin) -> bytes:
    # Built in memory: HDF5 can crash the process when a disk fills under it.
    image = io.BytesIO()
    with h5py.File(image, "w", track_order=True) as file:
        file.attrs["interval_s"] = waveform.interval_s
        file.attrs["start_s"] = waveform.start_s
        file.attrs["details"] = to_json(dict(waveform.details))
        file.attrs["warnings"] = json.dumps(waveform.warnings)
        # A copy of the row, so that the file explains itself without the database.
        file.attrs["record"] = to_json(dict(record))
        file.attrs["origin"] = to_json(asdict(origin))
        for channel in waveform.channels:
            codes = file.create_dataset(channel.name, data=channel.codes)
            codes.attrs["unit"] = channel.unit or ""
            codes.attrs["gain"] = channel.gain
            codes.attrs["offset"] = channel.offset
            codes.attrs["clipped"] = channel.clipped
    return with_checksum(image.getvalue())


def stored_record(content: bytes, name: str) -> dict[str, Any]:
    """The capture's row as it was first stored."""
    with opened_image(content, _complaint(name)) as file:
        return dict(json.loads(file.attrs["record"]))


def stored_capture(content: bytes, name: str) -> Capture:
    """As `stored_record`, with the defaults of any fields that are newer than the file."""
    record = stored_record(content, name)
    try:
        known = {field: record[field] for field in names(Capture) if field in record}
        # Before format 3, an undated import is known by the fraction in its time.
        known.setdefault("dated", not (known.get("source_sha256") and known.get("at", 0) % 1))
        capture = replace(Capture(**known), sha256=hashlib.sha256(content).hexdigest())
        return replace(capture, purpose=Purpose(capture.purpose), status=Status(capture.status))
    except (TypeError, ValueError) as error:
        raise CreepageError(_complaint(name)) from error


def stored_origin(content: bytes, name: str) -> Origin:
    with opened_image(content, _complaint(name)) as file:
        return Origin(**json.loads(file.attrs.get("origin", "{}")))


def is_own(path: Path, connection: sqlite3.Connection) -> bool | None:
    """Of a file that has no record there. None unless it holds the capture that its name says."""
    try:
        content = path.read_bytes()
        capture, origin = stored_capture(content, path.name), stored_origin(content, path.name)
    except (CreepageError, OSError):
        return None
    if capture.id != path.stem:
        return None
    return not is_foreign(connection, own_uuid(connection), capture, origin)


def _complaint(name: str) -> str:
    return f"{name} is damaged, or is not a capture. Restore it from a backup."


def decode(content: bytes, name: str) -> Waveform:
    with opened_image(content, _complaint(name)) as file:
        return Waveform(
            channels=tuple(
                Channel(
                    channel,
                    codes.attrs["unit"] or None,
                    codes[()],
                    float(codes.attrs["gain"]),
                    float(codes.attrs["offset"]),
                    bool(codes.attrs["clipped"]),
                )
                for channel, codes in file.items()
            ),
            interval_s=float(file.attrs["interval_s"]),
            start_s=float(file.attrs["start_s"]),
            details=json.loads(file.attrs["details"]),
            warnings=tuple(json.loads(file.attrs["warnings"])),
        )
