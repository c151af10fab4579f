"""`lint --fix`: turning the fixes that findings carry into changes to files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from kbtool.edit.draft import Draft, Untouchable
from kbtool.edit.fields import add_code
from kbtool.edit.plan import Plan
from kbtool.edit.rewrite import Rewrite, occurrences
from kbtool.edit.unfinished import require_no_unfinished_move
from kbtool.graph.knowledge import Knowledge
from kbtool.model import Addition, Finding, Replacement
from kbtool.parse.file import parse_file
from kbtool.schema.codes import canonical, kind_of
from kbtool.schema.kinds import Schema


def plan_fixes(
    knowledge: Knowledge, findings: Sequence[Finding], *, writable_only: bool = False
) -> tuple[Plan, list[Finding]]:
    """The plan, and the findings that it mends. Its remarks say why any others are left."""
    fixes = dict.fromkeys(fix for finding in findings for fix in finding.fixes)
    if fixes:
        require_no_unfinished_move(knowledge.catalog)
    replacements = [fix for fix in fixes if isinstance(fix, Replacement)]
    renames = {fix.old: fix.new for fix in replacements if canonical(fix.old) and canonical(fix.new)}
    rewrite = Rewrite(knowledge, renames, writable_only=writable_only)
    left: dict[Replacement | Addition, str] = {}
    # Targets go first, so that a label is not looked for inside the `href` before it.
    for replacement in sorted(replacements, key=lambda fix: fix.old in renames):
        try:
            _replace(rewrite, replacement)
        except Untouchable as refusal:
            left[replacement] = str(refusal)
    drafts = rewrite.finish()
    for addition in [fix for fix in fixes if isinstance(fix, Addition)]:
        try:
            draft = drafts.get(addition.path) or rewrite.draft(addition.path)
            drafts[addition.path] = add_relation(knowledge, draft, addition.field, addition.value)
        except Untouchable as refusal:
            left[addition] = str(refusal)
    mended = [
        finding
        for finding in findings
        if finding.fixes and not any(fix in left or fix.path in rewrite.refused for fix in finding.fixes)
    ]
    reasons = dict.fromkeys([*left.values(), *rewrite.refused.values()])
    return Plan(knowledge.root, rewrite.changes(drafts), [f"Not fixed: {why}" for why in reasons]), mended


def add_relation(knowledge: Knowledge, draft: Draft, name: str, code: str) -> Draft:
    """Refuses where the schema would: a field that takes one code, or that the status forbids."""
    edited = add_code(draft, name, code)
    schema = knowledge.schema
    field = schema.kind(kind_of(knowledge.citer(draft.path))).fields.get(name)
    if field and (field.forbidden_when or not field.many) and (fault := new_fault(schema, draft, edited)):
        raise Untouchable(f"{code} cannot be added to `{name}` in {draft.path}. {fault.message}")
    return edited


def new_fault(schema: Schema, before: Draft, after: Draft) -> Finding | None:
    """A finding that the file alone gives after an edit, and did not give before."""
    old, new = (parse_file(draft.path, draft.data, schema).source.findings for draft in (before, after))
    more = Counter((f.rule, f.subject) for f in new) - Counter((f.rule, f.subject) for f in old)
    known = {finding.message for finding in old}
    return next((f for f in new if (f.rule, f.subject) in more and f.message not in known), None)


def _replace(rewrite: Rewrite, fix: Replacement) -> None:
    draft = rewrite.draft(fix.path)
    start = draft.offset(fix.line, fix.column) + fix.shift
    # No further than the next line, where an HTML tag may go on: a later one is another citation.
    end = draft.line_end(draft.line_end(start + len(fix.old)) + 1)
    if draft.content[start] != "*":  # a YAML alias, which is mended where its anchor is
        for at in occurrences(draft.content, fix.old, start, end):
            if not rewrite.is_within_splice(fix.path, at, at + len(fix.old)):
                rewrite.replace(fix.path, at, fix.old, fix.new)
                return
        raise Untouchable(f"{fix.path}:{fix.line} does not spell out {fix.old}. Write {fix.new} there.")
