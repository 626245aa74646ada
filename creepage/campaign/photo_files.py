"""The files of specimens' photos. None ever changes."""

import hashlib
from pathlib import Path

from creepage.campaign.folder import StorageError
from creepage.campaign.layout import PHOTOS
from creepage.campaign.records import Photo


def name_of(photo: Photo) -> str:
    """Within the campaign."""
    return f"{PHOTOS}/{photo.id}{photo.suffix}"


def is_photo(name: str) -> bool:
    return name.startswith(f"{PHOTOS}/{Photo.prefix}")


def photos_on_disk(folder: Path) -> set[str]:
    return {path.stem for path in folder.glob(f"{PHOTOS}/{Photo.prefix}[0-9]*")}


def checked_picture(folder: Path, photo: Photo) -> bytes:
    """The photo's file, provided that it is as it was stored."""
    path = folder / name_of(photo)
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        fault = "is missing"
    except OSError as error:
        fault = f"cannot be read: {error.strerror}"
    else:
        if hashlib.sha256(content).hexdigest() == photo.sha256:
            return content
        fault = "was cut short or altered"
    raise StorageError(
        f"Photo {photo.id} of {photo.specimen} {fault}. Restore {path} from a backup, or add the"
        " same picture again."
    )
