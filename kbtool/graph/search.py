"""Searching documents and pages: filters, the place of a typed code, and what to show of each hit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing

from msgspec import Struct

from kbtool.graph.claims import ClaimFilter, select_claims
from kbtool.graph.documents import DocumentFilter
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.snippets import Snippet, snippet_of
from kbtool.index.fts import require_fts5
from kbtool.index.marking import Marked, Marker
from kbtool.index.passages import Passage, claims_of
from kbtool.index.query import fts_query
from kbtool.index.search import TextIndex, consult
from kbtool.index.snapshot import Progress
from kbtool.model import Node, Row

PAGE = "page"


class Hit(Struct):
    code: str  # for a page, its path
    kind: str  # `page` for a page
    title: str
    status: str
    path: str
    line: int
    snippet: str
    highlights: list[tuple[int, int]]  # where the words that match start and end in the snippet
    claims: list[str]  # those of its claims that match on their own


class Hits(list[Hit]):
    """The best hits, and the `total` number that there are."""

    def __init__(self, hits: Iterable[Hit], total: int) -> None:
        super().__init__(hits)
        self.total = total


def search(
    knowledge: Knowledge, text: str, wanted: ClaimFilter, limit: int | None, progress: Progress | None = None
) -> Hits:
    """With a filter on strength, standing or evidence, only the claims that pass it are searched."""
    require_fts5()
    sources = knowledge.snapshot.sources
    paths = _paths(knowledge, wanted)
    claims = None
    if wanted.strength or wanted.min_strength or wanted.standing or wanted.evidence:
        claims = {claim.id for claim in select_claims(knowledge, wanted)}
    query = fts_query(text, knowledge.catalog.resolve)
    if query is None:
        return Hits([], 0)
    named = _named(knowledge, text)
    if named and claims is not None and named.id not in claims:
        named = None
    named_path = knowledge.catalog.document_of(named).path if named else ""

    def ask(index: TextIndex) -> Hits:
        ranked = index.ranked(query)
        matching: dict[str, list[tuple[int, Node]]] = defaultdict(list)
        for path, place in ranked:
            if place and path in paths:
                claim = claims_of(sources[path].document)[place - 1]
                if claims is None or claim.id in claims:
                    matching[path].append((place, claim))
        wholes = dict.fromkeys(path for path, place in ranked if not place and path in paths)
        found = list(dict.fromkeys([*{named_path} & paths, *(wholes if claims is None else matching)]))
        hits = []
        for path in found[:limit]:
            places = matching.get(path, [])
            own = [claim for _, claim in places]
            if named and path == named_path and (isinstance(named, Row) or path not in wholes):
                snippet, line, own = snippet_of(Marked(named.text, [])), named.line, [named]
            elif own and (claims is not None or own[0].text != sources[path].title):
                snippet, line = snippet_of(marker.mark(index.passage(path, places[0][0]).claims)), own[0].line
            else:
                snippet, line = _best_snippet(index.passage(path, 0), marker)
            hits.append(_hit(knowledge, path, line, snippet, own))
        return Hits(hits, len(found))

    with closing(Marker(query)) as marker:
        return consult(knowledge.snapshot, ask, progress)


def _paths(knowledge: Knowledge, wanted: ClaimFilter) -> set[str]:
    sources = knowledge.snapshot.sources
    if not (wanted.kind or wanted.status or wanted.tag):
        return set(sources)
    kinds = [kind for kind in wanted.kind if kind.lower() != PAGE]
    paths = set()
    if kinds or not wanted.kind:
        paths = {each.path for each in DocumentFilter(kinds, wanted.status, wanted.tag).apply(knowledge)}
    if len(kinds) < len(wanted.kind) and not (wanted.status or wanted.tag):
        paths |= {path for path, source in sources.items() if source.document is None}
    return paths


def _named(knowledge: Knowledge, text: str) -> Node | None:
    """The document or row that the text names: `lit-7`, `NOTE-3#C1` or `NOTE-3 C1`."""
    found = knowledge.catalog.resolve("#".join(text.split()))
    return knowledge.catalog.nodes[found] if found else None


def _best_snippet(passage: Passage, marker: Marker) -> tuple[Snippet, int]:
    """The title is shown anyway, so it serves only where nothing else matches."""
    snippets = {
        name: snippet_of(marker.mark(getattr(passage, name))) for name in ("body", "summary", "claims")
    }
    if not any(snippet.variety for snippet in snippets.values()):
        snippets["title"] = snippet_of(marker.mark(passage.title))
    best = max(snippets, key=lambda name: (snippets[name].variety, bool(snippets[name].text)))
    return snippets[best], snippets[best].line if best == "body" else 1


def _hit(knowledge: Knowledge, path: str, line: int, snippet: Snippet, claims: list[Node]) -> Hit:
    source = knowledge.snapshot.sources[path]
    kind, status = (source.document.kind, source.document.status) if source.document else (PAGE, "")
    ids = [claim.id for claim in claims]
    return Hit(
        knowledge.citer(path), kind, source.title, status, path, line, snippet.text, snippet.highlights, ids
    )
