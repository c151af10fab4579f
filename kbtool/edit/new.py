"""`new`: adding a document, and for a check a script to start from."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable

from kbtool.edit.author import Author
from kbtool.edit.fields import Value, Yaml
from kbtool.edit.numbers import known_kind, next_codes, require_free
from kbtool.edit.plan import Change, Plan
from kbtool.edit.settings import one_line, read_settings
from kbtool.edit.start import TEMPLATES
from kbtool.edit.template import Template
from kbtool.graph.knowledge import Knowledge
from kbtool.model import Force, KbtoolError
from kbtool.schema.codes import canonical, kind_of
from kbtool.schema.kinds import CHECK

_PLACEHOLDER_CHECK: dict[str, Value] = {
    "params": Yaml("{bias: 0}"),
    "seeds": Yaml("[0, 1, 2]"),
    "expect": ["placeholder_error < 0.05"],
    "controls": Yaml("\n  biased coin: {params: {bias: 0.2}, breaks: placeholder_error}"),
}


def plan_new(knowledge: Knowledge, kind_or_code: str, title: str, settings: Iterable[str] = ()) -> Plan:
    """Its first change is the document. `settings` are `KEY=VALUE`."""
    code = canonical(kind_or_code)
    if code:
        require_free(knowledge, code)
    kind = known_kind(knowledge, kind_of(code) if code else kind_or_code)
    code = code or next_codes(knowledge, kind)[0]
    if not one_line(title):
        raise KbtoolError(f'A document needs a title: kbtool new {kind} "TITLE".')
    author = Author(knowledge, Template(knowledge, kind), read_settings(knowledge, kind, settings))
    values: dict[str, Value] = {"title": one_line(title)}
    script = _placeholder_script(author, code) if kind == CHECK else None
    if script:
        values |= _placeholder_values(author, script)
    author.add(code, values)
    plan = author.plan()
    if script:
        path = posixpath.normpath(posixpath.join(author.template.folder, script))
        plan.changes.append(Change(path, None, (TEMPLATES / "check.py.txt").read_bytes()))
        plan.remarks.append(
            f"{path} is a placeholder, which `kbtool run {code}` runs. Put your measurement in it, set "
            f"`expect` and `controls`, and then `status: {knowledge.schema.kind(kind).active}`: "
            "until then the check is no evidence for any claim."
        )
    return plan


def _placeholder_script(author: Author, code: str) -> str | None:
    """The name of the script to write, unless the user or the template names a program that is there."""
    named = {**author.template.draft.front.fields, **author.given}
    script = named.get("script")
    if not isinstance(script, str) or not script:
        script = f"{code.lower().replace('-', '_')}.py"
        while (author.knowledge.root / author.template.folder / script).exists():
            script = script.replace(".py", "_new.py")
    script = re.sub(rf"{CHECK}-(?:NNN|XXX|xxx)", code, script)
    exists = (author.knowledge.root / author.template.folder / script).exists()
    return None if exists or named.get("command") else script


def _placeholder_values(author: Author, script: str) -> dict[str, Value]:
    """Not in force, so that its pass counts for nothing, whichever claims it names."""
    declared = author.knowledge.schema.kind(CHECK)
    vocabulary = declared.fields["status"].vocabulary
    undecided = [word for word in vocabulary if declared.force_of(word) is Force.UNDECIDED]
    status = author.given.get("status") or (
        "Draft" if "Draft" in undecided or not undecided else undecided[0]
    )
    if declared.force_of(str(status)) is Force.IN_FORCE:
        raise KbtoolError(
            f"With `status: {status}`, the placeholder script would pass for evidence. "
            "Write the script first and name it with --set script=FILE, or leave the status out."
        )
    own = author.template.draft.front.fields
    values = {"status": status, "scope": own.get("scope") or "analogue", "script": script}
    # Expectations of the user's own name metrics that the placeholder's control does not break.
    return values | ({} if "expect" in author.given else _PLACEHOLDER_CHECK)
