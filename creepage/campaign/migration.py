"""Bringing a database to today's format. A change of format is one more file in `migrations/`."""

import sqlite3
from contextlib import closing
from pathlib import Path

from creepage.campaign import checksums
from creepage.campaign.checksums import FIRST_CHECKED_FORMAT, format_of
from creepage.campaign.damage import survey
from creepage.campaign.folder import DamageError
from creepage.campaign.layout import DATABASE

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


def newest_format() -> int:
    return len(MIGRATIONS)


def begin_migration(connection: sqlite3.Connection, target: int) -> None:
    """Run the scripts up to that format, and leave their transaction open."""
    scripts = MIGRATIONS[format_of(connection) : target]
    steps = "\n".join(script.read_text(encoding="utf-8") for script in scripts)
    connection.executescript(f"BEGIN IMMEDIATE; {steps}\nPRAGMA user_version = {target};")


def migrate(connection: sqlite3.Connection, folder: Path) -> None:
    """Wholly or not at all. Damage stops it, since new checksums would hide that for good."""
    version, serial = format_of(connection), 0
    if version == newest_format():
        return
    if faults := structural_faults(connection):
        raise DamageError(faults[0], folder)
    if version >= FIRST_CHECKED_FORMAT:
        serial = checksums.last_serial(connection)
        for layout in checksums.layouts(connection).values():
            if damage := survey(connection, folder, layout, layout.scan(connection)).damage:
                raise DamageError(damage[0].finding, folder)
    begin_migration(connection, newest_format())
    checksums.seal_all(connection, serial)
    connection.execute("COMMIT")


def structural_faults(connection: sqlite3.Connection) -> list[str]:
    """What SQLite itself finds wrong, and tables that are not as the migrations make them."""
    faults = [text for (text,) in connection.execute("PRAGMA integrity_check(3)") if text != "ok"]
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as model:
        begin_migration(model, format_of(connection))
        for (table,) in model.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            for pragma in ("table_info", "foreign_key_list"):
                sql = f"PRAGMA {pragma}([{table}])"
                if connection.execute(sql).fetchall() != model.execute(sql).fetchall():
                    faults.append(f"the columns of {table} have changed")
    return [f"{DATABASE} is damaged: {fault}." for fault in dict.fromkeys(faults)]
