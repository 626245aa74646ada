"""Choosing files and folders, with Switch off still within reach."""

from pathlib import Path

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QFileDialog, QWidget

from creepage.atomic import check_writable

#: The window's property that is true while a run, or driving by hand, has the bench.
BENCH_IN_USE = "bench_in_use"

Mode = QFileDialog.FileMode


def file_to_open(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    return next(iter(_choose(parent, title, Mode.ExistingFile, kinds)), None)


def files_to_open(parent: QWidget, title: str) -> list[Path]:
    return _choose(parent, title, Mode.ExistingFiles)


def file_to_save(parent: QWidget, title: str, offered: str, kinds: str = "") -> Path | None:
    """The dialog asks before it offers a file that exists."""
    for path in _choose(parent, title, Mode.AnyFile, kinds, offered):
        check_writable(path, replace=True)
        return path
    return None


def folder_to_use(parent: QWidget, title: str) -> Path | None:
    return next(iter(_choose(parent, title, Mode.Directory)), None)


def _choose(
    parent: QWidget, title: str, mode: Mode, kinds: str = "", offered: str = ""
) -> list[Path]:
    window = parent.window()
    dialog = QFileDialog(window, title, offered, kinds)
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode is Mode.Directory)
    if mode is Mode.AnyFile:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    if window.property(BENCH_IN_USE):
        # The system's own dialog always locks the window.
        dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
        dialog.finished.connect((waiting := QEventLoop()).quit)
        dialog.show()
        waiting.exec()
    else:
        dialog.exec()
    dialog.deleteLater()
    return [Path(name) for name in dialog.selectedFiles()] if dialog.result() else []
