"""Which angle brackets are HTML. The rest, such as `<mask>` or `k<n and T>0`, are an author's words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable

_INLINE = "a abbr b cite code del dfn em i ins kbd mark q s samp small span strong sub sup u var"
_BLOCK = (
    "blockquote caption details div dl figcaption figure h1 h2 h3 h4 h5 h6 ol p pre section summary table ul"
)
_PARTS = "dd dt li tbody td tfoot th thead tr"  # the end of their list or table closes these
_IN_PARAGRAPH, _CLOSED_BY_WHOLE = frozenset(_INLINE.split()), frozenset(_PARTS.split())
VOID = frozenset(["br", "hr", "img"])
ALLOWED = frozenset(_BLOCK.split()) | _IN_PARAGRAPH | _CLOSED_BY_WHOLE | VOID

# An attribute needs a value, or `a<b and c>d` would hold a tag.
_ATTRIBUTE = r"""\s++(?:[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'=<>`]++)|open|nowrap|reversed)"""
TAG = re.compile(
    rf"<(?!img(?![^<>]*?\bsrc\b))(?P<end>/)?(?P<name>{'|'.join(sorted(ALLOWED))})(?(end)|(?:{_ATTRIBUTE})*+)\s*+/?>",
    re.IGNORECASE | re.ASCII,
)
_LANDMARK = re.compile(rf"{TAG.pattern}|`[^`\n]*+`|(?P<edge>\n[\n|])", TAG.flags)
# Unless it opens a code span. A backtick that follows a word closes one.
_COMMENT = re.compile(r"""<(?<![\s("'“*]`<)(?<!\A`<)!--.*?-->""", re.DOTALL)


def closed_among(tags: Iterable[tuple[re.Match[str], int]]) -> set[re.Match[str]]:
    """Of these matches of `TAG`, each with the number of its paragraph, those that make whole elements."""
    whole = set()
    opened: list[tuple[str, re.Match[str], int]] = []
    counts = Counter[str]()
    for tag, paragraph in tags:
        name = tag["name"].lower()
        if not tag["end"] and name in VOID:
            whole.add(tag)
        elif not tag["end"]:
            opened.append((name, tag, paragraph))
            counts[name] += 1
        elif counts[name]:
            inner = ""
            while inner != name:
                inner, opening, since = opened.pop()
                counts[inner] -= 1
                if inner in _CLOSED_BY_WHOLE:
                    whole.add(opening)
            if since == paragraph or name not in _IN_PARAGRAPH:
                whole |= {opening, tag}
    return whole


def replace_tags(markdown: str, replacement: Callable[[re.Match[str]], str]) -> str:
    """With each tag that is HTML replaced, and all that only looks like one kept."""
    if not TAG.search(markdown):
        return markdown
    tags, paragraph = [], 0
    for landmark in _LANDMARK.finditer(markdown):
        paragraph += bool(landmark["edge"])
        if landmark["name"]:
            tags.append((landmark, paragraph))
    starts = {tag.start() for tag in closed_among(tags)}
    return TAG.sub(lambda tag: replacement(tag) if tag.start() in starts else tag[0], markdown)


def is_inline(tag: re.Match[str]) -> bool:
    return tag["name"].lower() in _IN_PARAGRAPH


def without_comments(markdown: str, replacement: Callable[[re.Match[str]], str] | str = "") -> str:
    if "<!--" not in markdown:
        return markdown
    closed, end, rest = markdown.rpartition("-->")  # past it, each opener would search in vain
    return _COMMENT.sub(replacement, closed + end) + rest
