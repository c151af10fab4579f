"""Reading and replacing a user's files."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def read_text(path: Path, errors: str = "strict") -> str:
    """A UTF-8 file's text, without a byte-order mark and with `\\n` line ends."""
    return path.read_text(encoding="utf-8-sig", errors=errors)


def real_path(path: str | os.PathLike[str]) -> Path:
    """With its symlinks followed. Before Python 3.13, `Path.resolve` raises RuntimeError at a loop."""
    return Path(os.path.realpath(path))


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Replace or create `path` so that a reader, a kill or a full disk never meets half a file."""
    path = real_path(path)  # write through a symlink instead of replacing it
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        write_draft(draft, content, like=path)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_draft(draft: Path, content: bytes | Iterable[bytes], like: Path) -> None:
    """A new file that is to replace `like`. It takes any rights of that one before it holds a byte."""
    with draft.open("xb") as stream:
        if like.exists():
            status = like.stat()
            if sys.platform != "win32":
                with suppress(OSError):  # as far as this user may give a file away
                    os.chown(draft, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
            draft.chmod(stat.S_IMODE(status.st_mode))
        stream.writelines([content] if isinstance(content, bytes) else content)
        stream.flush()
        os.fsync(stream.fileno())


def repository_of(root: Path) -> Path:
    """The git repository that holds the record at `root`, or else that folder itself."""
    return next((folder for folder in (root, *root.parents) if os.path.exists(folder / ".git")), root)
