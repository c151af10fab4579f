"""The words of Markdown as a reader sees them, for both searches, for excerpts and for pictures.

Patterns thin it, since parsing takes ten times as long. Every repeat is bounded or stops at the character
that could start another match, so time is linear.
"""

from __future__ import annotations

import re
from html import unescape
from html.entities import html5

from kbtool.index.tags import is_inline, replace_tags, without_comments

DEFINITION = r"\[[^\[\]\n]{1,200}+\]: "  # of a footnote or of a link
TASK = r"\[[ xX]\] "
ALERT = r"\[!(?i:note|tip|important|warning|caution)\]"

_SYNTAX = re.compile(r"[*_`\[<&\\~\n]")
# An escaped mark, code and maths: nothing within these is Markdown.
_VERBATIM = re.compile(
    r"\\[*_`\[\]<>#~]|```++|``[^\n]{1,400}?``|`[^`\n]++`|\$(?![\s$])[^$\n]{1,400}+(?<!\s)\$(?!\d)"
)
_MARK = re.compile(r"[*\[<]")
_MARK_IN_CODE = re.compile(r"[*_`\[<&~]")
_BRACKETS = re.compile(
    r"\[(?:\[(?:[^\[\]|\n]{1,200}+\|)?(?P<wikilink>[^\[\]\n]{1,200}+)\]\]"
    r"|(?P<link>[^\[\]]{0,400}+)\]\((?:[^()\n]++|\([^()\n]*+\))*+\)"
    r"|\^[^\[\]\s]{1,200}+\]"
    r"|(?<![\w\]]\[)(?!\d+\])(?P<reference>[^\[\]]{1,400}+)\]\[(?!\^)[^\[\]\n]{0,200}+\])"
)
_BRACKETS_OR_VERBATIM = re.compile(f"(?P<verbatim>{_VERBATIM.pattern})|{_BRACKETS.pattern}")
_PICTURE = re.compile(r"!(?=\[[^\[\]]{0,400}+\]\()")
_LINE_MARK = re.compile(
    rf"\n(?=[-*+#>|:\[`~ \t])[ \t>]*+(?:#{{1,6}} |[-*+] (?:{TASK})?|(?:```|~~~).*|[-|: ]{{3,}}+$|{ALERT}"
    rf"|(?=\[\^){DEFINITION}|{DEFINITION} *+\S++(?: +[\"'(].*)?$)?",
    re.MULTILINE,
)
_EMPHASIS = re.compile(r"\*(?<!\w.)(?=\S)([^*]{1,300}+)(?<=\S)\*")
_UNDERSCORED = re.compile(r"_(?<![^\s(]_)_?+(?=\S)([^_]{1,300}+)(?<=\S)__?+(?![\w{])")
_STRONG = re.compile(r"\*\*(?!(?<=[\w)]\*\*)\d)")  # but not the power in `2**10`
# `unescape` alone also reads what lacks its semicolon, and makes `tips®rets` of `tips&regrets`.
_REFERENCE = re.compile(r"&(?:#\w{1,8}|(?P<name>\w{1,32}));")
_CELL_EDGE = re.compile(r" \|(?: +\|)*+(?!\S)")


def plain(markdown: str) -> str:
    """On one line."""
    if _SYNTAX.search(markdown):
        markdown = plain_lines(markdown).replace("\n", " ")
    if "|" in markdown:
        markdown = _CELL_EDGE.sub(" · ", markdown).replace("\\|", "|")
    return " ".join(markdown.split())


def plain_lines(markdown: str) -> str:
    """Each word stays on its line."""
    text = _LINE_MARK.sub("\n", "\n" + without_comments(markdown, _line_breaks))
    if "`" in text or "\\" in text or "$" in text:
        text = _VERBATIM.sub(_shielded, text).replace("`", "")
    if "[" in text:
        text = _BRACKETS.sub(_label, _PICTURE.sub("", text) if "![" in text else text)
    if "<" in text:
        text = replace_tags(text, lambda tag: _line_breaks(tag) or ("" if is_inline(tag) else " "))
    if "*" in text:
        text = _EMPHASIS.sub(lambda match: match[1], _STRONG.sub("", text))
    if "_" in text:
        text = _UNDERSCORED.sub(lambda match: match[1], text)
    return _REFERENCE.sub(_character, text[1:].replace("~~", ""))


def without_links(markdown: str) -> str:
    """Still Markdown, with labels for its links and no marks of footnotes."""
    return _BRACKETS_OR_VERBATIM.sub(_label, _PICTURE.sub("", markdown)) if "[" in markdown else markdown


def _label(match: re.Match[str]) -> str:
    return match[match.lastgroup] if match.lastgroup else ""


def _character(reference: re.Match[str]) -> str:
    return html5.get(reference[0][1:], reference[0]) if reference["name"] else unescape(reference[0])


def _line_breaks(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _shielded(match: re.Match[str]) -> str:
    """With its marks as character references, which no later pattern takes for syntax."""
    written = match[0]
    if written[0] == "$":
        return _MARK.sub(_reference, written)
    return _MARK_IN_CODE.sub(_reference, written[1] if written[0] == "\\" else written.strip("`"))


def _reference(mark: re.Match[str]) -> str:
    return f"&#{ord(mark[0])};"
