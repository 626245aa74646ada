"""Each record's held-out prediction, as a CSV file."""

from pathlib import Path

from creepage.atomic import atomic_path
from creepage.exporting.delimited import BOM, csv_line
from creepage.prediction.severity.results import Study

COLUMNS = (
    *("capture", "specimen", "coating", "held_out", "measured_mg_cm2"),
    *("estimated_mg_cm2", "low_mg_cm2", "high_mg_cm2", "measured_class"),
)


def write_predictions(study: Study, path: Path, *, replace: bool = False) -> None:
    lines = [csv_line([*COLUMNS, *study.methods, "simulated"])]
    for each in study.predictions:
        facts = [getattr(each, column) for column in COLUMNS]
        lines.append(csv_line([*facts, *each.classes.values(), int(study.simulated)]))
    with atomic_path(path, replace=replace) as temporary:
        temporary.write_bytes(BOM + b"\n".join(lines) + b"\n")
