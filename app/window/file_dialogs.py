"""Choosing files and folders, with Switch off still within reach."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog, QLineEdit, QWidget

from creepage.atomic import check_writable
from creepage.errors import CreepageError

#: The window's property that is true while a run, or driving by hand, has the bench.
BENCH_IN_USE = "bench_in_use"
#: The window's property that holds the folder of the last choice.
LAST_FOLDER = "last_folder"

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


def folder_to_fill(parent: QWidget, title: str) -> Path | None:
    """A name that is typed and does not exist yet becomes a new folder."""
    for folder in _choose(parent, title, Mode.Directory, "", "", _NewFolderDialog):
        if not folder.is_dir():
            check_writable(folder, replace=False)
            folder.mkdir()
        return folder
    return None


class _NewFolderDialog(QFileDialog):
    """Qt's own folder dialog, like the system's, refuses a name that does not exist."""

    def __init__(self, window: QWidget, title: str, offered: str, kinds: str) -> None:
        super().__init__(window, title, offered, kinds)
        self.setOption(QFileDialog.Option.DontUseNativeDialog)
        self.setLabelText(QFileDialog.DialogLabel.FileName, "Folder, or a new name:")
        self.resize(800, 480)
        if name := self.findChild(QLineEdit, "fileNameEdit"):
            name.textChanged.connect(self._offer_to_create)

    def accept(self) -> None:
        if self._is_new():
            self.done(QFileDialog.DialogCode.Accepted)
        else:
            super().accept()

    def _is_new(self) -> bool:
        return any(
            not os.path.lexists(name) and os.path.isdir(Path(name).parent)  # noqa: PTH112
            for name in self.selectedFiles()
        )

    def _offer_to_create(self) -> None:
        is_new = self._is_new()
        self.setLabelText(QFileDialog.DialogLabel.Accept, "&Create" if is_new else "&Choose")
        if is_new and (buttons := self.findChild(QDialogButtonBox)):
            buttons.button(QDialogButtonBox.StandardButton.Open).setEnabled(True)


def _choose(
    parent: QWidget,
    title: str,
    mode: Mode,
    kinds: str = "",
    offered: str = "",
    make: Callable[[QWidget, str, str, str], QFileDialog] = QFileDialog,
) -> list[Path]:
    window = parent.window()
    start = Path(window.property(LAST_FOLDER) or _first_folder())
    dialog = make(window, title, str(start / offered), kinds)
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode is Mode.Directory)
    if mode is Mode.AnyFile:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(_ending(kinds) or Path(offered).suffix)
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(_ending(kind)))
    if window.property(BENCH_IN_USE):
        # The system's own dialog always locks the window.
        dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
        dialog.finished.connect((waiting := QEventLoop()).quit)
        dialog.show()
        waiting.exec()
    else:
        dialog.exec()
    dialog.deleteLater()
    if not (dialog.result() and (paths := [Path(name) for name in dialog.selectedFiles()])):
        return []
    window.setProperty(LAST_FOLDER, str(paths[0].parent))
    return [_with_ending(paths[0], dialog.defaultSuffix())] if mode is Mode.AnyFile else paths


def _first_folder() -> Path:
    """The current one, unless it is the program's own, which is no place for a lab's files."""
    here, program = Path.cwd().resolve(), Path(__file__).resolve().parents[2]
    return Path.home() if here.is_relative_to(program) or program.is_relative_to(here) else here


def _ending(kinds: str) -> str:
    return found[1] if (found := re.search(r"\*\.(\w+)", kinds)) else ""


def _with_ending(path: Path, ending: str) -> Path:
    """The dialog adds none to a name with a dot in it, such as "day 4.1.2027"."""
    if not ending or re.fullmatch(r"\.[A-Za-z][A-Za-z0-9]*", path.suffix):
        return path
    if (whole := path.with_name(f"{path.name}.{ending}")).exists():  # The dialog did not ask.
        raise CreepageError(f"{whole} exists. To replace it, type its whole name.")
    return whole
