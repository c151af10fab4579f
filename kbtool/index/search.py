"""The full-text index. It has its own cache file, so only `search` pays for it, and is as disposable."""

from __future__ import annotations

import hashlib
import sqlite3
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from kbtool.index.folding import fold
from kbtool.index.fts import TOKENIZER
from kbtool.index.passages import Passage, passages_of
from kbtool.index.query import Query
from kbtool.index.snapshot import Progress, Snapshot
from kbtool.index.store import cache_file, discard_if_damaged

Answer = TypeVar("Answer")

_WEIGHTS = {"names": 10, "title": 8, "claims": 3, "summary": 2, "body": 1}
_LOCK_WAIT_SECONDS = 30  # waiting for another command to build the index beats building a second
_PER_FILE = 2**24  # a passage's rowid is its file's number times this, plus its place in the file
_SCHEMA = (
    "DROP TABLE IF EXISTS files",
    "DROP TABLE IF EXISTS passages",
    "CREATE TABLE files (number INTEGER PRIMARY KEY, path TEXT UNIQUE, digest BLOB)",
    # The columns are folded. `unfolded` has their own text, for those that folding changed.
    f"CREATE VIRTUAL TABLE passages USING fts5({', '.join(Passage._fields)}, unfolded UNINDEXED,"
    f" tokenize = '{TOKENIZER}')",
)


class TextIndex:
    """Passages are named by their file's path and their place among `passages_of` that file."""

    def __init__(self, database: sqlite3.Connection, snapshot: Snapshot, progress: Progress | None) -> None:
        """Leaves a transaction open, so that what is read is this snapshot's and no other command's."""
        self._database = database
        self._snapshot = snapshot
        made_with = f"{snapshot.version} {unicodedata.unidata_version} {TOKENIZER}"
        self._version = zlib.crc32(made_with.encode()) // 2 or 1
        self._numbers: dict[str, int] = {}
        database.execute("BEGIN")
        if not self._is_of_this_version() or self._outdated():
            # A reader that turns writer can deadlock with another, so it starts again.
            database.execute("ROLLBACK")
            database.execute("BEGIN IMMEDIATE")
            self._refresh(progress)

    def ranked(self, query: Query) -> list[tuple[str, int]]:
        """The passages that match, best first. Equals come by path, however the index came to be."""
        weights = ", ".join(str(_WEIGHTS[name]) for name in Passage._fields)
        found = self._database.execute(
            f"SELECT bm25(passages, {weights}), rowid FROM passages WHERE passages MATCH ?",
            [query.every_term],
        )
        paths = {number: path for path, number in self._numbers.items()}
        scored = sorted((score, paths[rowid // _PER_FILE], rowid % _PER_FILE) for score, rowid in found)
        return [(path, place) for _, path, place in scored]

    def passage(self, path: str, place: int) -> Passage:
        ((*folded, unfolded),) = self._database.execute(
            "SELECT * FROM passages WHERE rowid = ?", [self._numbers[path] * _PER_FILE + place]
        )
        originals = msgspec.json.decode(unfolded, type=dict[str, str])
        return msgspec.convert(folded, Passage)._replace(**originals)

    def _is_of_this_version(self) -> bool:
        return bool(self._database.execute("PRAGMA user_version").fetchone()[0] == self._version)

    def _outdated(self) -> list[str]:
        """The paths of the files that are new, changed or gone."""
        sources, digest = self._snapshot.sources, self._snapshot.digest
        stored = self._database.execute("SELECT path, number, digest FROM files").fetchall()
        self._numbers = {path: number for path, number, _ in stored}
        changed = [path for path, _, then in stored if path not in sources or digest(path) != then]
        return changed + [path for path in sources if path not in self._numbers]

    def _refresh(self, progress: Progress | None) -> None:
        run = self._database.execute
        if not self._is_of_this_version():
            for statement in (*_SCHEMA, f"PRAGMA user_version = {self._version}"):
                run(statement)
        outdated = self._outdated()
        for number in filter(None, [self._numbers.pop(path, None) for path in outdated]):
            run("DELETE FROM files WHERE number = ?", [number])
            run(
                "DELETE FROM passages WHERE rowid >= ? AND rowid < ?",
                [number * _PER_FILE, (number + 1) * _PER_FILE],
            )
        insert = f"INSERT INTO passages (rowid, {', '.join(Passage._fields)}, unfolded) VALUES (?{', ?' * 6})"
        for done, path in enumerate(outdated, 1):
            if path in self._snapshot.sources:
                digest, passages = self._read(path)
                number = run("INSERT INTO files (path, digest) VALUES (?, ?)", [path, digest]).lastrowid or 0
                self._numbers[path] = number
                self._database.executemany(insert, _rows(number, passages))
            if progress:
                progress(done, len(outdated))

    def _read(self, path: str) -> tuple[bytes | None, list[Passage]]:
        """A file that changed since the snapshot gets no digest, so the next search reads it again."""
        digest = self._snapshot.digest(path)
        try:
            passages = passages_of(self._snapshot, path)
            unchanged = self._snapshot.sources[path].blank or (
                hashlib.sha256((self._snapshot.root / path).read_bytes()).digest() == digest
            )
        except OSError:
            return None, []
        return digest if unchanged else None, passages


def consult(
    snapshot: Snapshot, ask: Callable[[TextIndex], Answer], progress: Progress | None = None
) -> Answer:
    """`ask` the refreshed index. A damaged file is made anew; where none can be kept, memory serves."""

    def answer(place: Path | str) -> Answer:
        with (
            closing(sqlite3.connect(place, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)) as database,
            database,
        ):
            return ask(TextIndex(database, snapshot, progress))

    if file := cache_file(snapshot.root, "search.db"):
        for _ in range(2):
            try:
                _discard_if_cut_short(file)
                return answer(file)
            # Damage that SQLite does not notice shows as a missing row, or a value of the wrong kind.
            except (sqlite3.Error, msgspec.DecodeError, LookupError, TypeError, ValueError) as error:
                discard_if_damaged(file, error)
                if file.exists():
                    break
    return answer(":memory:")


def _discard_if_cut_short(file: Path) -> None:
    """SQLite notices a missing page, but reads the missing part of one as zeros."""
    with suppress(OSError):
        if file.stat().st_size % 512:
            file.unlink()


def _rows(number: int, passages: list[Passage]) -> Iterator[tuple[int | str, ...]]:
    for place, passage in enumerate(passages):
        folded = [fold(text) for text in passage]
        changed = {
            name: text
            for name, text, new in zip(Passage._fields, passage, folded, strict=True)
            if text != new
        }
        yield number * _PER_FILE + place, *folded, msgspec.json.encode(changed).decode()
