"""What a picture shows of a view. What would not stay legible is folded into boxes that count it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from heapq import nsmallest

from msgspec import Struct

from kbtool.graph.details import CITES
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.relations import ROW_OF
from kbtool.graph.views import ROW_KIND, Outlook, Tie, View, vertex
from kbtool.index.plain import plain
from kbtool.model import Force, Row, Standing
from kbtool.publish.drawing.layers import assign_layers
from kbtool.schema.kinds import CONTESTING, TESTS

MISSING = "missing"
_WORST_FIRST = {standing: rank for rank, standing in enumerate(Standing)}

_MOST_BOXES = 26  # around a focus, folds aside
_MOST_IN_LAYER = 12
_MOST_LAYERS = 7  # on one side of the focus
_MOST_ABREAST = 4  # in a picture that runs down, which then fits a page
_MOST_CROSS_WIRES = 16  # besides the one by which each box is reached
_MOST_IN_RECORD = 160  # boxes, and twice as many wires; a larger record is drawn kind by kind


class Box(Struct, frozen=True, gc=False):
    heading: str
    text: str
    facts: str
    kind: str  # gives the shape; empty for a fold
    mark: str  # a standing, a check's state, `missing`, or empty
    node: str = ""  # the id to link to


class Wire(Struct, gc=False):
    """Joins the boxes `near` and `far`, as seen from the focus."""

    near: str
    far: str
    label: str
    outward: bool  # an arrow points at `far`
    inward: bool
    style: str  # `relation`, `cites` or `contests`


class Scene(Struct):
    title: str
    remarks: list[str]
    focus: str
    boxes: dict[str, Box]
    layers: dict[str, int]
    wires: list[Wire]
    downward: bool = False  # else the layers run to the right


def compose(knowledge: Knowledge, view: View) -> Scene:
    if view.outlook is None:
        return _whole_record(knowledge, view)
    shown = _choose(knowledge, view)
    folds = _folds(view, shown)
    for fold, (owner, side, hidden) in list(folds.items()):
        if len(hidden) == 1:  # it takes no more room than its fold
            shown[hidden[0]] = shown[owner] + side
            del folds[fold]
    boxes = {name: box_of(knowledge, name) for name in shown}
    wires = [
        _wire(before, name, _between(view, before, name)) for name in shown if (before := view.members[name])
    ]
    reached = {frozenset((wire.near, wire.far)) for wire in wires}
    others = [wire for wire in _wires_among(view, shown) if frozenset((wire.near, wire.far)) not in reached]
    layers = dict(shown)
    for fold, (owner, side, hidden) in folds.items():
        boxes[fold] = _counting_box(knowledge, f"{len(hidden):,} more", hidden)
        layers[fold] = shown[owner] + side
        direct = [name for name in hidden if view.members[name] == owner]
        wires.append(_wire(owner, fold, [tie for name in direct for tie in view.ties[owner][name]]))

    remarks = []
    if view.outlook is Outlook.SUPPORT:
        objectors = {wire.far for wire in wires if wire.style == "contests" and not wire.outward}
        others = [wire for wire in others if wire.near not in objectors]  # their grounds are another picture
        others.sort(key=lambda wire: not wire.inward)  # checks and objections matter most
        pairs = [(wire.near, wire.far) for wire in wires]
        # A check lies beside the first claim that it tests, not below the last.
        pairs += [
            (wire.far, wire.near) if wire.inward else (wire.near, wire.far)
            for wire in others[:_MOST_CROSS_WIRES]
        ]
        wires += others[:_MOST_CROSS_WIRES]
        layers = assign_layers(boxes, pairs, _MOST_ABREAST)
        standing, reason = knowledge.standings.of(view.focus), knowledge.standings.reason(view.focus)
        remarks.append(f"{standing.capitalize()}: {reason}." if reason else "It holds.")
        if len(others) > _MOST_CROSS_WIRES:
            remarks.append(f"Not drawn: {len(others) - _MOST_CROSS_WIRES:,} more links among these.")
    else:
        # Neighbours cite each other so often that drawing it all would bury the links of the focus.
        adjacent = [wire for wire in others if abs(layers[wire.near] - layers[wire.far]) == 1]
        wires += [wire for wire in adjacent if wire.style != "cites"][:_MOST_CROSS_WIRES]
    title = f"{view.outlook.capitalize()} of {view.focus}"
    return Scene(title, remarks, view.focus, boxes, layers, wires, view.outlook is Outlook.SUPPORT)


def _choose(knowledge: Knowledge, view: View) -> dict[str, int]:
    """The members to show, each with its layer: negative for those that lead to the focus."""
    standings = knowledge.standings
    causes = set(standings.path(view.focus)[: _MOST_LAYERS + 1])

    def urgency(name: str) -> tuple[bool, bool, bool, int]:
        """In a support, trouble matters most; in a neighbourhood, what is itself most linked."""
        relation, links = view.ties[view.members[name]][name][0].relation, len(view.ties.get(name, ()))
        rank = -links
        if view.outlook is Outlook.SUPPORT:
            standing = standings.of(name) if name in knowledge.catalog.nodes else Standing.RETIRED
            rank = _WORST_FIRST[Standing.CONTESTED if relation in (TESTS, *CONTESTING) else standing]
        return name not in causes, relation == ROW_OF and links < 2, relation == CITES, rank

    children = defaultdict(list)  # a neighbour may be a hub, whose own ties are too many to walk
    for name, parent in view.members.items():
        children[parent].append(name)
    shown = {view.focus: 0}
    level = [view.focus]
    for _ in range(_MOST_LAYERS):
        candidates = defaultdict(list)
        for parent in level:
            for name in children[parent]:
                candidates[shown[parent] + _side(view, shown, parent, name)].append(name)
        level = []
        for layer, names in candidates.items():
            room = min(_MOST_IN_LAYER, _MOST_BOXES - len(shown))
            if len(names) > room:
                # Each parent may need a fold, which takes a place in the layer too.
                parents = len({view.members[name] for name in names})
                kept = {*nsmallest(max(room - parents, room // 2), names, urgency), *causes}
                names = [name for name in names if name in kept]
            shown |= dict.fromkeys(names, layer)
            level += names
    return shown


def _side(view: View, shown: dict[str, int], parent: str, name: str) -> int:
    if view.outlook is Outlook.SUPPORT:
        return 1
    if parent == view.focus:
        return 1 if view.ties[parent][name][0].source == parent else -1
    return 1 if shown[parent] > 0 else -1


def _folds(view: View, shown: dict[str, int]) -> dict[str, tuple[str, int, list[str]]]:
    """Every hidden member is counted once, beside the last box on the way to it."""
    folds: dict[str, tuple[str, int, list[str]]] = {}
    folded: dict[str, list[str]] = {}
    for name, parent in view.members.items():
        if name in shown:
            continue
        if parent in shown:
            side = _side(view, shown, parent, name)
            folded[name] = folds.setdefault(f"{parent} {side}", (parent, side, []))[2]
        else:
            folded[name] = folded[parent]
        folded[name].append(name)
    return folds


def _wires_among(view: View, names: Collection[str]) -> list[Wire]:
    wires: dict[frozenset[str], Wire] = {}
    for name in names:
        neighbours = view.ties.get(name, {})
        for other in (other for other in names if other in neighbours):
            pair = frozenset((name, other))
            if pair not in wires:
                wires[pair] = _wire(name, other, _between(view, name, other))
    return list(wires.values())


def _between(view: View, name: str, other: str) -> list[Tie]:
    return [*view.ties.get(name, {}).get(other, ()), *view.ties.get(other, {}).get(name, ())]


def _wire(near: str, far: str, ties: Sequence[Tie]) -> Wire:
    """One wire for all that joins two boxes. A relation says more than the citations beside it."""
    told = [tie for tie in ties if tie.relation != CITES] or ties
    names = list(dict.fromkeys(tie.relation for tie in told if tie.relation != CITES))
    style = "contests" if any(name in CONTESTING for name in names) else "relation" if names else "cites"
    label = ", ".join(names) if len(names) < 3 else f"{names[0]}, …"
    outward = any(tie.source == near for tie in told)
    return Wire(near, far, label, outward, any(tie.source != near for tie in told), style)


def box_of(knowledge: Knowledge, name: str) -> Box:
    shown = vertex(knowledge, name)
    if not shown.standing:
        return Box(name, "Missing from the record", "", shown.kind, MISSING)
    check, tested = knowledge.evidence.checks.get(name), knowledge.evidence.claims.get(name)
    if check and check.document.force is Force.IN_FORCE:
        facts = check.label + (f" ({check.scope})" if check.scope else "")
        return Box(name, plain(shown.title), facts, shown.kind, shown.evidence, name)
    facts = " · ".join(
        filter(None, [shown.strength or shown.status, shown.standing, tested.label if tested else ""])
    )
    return Box(name, plain(shown.title), facts, shown.kind, shown.standing, name)


def _counting_box(knowledge: Knowledge, heading: str, names: Collection[str], kind: str = "") -> Box:
    nodes, standing_of = knowledge.catalog.nodes, knowledge.standings.of
    standings = Counter(standing_of(name) if name in nodes else MISSING for name in names)
    troubles = [(word, standings[word]) for word in (MISSING, *Standing) if word != Standing.HOLDS]
    text = _tally(troubles) or "All of them hold"
    if kind:
        return Box(heading, text, "", kind, "")
    kinds = Counter(_kind(knowledge, name) for name in names if name in nodes)
    return Box(heading, text, _tally(kinds.most_common()), kind, "")


def _tally(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count:,}\u00a0{word}" for word, count in counts if count)


def _kind(knowledge: Knowledge, name: str) -> str:
    node = knowledge.catalog.nodes[name]
    return ROW_KIND if isinstance(node, Row) else node.kind


def _whole_record(knowledge: Knowledge, view: View) -> Scene:
    edges = list(view.edges())
    stated = [tie for tie in edges if tie.relation != CITES]
    remarks = ["Citations in prose are not drawn."] if 0 < len(stated) < len(edges) else []
    edges = stated or edges
    names = dict.fromkeys(name for tie in edges for name in (tie.source, tie.target))
    if len(names) > _MOST_IN_RECORD or len(edges) > 2 * _MOST_IN_RECORD:
        return _kind_by_kind(knowledge, view, edges, remarks)
    unlinked = [name for name in view.members if name not in names]
    boxes = {name: box_of(knowledge, name) for name in names}
    if len(unlinked) > _MOST_IN_LAYER:
        boxes[""] = _counting_box(knowledge, f"{len(unlinked):,} unlinked", unlinked)
    else:
        boxes |= {name: box_of(knowledge, name) for name in unlinked}
    pairs: dict[frozenset[str], list[Tie]] = defaultdict(list)
    for tie in edges:
        pairs[frozenset((tie.source, tie.target))].append(tie)
    wires = [_wire(ties[0].source, ties[0].target, ties) for ties in pairs.values()]
    layers = assign_layers(boxes, [(wire.near, wire.far) for wire in wires])
    return Scene("The record", remarks, "", boxes, layers, wires)


def _kind_by_kind(knowledge: Knowledge, view: View, edges: list[Tie], remarks: list[str]) -> Scene:
    kinds = {name: _kind(knowledge, name) for name in view.members}
    groups = defaultdict(list)
    for name, kind in kinds.items():
        groups[kind].append(name)
    boxes = {
        kind: _counting_box(knowledge, f"{len(names):,} {kind}", names, kind)
        for kind, names in groups.items()
    }
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for tie in edges:
        counts[kinds[tie.source], kinds[tie.target]][tie.relation] += 1
    wires = []
    for (source, target), relations in sorted(counts.items(), key=lambda pair: -pair[1].total()):
        label = _tally(relations.items()) if len(relations) == 1 else f"{relations.total():,} links"
        if source == target:
            box = boxes[source]
            boxes[source] = Box(box.heading, box.text, f"{label} within", box.kind, "")
        else:
            wires.append(
                Wire(source, target, label, True, False, "cites" if CITES in relations else "relation")
            )
    layers = assign_layers(boxes, [(wire.near, wire.far) for wire in wires], _MOST_ABREAST)
    advice = "It is too large to draw one by one. Name a document to see its part."
    return Scene("The record, kind by kind", [advice, *remarks], "", boxes, layers, wires, downward=True)
