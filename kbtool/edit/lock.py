"""Letting one command at a time edit a record, so that no two take the same number."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kbtool.index.store import cache_file

_QUIET_WAIT_SECONDS = 2


@contextmanager
def locked(root: Path, on_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """The system holds the lock, so a command that is killed leaves none behind."""
    from filelock import FileLock, Timeout

    # It holds nothing, and every colleague who shares the checkout has to open it for writing.
    lock = FileLock(cache_file(root, "edit.lock") or _lock_outside(root), mode=0o666)
    try:
        held = lock.acquire(_QUIET_WAIT_SECONDS)
    except Timeout:
        on_waiting()
        held = lock.acquire()
    with held:
        yield


def _lock_outside(root: Path) -> Path:
    """For a record whose documents may be written though `.kbtool/` may not. Each user has their own."""
    name = hashlib.sha256(bytes(root) + os.fsencode(os.path.expanduser("~"))).hexdigest()[:16]
    return Path(tempfile.gettempdir(), f"kbtool-{name}.lock")
