"""Read-only SQL over a copy of the record's tables that lives in memory for one query."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any

from kbtool.graph.knowledge import Knowledge
from kbtool.model import KbtoolError
from kbtool.publish.database import build_database
from kbtool.publish.tables import TABLES
from kbtool.spelling import nearest

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_LOADING = ("load_extension", "fts3_tokenizer")
# FTS5 asks for `data_version` itself; the others describe the schema.
_PRAGMAS = (
    "data_version",
    "foreign_key_list",
    "index_info",
    "index_list",
    "index_xinfo",
    "table_info",
    "table_list",
    "table_xinfo",
)
_STEPS_BETWEEN_SIGNALS = 20_000


class Rows(list[dict[str, Any]]):
    """The rows of an answer, and its `columns`, which an empty one has too."""

    def __init__(self, columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
        super().__init__(dict(zip(columns, row, strict=True)) for row in rows)
        self.columns = columns


def query(knowledge: Knowledge, text: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> Rows:
    # SQL cannot read a table without spelling its name, so one whose name is absent may stay empty.
    lowered = text.lower()
    with closing(build_database(knowledge, lowered.__contains__)) as connection:
        guard = _Guard(connection)
        try:
            cursor = connection.execute(text, parameters)
            return Rows(_distinct(column[0] for column in cursor.description or ()), cursor)
        except (sqlite3.Error, ValueError) as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_INTERRUPT":
                raise KeyboardInterrupt from None
            if guard.refused:
                raise KbtoolError(
                    "A query can only read: it cannot write, attach or load anything. "
                    "`kbtool export record.db` gives you a database to change."
                ) from None
            raise KbtoolError(_explained(str(error))) from None


class _Guard:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.refused = False
        connection.execute("PRAGMA query_only = ON")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.set_authorizer(self._authorize)
        # Python sees Ctrl-C only while it runs. Raised in this callback, it interrupts the query.
        connection.set_progress_handler(lambda: None, _STEPS_BETWEEN_SIGNALS)

    def _authorize(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if (
            action in _READING
            or (action == sqlite3.SQLITE_FUNCTION and (second or "").lower() not in _LOADING)
            or (action == sqlite3.SQLITE_PRAGMA and (first or "").lower() in _PRAGMAS)
        ):
            return sqlite3.SQLITE_OK
        if action == sqlite3.SQLITE_UPDATE and first == "sqlite_master":
            return sqlite3.SQLITE_IGNORE  # asked, though nothing is written, on the first use of `json_each`
        self.refused = True
        return sqlite3.SQLITE_DENY


def _distinct(names: Iterable[str]) -> list[str]:
    """A join may give two columns one name, and a row keeps both: `title`, `title_2`."""
    found: list[str] = []
    for name in names:
        spelling, number = name, 1
        while spelling in found:
            number += 1
            spelling = f"{name}_{number}"
        found.append(spelling)
    return found


def _explained(message: str) -> str:
    cause, _, name = message.partition(": ")
    known = {
        "no such table": {table.name for table in TABLES},
        "no such column": {column for table in TABLES for column in table.columns},
    }
    sentence = f"SQLite: {message.rstrip('.')}."
    if cause not in known:
        return sentence
    name = name.rpartition(".")[2]
    near = nearest(name, known[cause] - {name}, edits=2)
    guess = f" Did you mean {near[0]}?" if near and name not in known[cause] else ""
    return f"{sentence}{guess} `kbtool sql` lists the tables and their columns."
