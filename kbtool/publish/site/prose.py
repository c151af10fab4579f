"""A file's Markdown as the HTML of its page: cited codes linked, links led into the site, rows assessed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from html import escape, unescape
from typing import NamedTuple
from urllib.parse import quote, unquote

from markupsafe import Markup

from kbtool.graph.knowledge import Knowledge
from kbtool.graph.links import Link
from kbtool.index.tags import without_comments
from kbtool.model import Form, Row
from kbtool.parse.inline import Scanner, TooManyCitations
from kbtool.parse.text import Text
from kbtool.publish.site.addresses import row_anchor
from kbtool.publish.site.attachments import Attachments
from kbtool.publish.site.citations import WITHHELD, Citations, Tags
from kbtool.publish.site.markup import Heading, as_written, is_too_intricate, render_markdown
from kbtool.publish.site.pieces import PLACEHOLDER, Pieces, without_placeholders
from kbtool.publish.site.tables import with_claims_tables

# Sanitised HTML is regular: every `<` outside an attribute opens a tag, and attributes are in double quotes.
_PART = re.compile(
    r'<(?:(?P<tag>\w+)(?P<attributes>(?: [\w-]+="[^"]*+")++)|(?P<bare>/?(?:a|table|code)))>'
    rf"|{PLACEHOLDER.pattern.replace('(', '(?P<piece>', 1)}"
    r"|(?P<url>https?://(?:(?!&[gl]t;|&nbsp;)[!-;=?-~]){1,2000})"
)
_ATTRIBUTE = re.compile(r' ([\w-]+)="([^"]*)"')
_ELSEWHERE = re.compile(r"(?:https?:|mailto:|ftp:|//)", re.IGNORECASE)
_EMBEDDED_PICTURE = re.compile(r"data:image/(?:gif|jpeg|png|webp);base64,")
_PICTURE_ATTRIBUTES = ("id", "alt", "title", "width", "height")
_NO_TAGS = Tags("", "")


class Body(NamedTuple):
    html: Markup
    headings: list[Heading]
    spare_anchors: list[str]  # that links may name, and that the HTML lacks: the title's, for one


class Renderer:
    def __init__(
        self,
        knowledge: Knowledge,
        citations: Citations,
        attachments: Attachments,
        assess: Callable[[Row], str],
    ) -> None:
        self.targets = knowledge.targets
        self._links = knowledge.links
        self.citations = citations
        self.attachments = attachments
        self._snapshot = knowledge.snapshot
        self._assess = assess

    def body(self, path: str, markdown: str, title: str) -> Body:
        """`markdown` is the end of the file at `path`, which need not be one of the record's own."""
        source = self._snapshot.sources.get(path)
        rows = source.document.rows if source and source.document else ()
        anchors = dict.fromkeys([*(self.targets.disk.anchors(path) or ()), *map(row_anchor, rows)])
        if is_too_intricate(markdown):
            return Body(Markup(as_written(markdown)), [], [*filter(None, anchors)])
        pieces, placed = Pieces(), set[str]()

        def assess(row: Row) -> str:
            placed.add(row_anchor(row))
            return self._assess(row)

        marked = without_placeholders(markdown)
        if source:
            first_line = self._snapshot.text(path).count("\n") - markdown.count("\n") + 1
            marked = self.citations.mark(marked, first_line, self._links.of_file(path), pieces)
            marked = with_claims_tables(marked, first_line, source, pieces, assess)
        sanitised = render_markdown(marked, pieces, title)
        html = _Finisher(self, path, pieces, sanitised.ids).finish(sanitised.html)
        placed |= sanitised.ids
        return Body(html, sanitised.headings, [name for name in anchors if name and name not in placed])

    def field(self, path: str, markdown: str) -> Markup:
        """A front-matter value. YAML folds lines, so its citations are not where the index has them."""
        if is_too_intricate(markdown):
            return Markup(as_written(markdown))
        pieces, markdown = Pieces(), without_placeholders(markdown)
        marked = self.citations.mark(markdown, 1, self._codes_in(path, markdown), pieces)
        return _Finisher(self, path, pieces, set()).finish(render_markdown(marked, pieces).html)

    def _codes_in(self, path: str, markdown: str) -> Iterable[Link]:
        scanner = Scanner(Text(path, markdown))
        with suppress(TooManyCitations):
            scanner.scan(0, len(markdown))
        for citation in scanner.citations:
            if citation.form in (Form.CODE, Form.WIKILINK) and (
                target := self.targets.code(citation.target, citation.row)
            ):
                yield Link(path, citation, target)


class _Finisher:
    """One pass over sanitised HTML. It writes every link and picture anew, and puts the pieces in."""

    def __init__(self, renderer: Renderer, path: str, pieces: Pieces, ids: set[str]) -> None:
        self._renderer = renderer
        self._path = path
        self._pieces = pieces
        self._ids = ids
        self._closings: list[str] = []  # of the links that are open
        self._in_code = False

    def finish(self, html: str) -> Markup:
        return Markup(_PART.sub(self._part, html))

    def _part(self, match: re.Match[str]) -> str:
        if number := match["piece"]:
            piece = self._pieces.take(number)
            return escape(piece.written) if piece.is_link and self._closings else piece.html
        if url := match["url"]:
            return url if self._closings or self._in_code else _bare_url(url)
        tag = match["tag"] or match["bare"]
        if tag == "/a":
            return self._closings.pop() if self._closings else ""
        if tag == "/table":
            return "</table></div>"
        values = {
            name: without_comments(self._pieces.as_written(unescape(value)))
            for name, value in _ATTRIBUTE.findall(match["attributes"] or "")
        }
        if tag == "a":
            return self._link(values)
        if tag == "img":
            return self._picture(values)
        if tag in ("code", "/code"):
            self._in_code = tag == "code"
        return '<div class="scrolls">' * (tag == "table") + f"<{tag}{_written(values)}>"

    def _link(self, values: dict[str, str]) -> str:
        opening, closing = (
            self._tags(values["href"], values.get("title", "")) if "href" in values else _NO_TAGS
        )
        self._closings.append(closing)
        names = dict.fromkeys(values[key] for key in ("id", "name") if key in values)
        return "".join(f'<span id="{escape(name)}"></span>' for name in names) + opening

    def _tags(self, address: str, title: str = "") -> Tags:
        if _ELSEWHERE.match(address):
            return Tags(f'<a{_written({"href": address, "title": title})} rel="noreferrer">', "</a>")
        if address[:1] == "#" and (anchor := unquote(address[1:]).lower()) in self._ids:
            return Tags(f'<a href="#{quote(anchor)}">', "</a>")
        if address.startswith("data:"):
            return WITHHELD
        return self._renderer.citations.tags(self._renderer.targets.destination(self._path, address))

    def _picture(self, values: dict[str, str]) -> str:
        address = values.get("src", "")
        shown = address if _EMBEDDED_PICTURE.match(address) else ""
        if address and not (address.startswith("data:") or _ELSEWHERE.match(address)):
            target = self._renderer.targets.destination(self._path, address)
            attachment = None if target.fault else self._renderer.attachments.link(target.path)
            shown = attachment.copy if attachment and attachment.is_picture else ""
        if shown:
            kept = {name: values[name] for name in _PICTURE_ATTRIBUTES if name in values}
            return f'<img src="{escape(shown)}"{_written(kept)} loading="lazy">'
        # A picture on another host would tell that host who reads the site, so it becomes a link.
        opening, closing = self._tags(address) if address and not self._closings else _NO_TAGS
        return opening + escape(values.get("alt") or "picture") + closing


def _written(values: dict[str, str]) -> str:
    return "".join(f' {name}="{escape(value)}"' for name, value in values.items() if value or name != "title")


def _bare_url(escaped: str) -> str:
    address = escaped.rstrip(""".,:;!?'"*_""")
    if address.endswith(")") and address.count(")") > address.count("("):
        address = address[:-1]
    return f'<a href="{escape(unescape(address))}" rel="noreferrer">{address}</a>{escaped[len(address) :]}'
