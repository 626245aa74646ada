"""The manual as web pages, because Windows has no program that shows Markdown."""

import html
import shutil
from pathlib import Path

from app.manual import ManualPage

_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 "Segoe UI", sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse }
th, td { border: 1px solid #8886; padding: .3em .6em; text-align: left; vertical-align: top }
pre { background: #8882; padding: .8em; overflow-x: auto }
img { max-width: 100% }
"""


def write_manual(root: Path, target: Path) -> None:
    """The first page is README.html."""
    shutil.copytree(
        root / "docs" / "images",
        target / "docs" / "images",
        ignore=shutil.ignore_patterns("*.py", "__pycache__"),
    )
    for source in (*root.glob("*.md"), *root.glob("docs/*/*.md")):
        name = source.relative_to(root).with_suffix(".html")
        first_page = "../" * (len(name.parts) - 1) + "README.html"
        (target / name).parent.mkdir(exist_ok=True)
        (target / name).write_text(_web_page(ManualPage(source), first_page), encoding="utf-8")


def _web_page(page: ManualPage, first_page: str) -> str:
    title = html.escape(page.title)
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>'
        f'<style>{_STYLE}</style><nav><a href="{first_page}#manual">Contents</a></nav>\n'
        f"{page.html('.html')}</html>\n"
    )
