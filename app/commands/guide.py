"""The manual in a terminal."""

from typing import Annotated

import typer

from app.manual import DOCS, contents, find_page


def guide(
    page: Annotated[str, typer.Argument(help="Such as wash. Default: list the pages.")] = "",
) -> None:
    """For the pictures, press F1 in the window."""
    if page:
        # Imported here, because rich is slow to load.
        from rich.console import Console
        from rich.markdown import Markdown

        # With no colour, since control codes are spelt out on the protected stream.
        console = Console(force_terminal=False, color_system=None)
        console.print(Markdown(find_page(page).text, hyperlinks=False))
        return
    for part, pages in contents().items():
        print(part, *(f"  {each.name:<18}{each.title}" for each in pages), "", sep="\n")
    print(f"Read one with `creepage guide PAGE`, or press F1 in the window. Its files: {DOCS}")
