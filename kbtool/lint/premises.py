"""Rules on what documents stand on."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from kbtool.graph.knowledge import Knowledge
from kbtool.graph.relations import Edge
from kbtool.graph.reliance import ring
from kbtool.lint.rule import Rule, at, document
from kbtool.model import Document, Finding, Force, Form, Node, Severity
from kbtool.model.check import State
from kbtool.schema.kinds import CONTESTING, PAPER, TESTS, is_within

# A document has every reason to speak of what it reads, tests or opposes.
_ABOUT = frozenset([PAPER, TESTS, "rivals", *CONTESTING])
_RING_SHOWN = 12


def reliance_cycles(knowledge: Knowledge) -> Iterator[Finding]:
    catalog, relations = knowledge.catalog, knowledge.relations
    for group in knowledge.cycles:
        # By first code, so that renumbering does not move the finding out of a baseline or an excuse.
        members = [catalog.documents[name] for name in group if name in catalog.documents]
        start = min(members, key=lambda member: (*member.formerly, member.id))
        names = ring(start.id, group, relations.premises)
        relation = relations.premises[names[0]][names[1]]
        edge = next(e for e in relations.outgoing[names[0]] if (e.name, e.target) == (relation, names[1]))
        others = len(group) - len(names) + 1
        if len(names) > _RING_SHOWN:
            names[_RING_SHOWN - 3 : -2] = [f"… ({len(names) - _RING_SHOWN + 1:,} more)"]
        tangled = f", and {others:,} more are caught in it" if others else ""
        message = f"{names[0]} relies on itself: {' → '.join(names)}{tangled}. Remove one of these relations."
        paths = sorted({catalog.document_of(catalog.nodes[name]).path for name in group})
        yield replace(_at_edge("reliance-cycle", knowledge, edge, message), also=tuple(paths))


def retired_premises(knowledge: Knowledge) -> Iterator[Finding]:
    for edge, _, premise in _premises_in_force(knowledge):
        holder = knowledge.catalog.document_of(premise)
        if holder.force is Force.RETIRED and edge.name != PAPER:
            instead = " or ".join(knowledge.relations.targets(holder.id, "superseded_by")) or "something else"
            message = (
                f"{edge.source} is in force, but relies through `{edge.name}` on {premise.id}, which is "
                f"{holder.status}. Rely on {instead}, or change the status here."
            )
            yield _at_edge("retired-premise", knowledge, edge, message)


def weak_premises(knowledge: Knowledge) -> Iterator[Finding]:
    for edge, claim, premise in _premises_in_force(knowledge):
        if claim.grade is None or premise.grade is None:
            continue
        holder = knowledge.catalog.document_of(premise)
        own, theirs = claim.grade.rank, premise.grade.rank
        if holder.force is Force.UNDECIDED and holder.status:
            message = (
                f"{claim.id} is {claim.status}, but relies on {premise.id}, which is only {holder.status}. "
                "Settle the premise, or change the status here."
            )
        elif holder.force is not Force.RETIRED and own is not None and theirs is not None and theirs < own:
            message = (
                f"{claim.id} is graded `{claim.grade.text}`, but relies on {premise.id}, which is graded "
                f"`{premise.grade.text}`. Lower the strength here, or find better support."
            )
        else:
            continue
        yield _at_edge("weak-premise", knowledge, edge, message)


def retired_citations(knowledge: Knowledge) -> Iterator[Finding]:
    catalog = knowledge.catalog
    fallen = {
        name: "fails a check" for name, held in knowledge.evidence.claims.items() if held.state is State.FAIL
    }
    for holder in catalog.documents.values():
        if holder.force is Force.RETIRED:
            fallen |= dict.fromkeys([holder.id, *(row.id for row in holder.rows)], f"is {holder.status}")
    about = {(edge.source, edge.target) for edge in knowledge.relations.edges if edge.name in _ABOUT}
    about |= {
        (edge.target, edge.source) for edge in knowledge.relations.edges if edge.name == "superseded_by"
    }
    heeding = [
        path
        for path, source in knowledge.snapshot.sources.items()
        if (source.document is None or source.document.force is Force.IN_FORCE)
        and not is_within(path, knowledge.schema.journals)
    ]
    seen = set()
    for link in knowledge.links.to({name.partition("#")[0] for name in fallen}, heeding):
        citer, name, code = knowledge.citer(link.path), link.target.id, link.target.document
        if name not in fallen or link.citation.form is Form.SPAN or link.target.fault:
            continue
        if citer == code or (citer, code) in about or (citer, name) in about:
            continue
        if (place := (link.path, link.citation.line, name)) not in seen:
            seen.add(place)
            message = f"{name} {fallen[name]}. Revise this passage, or excuse it if it says so."
            yield at("retired-citation", link.path, link.citation, message, name)


def _premises_in_force(knowledge: Knowledge) -> Iterator[tuple[Edge, Document, Node]]:
    catalog, reliance = knowledge.catalog, knowledge.schema.reliance
    for edge in [edge for edge in knowledge.relations.edges if edge.name in reliance]:
        source, premise = catalog.documents.get(edge.source), catalog.nodes.get(edge.target)
        if source and premise and source.force is Force.IN_FORCE:
            yield edge, source, premise


def _at_edge(rule: str, knowledge: Knowledge, edge: Edge, message: str) -> Finding:
    """In the document that relies, where its author would look, even if the other end states it."""
    if edge.document.id == edge.source:
        return at(rule, edge.document.path, edge.citation, message, edge.target)
    source = knowledge.catalog.documents[edge.source]
    message += f" The relation is stated as `{edge.citation.label}` in {edge.document.path}."
    line = source.key_lines.get("status", 1)
    return Finding(
        rule, source.path, line, 1, message, len("status"), edge.target, also=(edge.document.path,)
    )


_REJECTED = document("LIT-001", status="Rejected")

RULES = (
    Rule(
        "reliance-cycle",
        Severity.ERROR,
        "Something relies, at some depth, on itself.",
        "A circle of claims supports nothing. Its members are provisional, and it is reported once.",
        bad=(document("CLAIM-001", "rests_on: CLAIM-002"), document("CLAIM-002", "rests_on: CLAIM-001")),
        good=(document("CLAIM-001", "rests_on: CLAIM-002"), document("CLAIM-002", "corroborates: CLAIM-001")),
        check=reliance_cycles,
    ),
    Rule(
        "retired-premise",
        Severity.ERROR,
        "Something in force relies directly on something retired, other than through `paper`.",
        "The record still asserts what it has taken the ground from. One may read a rejected work, though.",
        bad=(_REJECTED, document("CLAIM-001", "grounds: LIT-001")),
        good=(_REJECTED, document("NOTE-001", "paper: LIT-001", status="Read")),
        check=retired_premises,
    ),
    Rule(
        "retired-citation",
        Severity.WARNING,
        "A page, or a document in force, cites something retired, or a claim that fails a check.",
        "The passage may predate the news. Journals are exempt, and so is a document's citation of what it "
        "reads, tests, rivals, corrects, objects to or supersedes.",
        bad=(_REJECTED, document("LIT-002", body="This confirms LIT-001.")),
        good=(_REJECTED, document("LIT-002", body="<!-- inactive-ok: LIT-001 -->\nThis refutes LIT-001.")),
        check=retired_citations,
    ),
    Rule(
        "weak-premise",
        Severity.WARNING,
        "A claim in force relies directly on an undecided claim, or on one of lower strength.",
        "A conclusion is no firmer than its premise. A mixed strength counts by its weakest part.",
        bad=(
            document("CLAIM-001", "strength: weak"),
            document("CLAIM-002", "strength: strong\nrests_on: CLAIM-001"),
        ),
        good=(
            document("CLAIM-001", "strength: weak"),
            document("CLAIM-002", "strength: weak\nrests_on: CLAIM-001"),
        ),
        check=weak_premises,
    ),
)
