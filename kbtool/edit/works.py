"""`new LIT --from refs.bib`: a document for each work that the record does not hold yet."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from kbtool.edit.author import Author
from kbtool.edit.bibtex import Work, read_entries, read_work
from kbtool.edit.fields import Value
from kbtool.edit.latex import plain_text
from kbtool.edit.numbers import known_kind, next_codes
from kbtool.edit.plan import Plan
from kbtool.edit.settings import read_settings
from kbtool.edit.shelf import Held, Shelf
from kbtool.edit.template import Template
from kbtool.graph.knowledge import Knowledge
from kbtool.index.snapshot import Progress
from kbtool.model import KbtoolError
from kbtool.schema.identifiers import find_identifiers
from kbtool.schema.kinds import CHECK

_MATHS_OR_MARKUP = re.compile(r"(\$(?!\s)[^$]+(?<!\s)\$(?!\d))|^[#>~`]|[\[<]|(?<=\])\(")


def plan_import(
    knowledge: Knowledge, typed_kind: str, file: Path, settings: Iterable[str], progress: Progress
) -> Plan:
    """The new documents are its first changes. Its remarks name each entry that is skipped."""
    kind = known_kind(knowledge, typed_kind)
    if kind == CHECK:
        raise KbtoolError("A bibliography holds works, not checks: kbtool new LIT --from FILE.")
    template = Template(knowledge, kind, hints=False)
    author = Author(knowledge, template, read_settings(knowledge, kind, settings))
    entries = read_entries(file)
    shelf = Shelf()
    for document in knowledge.catalog.documents.values():
        if document.kind == kind:
            fields = knowledge.snapshot.front_matter(document.path)[0]
            shelf.add(Held.of_document(document.id, document.title, fields))
    codes = iter(next_codes(knowledge, kind, len(entries)))
    declared = knowledge.schema.kind(kind)
    wants_surname = "first_author" in (*template.draft.front.fields, *declared.fields)
    wants_surname |= "{first_author" in declared.alias
    remarks = []
    for done, (key, fields) in enumerate(entries):
        progress(done, len(entries))
        work = read_work(fields)
        held = Held.of_work(work)
        if not work.title:
            remarks.append(f"Skipped {key}: it has no title.")
        elif same := shelf.find(held):
            remarks.append(f"Skipped {key}: {same[0].code} has the same {same[1]}.")
            held.code = same[0].code
            shelf.add(held)  # a later entry may share only this one's other identifier
        else:
            held.code = next(codes)
            shelf.add(held)
            if fields.get("doi") and not find_identifiers({"doi": fields["doi"]}):
                remarks.append(f"{held.code} has no `doi`: that of {key}, `{fields['doi']}`, is no DOI.")
            author.add(held.code, _values(work, wants_surname), _abstract(fields.get("abstract", "")))
    plan = author.plan()
    plan.remarks += remarks
    return plan


def _values(work: Work, wants_surname: bool) -> dict[str, Value]:
    values: dict[str, Value] = {
        "title": work.title,
        "authors": work.authors,
        "first_author": work.surname if wants_surname else "",
        "published": work.published,
        **work.venue,
        **work.identifiers,
        "url": work.url,
        "keywords": work.keywords,
    }
    return {name: value for name, value in values.items() if value}


def _abstract(latex: str) -> str:
    """Its brackets are escaped, since `[a](b)` in an abstract is no link."""
    escaped = _MATHS_OR_MARKUP.sub(lambda match: match[1] or f"\\{match[0]}", plain_text(latex))
    return escaped and f"## Abstract\n\n{escaped}"
