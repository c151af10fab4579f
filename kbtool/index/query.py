"""What a user typed, as an FTS5 query. Every word is quoted, so nothing typed is syntax."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from kbtool.index.folding import fold

_PHRASE_OR_WORD = re.compile(r'["“„«]([^"“„«”»]*)["”“»]|([^\s"]+)')
_UNSENDABLE = re.compile("[\x00\ud800-\udfff]")


class Query(NamedTuple):
    every_term: str  # finds
    any_term: str  # marks


def fts_query(typed: str, other_spelling: Callable[[str], str | None]) -> Query | None:
    """Its terms are the words and "quoted phrases", each in either of its spellings. None without any."""
    text = unicodedata.normalize("NFC", _UNSENDABLE.sub(" ", typed))
    terms = [phrase or word for phrase, word in _PHRASE_OR_WORD.findall(text)]
    terms = [term for term in terms if any(map(str.isalnum, term))]
    if not terms:
        return None
    parts = [_either(term, other_spelling(term) or term) for term in dict.fromkeys(terms)]
    # This adds no match, but ranks those higher in which the words stand together.
    together = f" OR {_string(' '.join(terms))}" if len(terms) > 1 else ""
    return Query(f"({' AND '.join(parts)}){together}", " OR ".join(parts) + together)


def _either(*spellings: str) -> str:
    return f"({' OR '.join(map(_string, dict.fromkeys(spellings)))})"


def _string(text: str) -> str:
    return '"' + fold(text).replace('"', '""') + '"'
