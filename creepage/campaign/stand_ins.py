"""Telling what a rebuild from capture files alone has made from the records that it replaced."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from creepage.campaign.checksums import StoredRow

STAND_IN_NOTE = "Its record was lost. Only its name was recovered, from other records."
RUN_LOST = "The record of its run was lost."


def predates_rebuild(database: sqlite3.Connection, copied: Iterable[StoredRow]) -> bool:
    """Whether the second copy has a new identity, but captures that are the database's own."""
    identities, files = set(), set()
    for stored in copied:
        if stored.layout.name == "identity":
            identities.add((stored.cells["uuid"],))
        elif stored.layout.name == "captures":
            files.add((stored.cells["sha256"],))
    with suppress(sqlite3.Error):
        own = database.execute("SELECT uuid FROM identity").fetchall()
        is_new = bool(own and identities) and identities.isdisjoint(own)
        return is_new and not files.isdisjoint(database.execute("SELECT sha256 FROM captures"))
    return False


def holds_only_stand_ins(copied: Iterable[StoredRow]) -> bool:
    """Whether another rebuild would make all of these again from the files."""
    return all(
        stored.layout.name in ("identity", "captures")
        or stored.cells.get("note") == STAND_IN_NOTE
        or stored.cells.get("reason") == RUN_LOST
        for stored in copied
    )
