"""Rules on the codes and rows that prose and relations name."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from kbtool.graph.knowledge import Knowledge
from kbtool.graph.targets import Fault
from kbtool.lint.rule import Rule, at, document, note
from kbtool.model import Citation, Finding, Form, Grade, Replacement, Severity, Strength
from kbtool.parse.strength import read_grade
from kbtool.schema.codes import is_remote


def unknown_codes(knowledge: Knowledge) -> Iterator[Finding]:
    for path, citation, name in _unresolved(knowledge):
        code = name.partition("#")[0]
        if code not in knowledge.catalog.documents:
            message = f"The record has no {code}. Correct the code, or add the document."
            yield at("unknown-code", path, citation, message, code)


def unknown_claims(knowledge: Knowledge) -> Iterator[Finding]:
    for path, citation, name in _unresolved(knowledge):
        code, _, row = name.partition("#")
        holder = knowledge.catalog.documents.get(code)
        if holder and not knowledge.snapshot.sources[holder.path].blank:
            message = f"{code} has no row {row}. {knowledge.catalog.suggest(name)} Correct the citation."
            yield at("unknown-claim", path, citation, message, name)


def _unresolved(knowledge: Knowledge) -> Iterator[tuple[str, Citation, str]]:
    for link in knowledge.links.faulty:
        if link.target.fault in (Fault.NO_CODE, Fault.NO_ROW):
            yield link.path, link.citation, link.target.id
    nodes = knowledge.catalog.nodes
    for edge in [edge for edge in knowledge.relations.statements if edge.target not in nodes]:
        code = edge.target.partition("#")[0]
        if not is_remote(code) and code.partition("-")[0] not in knowledge.schema.remotes:
            yield edge.document.path, edge.citation, edge.target


def strength_mismatches(knowledge: Knowledge) -> Iterator[Finding]:
    for link in knowledge.links.intricate:
        row = knowledge.catalog.nodes.get(link.target.id) if link.citation.form is Form.GRADED_ROW else None
        if row and row.grade and "#" in row.id and not _agrees(read_grade(link.citation.label), row.grade):
            graded = f"is graded `{row.grade.text}`" if row.grade.text else "has no strength"
            message = (
                f"This says {link.citation.label}, but {row.id} {graded}. Bring one in line with the other."
            )
            yield at("strength-mismatch", link.path, link.citation, message, row.id)


def _agrees(said: Grade, graded: Grade) -> bool:
    if graded.strength is not Strength.MIXED:
        return said.strength is graded.strength
    # "(C3, strong for 0/1 weights)" speaks of one part; a bare "(C3, strong)" overstates.
    return said.strength is Strength.MIXED or (said.strength in graded.parts and " " in said.text)


def old_codes(knowledge: Knowledge) -> Iterator[Finding]:
    catalog = knowledge.catalog
    renumbered = {holder.id for holder in catalog.documents.values() if holder.formerly}
    if not renumbered:
        return
    cited = [
        (link.path, link.citation)
        for link in knowledge.links.intricate
        if link.citation.label != link.target.id
        and link.target.document in renumbered
        and not link.target.fault
        and link.citation.form is not Form.SPAN
    ]
    cited += [(edge.document.path, edge.citation) for edge in knowledge.relations.statements]
    for path, citation in cited:
        is_link = citation.form in (Form.LINK, Form.REFERENCE)
        old = citation.label if is_link else citation.target
        if not catalog.is_former(old):
            continue
        new = catalog.resolve(old) or old
        finding = at("old-code", path, citation, f"{old} is now {new}. Write the new code.", new)
        # A document may well tell what it used to be called.
        if knowledge.citer(path) != new:
            yield replace(finding, fixes=(Replacement(path, citation.line, citation.column, old, new),))


_RENUMBERED = document("LIT-001", "formerly: [LIT-tmpab12c]")

RULES = (
    Rule(
        "unknown-code",
        Severity.ERROR,
        "Prose or a relation names a document that the record lacks.",
        "A claim that relies on it is provisional. Remote codes such as ANTH-LIT-699 are not checked.",
        bad=(document("LIT-001", body="Unlike LIT-002, this is cheap."),),
        good=(document("LIT-001", body="Unlike GPT-4 and ANTH-LIT-002, this is cheap."),),
        check=unknown_codes,
    ),
    Rule(
        "unknown-claim",
        Severity.ERROR,
        "Prose or a relation names a table row that its document lacks.",
        "The row was removed or renumbered, so the citation no longer says what it rests on.",
        bad=(note(), document("CLAIM-001", "grounds: NOTE-001#C2")),
        good=(note(), document("CLAIM-001", "grounds: NOTE-001#C1")),
        check=unknown_claims,
    ),
    Rule(
        "strength-mismatch",
        Severity.WARNING,
        "Prose says `(C1, strong)` and the row is graded otherwise.",
        "A row that is graded again leaves its old strength behind wherever it was quoted.",
        bad=(note("weak"), document("CLAIM-001", body="NOTE-001 finds that depth helps (C1, strong).")),
        good=(note("weak"), document("CLAIM-001", body="NOTE-001 finds that depth helps (C1, weak).")),
        check=strength_mismatches,
    ),
    Rule(
        "old-code",
        Severity.WARNING,
        "A citation uses a code that its document now lists under `formerly`.",
        "It resolves, but a search for the new code misses it. `--fix` writes the new code.",
        bad=(_RENUMBERED, document("LIT-002", "extends: LIT-tmpab12c")),
        good=(_RENUMBERED, document("LIT-002", "extends: LIT-001")),
        check=old_codes,
    ),
)
