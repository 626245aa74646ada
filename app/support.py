"""The rotating log, and a bundle of what a maintainer needs to see."""

import atexit
import logging
import platform
import queue
import zipfile
from importlib import metadata
from logging.handlers import QueueHandler, QueueListener, RotatingFileHandler
from pathlib import Path

from app.home import home
from creepage import __version__
from creepage.atomic import atomic_path

LOG = "creepage.log"


def start_log(events: bool = True) -> None:
    """Warnings and, with `events`, what each run does. No thread has to wait for the disk."""
    file = RotatingFileHandler(home() / LOG, maxBytes=1_000_000, backupCount=4, encoding="utf-8")
    lines: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    writer = QueueListener(lines, file)
    writer.start()
    atexit.register(writer.stop)
    logging.basicConfig(
        handlers=[QueueHandler(lines)],
        level=logging.WARNING,
        format="%(asctime)s %(levelname)s %(message)s",
    )
    logging.captureWarnings(True)
    for package in ("app", "protocols") if events else ():
        logging.getLogger(package).setLevel(logging.INFO)
    logging.getLogger(__name__).info("Creepage %s started.", __version__)


def save_support_bundle(path: Path, bench: Path | None = None, replace: bool = False) -> None:
    """Versions, the logs and the bench file. No waveform or campaign record goes in."""
    packages = sorted(f"{found.name}=={found.version}" for found in metadata.distributions())
    about = [f"Creepage {__version__}", platform.platform(), platform.python_version(), *packages]
    with atomic_path(path, replace=replace) as temporary, zipfile.ZipFile(temporary, "w") as bundle:
        bundle.compression = zipfile.ZIP_DEFLATED
        bundle.writestr("versions.txt", "\n".join(about))
        for log in home().glob(f"{LOG}*"):
            bundle.write(log, log.name)
        if bench:
            bundle.write(bench, "bench.toml")
