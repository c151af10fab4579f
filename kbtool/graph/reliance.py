"""Walks over "relies on". None recurses or lists paths, so depth and lattices cost nothing extra."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

Adjacency = Mapping[str, Collection[str]]


def reverse(premises: Adjacency) -> dict[str, list[str]]:
    dependents = defaultdict(list)
    for name, targets in premises.items():
        for target in targets:
            dependents[target].append(name)
    return dict(dependents)


def reach(starts: Iterable[str], adjacency: Adjacency, until: str = "") -> dict[str, str]:
    """All that can be reached, nearest first, each with the node before it ("" for a start)."""
    before = dict.fromkeys(starts, "")
    queue = list(before)
    for name in queue:
        if until in before:
            break
        for following in adjacency.get(name, ()):
            if following not in before:
                before[following] = name
                queue.append(following)
    return before


def trail(before: Mapping[str, str], name: str) -> list[str]:
    """The path that `reach` found, from `name` back to its start."""
    path = [name]
    while name := before.get(name, ""):
        path.append(name)
    return path


def tangles(premises: Adjacency) -> list[set[str]]:
    """The largest groups in which every member relies, at some depth, on itself and the others."""
    relied_on = {target for targets in premises.values() for target in targets}
    inner = {name: targets for name, targets in premises.items() if name in relied_on}
    try:
        TopologicalSorter(inner).prepare()
    except CycleError:
        import networkx  # a tenth of a second, which a record without cycles need not pay

        graph = networkx.DiGraph((name, target) for name, targets in inner.items() for target in targets)
        groups = networkx.strongly_connected_components(graph)
        return [group for group in groups if any(graph.has_edge(min(group), other) for other in group)]
    return []


def ring(start: str, group: set[str], premises: Adjacency) -> list[str]:
    """A shortest way from `start` round to itself within its tangle."""
    within = {name: [target for target in premises[name] if target in group] for name in group}
    before = reach([start], within)
    last = next(name for name in before if start in within[name])
    return [*reversed(trail(before, last)), start]


def count_dependents(names: Collection[str], dependents: Adjacency) -> dict[str, int]:
    """How many nodes rely, at any depth, on each of `names`."""
    involved = reach([name for name in names if name in dependents], dependents)
    counts = dict.fromkeys(names, 0)
    if not involved:
        return counts
    import networkx

    graph = networkx.DiGraph((name, other) for name in involved for other in dependents.get(name, ()))
    groups = networkx.condensation(graph)
    bits = {name: index for index, name in enumerate(involved)}
    covered: dict[int, int] = {}  # each group's members and dependents, as a set of bits
    for group in reversed(list(networkx.topological_sort(groups))):
        members = groups.nodes[group]["members"]
        covered[group] = sum(1 << bits[name] for name in members)
        for dependent in groups.successors(group):
            covered[group] |= covered[dependent]
        counts |= {name: covered[group].bit_count() - 1 for name in members if name in counts}
    return counts
