"""Reading the entries of a BibTeX or biblatex file, as Zotero, Better BibTeX and publishers write them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pybtex.bibtex.utils import split_name_list
from pybtex.database import Person
from pybtex.database.input.bibtex import LowLevelParser, month_names
from pybtex.exceptions import PybtexError
from pybtex.scanner import Pattern

from kbtool.edit.latex import plain_text
from kbtool.edit.settings import one_line
from kbtool.files import read_text
from kbtool.model import KbtoolError
from kbtool.schema.identifiers import find_identifiers, plain_address

Fields = dict[str, str]  # as written, by their names in lower case

_NO_WORKS = ("string", "preamble", "set", "xdata")
_DATE_FIELDS = ("date", "year", "month", "day")
# Between entries, an `@` starts the next unless it is in a comment or an e-mail address.
_NEXT = re.compile(r"%.*|\w@[\w-]+\.\w|(?P<comment>@\s*comment\s*\{)|@\s*comment\b|(?P<entry>@)", re.I)
_LINEAGE = re.compile(r"(?:[JS]n?r|Junior|Senior|Filho|Neto|[IVX]+|\d\w*)\.?", re.I)


@dataclass(frozen=True)
class Work:
    title: str
    authors: tuple[str, ...]  # as they are spoken; the last may end with "et al."
    surname: str  # of the first
    published: str  # a year, with its month and day where they are known
    identifiers: dict[str, str]  # `arxiv` and `doi`
    url: str
    venue: dict[str, str]  # `journal` or `booktitle`
    keywords: tuple[str, ...]


class _Macros(dict[str, str]):
    """As BibTeX's, in any letter case. One that another file defines stands for itself."""

    def __setitem__(self, name: str, value: str) -> None:
        super().__setitem__(name.lower(), value)

    def __missing__(self, name: str) -> str:
        return self.get(name.lower(), name)


class _Parser(LowLevelParser):  # type: ignore[misc]
    """pybtex's low-level parser, since its own refuses the repeated keys and fields of real exports."""

    WHITESPACE = Pattern(r"(?:\s+|%.*)+", "whitespace")  # a `%` within a value is no comment
    pos: int

    def entries(self) -> Iterator[tuple[str, Fields]]:
        while match := _NEXT.search(self.text, self.pos):
            self.command_start, self.pos = match.span()
            if match["comment"]:
                list(self.parse_string(self.RBRACE))
            elif match["entry"]:
                command, body = self.parse_command()
                if command.lower() not in _NO_WORKS:
                    key, fields = body
                    yield key, {name.lower(): one_line("".join(parts)) for name, parts in reversed(fields)}


def read_entries(file: Path) -> list[tuple[str, Fields]]:
    """Each entry's key, and its fields with those that it inherits."""
    try:
        text = read_text(file)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise KbtoolError(f"{file}:{line}: not UTF-8. Export or save the file as UTF-8.") from None
    parser = _Parser(text, macros=_Macros(month_names))
    try:
        entries = list(parser.entries())
    except PybtexError as error:
        line = text.count("\n", 0, parser.command_start) + 1
        raise KbtoolError(
            f"{file}:{line}: the entry that starts here cannot be read ({error.args[0]}). "
            "Look for a missing comma or brace. Nothing was imported."
        ) from None
    if not entries:
        raise KbtoolError(f"{file} holds no BibTeX entries. In Zotero, export as BibTeX or BibLaTeX.")
    by_key = {key.lower(): fields for key, fields in entries}
    return [
        (key, _heir(fields, by_key.get(fields.get("crossref", "").lower(), {}))) for key, fields in entries
    ]


def _heir(fields: Fields, parent: Fields) -> Fields:
    is_dated = fields.get("date") or fields.get("year")
    inherited = {name: parent[name] for name in _DATE_FIELDS if name in parent and not is_dated}
    return {"booktitle": parent.get("booktitle") or parent.get("title", ""), **inherited, **fields}


def read_work(fields: Fields) -> Work:
    def text(*names: str) -> str:
        return plain_text(next((fields[name] for name in names if fields.get(name)), ""))

    names = split_name_list(fields.get("author") or fields.get("editor", ""))
    people = [person for name in names if name.lower() != "others" and (person := _person(name))[0]]
    authors = [spoken for spoken, _ in people]
    if authors and "others" in map(str.lower, names):
        authors[-1] += " et al."
    title = text("title")
    venue = {"journal": text("journal", "journaltitle"), "booktitle": text("booktitle")}
    linked = re.search(r"\\url\{([^{}]+)\}", fields.get("howpublished", ""))
    return Work(
        title=(" " if title.endswith(("?", "!", ":")) else ": ").join(
            filter(None, [title, text("subtitle")])
        ),
        authors=tuple(authors),
        surname=people[0][1] if people else "",
        published=_published(text("date", "year"), text("month"), text("day")),
        identifiers=find_identifiers(fields),
        url=plain_address(fields.get("url") or (linked[1] if linked else "")),
        venue={
            name: value for name, value in venue.items() if value and not re.match("(?i)arxiv|corr$", value)
        },
        keywords=tuple(dict.fromkeys(filter(None, map(str.strip, re.split("[,;]", text("keywords")))))),
    )


def _person(name: str) -> tuple[str, str]:
    """The name as it is spoken, and the surname. A list that was typed with commas stays as it is."""
    if "family=" in name:  # biblatex's extended form: family=Oord, given=Aaron, prefix=van den
        parts = dict(re.findall(r"(\w+)=([^,]*)", name))
        words = [parts.get(part, "") for part in ("given", "prefix", "family", "suffix")]
        return plain_text(" ".join(words)), plain_text(parts.get("family", ""))
    try:
        person = Person(name)
    except PybtexError:  # more than two commas
        return plain_text(name), ""
    if person.lineage_names and not _LINEAGE.fullmatch(plain_text(" ".join(person.lineage_names))):
        return plain_text(name), ""
    words = person.bibtex_first_names + person.prelast_names + person.last_names + person.lineage_names
    return plain_text(" ".join(words)), plain_text(" ".join(person.last_names))


def _published(written: str, month: str, day: str) -> str:
    """As much of the date as is a day of the calendar."""
    match = re.search(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?(?!\d))?", written)
    if match is None:
        return ""
    named = [name for name in month_names if month.lower().startswith(name)]
    month = match[2] or (str(list(month_names).index(named[0]) + 1) if named else month)
    day = match[3] or day
    for parts, length in (((match[1], month, day), 10), ((match[1], month, "1"), 7)):
        try:
            return str(date(*map(int, parts)))[:length]
        except (ValueError, OverflowError):
            continue
    return match[1]
