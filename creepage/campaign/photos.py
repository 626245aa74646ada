"""Keeping photos of specimens in the campaign."""

import hashlib
import threading
from itertools import count
from pathlib import Path

from creepage.atomic import unguarded_atomic_path
from creepage.campaign.layout import PHOTOS
from creepage.campaign.photo_files import name_of, photos_on_disk
from creepage.campaign.records import Photo, Specimen, login_name
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError

MAX_PHOTO_MB = 20
_SUFFIXES = {b"\xff\xd8\xff": ".jpg", b"\x89PNG\r\n\x1a\n": ".png"}
_adding = threading.Lock()


def read_picture(path: Path) -> tuple[bytes, str]:
    """Its content, and the suffix of its true format."""
    if not path.is_file():
        raise CreepageError(f"There is no file {path}. Check the name of the photo.")
    if (megabytes := path.stat().st_size / 1e6) > MAX_PHOTO_MB:
        raise CreepageError(
            f"{path.name} has {megabytes:.1f} MB, and a photo may have {MAX_PHOTO_MB} MB."
            " Save a smaller copy."
        )
    content = path.read_bytes()
    for start, suffix in _SUFFIXES.items():
        if content.startswith(start):
            return content, suffix
    raise CreepageError(f"{path.name} is neither a JPEG nor a PNG picture. Save it as one.")


def add_photo(
    campaign: Campaign,
    specimen: Specimen,
    path: Path,
    caption: str = "",
    operator: str | None = None,
) -> Photo:
    """A picture that the specimen has already gets no second record, but its file is put back."""
    content, suffix = read_picture(path)
    sha256 = hashlib.sha256(content).hexdigest()
    campaign.require_space(len(content))
    with _adding:
        known = campaign.find(Photo, specimen=specimen.id, sha256=sha256, withdrawn="")
        photo = known or Photo(
            id=_free_id(campaign),
            specimen=specimen.id,
            source=path.name,
            suffix=suffix,
            sha256=sha256,
            note=caption.strip(),
            operator=operator or login_name(),
            simulated=specimen.simulated,
        )
        # Before the record, and outside its transaction, which would hold up a run's writing.
        (campaign.folder / PHOTOS).mkdir(exist_ok=True)
        with unguarded_atomic_path(campaign.folder / name_of(photo)) as temporary:
            temporary.write_bytes(content)
        return known or campaign.add(photo)


def _free_id(campaign: Campaign) -> str:
    """A file that has no record is never written over."""
    used = photos_on_disk(campaign.folder) | {photo.id for photo in campaign.all(Photo)}
    return next(id for number in count(1) if (id := f"{Photo.prefix}{number:04}") not in used)
