"""Telling a campaign's own captures from those of another campaign, or of another copy of it.

Every campaign has a coating C0001, so a stray capture would get the label of another coating.
"""

import json
import sqlite3
from dataclasses import dataclass

from creepage.campaign import checksums
from creepage.campaign.records import UNKNOWN_TIME, Capture, Coating, Run, Series


@dataclass(frozen=True)
class Origin:
    """Kept in a capture's file. Format 1 did not keep it."""

    campaign_uuid: str | None = None
    #: When its coating and run were made. Two copies that both went on give out the same ids.
    coating_at: float | None = None
    run_at: float | None = None


def own_uuid(connection: sqlite3.Connection) -> str | None:
    """None for a database that knows no file: it may be a new one, put over the right one."""
    for table in checksums.layouts(connection).keys() & {Capture.table, Series.table}:
        sql = f"SELECT uuid FROM identity WHERE EXISTS (SELECT 1 FROM {table})"
        if found := connection.execute(sql).fetchall():
            return found[0][0]
    return None


def is_foreign(
    connection: sqlite3.Connection, uuid: str | None, capture: Capture, origin: Origin
) -> bool:
    """Of a capture that the database has no record of."""
    if uuid and origin.campaign_uuid not in (None, uuid):
        return True
    for table, id, made_at in (
        (Coating.table, capture.coating, origin.coating_at),
        (Run.table, capture.run, origin.run_at),
    ):
        sql = f"SELECT at, specimen FROM {table} WHERE id = ? AND at != ?"
        for at, specimen in connection.execute(sql, (id, UNKNOWN_TIME)).fetchall():
            if origin.campaign_uuid:
                fits = not made_at or made_at in (at, *_former(connection, table, id, "at"))
            else:
                fits = capture.specimen in (specimen, *_former(connection, table, id, "specimen"))
            if not fits:
                return True
    return False


def _former(connection: sqlite3.Connection, table: str, id: str | None, field: str) -> list[object]:
    sql = "SELECT old FROM amendments WHERE [table] = ? AND record = ? AND field = ?"
    return [json.loads(old) for (old,) in connection.execute(sql, (table, id, field))]
