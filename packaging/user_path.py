"""Run by the installer: `add FOLDER` to the user's PATH, or `remove FOLDER` from it.

NSIS would cut a long PATH short.
"""

import sys
from pathlib import PureWindowsPath


def changed(path: str, folder: str, add: bool) -> str:
    entries = path.split(";") if path else []
    others = [each for each in entries if PureWindowsPath(each) != PureWindowsPath(folder)]
    return ";".join(others + [folder] * add)


if sys.platform == "win32" and __name__ == "__main__":
    import winreg

    action, folder = sys.argv[1:]
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            path, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            path, kind = "", winreg.REG_EXPAND_SZ
        winreg.SetValueEx(key, "Path", 0, kind, changed(path, folder, action == "add"))
