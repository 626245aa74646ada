"""A folder of scope files whose names say what they are."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from creepage.campaign.layout import is_campaign
from creepage.errors import CreepageError
from creepage.importing.file_list import FileList, TypedRow
from creepage.importing.known import CLEAN
from creepage.importing.pattern import NamePattern, names_reference
from creepage.readers.reading import companions


def read_folder(folder: Path | str, patterns: Sequence[str]) -> FileList:
    """Each file is read by the first pattern that it matches."""
    folder, patterns = Path(folder), [patterns] if isinstance(patterns, str) else patterns
    compiled = [NamePattern(pattern) for pattern in patterns]
    names = file_names(folder)
    rows, taken = [], set()
    for name in names:
        facts = next(filter(None, (pattern.facts(name) for pattern in compiled)), None)
        if facts and folder / name not in taken:
            reference = {"coating": CLEAN} if names_reference(name, facts.cells) else {}
            cells = {"file": name, **facts.cells, **reference}
            rows.append(TypedRow(name, folder, cells, facts.faults))
            taken.update([folder / name, *companions(folder / name)])
    if not rows:
        if better := _at_right_depth(folder, patterns, names):
            raise CreepageError(
                f"No file matches the pattern. It starts inside {folder.resolve().name}, and has a"
                f" part for each folder below. Try {better}"
            )
        fault = "No file matches the pattern" if patterns else "A folder needs a name pattern"
        raise CreepageError(
            f"{fault}. Write the path of a file, such as {names[len(names) // 2]}, with columns in"
            " braces and {} for text to skip: {specimen}/ESDD{esdd_mg_cm2}_{voltage_kv}kV_{}.csv."
        )
    unmatched = tuple(name for name in names if folder / name not in taken)
    return FileList(tuple(rows), unmatched_files=unmatched)


def _at_right_depth(folder: Path, patterns: Sequence[str], names: Sequence[str]) -> str | None:
    """A pattern that would match but for the folders at its start."""
    for pattern in patterns:
        own = pattern.strip().replace("\\", "/").removeprefix(f"{folder.resolve().name}/")
        for depth in sorted({name.count("/") for name in names}):
            text = "{}/" * (depth - own.count("/")) + own
            if text and any(map(NamePattern(text).facts, names)):
                return text
    return None


def file_names(folder: Path) -> list[str]:
    """Paths from the folder, with 2 before 10. Hidden files and campaigns are not recordings."""
    if not folder.is_dir():
        raise CreepageError(f"There is no folder {folder}. A pattern needs a folder of files.")
    names = [path.relative_to(folder).as_posix() for path in _files_in(folder, frozenset())]
    if not names:
        raise CreepageError(f"There are no files in {folder}. Name the folder of the recordings.")
    return sorted(
        names, key=lambda name: re.sub(r"(?<![0-9.])[0-9]+", lambda n: n[0].zfill(20), name)
    )


def _files_in(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    above |= {folder.resolve()}
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in above and not is_campaign(path):  # A link may lead back up.
            yield from _files_in(path, above)
