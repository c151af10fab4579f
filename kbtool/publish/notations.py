"""A view of the graph, or all of it, in the notation that was asked for."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from itertools import groupby, islice
from operator import attrgetter
from pathlib import PurePath

from kbtool.graph.arcs import arcs
from kbtool.graph.details import CITES
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.views import Tie, View, select_view
from kbtool.model import KbtoolError
from kbtool.publish.destination import Destination
from kbtool.publish.picture import view_svg
from kbtool.publish.writers import Graph, as_dot, as_graphml, as_json, as_mermaid

_LINES_AT_ONCE = 1_000


class Notation(StrEnum):
    SVG = "svg"
    DOT = "dot"
    MERMAID = "mermaid"
    GRAPHML = "graphml"
    JSON = "json"


_WRITERS = {
    Notation.DOT: as_dot,
    Notation.MERMAID: as_mermaid,
    Notation.GRAPHML: as_graphml,
    Notation.JSON: as_json,
}


def publish(
    knowledge: Knowledge, view: View, notation: Notation | None, file: str | os.PathLike[str] | None
) -> str:
    """The view's text, which is written to any `file` as well. Its name may stand for the notation."""
    destination = None if file is None else Destination(knowledge, file)
    notation = notation or _notation_of(file)
    if notation is Notation.SVG:
        text = view_svg(knowledge, view)
    else:
        text = "".join(_WRITERS[notation](knowledge, _graph_of(knowledge, view)))
    if destination:
        destination.write(text.encode())
    return text


def stream_record(knowledge: Knowledge, notation: Notation | None, file: str | None) -> None:
    """Write the whole record to `file` or to standard output, holding neither its edges nor its text."""
    destination = None if file is None else Destination(knowledge, file)
    notation = notation or _notation_of(file)
    if notation is Notation.SVG:
        lines = iter([view_svg(knowledge, select_view(knowledge, None))])
    else:
        lines = _WRITERS[notation](knowledge, Graph(knowledge.catalog.nodes, _all_edges(knowledge)))
    chunks = iter(lambda: "".join(islice(lines, _LINES_AT_ONCE)), "")
    if destination:
        destination.write(map(str.encode, chunks))
    else:
        sys.stdout.writelines(chunks)


def _graph_of(knowledge: Knowledge, view: View) -> Graph:
    if view.outlook:
        return Graph(view.members, view.edges(), view.focus)
    # In the order in which they would be streamed.
    chosen = {tie.relation for others in view.ties.values() for ties in others.values() for tie in ties}
    edges = _all_edges(knowledge, citations=CITES in chosen)
    return Graph(view.members, (tie for tie in edges if tie.relation in chosen))


def _all_edges(knowledge: Knowledge, *, citations: bool = True) -> Iterator[Tie]:
    """A document's citations come together, so they can be counted as they pass."""
    found = arcs(knowledge, citations=citations)
    for (source, relation), group in groupby(found, attrgetter("source", "relation")):
        for target, count in Counter(map(attrgetter("target"), group)).items():
            yield Tie(source, relation, target, count)


def _notation_of(file: str | os.PathLike[str] | None) -> Notation:
    if file is None:
        return Notation.SVG
    suffix = PurePath(file).suffix.lower().removeprefix(".")
    suffix = {"gv": "dot", "mmd": "mermaid"}.get(suffix, suffix)
    if suffix not in list(Notation):
        raise KbtoolError(
            f"The name {file} does not say which format to write. Add --format {'|'.join(Notation)}."
        )
    return Notation(suffix)
