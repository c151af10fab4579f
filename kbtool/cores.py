"""Spreading independent work over the machine's cores."""

from __future__ import annotations

import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 32  # a pool on Windows refuses more than 61

# A spawned process imports the main module again, which only a program with a `__main__` guard
# survives. The command line has one and sets this; a user's script may not.
may_spawn = False


def usable_cores() -> int:
    """Those that this process may use: a container or a Slurm job has fewer than the machine."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # no control group, or one without a limit
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def in_batches(
    work: Callable[[list[Item]], Result], items: Sequence[Item], batch_size: int
) -> Iterator[Result]:
    """`work` on each batch of items, in order, and in other processes when there are several batches."""
    batches = [list(items[start : start + batch_size]) for start in range(0, len(items), batch_size)]
    workers = min(usable_cores(), len(batches) // 2, _MOST_WORKERS)
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    if workers < 2 or not (can_fork or may_spawn):
        yield from map(work, batches)
        return

    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("fork" if can_fork else "spawn"), _start_worker
    )
    try:
        yield from pool.map(work, batches)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool's workers would wait for ever on a parent that was killed."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
