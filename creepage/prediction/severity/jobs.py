"""Jobs that run side by side, with progress and Cancel."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

import sklearn
from threadpoolctl import threadpool_limits

from creepage.progress import Cancelled, Progress

T = TypeVar("T")
#: A job calls this often. It raises once the work is cancelled.
Tick = Callable[[], None]

MOST_THREADS = 4


def run_jobs(jobs: Sequence[Callable[[Tick], T]], doing: str, progress: Progress) -> list[T]:
    """The jobs' results, in order. Only the calling thread calls `progress`."""
    stopped = threading.Event()

    def tick() -> None:
        if stopped.is_set():
            raise Cancelled("Cancelled.")

    def run(job: Callable[[Tick], T]) -> T:
        tick()
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            return job(tick)

    # The matrices are small, so one job on each core is faster than multithreaded BLAS.
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        futures = [pool.submit(run, job) for job in jobs]
        try:
            waiting = set(futures)
            while waiting:
                progress(1 - len(waiting) / len(jobs), doing)
                done, waiting = wait(waiting, 0.1, FIRST_EXCEPTION)
                for future in done:
                    future.result()
        finally:
            stopped.set()
    return [future.result() for future in futures]
