"""Running the rules over a record."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from kbtool.files import real_path
from kbtool.graph.knowledge import Knowledge
from kbtool.lint.excuses import Excuses
from kbtool.lint.rules import RULES, find_rules
from kbtool.model import Finding, KbtoolError, Severity
from kbtool.parse.text import Text
from kbtool.schema.root import CONFIG_FILES
from kbtool.spelling import nearest


def lint(
    knowledge: Knowledge,
    paths: Sequence[str | os.PathLike[str]] = (),
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> list[Finding]:
    """The findings in `paths` (by default everywhere), judged in the light of the whole record."""
    configured = knowledge.schema.severities
    selected = {rule.name for rule in find_rules(select)} or {r for r in RULES if configured.get(r) != "off"}
    selected -= {rule.name for rule in find_rules(ignore)}
    within = tuple(f"{_relative(knowledge, path)}/".removeprefix("./") for path in paths)

    # Every rule runs, whatever is selected: an excuse is stale only if none of them needs it.
    found = [*knowledge.schema.findings, *_unknown_rules(knowledge), *knowledge.file_findings]
    found += [finding for rule in RULES.values() if rule.check for finding in rule.check(knowledge)]
    excuses = Excuses(knowledge, RULES, date.today())
    found = [finding for finding in found if not excuses.cover(finding)]
    found += [finding for finding in excuses.faults() if not excuses.cover(finding)]

    severities = {
        name: Severity(configured[name]) if configured.get(name, "off") != "off" else rule.severity
        for name, rule in RULES.items()
    }
    findings = [
        replace(finding, severity=severities[finding.rule])
        for finding in found
        if finding.rule in selected
        and (not within or any(f"{path}/".startswith(within) for path in (finding.path, *finding.also)))
    ]
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.column, finding.rule))


def _relative(knowledge: Knowledge, given: str | os.PathLike[str]) -> str:
    """A path from the working directory or from the root, or a code, as findings spell it."""
    root = knowledge.root
    for path in (Path(os.path.abspath(given)), root / given):
        for spelt in (Path(os.path.normpath(path)), real_path(path.parent) / path.name, real_path(path)):
            if os.path.lexists(spelt) and spelt.is_relative_to(root):
                return spelt.relative_to(root).as_posix()
    catalog = knowledge.catalog
    if name := catalog.resolve(os.fspath(given)):
        return catalog.document_of(catalog.nodes[name]).path
    raise KbtoolError(f"{os.fspath(given)} is no file or folder of the record at {root}.")


def _unknown_rules(knowledge: Knowledge) -> Iterator[Finding]:
    for name in knowledge.schema.severities.keys() - RULES.keys():
        # luria's own classes, some of them plurals of these rules, are listed under the same keys.
        if name.removesuffix("s") not in RULES and (near := nearest(name, RULES, edits=2)):
            file = next(file for file in reversed(CONFIG_FILES) if (knowledge.root / file).is_file())
            before = knowledge.snapshot.text(file).partition(name)[0]
            line, column = Text(file, before).place(len(before))
            message = f"There is no rule `{name}`. Did you mean `{near[0]}`?"
            yield Finding("likely-typo", file, line, column, message, len(name))
