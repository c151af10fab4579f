"""How two documents or rows are linked."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise

from msgspec import Struct

from kbtool.graph.arcs import Arc, citation_arcs, cited_by, stated_arcs
from kbtool.graph.details import CITES, summarise
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.relations import ROW_OF
from kbtool.graph.reliance import Adjacency, reach, trail
from kbtool.model import Node


class Hop(Struct):
    """A node on a path, and how it is joined to the one before it."""

    id: str
    title: str
    relation: str
    forward: bool  # whether the node before it is the source of the relation
    path: str
    line: int


def find_path(knowledge: Knowledge, start: Node, end: Node) -> list[Hop]:
    """A shortest chain of reliance if there is one, else of any relations and citations. Empty if none."""
    stated = list(stated_arcs(knowledge))
    reliance = [arc for arc in stated if arc.relation in (ROW_OF, *knowledge.schema.reliance)]
    premises = knowledge.relations.premises
    if names := _shortest(premises, start.id, end.id) or _shortest(premises, end.id, start.id)[::-1]:
        return _hops(knowledge, names, reliance)
    names = _shortest(_neighbours(knowledge, stated), start.id, end.id)
    on_path = set(names)
    citers = [document for document in knowledge.catalog.in_order if document.id in on_path]
    return _hops(
        knowledge, names, stated + [arc for citer in citers for arc in citation_arcs(knowledge, citer)]
    )


def _neighbours(knowledge: Knowledge, stated: list[Arc]) -> Adjacency:
    neighbours = defaultdict(list)
    for arc in stated:
        neighbours[arc.source].append(arc.target)
        neighbours[arc.target].append(arc.source)
    for document in knowledge.catalog.in_order:
        cited = cited_by(knowledge, document)
        neighbours[document.id] += cited
        for name in cited:
            neighbours[name].append(document.id)
    return neighbours


def _shortest(adjacency: Adjacency, start: str, end: str) -> list[str]:
    before = reach([start], adjacency, until=end)
    return trail(before, end)[::-1] if end in before else []


def _hops(knowledge: Knowledge, names: list[str], among: list[Arc]) -> list[Hop]:
    if not names:
        return []
    on_path = set(names)
    # Relations come before citations, and the first arc between two nodes is the one to tell.
    joins = {(arc.source, arc.target): arc for arc in reversed(among) if arc.source in on_path}
    first = knowledge.catalog.nodes[names[0]]
    path = knowledge.catalog.document_of(first).path
    hops = [Hop(first.id, summarise(knowledge, first.id)[0], "", True, path, first.line)]
    for here, there in pairwise(names):
        either = filter(None, [joins.get((here, there)), joins.get((there, here))])
        arc = min(either, key=lambda arc: arc.relation == CITES)
        hops.append(
            Hop(there, summarise(knowledge, there)[0], arc.relation, arc.source == here, arc.path, arc.line)
        )
    return hops
