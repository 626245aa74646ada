"""Build the offline Windows installer into dist/. Run it with the Python of .venv.

It needs NSIS, and micromamba to fetch Windows' Python. Nothing that is built for Windows is run,
so Linux can build it.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from installer_licences import write_licences
from installer_manual import write_manual
from installer_runtime import PYTHON_VERSION, copy_python, prune
from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
#: The newest Qt that runs under Wine, where the installer is checked.
QT = "PySide6-Essentials==6.8.3"
UV = "uv=0.12"
#: Its launcher is the one that pip gives to commands.
DISTLIB = "distlib==0.4.5"
#: Every other extra goes in, because a computer with no network cannot add one later.
DEVELOPERS_EXTRAS = {"test", "peers", "lint"}


def build(output: Path, work: Path) -> None:
    tools, conda, files = work / "tools", work / "conda", work / "files"
    packages = files / "python" / "Lib" / "site-packages"
    print("Fetching Python and the packages.", flush=True)
    _create_environment(tools, UV)
    _create_environment(conda, "--platform=win-64", f"python={PYTHON_VERSION}")
    copy_python(conda, files / "python")
    _install_creepage(tools, packages, work)
    _install(tools, work / "distlib", DISTLIB)
    prune(files / "python")
    _write_command(files / "bin" / "creepage.exe", work / "distlib" / "distlib" / "t64.exe")
    _write_icon(packages / "app" / "icon.ico")
    shutil.copy(HERE / "user_path.py", files / "python")
    write_manual(ROOT, files / "manual")
    write_licences(files / "licences", conda, [packages, work / "distlib"])
    (work / "remove.nsh").write_text(removal_script(files), encoding="utf-8")
    print("Compressing. This takes some minutes.", flush=True)
    defined = {"VERSION": PROJECT["project"]["version"], "WORK": work, "OUTPUT": work / "built.exe"}
    defines = [f"-D{name}={value}" for name, value in defined.items()]
    subprocess.check_call(
        ["makensis", "-V2", "-WX", "-INPUTCHARSET", "UTF8", *defines, HERE / "creepage.nsi"],
        env=os.environ | {"LC_ALL": "C.UTF-8"},  # For the names of the files.
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(work / "built.exe", output)


def removal_script(files: Path) -> str:
    """NSIS lines that remove what was installed, by name. A campaign among it therefore stays."""
    lines = []
    for path in sorted(files.rglob("*"), reverse=True):
        name = "\\".join(
            ["$INSTDIR", *(p.replace("$", "$$") for p in path.relative_to(files).parts)]
        )
        if path.is_dir():
            lines += [f'RMDir /r "{name}\\__pycache__"'] * any(path.glob("*.py"))
            lines.append(f'RMDir "{name}"')
        else:
            lines.append(f'Delete "{name}"')
    return "\n".join(lines) + "\n"


def _install_creepage(tools: Path, packages: Path, work: Path) -> None:
    """From a copy, because setuptools would ship what an earlier build left in the source."""
    source = work / "source"
    for pattern in PROJECT["tool"]["setuptools"]["packages"]["find"]["include"]:
        shutil.copytree(ROOT / pattern.rstrip("*"), source / pattern.rstrip("*"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pins = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [pin for pin in pins if not pin.lower().startswith(("pyside6", "shiboken6"))]
    (work / "pins.txt").write_text("\n".join([*pins, QT]), encoding="utf-8")
    extras = ",".join(PROJECT["project"]["optional-dependencies"].keys() - DEVELOPERS_EXTRAS)
    _install(tools, packages, "--constraints=pins.txt", f"creepage[{extras}] @ {source.as_uri()}")


def _install(tools: Path, target: Path, *arguments: str) -> None:
    platform = ["--python-platform=x86_64-pc-windows-msvc", f"--python-version={PYTHON_VERSION}"]
    places = [f"--python={sys.executable}", f"--target={target}", "--link-mode=copy"]
    uv = ["micromamba", "run", "-p", str(tools), "uv", "pip", "install", "-q", "--system-certs"]
    subprocess.check_call([*uv, *platform, *places, *arguments], cwd=tools.parent)


def _write_command(path: Path, launcher: Path) -> None:
    """The launcher runs the archive at its own end. -I shuts out any other Python's settings."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as script:
        script.write(ROOT / "app" / "__main__.py", "__main__.py")
    path.parent.mkdir()
    python = b"#!<launcher_dir>\\..\\python\\python.exe -I\r\n"
    path.write_bytes(launcher.read_bytes() + python + archive.getvalue())


def _write_icon(path: Path) -> None:
    drawing = QImageReader(str(ROOT / "app" / "icon.svg"))
    drawing.setScaledSize(QSize(256, 256))
    Image.fromqimage(drawing.read()).save(path, bitmap_format="bmp")


def _create_environment(folder: Path, *arguments: str) -> None:
    channel = ["--override-channels", "--channel=conda-forge"]
    subprocess.check_call(["micromamba", "create", "-qy", "-p", folder, *channel, *arguments])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "dist", help="instead of dist/")
    output = parser.parse_args().folder / f"Creepage-{PROJECT['project']['version']}-setup.exe"
    for program, package in (("micromamba", "micromamba"), ("makensis", "NSIS")):
        if not shutil.which(program):
            sys.exit(f"{program} is not on the path. Install {package}, or add its folder to it.")
    with tempfile.TemporaryDirectory() as work:
        try:
            build(output, Path(work))
        except subprocess.CalledProcessError:
            sys.exit("The installer was not built. The cause is above.")
    print(f"{output} ({output.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()
