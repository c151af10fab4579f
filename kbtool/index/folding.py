"""Text in the form in which it is searched: without accents, and with CJK split into characters."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ACCENTS = "\u0300-\u036f\u00ad"  # and the soft hyphen
# Scripts that put no spaces between words. A word is then found as a phrase of its characters.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff]"
)
# Letters that Unicode does not take apart.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
_UNPLAIN = re.compile(f"[{''.join(_PLAIN_LETTERS)}{_ACCENTS}]")


def plain_letters(text: str) -> str:
    """Without accents or case. `fold` in the site's `site.js` does the same to what a reader types."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text).casefold()
    return _UNPLAIN.sub(lambda letter: _PLAIN_LETTERS.get(letter[0], ""), parts)


def fold(text: str) -> str:
    return text if text.isascii() else _NOT_ASCII.sub(lambda match: _folded(match[0]), text)


def unfold_offsets(text: str, offsets: Iterable[int]) -> list[int]:
    """Where in `text` these ascending offsets into `fold(text)` lie."""
    letters = _NOT_ASCII.finditer(text)
    letter, growth, found = next(letters, None), 0, []
    for offset in offsets:
        while letter and letter.start() + growth + len(_folded(letter[0]).rstrip()) <= offset:
            growth += len(_folded(letter[0])) - 1
            passed, letter = letter.end(), next(letters, None)
            offset = max(offset, passed + growth)
        found.append(min(offset - growth, letter.start() if letter else len(text)))
    return found


@cache
def _folded(character: str) -> str:
    if _UNSPACED.match(character):
        return f" {character} "
    if character.isalnum():
        return plain_letters(character)
    # FTS5 takes for a letter whatever is newer than its tables, so an emoji would join the word beside it.
    is_recent = unicodedata.ucd_3_2_0.category(character) == "Cn"
    return _UNPLAIN.sub("", character) and ("." if is_recent else character)
