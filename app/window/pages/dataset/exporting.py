"""The form for exporting the labelled set."""

from app.window.file_dialogs import file_to_save
from app.window.forms import Task, Values
from app.window.workspace import Workspace
from creepage.exporting.export import export
from creepage.exporting.matrices import Matrices, Transform
from creepage.progress import Progress
from creepage.units import parse_quantity
from protocols.prompts import Field

FORMATS = (
    "HDF5 (*.h5);;CSV (*.csv);;Parquet (*.parquet);;MATLAB (*.mat);;XLSX, with no samples (*.xlsx)"
)
ALL = "all, whatever the filter"
FIELDS = (
    Field("held_out", "Coatings to mark as a test set", hint="such as 30 %, or empty for no split"),
    Field("matrices", "Add a matrix to each row", choices=("none", "stockwell", "xst")),
)


def ask_export(workspace: Workspace, filtered: set[str] | None) -> Task | None:
    """`filtered` are the captures in the table, if a filter hides any."""
    campaign = workspace.campaign
    if not (path := file_to_save(workspace.jobs, "Export the labelled set", "dataset.h5", FORMATS)):
        return None
    agreed_to_replace = path.exists()

    def work(typed: Values, progress: Progress) -> str:
        held_out, transform = typed["held_out"], typed.get("matrices", "none")
        return export(
            campaign,
            path,
            replace=agreed_to_replace,
            test_fraction=parse_quantity(held_out, "percent", "test set") / 100
            if held_out
            else None,
            matrices=None if transform == "none" else Matrices(Transform(transform)),
            only=None if typed.get("rows") == ALL else filtered,
            progress=progress,
        ).summary

    note = f"One row for each accepted capture of a labelled coating goes to {path}."
    fields = list(FIELDS[:1] if path.suffix.lower() == ".xlsx" else FIELDS)
    if filtered is not None:
        fields.insert(
            0, Field("rows", "Captures", choices=(f"the {len(filtered)} in the table", ALL))
        )
    return Task(workspace, "Export", fields, work, note)
