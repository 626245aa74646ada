"""Exports, models and reports made from a campaign, and whether amendments have made them stale."""

import json
import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from creepage.atomic import unguarded_atomic_path
from creepage.campaign.key_words import describe_key
from creepage.campaign.layout import PRODUCTS
from creepage.campaign.records import Amendment, Photo
from creepage.campaign.store import Campaign

#: Amending these changes no number in a dataset.
HARMLESS_FIELDS = {"note", "location", "maker", "model", "serial_number"}


@dataclass(frozen=True)
class Product:
    kind: str
    path: str
    at: float
    #: The campaign's revision when its records were read.
    revision: int
    #: Of a report.
    number: str = ""


def note_product(
    campaign: Campaign, kind: str, path: Path, revision: int, number: str = ""
) -> None:
    """List a new product. These notes are files, so that a reader can leave one."""
    folder = campaign.folder / PRODUCTS
    product = Product(kind, str(path.absolute()), time.time(), revision, number)
    # A campaign on read-only media can still be exported; the export holds its revision too.
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        with unguarded_atomic_path(folder / f"{uuid.uuid4().hex}.json") as temporary:
            temporary.write_text(json.dumps(asdict(product)), encoding="utf-8")


def products(campaign: Campaign) -> list[Product]:
    return products_in(campaign.folder)


def products_in(folder: Path) -> list[Product]:
    found = []
    for note in folder.glob(f"{PRODUCTS}/*.json"):
        with suppress(ValueError, TypeError, OSError):  # Someone else's file, or a damaged note.
            found.append(Product(**json.loads(note.read_text(encoding="utf-8"))))
    return sorted(found, key=lambda product: product.at)


def staleness(campaign: Campaign, product: Product) -> str:
    """Why it should be made again; empty if no amendment has touched its numbers since."""
    if product.revision and all(each.number != product.revision for each in campaign.amendments()):
        return "it holds an amendment that the campaign has lost"
    changes = amended_since(campaign, product.revision)
    if product.number:  # A report also shows names, notes and photos.
        changes = [each for each in campaign.amendments() if each.number > product.revision]
    if not changes:
        return ""
    last = changes[-1]
    more = f", and {len(changes) - 1} more" if len(changes) > 1 else ""
    return f"the {describe_key(last.field)} of {last.record} was amended ({last.reason}){more}"


def amended_since(campaign: Campaign, revision: int) -> list[Amendment]:
    """The amendments that make a product of that revision stale."""
    return [
        amendment
        for amendment in campaign.amendments()
        if amendment.number > revision
        and amendment.field not in HARMLESS_FIELDS
        and amendment.table != Photo.table
    ]
