"""Near misses of known words, for messages that say what was meant."""

from __future__ import annotations

from collections.abc import Collection


def nearest(word: str, known: Collection[str], *, edits: int, limit: int = 1) -> list[str]:
    """The known words within `edits` slips of the hand from `word`, closest first, letter case aside."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    matches = process.extract(
        word, list(known), scorer=OSA.distance, processor=str.lower, score_cutoff=edits, limit=limit
    )
    return [match[0] for match in matches]


def meant(word: str, known: Collection[str]) -> str | None:
    """The known word of which `word` is most likely a typo. Short words are too alike to tell."""
    if len(word) < 4 or word in known or not known:
        return None
    return next(iter(nearest(word, known, edits=1 if len(word) < 9 else 2)), None)
