"""Writing an export: all of its files, or none."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from creepage.atomic import atomic_path, check_writable
from creepage.campaign.folder import require_space
from creepage.campaign.products import note_product
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.exporting.contents import gather
from creepage.exporting.matrices import Matrices
from creepage.exporting.tables import Contents, Place
from creepage.progress import Progress, no_progress

_SIDE_TABLES = (".references", ".outcomes", ".exclusions", ".amendments")


@dataclass(frozen=True)
class ExportFormat:
    name: str
    module: str
    #: The suffixes of the side files that may be written beside the export.
    sides: tuple[str, ...] = ()
    #: Bytes on disk for each byte in memory.
    size_factor: float = 1.05


HDF5 = ExportFormat("HDF5", "hdf5")
CSV = ExportFormat(
    "CSV", "delimited", (*_SIDE_TABLES, ".voltage", ".references.voltage", ".card.md"), 1.9
)
XLSX = ExportFormat("XLSX", "workbook")
FORMATS = {
    ".h5": HDF5,
    ".hdf5": HDF5,
    ".csv": CSV,
    ".parquet": ExportFormat("Parquet", "parquet", _SIDE_TABLES),
    ".mat": ExportFormat("MATLAB", "matlab"),
    ".xlsx": XLSX,
}


@dataclass(frozen=True)
class Exported:
    files: list[Path]
    #: Table → its number of rows.
    rows: dict[str, int]
    simulated: bool

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{name} {count}" for name, count in self.rows.items())
        mark = " The data is SIMULATED." if self.simulated else ""
        return f"Wrote {', '.join(map(str, self.files))}. Rows: {counts}.{mark}"


def export(
    campaign: Campaign,
    path: Path | str,
    *,
    replace: bool = False,
    test_fraction: float | None = None,
    seed: int = 0,
    matrices: Matrices | str | None = None,
    only: Collection[str] | None = None,
    progress: Progress = no_progress,
) -> Exported:
    """The labelled set, in the format of the path's suffix. `only` limits it to those captures."""
    path = Path(path)
    form = _format_of(path)
    matrices = Matrices(matrices) if isinstance(matrices, str) else matrices
    if matrices and form in (CSV, XLSX):
        raise CreepageError(f"{form.name} cannot hold matrices. Export to .h5, .parquet or .mat.")
    for each in files_of(path):
        check_writable(each, replace)
    contents = gather(
        campaign, test_fraction, seed, matrices, progress, only=only, samples=form is not XLSX
    )
    size = sum(len(table.items) * table.row_bytes for table in contents.tables)
    require_space(path.parent, size * form.size_factor)
    write: Callable[[Contents, Place], None]
    write = import_module(f"creepage.exporting.{form.module}").write
    files = []
    with ExitStack() as pending:
        # Files are renamed into place only when all are written, and the main file goes last.

        def place(side: str) -> Path:
            files.append(_beside(path, side))
            return pending.enter_context(atomic_path(files[-1], replace=replace))

        write(contents, place)
        progress(1, "Saving")
        for each in files_of(path):
            check_writable(each, replace)  # Another export may have taken the name meanwhile.
    if replace:  # Remove old side files, which would look like part of this export.
        for outdated in set(files_of(path)) - set(files):
            outdated.unlink(missing_ok=True)
    note_product(campaign, "export", path, contents.about["revision"])
    rows = {table.name: len(table.items) for table in contents.tables}
    return Exported(files, rows, contents.about["simulated"])


def files_of(path: Path) -> list[Path]:
    """Every file that an export to `path` may write. `replace` applies to all of them."""
    return [_beside(path, side) for side in ("", *_format_of(path).sides)]


def _format_of(path: Path) -> ExportFormat:
    if path.suffix.lower() not in FORMATS:
        raise CreepageError(f"The name {path.name!r} must end in one of {', '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]


def _beside(path: Path, side: str) -> Path:
    return path.with_name(path.stem + side + ("" if side.endswith(".md") else path.suffix))
