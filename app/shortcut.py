"""A desktop shortcut that opens the window of this installation."""

import ctypes
import re
import shlex
import sys
import uuid
from pathlib import Path

from platformdirs import user_desktop_path, user_documents_path

from creepage.atomic import atomic_path

ICON = Path(__file__).with_name("icon.svg")
ARGUMENTS = "-I -m app" if sys.flags.isolated else "-P -m app"

_SHELL_LINK, _I_SHELL_LINK, _I_PERSIST_FILE = (
    uuid.UUID(f"{number:08x}-0000-0000-c000-000000000046").bytes_le
    for number in (0x21401, 0x214F9, 0x10B)
)
_IN_PROCESS = 1
#: The places of the methods in those interfaces.
_QUERY_INTERFACE, _RELEASE, _SAVE = 0, 2, 6
_SET_FOLDER, _SET_ARGUMENTS, _SET_ICON, _SET_PATH = 9, 11, 17, 20


def make_shortcut(folder: Path | None = None) -> Path:
    folder = folder or user_desktop_path()
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        path = folder / "Creepage.lnk"
        with atomic_path(path, replace=True) as temporary:
            _save_windows_link(temporary)
        return path
    if sys.platform == "darwin":
        path = folder / "Creepage.command"
        text = f"#!/bin/sh\nexec {shlex.quote(sys.executable)} {ARGUMENTS}\n"
    else:
        path = folder / "creepage.desktop"
        quoted = re.sub(r'(["`$])', r"\\\\\1", sys.executable).replace("%", "%%")
        text = (
            "[Desktop Entry]\nType=Application\nName=Creepage\nCategories=Science;\n"
            f'Exec="{quoted}" {ARGUMENTS}\nIcon={ICON}\nTerminal=false\n'
        )
    with atomic_path(path, replace=True) as temporary:
        temporary.write_text(text, encoding="utf-8")
        temporary.chmod(0o755)
    return path


if sys.platform == "win32":

    def _save_windows_link(path: Path) -> None:
        """Through the shell's IShellLinkW. Lab computers often forbid scripts."""
        com, link, file = ctypes.oledll.ole32, ctypes.c_void_p(), ctypes.c_void_p()

        def call(target: ctypes.c_void_p, method: int, *arguments: object) -> None:
            methods = ctypes.cast(target, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
            kinds = [ctypes.c_void_p] * (1 + len(arguments))
            ctypes.WINFUNCTYPE(ctypes.HRESULT, *kinds)(methods[method])(target, *arguments)

        com.CoInitialize(None)
        com.CoCreateInstance(_SHELL_LINK, None, _IN_PROCESS, _I_SHELL_LINK, ctypes.byref(link))
        call(link, _SET_PATH, str(Path(sys.executable).with_name("pythonw.exe")))
        call(link, _SET_ARGUMENTS, ARGUMENTS)
        call(link, _SET_FOLDER, str(user_documents_path()))
        if (icon := ICON.with_suffix(".ico")).exists():  # The installer draws it.
            call(link, _SET_ICON, str(icon), 0)
        call(link, _QUERY_INTERFACE, _I_PERSIST_FILE, ctypes.byref(file))
        call(file, _SAVE, str(path.absolute()), 0)
        call(file, _RELEASE)
        call(link, _RELEASE)
