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


def install(extras: str) -> None:
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(recipe + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv. This takes a minute or two, once.", file=sys.stderr, flush=True)
    if subprocess.call([sys.executable, "-m", "venv", str(VENV)], stdout=sys.stderr):
        sys.exit("Could not make .venv. On Debian or Ubuntu: sudo apt install python3-venv")
    pip = [str(PYTHON), "-m", "pip", "install", "-q", "-c", "constraints.txt", "-e", f".{extras}"]
    if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
        sys.exit("Could not install the packages. Check the network, then run this again.")
    packages = ["app", "protocols", "instruments", "calibration", "creepage"]
    subprocess.call([str(PYTHON), "-m", "compileall", "-qq", *packages], cwd=ROOT)
    stamp.write_text(wanted)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Creepage needs Python 3.11 or later.")
    arguments = sys.argv[1:]
    if arguments[:1] == ["test"]:
        install("[test]")
        # Many tests wait for a clock, so three workers keep two cores busy.
        return subprocess.call(
            [str(PYTHON), "-m", "pytest", "-n3", "--dist=worksteal", *arguments[1:]], cwd=ROOT
        )
    install("")
    command = [str(PYTHON), "-P", "-m", "app", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # Signals then reach Creepage itself.
    signal.signal(signal.SIGINT, lambda *_: None)  # Creepage needs Ctrl-C to switch off first.
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
