"""Rules on the shape of relations: what they may name, and their converses."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from kbtool.graph.knowledge import Knowledge
from kbtool.lint.rule import Rule, at, document
from kbtool.model import Addition, Document, Finding, Row, Severity


def wrong_targets(knowledge: Knowledge) -> Iterator[Finding]:
    nodes, may_name = knowledge.catalog.nodes, knowledge.schema.may_name
    for edge in knowledge.relations.statements:
        relation, node = edge.declared, nodes.get(edge.target)
        if node and not may_name(edge.document.kind, edge.name, node):
            allowed = " or ".join([*relation.targets, *["table row"] * relation.rows])
            found = "table row" if isinstance(node, Row) else node.kind
            message = f"`{edge.name}` may name a {allowed}, and {node.id} is a {found}. Name another."
            yield at("wrong-target", edge.document.path, edge.citation, message, node.id)


def one_sided_relations(knowledge: Knowledge) -> Iterator[Finding]:
    paired = [edge for edge in knowledge.relations.statements if edge.declared.converse]
    stated = (
        {(edge.source, edge.name, edge.target) for edge in knowledge.relations.statements} if paired else ()
    )
    for edge in paired:
        converse = edge.declared.converse
        if (edge.target, converse, edge.source) in stated:
            continue
        node = knowledge.catalog.nodes.get(edge.target)
        if (
            not isinstance(node, Document)
            or node.damaged
            or not knowledge.schema.may_name(edge.document.kind, edge.name, node)
        ):
            continue
        kind = knowledge.schema.kind(node.kind)
        if (
            converse in kind.fields
            and converse in kind.relations
            and knowledge.schema.may_name(node.kind, converse, edge.document)
        ):
            message = f"{node.id} does not state the converse. Add {edge.source} to its `{converse}`."
            finding = at("one-sided-relation", edge.document.path, edge.citation, message, node.id)
            yield replace(finding, fixes=(Addition(node.path, converse, edge.source),), also=(node.path,))


_CONVERSES = {
    "kbtool.yaml": """schemes:
  LIT:
    dir: record
    references:
      extends: {scheme: LIT, many: true, required: false, converse: extended_by}
      extended_by: {scheme: LIT, many: true, required: false, converse: extends}
"""
}

RULES = (
    Rule(
        "wrong-target",
        Severity.ERROR,
        "A relation names a kind of document that it may not.",
        "Usually the code or the relation is a slip, and the graph would reason from it.",
        bad=(document("CLAIM-001"), document("NOTE-001", "paper: CLAIM-001")),
        good=(document("LIT-001"), document("NOTE-001", "paper: LIT-001")),
        check=wrong_targets,
    ),
    Rule(
        "one-sided-relation",
        Severity.WARNING,
        "The configuration declares a converse, and only one end states the relation.",
        "kbtool needs only one end, but a reader of the other file does not see it. `--fix` writes it.",
        bad=(_CONVERSES, document("LIT-001"), document("LIT-002", "extends: [LIT-001]")),
        good=(
            _CONVERSES,
            document("LIT-001", "extended_by: [LIT-002]"),
            document("LIT-002", "extends: [LIT-001]"),
        ),
        check=one_sided_relations,
    ),
)
