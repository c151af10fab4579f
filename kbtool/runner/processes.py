"""Watching and ending trees of processes."""

from __future__ import annotations

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_PATIENCE = 5.0  # a process stuck in a driver ignores even SIGKILL


def adopt_orphans() -> None:
    """On Linux, keep even a daemon that a trial starts among this process's descendants."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def end_descendants(ancestor: psutil.Process) -> None:
    """Kill them all, looking again for any that were started meanwhile."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            descendants = ancestor.children(recursive=True)
        except psutil.NoSuchProcess:
            return
        living = [process for process in descendants if is_alive(process)]
        _kill(living)
        psutil.wait_procs(descendants, timeout=0)  # reaps those that are our own children
        if not living:
            return
        time.sleep(0.005)


def end_tree(process: psutil.Process, grace: float) -> None:
    """Ask a process to end, then kill it and what it started, which only Linux could find afterwards."""
    tree = [process]
    with suppress(psutil.Error):
        tree += process.children(recursive=True)
        process.terminate()
        process.wait(grace)
    _kill(tree)


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def end_group(leader: int) -> None:
    """Kill the processes that stayed in a worker's group, which outlive their parents' places in the tree."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def describe_exit(status: int | None) -> str:
    if status is None or status >= 0:
        return f"exited with status {status}"
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    return f"was killed by {name}" + (" (out of memory?)" if name == "SIGKILL" else "")
