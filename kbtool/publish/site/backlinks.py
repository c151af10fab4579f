"""Who cites a file in prose, and in which sentences."""

from __future__ import annotations

import re
from html import escape
from itertools import chain, repeat
from typing import Any

from msgspec import Struct

from kbtool.graph.knowledge import Knowledge
from kbtool.index.plain import DEFINITION, TASK, plain
from kbtool.index.tags import is_inline, replace_tags, without_comments
from kbtool.model import Form
from kbtool.parse.fields import PROSE_KEYS
from kbtool.parse.text import Text
from kbtool.publish.site.phrases import phrase
from kbtool.publish.site.pieces import CLOSE, OPEN, without_placeholders

_MOST_SENTENCES = 3  # of one file about another
_REACH = 320  # characters to either side of a citation
_SHORTEST = 30  # characters besides the citation: "See LIT-7." says little without a neighbour
_UNQUOTED = (Form.LABEL, Form.DEFINITION)
_GAP = "\ufdd2"  # a noncharacter that keeps the place of a tag, and parts no word

_BLOCK_EDGE = re.compile(
    rf"\n[ \t>]*+(?:\n|[-*+] (?:{TASK})?|#{{1,6}} |\d{{1,9}}[.)] |\||---|{DEFINITION})| \|(?: |$)"
    rf"|\n(?i:{'|'.join(PROSE_KEYS)}):\s++(?:[>|][-+]? *\n|['\"])?",
    re.MULTILINE,
)
_NEXT_KEY = re.compile(r"\n\S")
_YAML_COMMENT = re.compile(r"(?<!\S)#.*")
_SENTENCE_END = re.compile(
    r"""[.!?](?<!\b[A-Z].)(?<!\b(?:Eq|al|vs|cf).)(?<!\b(?:Fig|e\.g|i\.e).)["”')*]*+\s++(?=[^a-z\d])"""
)


class Mention(Struct, gc=False):
    citer: str  # the path of the citing file
    sentences: list[bytes]  # HTML, kept as UTF-8 because a record has tens of thousands


def mentions_in(knowledge: Knowledge, path: str, fields: dict[str, Any], body: str) -> dict[str, Mention]:
    """Each file that the one at `path` cites, with what it says there."""
    snapshot = knowledge.snapshot
    text = Text(path, without_placeholders(snapshot.text(path)))
    front_end = len(text.content) - len(body)
    content = _without_yaml_comments(text.content[:front_end], fields) + text.content[front_end:]
    # A sentence alone cannot tell whether a tag is closed. Blanks keep every citation in its place.
    content = without_comments(content, lambda comment: " " * len(comment[0]))
    content = replace_tags(content, lambda tag: (_GAP if is_inline(tag) else " ") * len(tag[0]))
    found: dict[str, Mention] = {}
    said: dict[str, int] = {}  # where the last sentence about each file ends
    for link in knowledge.links.of_file(path):
        citation, document = link.citation, knowledge.catalog.documents.get(link.target.document)
        cited = document.path if document else link.target.path
        if cited == path or cited not in snapshot.sources or citation.line > len(text.lines):
            continue
        sentences = found.setdefault(cited, Mention(path, [])).sentences
        start, since = text.starts[citation.line - 1] + citation.column - 1, said.get(cited, 0)
        if len(sentences) < _MOST_SENTENCES and start >= since and citation.form not in _UNQUOTED:
            end = start + min(citation.width, _REACH)
            next_key = _NEXT_KEY.search(content, end, front_end)
            within = range(since, next_key.start() if next_key else len(content))
            sentence, said[cited] = _sentence(content, start, end, within)
            sentences.append(sentence.encode())
    return found


def _without_yaml_comments(front: str, fields: dict[str, Any]) -> str:
    """With blanks for them. What only looks like one, in quotes or in a block, is in its value."""
    prose = " ".join(str(value) for key, value in fields.items() if key.lower() in PROSE_KEYS)
    return _YAML_COMMENT.sub(
        lambda rest: rest[0] if rest[0].rstrip(" '\"") in prose else " " * len(rest[0]), front
    )


def _sentence(content: str, start: int, end: int, within: range) -> tuple[str, int]:
    """The HTML of the sentence around a citation, and where it ends."""
    floor, ceiling = max(within.start, start - _REACH), min(within.stop, end + _REACH)
    opening = max((edge.end() for edge in _BLOCK_EDGE.finditer(content, floor, start)), default=floor)
    closing = edge.start() if (edge := _BLOCK_EDGE.search(content, end, ceiling)) else ceiling
    firsts = [opening, *(stop.end() for stop in _SENTENCE_END.finditer(content, opening, start + 1))]
    lasts = chain((stop.end() for stop in _SENTENCE_END.finditer(content, end, closing)), repeat(closing))
    first, last = firsts.pop(), next(lasts)
    if (start - first) + (last - end) < _SHORTEST:
        first, last = (firsts.pop(), last) if firsts else (first, next(lasts))
    before, after = content[first:start], content[end:last]
    if within.start < first == floor:
        before = "… " + before.partition(" ")[2]
    if last == ceiling < within.stop:
        after = after.rpartition(" ")[0] + " …"
    words = plain(f"{before}{OPEN}{content[start:end]}{CLOSE}{after}".replace(_GAP, ""))
    html = phrase(words) if "$" in words else escape(words, quote=False)
    whole = OPEN in html and CLOSE in html
    return str(html).replace(OPEN, "<mark>" * whole).replace(CLOSE, "</mark>" * whole), last
