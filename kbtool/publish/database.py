"""The record's tables in SQLite, with their keys, indexes and full-text search."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from typing import Any, get_args, get_origin

import sqlite_utils
from msgspec import Struct, json, structs

from kbtool.graph.knowledge import Knowledge
from kbtool.index.fts import TOKENIZER, has_fts5, require_fts5
from kbtool.publish.tables import FORMAT, TABLES, Table


def build_database(
    knowledge: Knowledge, is_needed: Callable[[str], bool] = lambda name: True, file: str = ":memory:"
) -> sqlite3.Connection:
    """Every table is there, but only those whose name `is_needed` are filled."""
    connection = sqlite3.connect(file)
    # Whoever keeps the file copies it once it is whole.
    connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
    database = sqlite_utils.Database(connection, execute_plugins=False)
    connection.execute(f"PRAGMA user_version = {FORMAT}")
    keys = {table.name: table.key or "" for table in TABLES}
    for table in TABLES:
        created = database.create_table(
            table.name,
            {field.name: _column_type(field.type) for field in structs.fields(table.row_type)},
            pk=table.key,
            foreign_keys=[(column, other, keys[other]) for column, other in table.references.items()],
        )
        is_searched = table.searched and is_needed(f"{table.name}_fts")
        if is_searched:
            require_fts5()
        if table.searched and has_fts5():
            created.enable_fts(table.searched, tokenize=TOKENIZER)
        if not is_needed(table.name):
            continue
        # One statement, since `insert_all` takes several times as long over 70,000 links.
        marks = ", ".join("?" * len(table.columns))
        connection.executemany(
            f"INSERT INTO {table.name} VALUES ({marks})", _values(table, table.rows(knowledge))
        )
        for column in (*table.references, *table.indexed):
            if column != table.key:
                created.create_index([column])
        if is_searched:
            created.populate_fts(table.searched)
    connection.commit()
    return connection


def _column_type(annotation: Any) -> type:
    kinds = get_args(annotation) or [annotation]
    return float if float in kinds else int if int in kinds or bool in kinds else str


def _values(table: Table, rows: Iterable[Struct]) -> Iterator[tuple[Any, ...]]:
    values = map(structs.astuple, rows)
    has_lists = any(get_origin(field.type) is tuple for field in structs.fields(table.row_type))
    return (tuple(map(_stored, row)) for row in values) if has_lists else values


def _stored(value: object) -> object:
    """A list becomes a JSON array, which `json_each` and Datasette's facets read."""
    return json.encode(value, enc_hook=str).decode() if isinstance(value, tuple | list) else value
