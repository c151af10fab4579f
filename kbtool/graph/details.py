"""One document or row, with its links both ways."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from kbtool.graph.claims import Claim, describe_claim
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.relations import Edge
from kbtool.model import Citation, Node, Row, Standing, Strength
from kbtool.model.check import State
from kbtool.schema.codes import is_remote

CITES = "cites"  # the relation of a citation in prose


class Connection(Struct):
    """One citation or relation, written at `path`, `line` and `column`."""

    id: str  # of the other end: a code, a row, or the path of a page
    relation: str
    title: str
    status: str  # the other end's; else `page`, `remote` or `missing`
    row: str  # the row at this end, if it is one
    path: str
    line: int
    column: int


class Details(Struct):
    id: str
    code: str
    kind: str
    title: str
    text: str
    status: str
    tags: tuple[str, ...]
    strength: Strength | None
    strength_text: str
    support: str
    standing: Standing
    reason: str
    via: list[str]  # from this node down to the cause of its standing
    evidence: State
    scope: str
    checks: tuple[str, ...]
    path: str
    line: int
    fields: dict[str, Any]  # the front matter, every scalar as text
    claims: list[Claim]  # the rows of its table
    links: list[Connection]
    backlinks: list[Connection]


def describe(knowledge: Knowledge, node: Node) -> Details:
    document = knowledge.catalog.document_of(node)
    claim = describe_claim(knowledge, node, document)
    rows = () if isinstance(node, Row) else node.rows
    return Details(
        id=node.id,
        code=document.id,
        kind=document.kind,
        title=document.title,
        text=node.text,
        status=document.status,
        tags=knowledge.catalog.tags(document),
        strength=claim.strength if node.grade else None,
        strength_text=claim.strength_text,
        support=claim.support,
        standing=claim.standing,
        reason=claim.reason,
        via=knowledge.standings.path(node.id),
        evidence=claim.evidence,
        scope=claim.scope,
        checks=claim.checks,
        path=document.path,
        line=node.line,
        fields=knowledge.snapshot.front_matter(document.path)[0],
        claims=[describe_claim(knowledge, row, document) for row in rows],
        links=links_from(knowledge, node),
        backlinks=links_to(knowledge, node),
    )


def links_from(knowledge: Knowledge, node: Node) -> list[Connection]:
    path = knowledge.catalog.document_of(node).path
    found = [
        _of_edge(knowledge, edge.target, edge, "") for edge in knowledge.relations.outgoing.get(node.id, ())
    ]
    for link in knowledge.links.of_file(path):
        other = link.target.id or (link.target.path if link.target.path in knowledge.snapshot.sources else "")
        if other and other != node.id and (not isinstance(node, Row) or link.citation.line == node.line):
            found.append(_connection(knowledge, other, CITES, "", path, link.citation))
    return found


def links_to(knowledge: Knowledge, node: Node) -> list[Connection]:
    """What names `node`, or one of its rows."""
    document = knowledge.catalog.document_of(node)
    names = dict.fromkeys([node.id] if isinstance(node, Row) else [node.id, *(row.id for row in node.rows)])
    found = [
        _of_edge(knowledge, edge.source, edge, name)
        for name in names
        for edge in knowledge.relations.incoming.get(name, ())
    ]
    for link in knowledge.links.to({document.id}, knowledge.snapshot.sources):
        if link.target.id in names if isinstance(node, Row) else link.path != document.path:
            citer = knowledge.citer(link.path)
            found.append(_connection(knowledge, citer, CITES, link.target.id, link.path, link.citation))
    return found


def _of_edge(knowledge: Knowledge, other: str, edge: Edge, here: str) -> Connection:
    return _connection(knowledge, other, edge.name, here, edge.document.path, edge.citation)


def _connection(
    knowledge: Knowledge, other: str, relation: str, here: str, path: str, citation: Citation
) -> Connection:
    title, status = summarise(knowledge, other)
    row = here if "#" in here else ""
    return Connection(other, relation, title, status, row, path, citation.line, citation.column)


def summarise(knowledge: Knowledge, name: str) -> tuple[str, str]:
    """The title and status of a node or page; the status says so if it is a page, remote or missing."""
    if node := knowledge.catalog.nodes.get(name):
        return node.text if isinstance(node, Row) else node.title, knowledge.catalog.document_of(node).status
    if page := knowledge.snapshot.sources.get(name):
        return page.title, "page"
    return "", "remote" if is_remote(name.partition("#")[0]) else "missing"
