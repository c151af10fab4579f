"""The SQLite file under `.kbtool/`. It is a cache: no failure to read or write it changes an answer."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from zlib import crc32

from msgspec import Struct
from msgspec.structs import astuple

_LOCK_WAIT_SECONDS = 3
_PASSING_ERRORS = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_NOMEM", "SQLITE_INTERRUPT")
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
        if not (mark := folder / f"made-in-{folder.stat().st_ino}").exists():
            _take_over(folder, mark)
    except OSError:
        return None
    return folder / name if os.access(folder, os.W_OK) else None


def _take_over(folder: Path, mark: Path) -> None:
    """SQLite obeys a file's views, triggers and journal, so none is opened that came with a clone or copy."""
    for pattern in (".gitignore", "made-in-*", "*.db*", "*.json"):
        for file in folder.glob(pattern):
            if file != mark or file.is_symlink():
                file.unlink(missing_ok=True)
    (folder / ".gitignore").write_bytes(b"*\n")
    mark.touch()  # last, so that what a full disk cuts short is done again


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
            with closing(sqlite3.connect(self._file, timeout=_LOCK_WAIT_SECONDS)) as database:
                rows = database.execute(query, [self._version])
                return {
                    path: entry
                    for path, stamp, digest, source, prose, checksum in rows
                    if _checksum(entry := Entry(stamp, digest, source, prose)) == checksum
                }
        except (sqlite3.Error, TypeError) as error:
            discard_if_damaged(self._file, error)
            return {}

    def write(self, changed: dict[str, Entry], removed: Iterable[str]) -> None:
        if self._file is None:
            return
        rows = ((path, self._version, *astuple(entry), _checksum(entry)) for path, entry in changed.items())
        try:
            with closing(sqlite3.connect(self._file, timeout=_LOCK_WAIT_SECONDS)) as database, database:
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
    """SQLite cannot vouch for a file that is removed while others use it, so a sound one stays."""
    passing = getattr(error, "sqlite_errorname", "").startswith(_PASSING_ERRORS)
    # A table that is not there yet is another command's first write, still under way.
    if not passing and "no such table" not in str(error):
        with suppress(OSError):
            file.unlink()
            file.with_name(f"{file.name}-journal").unlink()  # it would be played back into the next file


def _checksum(entry: Entry) -> int:
    """Of the stamp too: a torn write may leave a new stamp on an old parse."""
    return crc32(entry.prose, crc32(entry.source, crc32(entry.digest + f"{entry.stamp}".encode())))
