"""Telling whether a work is one that is held already."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from kbtool.edit.bibtex import Work
from kbtool.schema.identifiers import find_identifiers

_YEARS_TO_PUBLISH = 3  # between a preprint and its paper; namesakes further apart are two works


@dataclass
class Held:
    code: str
    title: str  # as `_words` has it
    identifiers: dict[str, str]
    first_author: set[str]  # the words of the name
    year: int | None

    @classmethod
    def of_work(cls, work: Work) -> Held:
        return cls._of("", work.title, work.identifiers, work.surname, work.published)

    @classmethod
    def of_document(cls, code: str, title: str, fields: dict[str, Any]) -> Held:
        texts = {name.lower(): value for name, value in fields.items() if isinstance(value, str)}
        authors = fields.get("authors") or fields.get("first_author") or ""
        first = str(authors[0]) if isinstance(authors, list) else str(authors)
        return cls._of(code, title, find_identifiers(texts), first, texts.get("published", ""))

    @classmethod
    def _of(cls, code: str, title: str, identifiers: dict[str, str], author: str, published: str) -> Held:
        year = re.search(r"\d{4}", published)
        folded = {name: value.lower() for name, value in identifiers.items()}
        return cls(code, "".join(_words(title)), folded, set(_words(author)), int(year[0]) if year else None)

    def may_be(self, other: Held) -> bool:
        """Two works of one title are the same unless something else tells them apart."""
        return (
            all(other.identifiers.get(name, value) == value for name, value in self.identifiers.items())
            and not (self.first_author and other.first_author and not self.first_author & other.first_author)
            and not (self.year and other.year and abs(self.year - other.year) > _YEARS_TO_PUBLISH)
        )


class Shelf:
    def __init__(self) -> None:
        self._by_identifier: dict[tuple[str, str], Held] = {}
        self._by_title: dict[str, list[Held]] = {}

    def add(self, held: Held) -> None:
        for identifier in held.identifiers.items():
            self._by_identifier.setdefault(identifier, held)
        self._by_title.setdefault(held.title, []).append(held)

    def find(self, work: Held) -> tuple[Held, str] | None:
        """The same work, and what shows that it is."""
        for name, value in work.identifiers.items():
            if held := self._by_identifier.get((name, value)):
                return held, "DOI" if name == "doi" else "arXiv id"
        return next(
            ((held, "title") for held in self._by_title.get(work.title, ()) if held.may_be(work)), None
        )


def _words(text: str) -> list[str]:
    """Without case, accents or punctuation, in which two exports of one work differ."""
    return re.findall(
        r"[\w+#]+", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()
    )
