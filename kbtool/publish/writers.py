"""A graph in the languages of other tools, line by line. Unlike the picture, these fold nothing."""

from __future__ import annotations

import html
import re
import textwrap
from collections.abc import Iterator
from functools import cache

from msgspec import structs

from kbtool.graph.details import CITES
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.views import Vertex, View, vertex
from kbtool.publish.drawing.scene import Box, box_of
from kbtool.publish.drawing.symbols import MARKS, shapes_of
from kbtool.publish.markup import one_line
from kbtool.publish.tabular import json_lines

# The nearest that Graphviz and Mermaid have to the picture's shapes.
_SHAPES = {
    "book": ("box3d", "[[", "]]"),
    "sheet": ("note", ">", "]"),
    "hexagon": ("hexagon", "{{", "}}"),
    "rounded": ("box", "(", ")"),
    "plain": ("box", "[", "]"),
    "slanted": ("parallelogram", "[/", "/]"),
}
_OTHER_SHAPE = ("octagon", "([", "])")


def as_dot(knowledge: Knowledge, view: View) -> Iterator[str]:
    shapes, quoted = shapes_of(knowledge.catalog.kinds), cache(_in_dot)
    yield "digraph record {\n"
    yield '  node [fontname="Helvetica", fontsize=11];\n'
    yield '  edge [fontname="Helvetica", fontsize=10];\n'
    for name in view.members:
        box = box_of(knowledge, name)
        shape, colour = shapes.get(box.kind, ""), MARKS[box.mark].colour
        label = "\\n".join(_in_dot(line).replace("&", "&amp;") for line in _label(box))
        yield (
            f'  "{quoted(name)}" [label="{label}", shape={_SHAPES.get(shape, _OTHER_SHAPE)[0]},'
            f' style="filled{",rounded" * (shape == "rounded")}", color="{colour}", fillcolor="{colour}18",'
            f" penwidth={3 if name == view.focus else 1}];\n"
        )
    for tie in view.edges():
        style = ", style=dotted" * (tie.relation == CITES)
        yield f'  "{quoted(tie.source)}" -> "{quoted(tie.target)}" [label="{quoted(tie.relation)}"{style}];\n'
    yield "}\n"


def _in_dot(text: str) -> str:
    return one_line(text).replace("\\", "\\\\").replace('"', '\\"')


def as_mermaid(knowledge: Knowledge, view: View) -> Iterator[str]:
    shapes, quoted = shapes_of(knowledge.catalog.kinds), cache(_in_mermaid)
    ids = {name: f"n{number}" for number, name in enumerate(view.members)}  # a code may hold `#` or `--`
    colours = {}
    yield "flowchart TD\n"
    for name in ids:
        box = box_of(knowledge, name)
        colours[box.mark] = MARKS[box.mark].colour
        _, opening, closing = _SHAPES.get(shapes.get(box.kind, ""), _OTHER_SHAPE)
        label = "<br>".join(map(_in_mermaid, _label(box)))
        yield f'  {ids[name]}{opening}"{label}"{closing}:::is_{box.mark}\n'
    for tie in view.edges():
        arrow = "-.->" if tie.relation == CITES else "-->"
        yield f'  {ids[tie.source]} {arrow}|"{quoted(tie.relation)}"| {ids[tie.target]}\n'
    for mark, colour in colours.items():
        yield f"  classDef is_{mark} stroke:{colour},fill:{colour}18\n"


def _in_mermaid(text: str) -> str:
    """Even in quotes Mermaid reads HTML, Markdown, maths and its own statements. Entity codes are safe."""
    unsafe = r"""[!-&*+/:->@\[-^`{-~]|(?<![^\W_])_|_(?![^\W_])|^-|(?<=\d)[.)](?= )|(?<=direction) """
    return re.sub(unsafe, lambda match: f"#{ord(match[0])};", one_line(text))


def _label(box: Box) -> list[str]:
    lines = textwrap.wrap(one_line(box.text), 36, max_lines=3, placeholder=" …")
    return [box.heading, *lines, *filter(None, [box.facts])]


def as_graphml(knowledge: Knowledge, view: View) -> Iterator[str]:
    """networkx's writer needs 400 MB for a record of 4,000 documents."""
    node_keys = ["label", *Vertex.__struct_fields__[1:]]  # Gephi and yEd show `label`
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for tag, keys in (("node", node_keys), ("edge", ["relation", "count"])):
        for key in keys:
            kind = "long" if key in ("line", "count") else "string"
            yield f'<key id="{key}" for="{tag}" attr.name="{key}" attr.type="{kind}"/>\n'
    yield '<graph edgedefault="directed">\n'
    quoted = cache(_in_xml)
    data = "".join(f'<data key="{key}">{{}}</data>' for key in node_keys).format
    for name in view.members:
        values = map(quoted, structs.astuple(vertex(knowledge, name)))
        yield f'<node id="{quoted(name)}">{data(*values)}</node>\n'
    for number, tie in enumerate(view.edges()):
        yield (
            f'<edge id="e{number}" source="{quoted(tie.source)}" target="{quoted(tie.target)}">'
            f'<data key="relation">{quoted(tie.relation)}</data><data key="count">{tie.count}</data></edge>\n'
        )
    yield "</graph>\n</graphml>\n"


def _in_xml(value: str | int) -> str:
    return html.escape(one_line(str(value)))


def as_json(knowledge: Knowledge, view: View) -> Iterator[str]:
    """In the node-link form that `networkx.node_link_graph` reads."""
    yield '{"directed": true, "multigraph": true,\n"nodes": '
    yield from map(bytes.decode, json_lines(vertex(knowledge, name) for name in view.members))
    yield ',"edges": '
    yield from map(bytes.decode, json_lines(view.edges()))
    yield "}\n"
