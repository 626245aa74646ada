"""The window, a shortcut to it, and the support bundle."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import ReplaceOption
from app.shortcut import make_shortcut
from app.support import save_support_bundle
from app.window.launch import launch


def window(
    campaign: Annotated[Path | None, typer.Option(help="The campaign to open or create.")] = None,
) -> None:
    launch(campaign)


def shortcut(
    folder: Annotated[Path | None, typer.Option(help="Where. Default: the desktop.")] = None,
) -> None:
    print(make_shortcut(folder))


def support(
    out: Annotated[Path, typer.Argument(help="The ZIP file to write.")],
    bench: Annotated[Path | None, typer.Option(help="A bench file to include.")] = None,
    replace: ReplaceOption = False,
) -> None:
    """It holds no waveforms."""
    save_support_bundle(out, bench, replace)
    print(out)
