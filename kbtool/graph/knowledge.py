"""All that is known of a record. Each part is worked out when it is first asked for."""

from __future__ import annotations

from functools import cached_property

from kbtool.graph.catalog import Catalog
from kbtool.graph.evidence import Evidence
from kbtool.graph.links import Links
from kbtool.graph.relations import Relations
from kbtool.graph.reliance import tangles
from kbtool.graph.standing import Standings
from kbtool.graph.targets import Targets
from kbtool.index.snapshot import Snapshot
from kbtool.model import Finding, Force, Source
from kbtool.schema.kinds import CONTESTING


class Knowledge:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.root = snapshot.root
        self.schema = snapshot.schema
        self.catalog = Catalog(snapshot.sources, snapshot.schema)

    @cached_property
    def relations(self) -> Relations:
        return Relations(self.catalog, self.schema)

    @cached_property
    def targets(self) -> Targets:
        return Targets(self.snapshot, self.catalog)

    @cached_property
    def links(self) -> Links:
        return Links(self.snapshot, self.catalog, self.targets)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.snapshot, self.catalog, self.relations)

    @cached_property
    def cycles(self) -> list[set[str]]:
        return tangles(self.relations.premises)

    @cached_property
    def standings(self) -> Standings:
        documents = self.catalog.documents
        objections = {
            edge.target: f"is contested by {edge.source} ({edge.name})"
            for edge in reversed(self.relations.edges)
            if edge.name in CONTESTING
            and edge.target in self.catalog.nodes
            and edge.source in documents
            and documents[edge.source].force is Force.IN_FORCE
        }
        states = {name: evidence.state for name, evidence in self.evidence.claims.items()}
        in_cycles = [name for group in self.cycles for name in sorted(group)]
        return Standings(self.catalog.nodes, self.relations.premises, objections, states, in_cycles)

    @cached_property
    def file_findings(self) -> list[Finding]:
        """The faults that parsing found, less the required relations that their other end states."""
        return [
            finding
            for source in self.snapshot.sources.values()
            for finding in source.findings
            if not self._is_stated_elsewhere(source, finding)
        ]

    def faulty_files(self) -> set[str]:
        """The files that may not have been read as their authors meant."""
        shadowed = {d.path for d in self.catalog.in_order if self.catalog.documents[d.id] is not d}
        return shadowed | {finding.path for finding in (*self.schema.findings, *self.file_findings)}

    def citer(self, path: str) -> str:
        """The code of the document at `path`; for a page, its path."""
        document = self.snapshot.sources[path].document
        return document.id if document else path

    def _is_stated_elsewhere(self, source: Source, finding: Finding) -> bool:
        if finding.rule != "invalid-field" or source.document is None:
            return False
        code, name = source.document.id, finding.subject
        relation = self.schema.kind(source.document.kind).relations.get(name)
        if relation is None or not relation.converse:
            return False
        return bool(self.relations.targets(code, name) or self.relations.sources(code, relation.converse))
