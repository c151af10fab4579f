"""The folder that a batch's trials write in, and tidying after a batch that was killed."""

from __future__ import annotations

import platform
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from kbtool.evidence.ledger import RUNS, folder_of
from kbtool.evidence.places import mark_of
from kbtool.index.store import cache_file
from kbtool.model import KbtoolError

_TRIALS = "trials"
# The journal lists the runs that the batch began to write. It exists only once the lock is held.
_LOCK, _JOURNAL = "lock", "journal"
_RUN_PATH = re.compile(rf"{RUNS}/[\w-]+/[\w-]+\.json")


@contextmanager
def scratch_folder(root: Path) -> Iterator[Path]:
    """It is inside the record, which a cluster's nodes can all reach."""
    parent = cache_file(root, _TRIALS)
    if parent is None:
        raise KbtoolError(f"The record at {root} is read-only, so no run could be kept. Run in a copy of it.")
    parent.mkdir(exist_ok=True)
    tidy_abandoned(root)
    folder = Path(tempfile.mkdtemp(prefix=_machine(), dir=parent))
    try:
        with FileLock(folder / _LOCK):
            (folder / _JOURNAL).touch()
            yield folder
    finally:
        _remove(root, folder)


def announce(scratch: Path, run_path: str) -> None:
    """Call before the run's figures enter the ledger."""
    with (scratch / _JOURNAL).open("a", encoding="utf-8") as journal:
        journal.write(f"{run_path}\n")


def tidy_abandoned(root: Path) -> None:
    """Only after this machine's batches: a shared file system may not show another's locks."""
    parent = cache_file(root, _TRIALS)
    for journal in parent.glob(f"{_machine()}*/{_JOURNAL}") if parent else ():
        with suppress(OSError):  # a live batch holds the lock, or the folder is another user's
            with FileLock(journal.parent / _LOCK, blocking=False):
                pass
            _remove(root, journal.parent)


def _machine() -> str:
    return f"{mark_of(Path(platform.node()))}-"


def _remove(root: Path, folder: Path) -> None:
    with suppress(OSError, ValueError):
        for path in (folder / _JOURNAL).read_text("utf-8").splitlines():
            if _RUN_PATH.fullmatch(path) and not (file := root / path).exists():
                shutil.rmtree(root / folder_of(path), ignore_errors=True)
                for draft in file.parent.glob(f".{file.name}.*.tmp"):
                    draft.unlink()
    shutil.rmtree(folder, ignore_errors=True)
