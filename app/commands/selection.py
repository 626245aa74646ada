"""The options that choose captures."""

from typing import Annotated

from typer import Option

from creepage.exporting.selection import Selection


def selection(
    specimen: str | None = None,
    coating: str | None = None,
    severity_class: Annotated[str | None, Option("--class")] = None,
    voltage_kv: float | None = None,
    humidity: Annotated[float | None, Option(help="In %RH, to the nearest 5.")] = None,
    search: Annotated[str, Option(help="Text in any id, note, flag or reason.")] = "",
) -> Selection:
    return Selection(
        specimen=specimen,
        coating=coating,
        severity_class=severity_class,
        voltage_kv=voltage_kv,
        humidity_pct=humidity,
        search=search,
    )
