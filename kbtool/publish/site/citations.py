"""Citations as links. What a citation means is for `Links` to say; this only gives it an address."""

from __future__ import annotations

import re
from collections.abc import Iterable
from html import escape
from typing import NamedTuple
from urllib.parse import quote

from kbtool.graph.knowledge import Knowledge
from kbtool.graph.links import Link
from kbtool.graph.targets import Fault, Target
from kbtool.index.plain import plain
from kbtool.model import Citation, Form, Standing
from kbtool.parse.text import Text
from kbtool.publish.site.addresses import Addresses
from kbtool.publish.site.attachments import Attachments, Sort
from kbtool.publish.site.pieces import Pieces

_TIP_LENGTH = 160
_DEFINITION = re.compile(r"\[([^\[\]]++)\]:")


class Tags(NamedTuple):
    """What goes around a citation's words."""

    opening: str
    closing: str


def unlinked(sort: str, reason: str) -> Tags:
    return Tags(f'<span class="{sort}" title="{escape(reason)}">', "</span>")


WITHHELD = unlinked("withheld", "This file is not part of the site")


class Citations:
    def __init__(self, knowledge: Knowledge, addresses: Addresses, attachments: Attachments) -> None:
        self._knowledge = knowledge
        self._addresses = addresses
        self._attachments = attachments
        self._of_nodes: dict[str, Tags] = {}

    def tags(self, target: Target) -> Tags:
        if target.remote:
            return unlinked("remote", f"{target.id} belongs to another record")
        if target.fault is Fault.NO_ROW or (
            target.fault and target.fault is not Fault.NO_ANCHOR and not target.document
        ):
            return unlinked("missing", f"{target.id or target.path} is not in the record")
        if target.document and ("#" in target.id or not target.fragment):
            return self.tags_of_node(target.id)
        if target.document and target.fault:
            return self.tags_of_node(target.document)
        fragment = self._fragment(target)
        if target.path in self._knowledge.snapshot.sources:
            return Tags(f'<a href="{self._addresses.of_file(target.path)}{fragment}">', "</a>")
        attachment = self._attachments.link(target.path)
        if attachment is None:
            return WITHHELD
        download = f' download="{escape(attachment.name)}"' if attachment.sort is Sort.DATA else ""
        return Tags(f'<a href="{attachment.address}{fragment}"{download}>', "</a>")

    def tags_of_node(self, name: str) -> Tags:
        if name not in self._of_nodes:
            node = self._knowledge.catalog.nodes[name]
            retired = self._knowledge.standings.of(name) is Standing.RETIRED
            words = plain(node.text)
            tip = escape("Retired: " * retired + words[:_TIP_LENGTH] + "…" * (len(words) > _TIP_LENGTH))
            style = "cite retired" if retired else "cite"
            self._of_nodes[name] = Tags(
                f'<a class="{style}" href="{self._addresses.of_node(name)}" title="{tip}">', "</a>"
            )
        return self._of_nodes[name]

    def mark(self, text: str, first_line: int, links: Iterable[Link], pieces: Pieces) -> str:
        """`text`, which starts on `first_line`, with what Markdown alone would not link. No line moves."""
        source = Text("", text)
        defined = set(_DEFINITION.findall(text))
        parts, done = [], 0
        for link in sorted(links, key=lambda link: (link.citation.line, link.citation.column)):
            citation = link.citation
            if not 0 <= citation.line - first_line < len(source.lines):
                continue
            start = source.starts[citation.line - first_line] + citation.column - 1
            if citation.form is Form.LINK:
                start, written = start + citation.shift, citation.target
                new = self._redirection(link) if written and text.startswith(written, start) else ""
            else:
                start += citation.form is Form.GRADED_ROW  # past its bracket
                written = _words_to_link(citation, text, start, defined)
                new = written and pieces.hold(self._linked(link, written), written, is_link=True)
            if new and start >= done:
                parts += [text[done:start], new]
                done = start + len(written)
        return "".join([*parts, text[done:]])

    def _linked(self, link: Link, written: str) -> str:
        opening, closing = self.tags(link.target)
        return opening + escape(plain(written) if link.citation.form is Form.WIKILINK else written) + closing

    def _redirection(self, link: Link) -> str:
        """A link may mean more than its destination says: `[NOTE-1](NOTE-1.md) C3` leads to the row."""
        target = link.target
        if not target.document or target.fault:
            return ""
        row = target.id.partition("#")[2]
        if target.path in self._knowledge.snapshot.sources and not (row and link.citation.row):
            return ""
        return f"/{quote(self._knowledge.catalog.documents[target.document].path)}#{quote(row)}"

    def _fragment(self, target: Target) -> str:
        anchors = self._knowledge.targets.disk.anchors(target.path) if target.fragment else None
        return f"#{quote(target.fragment.lower())}" if target.fragment.lower() in (anchors or ()) else ""


def _words_to_link(citation: Citation, text: str, start: int, defined: set[str]) -> str:
    """Empty for a citation that is a Markdown link already, or that is no longer where it was indexed."""
    if citation.form is Form.GRADED_ROW:
        return citation.row if text.startswith(citation.row, start) else ""
    if citation.form not in (Form.CODE, Form.SPAN, Form.WIKILINK):
        return ""
    words = text[start : start + citation.width].partition("\n")[0].rstrip()
    names_footnote = text.endswith("[^", 0, start)
    names_definition = words in defined and text.startswith(f"[{words}]", start - 1)
    return words if citation.target in words and not (names_footnote or names_definition) else ""
