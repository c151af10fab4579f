"""What the SQLite that Python was built with offers of full-text search."""

from __future__ import annotations

import sqlite3
from contextlib import closing

from kbtool.model import KbtoolError

# Level 2 also removes a letter's second accent. It came with SQLite 3.27, and RHEL 8 has 3.26.
TOKENIZER = f"porter unicode61 remove_diacritics {2 if sqlite3.sqlite_version_info >= (3, 27) else 1}"


def has_fts5() -> bool:
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute("CREATE VIRTUAL TABLE trial USING fts5(text)")
        except sqlite3.DatabaseError:
            return False
    return True


def require_fts5() -> None:
    if not has_fts5():
        raise KbtoolError(
            f"This needs full-text search, and this Python's SQLite {sqlite3.sqlite_version} was built "
            "without FTS5. Install kbtool under a Python that has it, such as that of conda-forge."
        )
