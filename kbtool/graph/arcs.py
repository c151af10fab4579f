"""Every edge of the record: relations, citations, and the ties of rows to their documents."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from kbtool.graph.details import CITES
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.relations import ROW_OF
from kbtool.model import Document, Row


class Arc(Struct, gc=False):
    """A relation, a citation or a row's tie to its document, and where it is written."""

    source: str
    relation: str
    target: str
    path: str
    line: int
    column: int


def arcs(knowledge: Knowledge) -> Iterator[Arc]:
    """Every edge between two things that the record holds: one for each citation, repeated or not."""
    yield from stated_arcs(knowledge)
    for document in knowledge.catalog.in_order:
        yield from citation_arcs(knowledge, document)


def stated_arcs(knowledge: Knowledge) -> Iterator[Arc]:
    """The relations, and the ties of rows to their documents."""
    catalog = knowledge.catalog
    nodes = catalog.nodes
    for node in nodes.values():
        if isinstance(node, Row):
            yield Arc(node.id, ROW_OF, node.document, catalog.document_of(node).path, node.line, 1)
    for edge in knowledge.relations.edges:
        if edge.source in nodes and edge.target in nodes:
            place = edge.citation
            yield Arc(edge.source, edge.name, edge.target, edge.document.path, place.line, place.column)


def citation_arcs(knowledge: Knowledge, document: Document) -> list[Arc]:
    nodes, code = knowledge.catalog.nodes, document.id
    return [
        Arc(code, CITES, link.target.id, link.path, link.citation.line, link.citation.column)
        for link in knowledge.links.of_file(document.path)
        if link.target.id in nodes and link.target.id != code
    ]


def cited_by(knowledge: Knowledge, document: Document) -> list[str]:
    """The targets of `citation_arcs`, which are found far sooner without their places."""
    nodes, code = knowledge.catalog.nodes, document.id
    return [
        each.id for each in knowledge.links.targets_in(document.path) if each.id in nodes and each.id != code
    ]
