"""Timing and peak memory, the same way for every benchmark."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    #: "library", "command" or "window".
    interface: str
    size: str
    seconds: float
    peak_mb: float | None = None
    peer: str = ""
    peer_seconds: float | None = None


def best_time(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_library(
    work: str,
    size: str,
    ours: Callable[[], object],
    peer: tuple[str, Callable[[], object]] | None = None,
    repeats: int = 5,
) -> Row:
    """Memory is what the call allocates, traced in a run of its own."""
    # Ours and the peer's take turns, so that a busy moment slows both.
    turns = [(best_time(ours, 1), best_time(peer[1], 1) if peer else 0) for _ in range(repeats)]
    seconds, peer_best = map(min, zip(*turns, strict=True))
    tracemalloc.start()
    ours()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    name, peer_seconds = (peer[0], peer_best) if peer else ("", None)
    return Row(work, "library", size, seconds, peak_mb, name, peer_seconds)


# A child's peak memory starts from its parent's, so a small process stands in between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def in_process(*command: object) -> tuple[float, float]:
    """Seconds and peak resident MB of a Python process with these arguments (Linux)."""
    watched = [sys.executable, "-c", _WATCHER, sys.executable, *map(str, command)]
    seconds, peak_mb = subprocess.run(watched, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), float(peak_mb)


def in_command(work: str, size: str, *arguments: object, repeats: int = 1) -> Row:
    """`creepage ARGUMENTS`, start-up included."""
    runs = [in_process("-m", "app", *arguments) for _ in range(repeats)]
    return Row(work, "command", size, *min(runs))
