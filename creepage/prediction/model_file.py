"""A trained model on disk: plain arrays and JSON in HDF5, so that loading runs no code."""

import hashlib
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from creepage import __version__
from creepage.atomic import atomic_path
from creepage.errors import CreepageError
from creepage.hdf5_image import opened_image, plain_arrays, with_checksum

FORMAT_VERSION = 2
KINDS = ("severity", "flashover")
MAX_BYTES = 500_000_000


@dataclass(frozen=True)
class ModelFile:
    #: One of `KINDS`.
    kind: str
    #: Settings, scores, the checksum of the training set, and whether that was simulated.
    about: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def _checksum(about: str, arrays: dict[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(about.encode())
    for name in sorted(arrays):
        digest.update(name.encode() + np.asarray(arrays[name]).tobytes())
    return digest.hexdigest()


def save_model(model: ModelFile, path: Path, *, replace: bool = False) -> None:
    about = json.dumps(model.about, allow_nan=False)
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.attrs.update(
            creepage_model=model.kind,
            format_version=FORMAT_VERSION,
            software_version=__version__,
            about=about,
            sha256=_checksum(about, model.arrays),
        )
        for name, array in model.arrays.items():
            file[name.replace("/", "|")] = array
    with atomic_path(path, replace=replace) as temporary:
        temporary.write_bytes(with_checksum(image.getvalue()))


def load_model(path: Path, wanted_kind: str | None = None) -> ModelFile:
    if path.stat().st_size > MAX_BYTES:
        raise CreepageError(f"{path} is larger than any model ({MAX_BYTES // 10**6} MB).")
    content = path.read_bytes()
    with opened_image(content, f"{path} is not a Creepage model, or it is damaged.") as file:
        header = dict(file.attrs)
        kind = str(header["creepage_model"])
        if header["format_version"] > FORMAT_VERSION:
            raise CreepageError(f"{path} was written by a newer Creepage. Upgrade Creepage.")
        stored = plain_arrays(file, len(content))
        arrays = {name.replace("|", "/"): item[()] for name, item in stored.items()}
        # This checksum covers neither the order of the bytes nor the kind.
        native = all(np.asarray(array).dtype.isnative for array in arrays.values())
        matches = _checksum(header.get("about", ""), arrays) == header.get("sha256")
        if not (matches and native and kind in KINDS):
            raise CreepageError(f"{path} is damaged: its checksum differs. Train the model again.")
        about = json.loads(header["about"])
    if wanted_kind not in (None, kind):
        raise CreepageError(f"{path} is a {kind} model. Choose a {wanted_kind} model.")
    return ModelFile(kind, about, arrays)
