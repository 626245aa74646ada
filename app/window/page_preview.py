"""The pages of a PDF file, one at a time."""

from contextlib import closing

import pypdfium2
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap, QResizeEvent
from PySide6.QtWidgets import QSpinBox, QWidget

from app.window.widgets import Text, button, column, named, row, scrolling, toggle


class PagePreview(QWidget):
    """PDFium is not safe in threads, so only the window's thread calls it."""

    def __init__(self) -> None:
        super().__init__()
        self.pdf = b""
        self.sheet, self.state = named(Text(), "Page"), Text(look="muted", wrap=False)
        self.sheet.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._area = scrolling(self.sheet)
        self._area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.page = named(QSpinBox(minimum=1, maximum=1, prefix="Page "), "Page number")
        self.page.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.page.setMinimumWidth(130)
        self.page.valueChanged.connect(self._turned)
        self._whole = toggle("Whole page", self._render)
        back, on = button("Previous", self.page.stepDown), button("Next", self.page.stepUp)
        self.setLayout(column(row(back, self.page, on, self.state, None, self._whole), self._area))

    def show_pdf(self, pdf: bytes) -> None:
        self.pdf = pdf
        with closing(pypdfium2.PdfDocument(pdf)) as document:
            count = len(document)
        self.page.setMaximum(count)
        self.page.setSuffix(f" of {count}")
        self.state.say("")
        self._render()

    def show_waiting(self) -> None:
        self.state.say("Making the preview…")

    def show_message(self, text: str) -> None:
        self.pdf = b""
        self.state.say("")
        self.sheet.setText(text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._render()

    def _turned(self) -> None:
        self._area.verticalScrollBar().setValue(0)
        self._render()

    def _render(self) -> None:
        if not self.pdf:
            return
        room, ratio = self._area.viewport().size(), self.devicePixelRatioF()
        with closing(pypdfium2.PdfDocument(self.pdf)) as document:
            page = document[self.page.value() - 1]
            scale = (room.width() - 2) / page.get_width()
            if self._whole.isChecked():
                scale = min(scale, (room.height() - 2) / page.get_height())
            with closing(page.render(scale * ratio, rev_byteorder=True)) as bitmap:
                size = bitmap.width, bitmap.height, bitmap.stride
                image = QImage(bytes(bitmap.buffer), *size, QImage.Format.Format_RGB888).copy()
        image.setDevicePixelRatio(ratio)
        self.sheet.setPixmap(QPixmap.fromImage(image))
