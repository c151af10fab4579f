"""Parts of the graph to look at: a claim's support, a document's neighbourhood, or the whole record."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from weakref import WeakKeyDictionary

from msgspec import Struct

from kbtool.graph.arcs import cited_by, stated_arcs
from kbtool.graph.details import CITES, summarise
from kbtool.graph.documents import known_spellings
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.relations import ROW_OF
from kbtool.graph.reliance import Adjacency
from kbtool.model import Document, Force, KbtoolError, Node, Row
from kbtool.model.check import State
from kbtool.schema.codes import kind_of
from kbtool.schema.kinds import CONTESTING, TESTS

ROW_KIND = "row"


class Outlook(StrEnum):
    SUPPORT = "support"
    NEIGHBOURHOOD = "neighbourhood"


class Vertex(Struct, frozen=True, gc=False):
    """A document or row. What does not apply to it is empty, and one that is missing has that status."""

    id: str
    kind: str
    title: str
    status: str
    strength: str = ""
    standing: str = ""
    evidence: str = ""  # for a check, its state
    scope: str = ""
    path: str = ""
    line: int = 0


class Tie(Struct, frozen=True, gc=False):
    source: str
    relation: str
    target: str
    count: int = 1  # how often the source cites the target


Ties = Mapping[str, Mapping[str, Sequence[Tie]]]  # from a node, to a neighbour, to what joins the two


class View(Struct, frozen=True):
    outlook: Outlook | None  # None for the whole record
    focus: str
    members: dict[str, str]  # each with the member through which it was reached, which comes before it
    ties: Ties  # may lead beyond the members

    def edges(self) -> Iterator[Tie]:
        """Each tie among the members once, though both of its ends may hold it."""
        return (
            tie
            for name in self.members
            for other, ties in self.ties.get(name, {}).items()
            if other in self.members
            for tie in ties
            if tie.source == name or tie not in self.ties.get(other, {}).get(name, ())
        )


class _WholeRecord(View, frozen=True):
    """It holds no ties, since a large record has a million: they are made as they are written."""

    every_tie: Callable[[], Iterator[Tie]]

    def edges(self) -> Iterator[Tie]:
        return self.every_tie()


def select_view(
    knowledge: Knowledge,
    node: Node | None,
    outlook: Outlook | None = None,
    depth: int | None = None,
    relations: Sequence[str] = (),
) -> View:
    """Unless told otherwise, a claim's support, and the neighbourhood of anything else."""
    chosen = _relation_names(knowledge, relations)
    if node is None:
        if outlook or depth is not None:
            raise KbtoolError("--depth and --view count from a document or row. Name one.")
        members = dict.fromkeys(knowledge.catalog.nodes, "")
        return _WholeRecord(None, "", members, {}, partial(_ties, knowledge, chosen))
    if outlook is Outlook.SUPPORT or (outlook is None and node.grade and not chosen):
        return support_view(knowledge, node, depth, chosen)
    return neighbourhood_view(knowledge, node, 1 if depth is None else depth, chosen)


def support_view(
    knowledge: Knowledge, node: Node, depth: int | None = None, relations: frozenset[str] = frozenset()
) -> View:
    """What `node` relies on, with the checks of all that and the objections to it."""
    ties = _remembered(knowledge, _support_ties, relations)
    premises = _remembered(knowledge, _premise_ties, relations)
    members = {node.id: ""}
    levels = list(_levels(members, premises, depth))
    # What tests or contests a premise is shown, but is no premise, so the walk ends there.
    for level in levels:
        for name in level:
            for other in ties.get(name, ()):
                members.setdefault(other, name)
    return View(Outlook.SUPPORT, node.id, members, ties)


def neighbourhood_view(
    knowledge: Knowledge, node: Node, depth: int = 1, relations: frozenset[str] = frozenset()
) -> View:
    """All within `depth` links of `node`, either way. A link to one of its rows is a link to it."""
    ties = _remembered(knowledge, _ties_both_ways, relations)
    members = {node.id: ""}
    rows = [row for row in node.rows if row.id in ties] if isinstance(node, Document) and depth else []
    if relations and ROW_OF not in relations and rows:
        ties = {**ties, **_with_rows(node, rows, ties)}
    members |= {row.id: node.id for row in rows}
    for _ in _levels(members, ties, depth):
        pass
    return View(Outlook.NEIGHBOURHOOD, node.id, members, ties)


def vertex(knowledge: Knowledge, name: str) -> Vertex:
    title, status = summarise(knowledge, name)
    node = knowledge.catalog.nodes.get(name)
    if node is None:
        return Vertex(name, ROW_KIND if "#" in name else kind_of(name), title, status)
    evidence, scope = State.UNTESTED.value if node.grade else "", ""
    if tested := knowledge.evidence.checks.get(name) or knowledge.evidence.claims.get(name):
        evidence, scope = tested.state.value, tested.scope
    return Vertex(
        name,
        ROW_KIND if isinstance(node, Row) else node.kind,
        title,
        status,
        node.grade.strength.value if node.grade else "",
        knowledge.standings.of(name).value,
        evidence,
        scope,
        knowledge.catalog.document_of(node).path,
        node.line,
    )


def _levels(members: dict[str, str], adjacency: Adjacency, depth: int | None) -> Iterator[list[str]]:
    """Adds to `members` all within `depth` steps of them, and yields each level that it steps from."""
    level, steps = list(members), 0
    while level and steps != depth:
        yield level
        following = []
        for name in level:
            for other in adjacency.get(name, ()):
                if other not in members:
                    members[other] = name
                    following.append(other)
        level, steps = following, steps + 1


def _with_rows(document: Node, rows: Iterable[Row], ties: Ties) -> Ties:
    joined = {row.id: [Tie(row.id, ROW_OF, document.id)] for row in rows}
    return {document.id: {**ties.get(document.id, {}), **joined}}


def _relation_names(knowledge: Knowledge, given: Sequence[str]) -> frozenset[str]:
    """Edges go by their forward names, so `supports` selects those of `grounds`."""
    if not given:
        return frozenset()
    forward = {CITES: CITES, ROW_OF: ROW_OF} | {
        name: relation.converse if relation.backward else name
        for kind in (knowledge.schema.unnamed, *knowledge.schema.kinds.values())
        for name, relation in kind.relations.items()
    }
    return frozenset(forward[name] for name in known_spellings("relation", given, forward))


_Builder = Callable[[Knowledge, Collection[str]], Ties]
# A website draws thousands of views of one record.
_BUILT: WeakKeyDictionary[Knowledge, dict[tuple[_Builder, frozenset[str]], Ties]] = WeakKeyDictionary()


def _remembered(knowledge: Knowledge, build: _Builder, relations: frozenset[str]) -> Ties:
    built = _BUILT.setdefault(knowledge, {})
    if (build, relations) not in built:
        built[build, relations] = build(knowledge, relations)
    return built[build, relations]


def _ties(knowledge: Knowledge, relations: Collection[str]) -> Iterator[Tie]:
    for arc in stated_arcs(knowledge):
        if not relations or arc.relation in relations:
            yield Tie(arc.source, arc.relation, arc.target)
    if relations and CITES not in relations:
        return
    for code, files in groupby(knowledge.catalog.in_order, attrgetter("id")):
        counts = Counter(chain.from_iterable(cited_by(knowledge, document) for document in files))
        yield from (Tie(code, CITES, target, count) for target, count in counts.items())


def _ties_both_ways(knowledge: Knowledge, relations: Collection[str]) -> Ties:
    ties: dict[str, dict[str, list[Tie]]] = defaultdict(dict)
    for tie in _ties(knowledge, relations):
        shared = ties[tie.target][tie.source] = ties[tie.source].setdefault(tie.target, [])
        shared.append(tie)
    return dict(ties)


def _premise_ties(knowledge: Knowledge, relations: Collection[str]) -> Ties:
    return {
        name: {
            premise: [Tie(name, relation, premise)]
            for premise, relation in premises.items()
            if not relations or relation in relations
        }
        for name, premises in knowledge.relations.premises.items()
    }


def _support_ties(knowledge: Knowledge, relations: Collection[str]) -> Ties:
    premises = _remembered(knowledge, _premise_ties, frozenset(relations))
    ties = {name: dict(below) for name, below in premises.items()}
    documents = knowledge.catalog.documents
    for edge in knowledge.relations.edges:
        bears = edge.name in (TESTS, *CONTESTING) and (not relations or edge.name in relations)
        if bears and edge.source in documents and documents[edge.source].force is Force.IN_FORCE:
            below = ties.setdefault(edge.target, {})
            below[edge.source] = [*below.get(edge.source, ()), Tie(edge.source, edge.name, edge.target)]
    return ties
