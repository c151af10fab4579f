"""Parsing one Markdown file: a pure function of its path, its bytes and the schema."""

from __future__ import annotations

import io
from typing import NamedTuple

from kbtool.model import Document, Finding, Force, Prose, Source
from kbtool.parse.blocks import Blocks, read_blocks
from kbtool.parse.claims import read_rows
from kbtool.parse.directives import Directives
from kbtool.parse.document import HEADING_CODE, read_document
from kbtool.parse.fields import PROSE_KEYS
from kbtool.parse.frontmatter import FrontMatter, read_front_matter
from kbtool.parse.inline import MAX_CITATIONS, Scanner, TooManyCitations
from kbtool.parse.keys import key_of
from kbtool.parse.markdown import slugs
from kbtool.parse.text import Text
from kbtool.schema.codes import canonical, code_in_file_name, kind_of
from kbtool.schema.kinds import Schema, is_within


class Parsed(NamedTuple):
    source: Source
    prose: Prose


def parse_file(path: str, data: bytes, schema: Schema) -> Parsed:
    if b"\0" in data[:64]:
        return unreadable(
            path, "It holds NUL bytes, as UTF-16 and binary files do. Save it as UTF-8.", schema
        )
    text = _decode(path, data)
    front = read_front_matter(text)
    code = _document_code(path, schema, front)
    if code is None and not front.fields:
        front = FrontMatter()  # a page may open with a rule
    first_line = text.place(front.body)[0] - 1
    blocks = read_blocks(text.content[front.body :] + "\n", first_line)
    scanner = _scan(text, front, blocks)

    directives = Directives(text, blocks.verbatim)
    directives.read_front_matter(front.start, front.end)
    for start, end in scanner.comments:
        directives.read_comment(start, end)
    heading = blocks.headings[0] if blocks.headings else None
    document, fields = None, front.fields
    if code:
        rows = read_rows(text, code, first_line, _hidden_lines(text, blocks, scanner))
        typed = scanner.typed + directives.relations
        document = read_document(text, front, schema, code, heading, rows, typed)
        title = document.title
    else:
        _report_misnamed(text, front, schema, heading)
        title = fields["title"] if isinstance(fields.get("title"), str) else heading[1] if heading else ""
    directives.note_mentions([*scanner.citations, *(document.relations if document else ())])

    if heading and any(finding.rule == "code-mismatch" for finding in text.findings):
        # The wrong code in the heading is that finding's business, and cites nothing.
        scanner.citations = [citation for citation in scanner.citations if citation.line != heading[0] + 1]

    anchors = slugs(words for _, words in blocks.headings) + scanner.anchors
    source = Source(path, str(title) or path, document, tuple(text.findings), body=front.body)
    base = schema.link_base(path)
    keys = [key_of(citation, base) for citation in scanner.citations]
    return Parsed(source, Prose(scanner.citations, keys, anchors, directives.found))


def unreadable(path: str, reason: str, schema: Schema) -> Parsed:
    """A file of which nothing is known but its name, so that what cites it is not blamed as well."""
    code = _document_code(path, schema, FrontMatter())
    document = Document(code, kind_of(code), path, "", "", Force.UNDECIDED, damaged=True) if code else None
    finding = Finding("unreadable-file", path, 1, 1, f"The file cannot be read. {reason}")
    return Parsed(Source(path, path, document, (finding,), blank=True), Prose())


def _decode(path: str, data: bytes) -> Text:
    text = Text(
        path, io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read().replace("\0", "\ufffd")
    )
    try:
        data.decode()
    except UnicodeDecodeError as error:
        message = f"The file is not UTF-8: it has the byte 0x{data[error.start]:02X} here. Save it as UTF-8."
        offset = len(data[: error.start].decode("utf-8-sig").replace("\r\n", "\n"))
        text.report("unreadable-file", offset, message, 1)
    return text


def _document_code(path: str, schema: Schema, front: FrontMatter) -> str | None:
    written = code_in_file_name(path.rpartition("/")[2])
    code = canonical(written or "")
    if not (written and code and is_within(path, schema.folders)) or is_within(path, schema.journals):
        return None
    if kind_of(code) in schema.kinds:
        return code
    keys = {key.lower() for key in front.fields}
    return code if kind_of(written).isupper() and {"title", "status"} <= keys else None


def _scan(text: Text, front: FrontMatter, blocks: Blocks) -> Scanner:
    scanner = Scanner(text)
    size, starts = len(text.content), text.starts
    try:
        for lines, name in blocks.definitions:
            scanner.define(name, starts[lines.start], starts[lines.stop])
        for key, value in front.fields.items():
            if key.lower() in PROSE_KEYS and isinstance(value, str) and (key,) in front.yaml.spans:
                scanner.scan(*front.yaml.spans[key,])
        position = front.body
        for lines in sorted([*blocks.verbatim, *(lines for lines, _ in blocks.definitions)], key=min):
            scanner.scan(position, starts[lines.start])
            position = min(size, starts[min(lines.stop, len(text.lines))])
        scanner.scan(position, size)
    except TooManyCitations as error:
        message = f"The file passes the limit of {MAX_CITATIONS:,} citations here. Split it."
        text.report("unreadable-file", error.offset, message, 1)
        scanner.citations.clear()
    return scanner


def _hidden_lines(text: Text, blocks: Blocks, scanner: Scanner) -> set[int]:
    """The lines, from 0, that start inside a fence, maths or a comment."""
    hidden = {index for lines in blocks.verbatim for index in lines}
    for start, end in scanner.comments:
        line, column = text.place(start)
        opens_line = column < 5 and not text.lines[line - 1][: column - 1].strip()
        hidden.update(range(line - opens_line, text.place(end)[0]))
    return hidden


def _report_misnamed(text: Text, front: FrontMatter, schema: Schema, heading: tuple[int, str] | None) -> None:
    """A document under a name such as `LIT_007.md` would otherwise pass for a page."""
    if not heading or "status" not in front.fields or not is_within(text.path, schema.folders):
        return
    match = HEADING_CODE.match(heading[1])
    if match and kind_of(match[1]) in schema.kinds:
        message = f"The heading says {match[1]}, but the file name does not. Rename it to {match[1]}.md."
        text.report("code-mismatch", text.starts[heading[0]], message)
