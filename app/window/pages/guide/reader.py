"""Shows a page of the manual, with its pictures and links."""

import re
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QUrl
from PySide6.QtGui import QDesktopServices, QImageReader, QTextDocument
from PySide6.QtWidgets import QFrame, QTextBrowser

from app.manual import ManualPage
from app.window.theme import colours

#: Longer lines are hard to read.
WIDEST_PX = 1000
#: Pictures are read at this width, since Qt 6.8 shrinks them coarsely when it draws them.
PICTURE_PX = 820

_STYLE = """
p, li, td, th {{ font-size: 15px; }}
p, li {{ line-height: 125%; }}
li {{ margin-bottom: 4px; }}
h2, h3 {{ margin-top: 22px; }}
a {{ color: {theme.current}; }}
table {{ border-collapse: collapse; margin: 8px 0; }}
td, th {{ border: 1px solid {theme.edge}; padding: 5px 8px; }}
th, pre {{ background-color: {theme.stripe}; }}
pre {{ white-space: pre-wrap; }}
img {{ max-width: 88%; }}
td.picture {{ background-color: {theme.chosen}; color: {theme.muted}; }}
"""
#: A frame and a caption, so that nobody takes the banner in a screenshot for the real one.
_PICTURE = re.compile(r'<p>(<img [^>]*alt="([^"]*)"[^>]*>)</p>')
_FRAMED = r'<table><tr><td class="picture">Picture: \2<br>\1</td></tr></table>'


class ManualReader(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Page of the manual")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMaximumWidth(WIDEST_PX)
        self.document().setDocumentMargin(20)
        self.document().setDefaultStyleSheet(_STYLE.format(theme=colours()))
        self.anchorClicked.connect(self.follow)

    @property
    def path(self) -> Path:
        return Path(self.source().toLocalFile())

    def open(self, page: ManualPage, heading: str = "") -> None:
        address = QUrl.fromLocalFile(page.path)
        if heading:
            address.setFragment(heading)
        self.follow(address)

    def follow(self, link: QUrl) -> None:
        address = self.source().resolved(link)
        if address.isLocalFile():
            self.setSource(address, QTextDocument.ResourceType.HtmlResource)
        else:
            QDesktopServices.openUrl(address)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        path = Path(self.source().resolved(QUrl(name)).toLocalFile())
        if path.suffix == ".md":
            return _PICTURE.sub(_FRAMED, ManualPage(path).html())
        file = QImageReader(str(path))
        scale = self.devicePixelRatioF()
        file.setScaledSize(file.size() * (PICTURE_PX * scale / file.size().width()))
        picture = file.read()
        picture.setDevicePixelRatio(scale)
        return picture

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and not self.source().isEmpty():
            scrolled = self.verticalScrollBar().value()
            self.document().setDefaultStyleSheet(_STYLE.format(theme=colours()))
            self.reload()
            self.verticalScrollBar().setValue(scrolled)
        super().changeEvent(event)
