"""Telling what a rebuild from files alone has made from the records that it replaced."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from creepage.campaign.checksums import StoredRow
from creepage.campaign.records import UNKNOWN_TIME

STAND_IN_NOTE = "Its record was lost. Only its name was recovered, from other records."
RUN_LOST = "The record of its run was lost."


def predates_rebuild(database: sqlite3.Connection, copied: Iterable[StoredRow]) -> bool:
    """Whether it is of the same campaign, and has a specimen that the copy knows only by name."""
    names, identities, files = set(), set(), set()
    for stored in copied:
        if stored.layout.name == "specimens" and stored.cells["note"] == STAND_IN_NOTE:
            names.add((stored.cells["id"],))
        elif stored.layout.name == "identity":
            identities.add((stored.cells["uuid"],))
        elif stored.layout.name == "captures":
            files.add((stored.cells["sha256"],))
    with suppress(sqlite3.Error):
        sql = "SELECT id FROM specimens WHERE note != ? AND at != ?"
        if not names.intersection(database.execute(sql, (STAND_IN_NOTE, UNKNOWN_TIME))):
            return False
        return bool(
            identities.intersection(database.execute("SELECT uuid FROM identity"))
            or files.intersection(database.execute("SELECT sha256 FROM captures"))
        )
    return False


def holds_only_stand_ins(copied: Iterable[StoredRow]) -> bool:
    """Whether another rebuild would make all of these again from the files."""
    return all(
        stored.layout.name in ("identity", "captures", "series")
        or stored.cells.get("note") == STAND_IN_NOTE
        or stored.cells.get("reason") == RUN_LOST
        for stored in copied
    )
