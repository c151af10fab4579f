"""A view of the graph, or all of it, in the notation that was asked for."""

from __future__ import annotations

import os
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from pathlib import PurePath

from kbtool.graph.knowledge import Knowledge
from kbtool.graph.views import View
from kbtool.model import KbtoolError
from kbtool.publish.destination import Destination
from kbtool.publish.picture import view_svg
from kbtool.publish.writers import as_dot, as_graphml, as_json, as_mermaid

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
    text = "".join(in_pieces(knowledge, view, notation or _notation_of(file)))
    if destination:
        destination.write(text.encode())
    return text


def write_view(knowledge: Knowledge, view: View, notation: Notation | None, file: str) -> None:
    """As `publish`, but without ever holding the whole text."""
    destination = Destination(knowledge, file)
    destination.write(map(str.encode, in_pieces(knowledge, view, notation or _notation_of(file))))


def in_pieces(knowledge: Knowledge, view: View, notation: Notation) -> Iterator[str]:
    if notation is Notation.SVG:
        return iter([view_svg(knowledge, view)])
    lines = _WRITERS[notation](knowledge, view)
    return iter(lambda: "".join(islice(lines, _LINES_AT_ONCE)), "")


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
