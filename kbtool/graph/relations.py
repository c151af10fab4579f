"""The typed edges that front matter states. One exists when either of its ends states it."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from msgspec import Struct

from kbtool.graph.catalog import Catalog
from kbtool.model import Citation, Document, Row
from kbtool.schema.codes import canonical, is_remote
from kbtool.schema.kinds import Relation, Schema

ROW_OF = "row_of"  # from a table row to its document


class Edge(Struct, gc=False):
    """`source` stands in the relation `name` to `target`. Either may be missing from the record."""

    source: str
    name: str
    target: str
    document: Document  # that states it: the source if it does, and else the target
    citation: Citation
    declared: Relation  # the field in which it is stated


class Relations:
    def __init__(self, catalog: Catalog, schema: Schema) -> None:
        self._catalog = catalog
        self._reliance = frozenset(schema.reliance)
        self.statements: list[Edge] = []  # as written: `supports` here is `grounds` in `edges`
        forward: dict[tuple[str, str, str], Edge] = {}
        turned: list[Edge] = []
        for document in catalog.in_order:
            declared = schema.kind(document.kind).relations
            for citation in document.relations:
                target = citation.target + citation.row
                if target not in catalog.nodes:
                    code = catalog.resolve(citation.target) or canonical(citation.target) or citation.target
                    target = catalog.resolve(target) or code + citation.row
                relation = declared[citation.label]
                edge = Edge(document.id, citation.label, target, document, citation, relation)
                self.statements.append(edge)
                if relation.backward:
                    turned.append(Edge(target, relation.converse, document.id, document, citation, relation))
                elif relation.converse != edge.name or (target, edge.name, document.id) not in forward:
                    forward.setdefault((document.id, edge.name, target), edge)
        for edge in turned:
            forward.setdefault((edge.source, edge.name, edge.target), edge)
        self.edges: list[Edge] = list(forward.values())

    @cached_property
    def outgoing(self) -> dict[str, list[Edge]]:
        edges = defaultdict(list)
        for edge in self.edges:
            edges[edge.source].append(edge)
        return dict(edges)

    @cached_property
    def incoming(self) -> dict[str, list[Edge]]:
        edges = defaultdict(list)
        for edge in self.edges:
            edges[edge.target].append(edge)
        return dict(edges)

    def targets(self, source: str, name: str) -> list[str]:
        return [edge.target for edge in self.outgoing.get(source, ()) if edge.name == name]

    def sources(self, target: str, name: str) -> list[str]:
        return [edge.source for edge in self.incoming.get(target, ()) if edge.name == name]

    @cached_property
    def premises(self) -> dict[str, dict[str, str]]:
        """What each document or row relies on directly, with the relation. Remote codes are left out."""
        nodes = self._catalog.nodes
        premises = {name: {node.document: ROW_OF} for name, node in nodes.items() if type(node) is Row}
        for edge in self.edges:
            local = edge.target in nodes or not is_remote(edge.target.partition("#")[0])
            if edge.name in self._reliance and edge.source in nodes and local:
                premises.setdefault(edge.source, {}).setdefault(edge.target, edge.name)
        return premises
