"""The citations in each file's prose, with what they lead to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat

from msgspec import Struct

from kbtool.graph.catalog import Catalog
from kbtool.graph.targets import Fault, Target, Targets
from kbtool.index.snapshot import Snapshot
from kbtool.model import Citation, Form

_LOOKING_BACK = (Form.LABEL, Form.GRADED_ROW)
_NOTHING = Target()  # of what only looks like a citation, such as GPT-4


class Link(Struct, gc=False):
    path: str  # of the citing file
    citation: Citation
    target: Target


class _Resolved(Struct, gc=False):
    targets: list[Target]  # one for each of a file's citations
    intricate: list[Link]


class _Before(Struct):
    """What was cited before a place in a file, which a label and `(C3, strong)` depend on."""

    count: int = 0  # of the citations looked at
    link: Link | None = None
    note: Target | None = None  # the last one other than the file's own document


class Links:
    def __init__(self, snapshot: Snapshot, catalog: Catalog, targets: Targets) -> None:
        self._snapshot = snapshot
        self._catalog = catalog
        self._targets = targets
        self._by_file: dict[str, _Resolved] = {}

    def of_file(self, path: str) -> list[Link]:
        """One file's citations in prose, in reading order."""
        pairs = zip(self._snapshot.prose[path].citations, self.targets_in(path), strict=True)
        return [Link(path, citation, target) for citation, target in pairs if target is not _NOTHING]

    def targets_in(self, path: str) -> list[Target]:
        """What a file cites, without the places and so far sooner. Some may be empty."""
        return self._resolved(path).targets

    def to(self, codes: set[str], paths: Iterable[str]) -> Iterator[Link]:
        """The citations in these files of these documents, and of their rows and headings."""
        for path in paths if codes else ():
            targets = self.targets_in(path)
            if found := [index for index, target in enumerate(targets) if target.document in codes]:
                skim = self._snapshot.prose.skim(path)
                yield from [Link(path, skim.citation(index), targets[index]) for index in found]

    @cached_property
    def intricate(self) -> list[Link]:
        """All but the citations that are a document's very code, or its path under no other code."""
        return [link for path in self._snapshot.sources for link in self._resolved(path).intricate]

    @cached_property
    def faulty(self) -> list[Link]:
        return [link for link in self.intricate if link.target.fault]

    def _resolved(self, path: str) -> _Resolved:
        if path not in self._by_file:
            self._by_file[path] = self._resolve(path)
        return self._by_file[path]

    def _resolve(self, path: str) -> _Resolved:
        skim = self._snapshot.prose.skim(path)
        targets = list(map(self._targets.by_key.get, skim.keys, repeat(_NOTHING)))
        intricate, before = [], _Before()
        for index in [index for index, target in enumerate(targets) if target is _NOTHING]:
            citation = skim.citation(index)
            if citation.form in _LOOKING_BACK:
                earlier = [(skim.citation(at), targets[at]) for at in range(before.count, index)]
                self._note_earlier(path, before, earlier)
                before.count = index
            if target := self._target(path, citation, before):
                targets[index] = target
                intricate.append(Link(path, citation, target))
        return _Resolved(targets, intricate)

    def _note_earlier(self, path: str, before: _Before, earlier: Iterable[tuple[Citation, Target]]) -> None:
        own = self._snapshot.sources[path].document
        for citation, target in earlier:
            if target is not _NOTHING:
                before.link = Link(path, citation, target)
                if not (own and own.id == target.document) and self._targets.is_note(target):
                    before.note = target

    def _target(self, path: str, citation: Citation, before: _Before) -> Target | None:
        form = citation.form
        if form is Form.CODE:
            return self._targets.code(citation.target, citation.row)
        if form in (Form.LINK, Form.REFERENCE):
            return self._link_target(path, citation)
        if form is Form.DEFINITION:
            return None  # each use of it is the citation
        if form is Form.UNDEFINED:
            named = self._targets.code(citation.label) or Target()
            return Target(named.id, named.document, fault=Fault.NO_DEFINITION)
        if form is Form.GRADED_ROW:
            return self._graded_row(path, citation, before)
        target = self._targets.code(citation.target, citation.row)
        if target is None or (form is Form.SPAN and target.fault):
            return None
        if form is Form.LABEL and before.link:
            link = before.link.target
            if target.id.partition("#")[0] == link.id.partition("#")[0] or (link.fault and target.fault):
                return None
        return target

    def _link_target(self, path: str, citation: Citation) -> Target:
        target = self._targets.destination(path, citation.target)
        if not target.id and not target.fault and (named := self._targets.code(citation.label, citation.row)):
            # A link into an assembled page, which only its label ties to a document.
            return Target(named.id, named.document, target.path, target.fragment, remote=named.remote)
        if citation.row and target.document and not target.fault and not target.fragment:
            return self._targets.within(target, citation.row)
        return target

    def _graded_row(self, path: str, citation: Citation, before: _Before) -> Target | None:
        """`(C3, strong)` is the document's own row, else the row of the last note cited before it."""
        own, row, last = self._snapshot.sources[path].document, citation.row, before.link
        # "NOTE-001 (C1, strong)" names its note outright.
        follows_note = last and _adjoins(last.citation, citation) and self._targets.is_note(last.target)
        if own and self._catalog.resolve(f"{own.id}#{row}") and not follows_note:
            return self._targets.code(own.id, row)
        if before.note:
            return self._targets.code(before.note.document, row) if before.note.document else None
        return self._targets.code(own.id, row) if own and own.rows else None


def _adjoins(first: Citation, second: Citation) -> bool:
    return first.line == second.line and 0 <= second.column - first.column - first.width <= 1
