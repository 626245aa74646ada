"""Set up .venv if need be, then run Creepage: `python3 start.py demo`, `test`, or any command."""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(*extras: str) -> None:
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(recipe + os.fsencode(ROOT)).hexdigest()
    stamps = [VENV / "installed", *(VENV / f"installed[{extra}]" for extra in extras)]
    if all(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        return
    print("Installing into .venv. This takes a minute or two, once.", file=sys.stderr, flush=True)
    if subprocess.call([sys.executable, "-m", "venv", str(VENV)], stdout=sys.stderr):
        sys.exit("Could not make .venv. On Debian or Ubuntu: sudo apt install python3-venv")
    project = f".[{','.join(extras)}]" if extras else "."
    pip = [str(PYTHON), "-m", "pip", "install", "-q", "--no-compile", "-c", "constraints.txt"]
    if subprocess.call([*pip, "-e", project], cwd=ROOT, stdout=sys.stderr):
        sys.exit("Could not install the packages. Check the network, then run this again.")
    # pip would use one core for this, and would compile the libraries' own tests too.
    compiler = [str(PYTHON), "-m", "compileall", "-qq", "-j0", "-x", r"[/\\]tests[/\\]"]
    packages = ["app", "protocols", "instruments", "calibration", "creepage", VENV.name]
    subprocess.call([*compiler, *packages], cwd=ROOT)
    for stamp in stamps:
        stamp.write_text(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Creepage needs Python 3.11 or later.")
    arguments = sys.argv[1:]
    if arguments[:1] == ["test"]:
        install("test")
        # Many tests wait for a clock, so three workers keep two cores busy.
        return subprocess.call(
            [str(PYTHON), "-m", "pytest", "-n3", "--dist=worksteal", *arguments[1:]], cwd=ROOT
        )
    install()
    command = [str(PYTHON), "-P", "-m", "app", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # Signals then reach Creepage itself.
    signal.signal(signal.SIGINT, lambda *_: None)  # Creepage needs Ctrl-C to switch off first.
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
