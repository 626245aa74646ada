"""A specimen's photos in a row. A click shows one large."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QLabel, QListView, QListWidget, QListWidgetItem

from app.window import corrections
from app.window.jobs import BackgroundWorker
from app.window.widgets import Text, button, column, dialog, plain_tip, row
from app.window.workspace import Workspace
from calibration.register import when
from creepage.campaign.photo_files import checked_picture
from creepage.campaign.records import Photo
from creepage.errors import CreepageError

THUMBNAIL, LARGE = QSize(112, 72), QSize(900, 540)


class PhotoStrip(QListWidget):
    def __init__(self, workspace: Workspace, loader: BackgroundWorker) -> None:
        super().__init__()
        self._workspace, self._loader = workspace, loader
        self._photos: list[Photo] = []
        self.setAccessibleName("Photos")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setWrapping(False)
        self.setIconSize(THUMBNAIL)
        self.setGridSize(THUMBNAIL + QSize(10, self.fontMetrics().height() + 6))
        self.setFixedHeight(self.gridSize().height() + 12)
        self.setFrameShape(self.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemActivated.connect(lambda item: self._enlarge(self._photos[self.row(item)]))
        self.setStyleSheet("QListView { activate-on-singleclick: 1; }")
        self.hide()

    def show_photos(self, photos: list[Photo]) -> None:
        if photos == self._photos:
            return
        self._photos = photos
        self._loader.forget()
        self.clear()
        self.setVisible(bool(photos))
        folder, ratio = self._workspace.campaign.folder, self.devicePixelRatio()
        self._loader.submit(
            lambda: [_read(folder, photo, THUMBNAIL, ratio) for photo in photos], self._fill
        )

    def _fill(self, pictures: list[QImage | str]) -> None:
        for photo, picture in zip(self._photos, pictures, strict=True):
            item = QListWidgetItem(photo.note or photo.source, self)
            if isinstance(picture, str):
                item.setIcon(
                    self.style().standardIcon(self.style().StandardPixmap.SP_MessageBoxWarning)
                )
            else:
                item.setIcon(QIcon(QPixmap.fromImage(picture)))
            item.setToolTip(plain_tip(picture if isinstance(picture, str) else item.text()))

    def _enlarge(self, photo: Photo) -> None:
        ratio = self.devicePixelRatio()
        self._workspace.read(
            lambda campaign: _read(campaign.folder, photo, LARGE, ratio),
            partial(self._show_large, photo),
        )

    def _show_large(self, photo: Photo, picture: QImage | str) -> None:
        def withdraw() -> None:
            corrections.withdraw_a_photo(self._workspace, photo)
            shown.close()

        view: QLabel = Text(picture, "caution") if isinstance(picture, str) else QLabel()
        if isinstance(picture, QImage):
            view.setPixmap(QPixmap.fromImage(picture))
            view.setAlignment(Qt.AlignmentFlag.AlignCenter)
        about = Text(f"{photo.note or photo.source} · {when(photo.at)} · {photo.operator}", "muted")
        close = button("Close", lambda: shown.close())
        buttons = row(button("Withdraw…", withdraw), None, close)
        shown = dialog(self, f"Photo {photo.id} of {photo.specimen}", column(view, about, buttons))
        shown.setMinimumWidth(480)
        close.setFocus()


def _read(folder: Path, photo: Photo, size: QSize, pixel_ratio: float) -> QImage | str:
    """The picture, upright and at most that size; or why it cannot be shown."""
    try:
        content = QByteArray(checked_picture(folder, photo))
    except CreepageError as error:
        return str(error)
    buffer = QBuffer(content)
    reader = QImageReader(buffer)
    reader.setAutoTransform(True)
    fit = Qt.AspectRatioMode.KeepAspectRatio
    if (longest := round(size.width() * pixel_ratio)) < reader.size().width():
        # A camera's picture would take too much memory at its full size.
        reader.setScaledSize(reader.size().scaled(longest, longest, fit))
    image = reader.read()
    if image.isNull():
        return f"{photo.source} cannot be shown: {reader.errorString()}."
    image = image.scaled(size * pixel_ratio, fit, Qt.TransformationMode.SmoothTransformation)
    image.setDevicePixelRatio(pixel_ratio)
    return image
