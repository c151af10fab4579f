"""Rules on Markdown links."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import cache
from itertools import islice

from msgspec.structs import replace

from kbtool.graph.knowledge import Knowledge
from kbtool.graph.links import Link
from kbtool.graph.targets import Fault, relink
from kbtool.lint.rule import Rule, at, document
from kbtool.model import Citation, Finding, Form, Replacement, Severity
from kbtool.schema.kinds import is_within
from kbtool.spelling import nearest

_MOST_COMPARED = 1000  # headings, and rows, for a suggestion


def broken_links(knowledge: Knowledge) -> Iterator[Finding]:
    @cache
    def definitions(path: str) -> dict[str, Citation]:
        citations = reversed(knowledge.snapshot.prose[path].citations)
        return {each.target: each for each in citations if each.form is Form.DEFINITION}

    for link in knowledge.links.faulty:
        written = link.citation.target
        if link.target.fault is Fault.NO_DEFINITION:
            message = f"`[{written}]` is defined nowhere in this file. Add a line `[{written}]: TARGET`."
            yield at("broken-link", link.path, link.citation, message, written)
        elif link.target.fault is Fault.NO_FILE:
            by_reference = link.citation.form is Form.REFERENCE
            yield _dead_link(
                knowledge, link, definitions(link.path)[written] if by_reference else link.citation
            )


def _dead_link(knowledge: Knowledge, link: Link, place: Citation) -> Finding:
    """`place` is where its destination is written."""
    citation, target = link.citation, link.target
    named = knowledge.targets.code(citation.label)
    meant = knowledge.targets.disk.spelling(target.path)
    remedy = "Correct the link, or add the file."
    if meant:
        remedy = f"Letter case counts: the file is {meant}."
    elif target.document and named and named.document != target.document:
        remedy = f"Its label says {citation.label} and its target {target.document}: link to the one meant."
    elif code := target.document or (named and named.document):
        held = knowledge.catalog.documents[code].path
        remedy = f"{code} is at {held}."
        # A label is no proof, and a file under another name outside the record's folders may be a page.
        among_documents = is_within(target.path, knowledge.schema.folders)
        same_name = posixpath.basename(target.path) == posixpath.basename(held)
        meant = held if target.document and (among_documents or same_name) else None
    elif target.id:
        remedy = f"The record has no {target.id}: add it, or correct the link."
    elif not set("./") & set(citation.target):
        remedy += " If it is maths, Markdown still makes a link of it: put it between `$` signs."
    finding = at("broken-link", link.path, citation, f"There is no {target.path}. {remedy}", citation.target)
    if not meant:
        return finding
    new = relink(citation.target, knowledge.schema.link_base(link.path), meant)
    fixes = [Replacement(link.path, place.line, place.column, citation.target, new, place.shift)]
    if named and knowledge.catalog.is_former(citation.label):
        fixes.append(Replacement(link.path, citation.line, citation.column, citation.label, named.id))
    return replace(finding, fixes=tuple(fixes))


def broken_anchors(knowledge: Knowledge) -> Iterator[Finding]:
    for link in knowledge.links.faulty:
        target = link.target
        if target.fault is Fault.NO_ANCHOR:
            anchors = [*islice(knowledge.targets.disk.anchors(target.path) or (), _MOST_COMPARED)]
            holder = knowledge.catalog.documents.get(target.document)
            rows = [row.id.partition("#")[2] for row in holder.rows[:_MOST_COMPARED]] if holder else []
            near = nearest(target.fragment, anchors + rows, edits=len(target.fragment) // 3)
            where = "This file" if target.path == link.path else posixpath.basename(target.path)
            remedy = f"Did you mean #{near[0]}?" if near else "Link to one that it has, or drop the fragment."
            message = f"{where} has no heading or row #{target.fragment}. {remedy}"
            yield at("broken-anchor", link.path, link.citation, message, link.citation.target)


def mislabelled_links(knowledge: Knowledge) -> Iterator[Finding]:
    for link in knowledge.links.intricate:
        citation, target = link.citation, link.target
        if citation.form is Form.GRADED_ROW or target.fault or not target.document:
            continue
        if citation.label in (target.id, ""):
            continue
        named = knowledge.targets.code(citation.label, citation.row)
        if named is None:
            continue
        rows_differ = "#" in named.id and "#" in target.id and named.id != target.id
        if named.document != target.document or rows_differ:
            message = f"The label says {named.id}, but the link leads to {target.id}. Correct the wrong one."
            yield at("mislabelled-link", link.path, citation, message, target.id)


RULES = (
    Rule(
        "broken-link",
        Severity.ERROR,
        "A link leads to no file, or `[text][name]` has no definition. Letter case counts on every system.",
        "The reader meets a dead end. `--fix` mends the link when the file meant is certain.",
        bad=(document("LIT-001"), document("LIT-002", body="See [LIT-001](lit-001.md).")),
        good=(document("LIT-001"), document("LIT-002", body="See [LIT-001](LIT-001.md).")),
        check=broken_links,
    ),
    Rule(
        "broken-anchor",
        Severity.ERROR,
        "A link names a heading or row that its target lacks. Anchors are GitHub's.",
        "Renaming a heading silently sends its readers to the top of the page.",
        bad=(document("LIT-001", body="## The `w_max` cap\nSee [the cap](#the-cap)."),),
        good=(document("LIT-001", body="## The `w_max` cap\nSee [the cap](#the-w_max-cap)."),),
        check=broken_anchors,
    ),
    Rule(
        "mislabelled-link",
        Severity.ERROR,
        "A link's label is one code and its target is another.",
        "Whoever reads the label and whoever follows the link are told different things.",
        bad=(document("LIT-001"), document("LIT-002", body="See [LIT-001](LIT-002.md).")),
        good=(document("LIT-001"), document("LIT-002", body="See [LIT-001](LIT-001.md).")),
        check=mislabelled_links,
    ),
)
