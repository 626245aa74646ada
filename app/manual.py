"""The pages of the manual, for the window, the terminal and the installer."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from creepage.errors import CreepageError

#: Beside the packages, in the source as in an installed copy.
DOCS = Path(__file__).resolve().parent.parent / "docs"
#: In the order of reading. The pages of the other parts are in the order of their titles.
GUIDE = (
    "install",
    "wiring",
    "signal",
    "test",
    "wash",
    "withstand",
    "export",
    "troubleshooting",
    "glossary",
)


@dataclass(frozen=True)
class ManualPage:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def text(self) -> str:
        return self.path.read_text(encoding="utf-8")

    @property
    def title(self) -> str:
        return self.text.partition("\n")[0].lstrip("# ")

    def html(self, link_suffix: str = ".md") -> str:
        """Each heading has the anchor that GitHub gives it."""
        markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
        tokens = markdown.parse(self.text)
        for token, following in pairwise(tokens):
            if token.type == "heading_open":
                words = re.sub(r"[^\w\- ]", "", following.content.lower())
                token.attrSet("id", words.replace(" ", "-"))
            for link in following.children or ():
                if address := link.attrGet("href"):
                    target = re.sub(r"^([^:#]*)\.md(?=#|$)", rf"\1{link_suffix}", str(address))
                    link.attrSet("href", target)
        return markdown.renderer.render(tokens, markdown.options, {})


def contents() -> dict[str, list[ManualPage]]:
    """The pages of each part."""
    parts = {"Guide": [ManualPage(DOCS / "guide" / f"{name}.md") for name in GUIDE]}
    for part in ("Reference", "Development"):
        pages = map(ManualPage, (DOCS / part.lower()).glob("*.md"))
        parts[part] = sorted(pages, key=lambda page: page.title.removeprefix("The ").lower())
    return parts


def find_page(name: str) -> ManualPage:
    pages = {page.name: page for part in contents().values() for page in part}
    if page := pages.get(name.lower().removesuffix(".md")):
        return page
    raise CreepageError(f"The manual has no page {name!r}. Choose from: {', '.join(pages)}.")
