"""The installer's own Python: what goes in, and what is left out."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

PYTHON_VERSION = "3.11"

#: What only developers need, and the parts of Qt that Creepage does not load.
_UNUSED = {
    ".": "**/*.pdb **/*.lib **/__pycache__ include libs Scripts Tools",
    "Library": "include lib share bin/*.exe bin/*.pl",
    "DLLs": "_test* _tkinter.pyd",
    "Lib": "idlelib test tkinter turtledemo",
    "Lib/site-packages": "bin .lock creepage-*/direct_url.json pyarrow/include **/tests",
    "Lib/site-packages/PySide6": (
        "*.exe *.pyi *Designer* *Help* *Labs* *Qml* *qml* *Quick* *Sql* *UiTools* opengl32sw.dll"
        " doc glue include metatypes resources scripts translations typesystems plugins/designer"
        " plugins/platforminputcontexts plugins/qmltooling plugins/sqldrivers"
    ),
}


@dataclass(frozen=True)
class CondaPackage:
    name: str
    version: str
    licence: str
    files: list[str]
    unpacked: Path


def python_packages(environment: Path) -> list[CondaPackage]:
    """Python and the libraries under it. Those for any system, such as pip, are not needed."""
    records = (json.loads(path.read_bytes()) for path in environment.glob("conda-meta/*.json"))
    return [
        CondaPackage(
            each["name"],
            each["version"],
            each["license"],
            each["files"],
            Path(each["extracted_package_dir"]),
        )
        for each in records
        if each["subdir"] != "noarch" and each["name"] != "tk" and each["files"]
    ]


def copy_python(environment: Path, target: Path) -> None:
    for package in python_packages(environment):
        for name in package.files:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(package.unpacked / name, target / name)


def prune(python: Path) -> None:
    for folder, patterns in _UNUSED.items():
        for pattern in patterns.split():
            for path in sorted((python / folder).glob(pattern), reverse=True):
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
