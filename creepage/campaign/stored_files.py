"""The files that records stand for: captures and series. The id tells which."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from creepage.campaign import capture_folder, checksums
from creepage.campaign.folder import StorageError
from creepage.campaign.layout import CAPTURE_NAME, CAPTURES, SERIES_NAME
from creepage.campaign.records import Series
from creepage.campaign.series_file import SeriesFile, SeriesHeader, series_id, series_path


def is_series(id: str) -> bool:
    return bool(SERIES_NAME.fullmatch(series_path(Path(), id).name))


def name_of(id: str) -> str:
    """Of its file, within the campaign."""
    return series_path(Path(), id).as_posix() if is_series(id) else f"{CAPTURES}/{id}.h5"


def id_of(name: str) -> str | None:
    """None for any other file."""
    path = Path(name)
    is_ours = CAPTURE_NAME.fullmatch(path.name) or SERIES_NAME.fullmatch(path.name)
    return path.stem if is_ours and name == name_of(path.stem) else None


def ids_on_record(connection: sqlite3.Connection) -> set[str]:
    ids = capture_folder.ids_on_record(connection)
    if Series.table in checksums.layouts(connection):
        ids |= {str(id) for (id,) in connection.execute("SELECT id FROM series")}
    return ids


def own_header(folder: Path, id: str, uuid: str | None) -> SeriesHeader | None:
    """Of a series file, provided that it holds this series, of this campaign if that is known."""
    with suppress(StorageError):
        header = SeriesFile(series_path(folder, id)).header
        if header.series.id == series_id(id) and uuid in (None, header.campaign_uuid):
            return header
    return None
