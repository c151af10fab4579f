"""Where in a text the words of a query stand."""

from __future__ import annotations

import re
import sqlite3
from itertools import accumulate
from typing import NamedTuple

from kbtool.index.folding import fold, unfold_offsets
from kbtool.index.fts import TOKENIZER
from kbtool.index.query import Query

Span = tuple[int, int]

_MARK = "\x02"  # passages hold no control characters
# FTS5's `highlight` takes time that grows with length times matches, so it gets a long text in pieces.
_PIECE = re.compile(r".{1,20000}\S{0,200}", re.DOTALL)


class Marked(NamedTuple):
    text: str
    spans: list[Span]


class Marker:
    """Asks FTS5, in a scratch table, so that what is marked is just what the index matched."""

    def __init__(self, query: Query) -> None:
        self._query = query.any_term
        self._scratch = sqlite3.connect(":memory:")
        self._scratch.execute(f"CREATE VIRTUAL TABLE pieces USING fts5(text, tokenize = '{TOKENIZER}')")

    def close(self) -> None:
        self._scratch.close()

    def mark(self, text: str) -> Marked:
        pieces = _PIECE.findall(fold(text))
        self._scratch.executemany("INSERT INTO pieces (rowid, text) VALUES (?, ?)", enumerate(pieces))
        matching = "SELECT rowid, highlight(pieces, 0, :mark, :mark) FROM pieces WHERE pieces MATCH :query"
        for number, piece in self._scratch.execute(matching, {"mark": _MARK, "query": self._query}):
            pieces[number] = piece
        self._scratch.rollback()
        offsets = unfold_offsets(text, accumulate(map(len, "".join(pieces).split(_MARK)[:-1])))
        return Marked(text, list(zip(offsets[::2], offsets[1::2], strict=True)))
