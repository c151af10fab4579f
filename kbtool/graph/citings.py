"""Every citation of one document or row by another file, in prose or in a relation: what `review` stamps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from kbtool.graph.knowledge import Knowledge
from kbtool.model import Citation


class Citings:
    """A citer is a document's code or a page's path. What it cites of its own, or is missing, is left out."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._files = defaultdict(list)
        for path in knowledge.snapshot.sources:
            self._files[knowledge.citer(path)].append(path)
        self._stated = defaultdict(list)
        for edge in knowledge.relations.statements:
            self._stated[edge.source].append(edge)
        self.citers = self._files.keys()

    def cited(self, citer: str) -> set[str]:
        names = {edge.target for edge in self._stated.get(citer, ())}
        for path in self._files.get(citer, ()):
            names.update([target.id for target in self._knowledge.links.targets_in(path)])
        nodes, own_row = self._knowledge.catalog.nodes, f"{citer}#"
        return {name for name in names if name in nodes and name != citer and not name.startswith(own_row)}

    def places(self, citer: str) -> Iterator[tuple[str, str, Citation]]:
        """Each id that it cites, with the file and the place."""
        cited = self.cited(citer)
        for edge in self._stated.get(citer, ()):
            if edge.target in cited:
                yield edge.target, edge.document.path, edge.citation
        for path in self._files.get(citer, ()):
            for link in self._knowledge.links.of_file(path):
                if link.target.id in cited:
                    yield link.target.id, path, link.citation
