"""Listing and filtering documents."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum

from msgspec import Struct

from kbtool.graph.knowledge import Knowledge
from kbtool.model import Document, KbtoolError
from kbtool.schema.kinds import CHECK, FORCES
from kbtool.spelling import nearest


class Order(StrEnum):
    CODE = "code"
    CITED = "cited"
    TITLE = "title"


class Listed(Struct):
    code: str
    kind: str
    title: str
    status: str
    tags: tuple[str, ...]
    cited_by: int  # how many other documents and pages cite it or name it in a relation
    path: str


class DocumentFilter(Struct, frozen=True):
    """A document passes if it has one of the values given for each thing that is given, in any case."""

    kind: Sequence[str] = ()
    status: Sequence[str] = ()
    tag: Sequence[str] = ()

    def apply(self, knowledge: Knowledge) -> list[Document]:
        catalog = knowledge.catalog
        documents = catalog.in_order
        if self.kind:
            kinds = known_spellings("kind", self.kind, catalog.kinds)
            documents = [document for document in documents if document.kind in kinds]
        if self.status:
            declared = [
                word for kind in knowledge.schema.kinds.values() for word in kind.fields["status"].vocabulary
            ]
            statuses = known_spellings(
                "status", self.status, [*FORCES, "Proposed", *declared, *(d.status for d in catalog.in_order)]
            )
            documents = [document for document in documents if document.status in statuses]
        if self.tag:
            tags = {tag.casefold() for tag in self.tag}
            documents = [d for d in documents if any(tag.casefold() in tags for tag in catalog.tags(d))]
        return documents


def list_documents(
    knowledge: Knowledge, wanted: DocumentFilter, *, orphans: bool = False, order: Order = Order.CODE
) -> list[Listed]:
    counts = count_citers(knowledge)
    listed = [
        Listed(d.id, d.kind, d.title, d.status, knowledge.catalog.tags(d), counts[d.id], d.path)
        for d in wanted.apply(knowledge)
        # A check is attached by what it tests, so nothing needs to cite it.
        if not orphans or not (counts[d.id] or d.kind == CHECK)
    ]
    if order is Order.CITED:
        listed.sort(key=lambda item: -item.cited_by)
    elif order is Order.TITLE:
        listed.sort(key=lambda item: item.title.casefold())
    return listed


def count_citers(knowledge: Knowledge) -> Counter[str]:
    counts: Counter[str] = Counter()
    outgoing = knowledge.relations.outgoing
    for path in knowledge.snapshot.sources:
        citer = knowledge.citer(path)
        cited = {target.document for target in knowledge.links.targets_in(path)}
        cited.update(edge.target.partition("#")[0] for edge in outgoing.get(citer, ()))
        counts.update(cited - {citer})
    return counts


def known_spellings(what: str, given: Sequence[str], known: Iterable[str]) -> set[str]:
    """The record's spellings of the values given. A misspelt filter is an error, not an empty list."""
    spellings = set(known) - {""}
    for word in given:
        if not any(word.casefold() == spelling.casefold() for spelling in spellings):
            near = nearest(word, spellings, edits=2)
            remedy = f"Did you mean {near[0]}?" if near else f"It has {', '.join(sorted(spellings))}."
            raise KbtoolError(f"The record has no {what} `{word}`. {remedy}")
    folded = {word.casefold() for word in given}
    return {spelling for spelling in spellings if spelling.casefold() in folded}
