"""What the severity and flashover commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from creepage.text_table import TextTable

if TYPE_CHECKING:
    from creepage.prediction.flashover.results import Study as FlashoverStudy
    from creepage.prediction.severity.results import Study as SeverityStudy

NewModelOption = Annotated[Path, Option("--model", "--out", help="The .h5 file to write.")]
PlotOption = Annotated[Path | None, Option(help="Save the plots as .png, .svg or .pdf.")]


def print_study(study: "FlashoverStudy | SeverityStudy", details: Iterable[TextTable] = ()) -> None:
    print(study.summary)
    for table in [*study.tables(), *details]:
        print("", *table.lines(), sep="\n")
    for warning in study.warnings:
        print(f"\nWarning: {warning}")
