"""Starting the window, or saying why it cannot start."""

import ctypes
import os
import sys
from functools import cache
from pathlib import Path

from creepage.errors import CreepageError

#: Libraries that Qt needs on Linux and does not bring, by their Debian packages.
PACKAGES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_PACKAGES = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
}


def why_no_window() -> str:
    """Empty if the window can open. Qt itself would abort the process instead of saying."""
    if not sys.platform.startswith("linux"):
        return ""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    on_x11 = platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))
    if on_x11 and not os.environ.get("DISPLAY"):
        return "There is no display, so the window cannot open."
    if missing := missing_packages(x11=on_x11):
        return (
            "The window needs libraries that are not installed. On Debian or Ubuntu:"
            f" sudo apt install {' '.join(missing)}"
        )
    if on_x11 and not _display_answers(os.environ["DISPLAY"]):
        return f"The display {os.environ['DISPLAY']} does not answer, so the window cannot open."
    return ""


def missing_packages(*, x11: bool) -> list[str]:
    needed = PACKAGES | X11_PACKAGES if x11 else PACKAGES
    return [package for library, package in needed.items() if not _loads(library)]


def launch(campaign: Path | None = None, demo_seed: int | None = None, recipe: str = "") -> None:
    if reason := why_no_window():
        raise CreepageError(f"{reason} `creepage --help` lists what works without it.")
    # Imported after the check, because Qt cannot load without those libraries.
    from app.window.application import run_application

    run_application(campaign, demo_seed, recipe)


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


@cache
def _display_answers(display: str) -> bool:
    """The connection stays open: an X server restarts when its last client leaves."""
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(os.fsencode(display), None))
    return not xcb.xcb_connection_has_error(connection)
