"""The licence of everything in the installer that others wrote."""

import re
import shutil
import sys
from importlib.metadata import Distribution, distributions
from pathlib import Path

from installer_runtime import python_packages

_TEXTS = Path(__file__).with_name("licences")
#: For packages that come without the text of their licence.
_SUPPLIED = {
    "pyside6_essentials": "Qt",
    "shiboken6": "Qt",
    "pyserial": "pyserial",
    "ni_grpcdevice_v1_proto": "NI",
    "ni_protobuf_types": "NI",
}
_LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|notice")
_PUBLIC_DOMAIN = "blessing"  # SQLite's word for it.


def write_licences(target: Path, conda: Path, libraries: list[Path]) -> None:
    """A folder for each package, and a list of them all."""
    _copy(_files_in(_TEXTS / "NSIS"), target / "NSIS")
    listed = ["NSIS: Zlib and others"]
    for package in python_packages(conda):
        listed.append(f"{package.name} {package.version}: {package.licence}")
        if package.licence != _PUBLIC_DOMAIN:
            _copy(_files_in(package.unpacked / "info" / "licenses"), target / package.name)
    for found in distributions(path=[str(folder) for folder in libraries]):
        if found.name != "creepage":
            listed.append(f"{found.name} {found.version}: {_licence_name(found)}")
            _copy(_licence_files(found), target / found.name)
    heading = "Creepage comes with this software. Each licence is in the folder of that name.\n"
    lines = [heading, *sorted(listed, key=str.casefold), ""]
    (target / "README.txt").write_text("\n".join(lines), encoding="utf-8")


def _licence_name(found: Distribution) -> str:
    named = found.metadata.get_all("License-Expression") or found.metadata.get_all("License", [])
    return named[0] if named and len(named[0]) < 80 else "see its folder"


def _licence_files(found: Distribution) -> dict[Path, Path]:
    if supplied := _SUPPLIED.get(re.sub("[-.]", "_", found.name.lower())):
        return _files_in(_TEXTS / supplied)
    return {
        Path(*(part for part in file.parts[1:] if part != "licenses")): Path(file.locate())
        for file in found.files or ()
        if _LICENCE_FILE.search(str(file))
        and file.suffix != ".py"
        and Path(file.locate()).is_file()
    }


def _files_in(folder: Path) -> dict[Path, Path]:
    return {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}


def _copy(files: dict[Path, Path], target: Path) -> None:
    if not files:
        sys.exit(f"{target.name} has no licence text. Add it to {_TEXTS}, and to {__file__}.")
    for name, source in files.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target / name)
