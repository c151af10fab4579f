"""The SQLite file under `.kbtool/`. It is a cache: no failure to read or write it changes an answer."""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

_LOCK_WAIT_SECONDS = 3
_TABLE = """CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY,
    version TEXT, stamp TEXT, digest BLOB, source BLOB, prose BLOB, checksum INTEGER)"""


class Entry(Struct, gc=False):
    stamp: str
    digest: bytes
    source: bytes  # MessagePack, as is `prose`
    prose: bytes


def cache_file(root: Path, name: str) -> Path | None:
    """Where to keep the cache `name`, or None if the record is not to be written to."""
    folder = root / ".kbtool"
    # The mode, not only access, since a superuser may write to a folder that is meant to be read-only.
    if not root.stat().st_mode & 0o222 or folder.is_symlink() or (folder / name).is_symlink():
        return None
    try:
        folder.mkdir(exist_ok=True)
        with suppress(FileExistsError), (folder / ".gitignore").open("x") as ignore:
            ignore.write("*\n")
    except OSError:
        return None
    return folder / name if os.access(folder, os.W_OK) else None


class Store:
    """Entries written by one version of the parser under one configuration."""

    def __init__(self, root: Path, version: str, name: str) -> None:
        self._file = cache_file(root, name)
        self._version = version

    def read(self) -> dict[str, Entry]:
        if self._file is None or not self._file.exists():
            return {}
        query = "SELECT path, stamp, digest, source, prose, checksum FROM files WHERE version = ?"
        try:
            with closing(sqlite3.connect(self._file, _LOCK_WAIT_SECONDS)) as database:
                return {
                    path: Entry(stamp, digest, source, prose)
                    for path, stamp, digest, source, prose, checksum in database.execute(
                        query, [self._version]
                    )
                    if _checksum(source, prose) == checksum
                }
        except (sqlite3.Error, TypeError) as error:
            discard_if_damaged(self._file, error)
            return {}

    def write(self, changed: dict[str, Entry], removed: Iterable[str]) -> None:
        if self._file is None:
            return
        rows = (
            (
                path,
                self._version,
                new.stamp,
                new.digest,
                new.source,
                new.prose,
                _checksum(new.source, new.prose),
            )
            for path, new in changed.items()
        )
        try:
            with closing(sqlite3.connect(self._file, _LOCK_WAIT_SECONDS)) as database, database:
                database.execute("PRAGMA synchronous = OFF")  # the checksums catch what a power cut tears
                database.execute("PRAGMA page_size = 16384")
                database.execute("BEGIN IMMEDIATE")
                database.execute(_TABLE)
                database.execute("DELETE FROM files WHERE version != ?", [self._version])
                database.executemany("DELETE FROM files WHERE path = ?", ([path] for path in removed))
                database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        except sqlite3.Error as error:
            discard_if_damaged(self._file, error)


def discard_if_damaged(file: Path, error: Exception) -> None:
    busy = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_FULL"))
    # A table that is not there yet is another command's first write, still under way.
    if not busy and "no such table" not in str(error):
        with suppress(OSError):
            file.unlink()


def _checksum(source: bytes, prose: bytes) -> int:
    return zlib.crc32(prose, zlib.crc32(source))
