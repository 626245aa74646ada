"""`python -m benchmarks [TOPIC ...]` prints the tables behind docs/reference/benchmarks.md."""

import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import benchmarks.topics
from benchmarks.measure import Row


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def line(row: Row) -> str:
    memory = "" if row.peak_mb is None else f"{row.peak_mb:.0f}"
    peer = ratio = ""
    if row.peer_seconds is not None:
        peer = f"{row.peer}: {duration(row.peer_seconds)}"
        ratio = f"{row.peer_seconds / row.seconds:.1f}×"
    cells = (row.work, row.interface, row.size, duration(row.seconds), memory, peer, ratio)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    every = [module.name for module in pkgutil.iter_modules(benchmarks.topics.__path__)]
    if not set(sys.argv[1:]) <= set(every):
        sys.exit(f"{__doc__}\nThe topics are: {', '.join(every)}.")
    for topic in sys.argv[1:] or every:
        print(f"\n### {topic.capitalize()}\n")
        print("| Work | Through | Size | Time | Peak MB | Peer | Ratio |\n" + "| --- " * 7 + "|")
        with tempfile.TemporaryDirectory() as scratch:
            for row in import_module(f"benchmarks.topics.{topic}").rows(Path(scratch)):
                print(line(row), flush=True)


main()
