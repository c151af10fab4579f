"""Rules on documents themselves: their bytes, front matter, codes and tables."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from kbtool.graph.knowledge import Knowledge
from kbtool.lint.rule import Rule, document, note
from kbtool.model import Document, Finding, Severity


def duplicate_codes(knowledge: Knowledge) -> Iterator[Finding]:
    holders = knowledge.catalog.documents
    for original, copy in knowledge.catalog.unfinished_moves():
        message = (
            f"This was {original.id}, which is still there, so its move may be unfinished. "
            f"Run `kbtool mv {original.path} {copy.path}`."
        )
        yield replace(
            _at_key("duplicate-code", copy, "formerly", message, original.id), also=(original.path,)
        )
    former: dict[str, Document] = {}
    for current in knowledge.catalog.in_order:
        if (first := holders[current.id]) is not current:
            message = (
                f"{first.path} and {current.path} are both {current.id}. Remove or renumber one of them."
            )
            yield Finding("duplicate-code", current.path, 1, 1, message, 3, current.id, also=(first.path,))
            continue
        for code in current.formerly:
            if code not in holders and (first := former.setdefault(code, current)) is not current:
                message = (
                    f"{first.id} and {current.id} both say that they were {code}. Keep it on one of them."
                )
                yield replace(
                    _at_key("duplicate-code", current, "formerly", message, code), also=(first.path,)
                )


def duplicate_sources(knowledge: Knowledge) -> Iterator[Finding]:
    exempting = (*knowledge.schema.reliance, "superseded_by")
    holders: dict[tuple[str, str, str], Document] = {}
    for work in knowledge.catalog.documents.values():
        # What relies on a work may repeat its identifier, and a superseded entry hands its own on.
        if not work.identifiers or any(stated.label in exempting for stated in work.relations):
            continue
        held = {
            key: holders.setdefault((work.kind, key, value), work) for key, value in work.identifiers.items()
        }
        if key := next((key for key, first in held.items() if first is not work), None):
            message = (
                f"{held[key].id} already holds the work with {key} {work.identifiers[key]}. "
                f"Merge the two, or add `superseded_by: {held[key].id}` here."
            )
            yield replace(
                _at_key("duplicate-source", work, key, message, held[key].id), also=(held[key].path,)
            )


def _at_key(rule: str, holder: Document, key: str, message: str, subject: str) -> Finding:
    key = next((name for name in (key, "doi", "url") if name in holder.key_lines), key)
    return Finding(rule, holder.path, holder.key_lines.get(key, 1), 1, message, len(key), subject)


RULES = (
    Rule(
        "unreadable-file",
        Severity.ERROR,
        "A file is not UTF-8, is past a size limit, or may not be read.",
        "What the file says would otherwise be garbled or missing from every answer.",
        bad=(document("LIT-001", body="By M\udcfcller, saved as Latin-1."),),
        good=(document("LIT-001", body="By Müller, saved as UTF-8."),),
    ),
    Rule(
        "bad-front-matter",
        Severity.ERROR,
        "A document's front matter is missing, unclosed or invalid YAML, or repeats a key.",
        "kbtool reads the keys that it can, and of a repeated key the first, but may miss what was meant.",
        bad=(document("LIT-001", "summary: Attention: all you need"),),
        good=(document("LIT-001", "summary: 'Attention: all you need'"),),
    ),
    Rule(
        "invalid-field",
        Severity.ERROR,
        "A field is required and absent, is outside its vocabulary, or has the wrong shape.",
        "Filters and standing depend on these values: an unknown status is never in force or retired.",
        bad=(document("LIT-001", "date: 2024-02-30"),),
        good=(document("LIT-001", "date: 2024-02-29"),),
    ),
    Rule(
        "duplicate-code",
        Severity.ERROR,
        "Two files have one code.",
        "A citation of the code can lead to only one of them: the one with the shorter path.",
        bad=(document("LIT-002"), document("LIT-002-other")),
        good=(document("LIT-002"), document("LIT-003-other")),
        check=duplicate_codes,
    ),
    Rule(
        "code-mismatch",
        Severity.ERROR,
        "A document's file name, `number` and heading disagree.",
        "kbtool goes by the file name, while a reader goes by the heading.",
        bad=(document("LTI-009", body="# LIT-009: An example"),),
        good=(document("LIT-009", body="# LIT-009: An example"),),
    ),
    Rule(
        "bad-claim-row",
        Severity.ERROR,
        "A row of a claims table repeats an id, has none, or cannot be split into the header's columns.",
        "A row whose cells cannot be placed is listed with all its words as its text, and unrated.",
        bad=(note(more_rows="| C2 | Width helps | p(z|c) | weak |"),),
        good=(note(more_rows="| C2 | Width helps p(z|c) | weak |"),),
    ),
    Rule(
        "likely-typo",
        Severity.WARNING,
        "A strength, key, column, setting, directive or rule name is a near miss of a known word.",
        "An unknown word is passed over, so the claim is unrated or the relation is missing.",
        bad=(note("stronk"),),
        good=(note("strong"),),
    ),
    Rule(
        "duplicate-source",
        Severity.WARNING,
        "Two works share an arXiv id or a DOI.",
        "What relies on the work is then split between two codes, and rejecting one leaves the other.",
        bad=(document("LIT-001", "arxiv: 2207.12598"), document("LIT-002", "arxiv: 2207.12598v2")),
        good=(document("LIT-001", "arxiv: 2207.12598"), document("LIT-002", "arxiv: 2105.05233")),
        check=duplicate_sources,
    ),
)
