"""Holding findings against the directives that excuse them, and finding the directives that are stale."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from functools import cache

from kbtool.graph.knowledge import Knowledge
from kbtool.lint.rule import Rule, document
from kbtool.model import Directive, Finding, Force, Severity
from kbtool.schema.codes import canonical, is_remote
from kbtool.spelling import meant

_INACTIVE = ("retired-citation", "retired-premise", "weak-premise")
_LURIA_EXCUSES = {
    "inactive-ok": _INACTIVE,
    "unresolved-ok": ("unknown-code",),
    "mention-ok": (*_INACTIVE, "unknown-code", "old-code"),
    "target-ok": ("broken-link", "broken-anchor"),
}
_PROSE_RULES = (
    *("broken-link", "broken-anchor", "mislabelled-link", "unknown-code", "unknown-claim"),
    *("retired-citation", "strength-mismatch", "old-code", "suspect-link"),
)
_LINK_TARGET = re.compile(r"[#/]|\.\w")
_ANY = " "  # no argument holds a space
_WHOLE_FILE = 0  # in place of a line

_Scope = dict[str, Directive]  # by the subject that each excuses


class Excuses:
    def __init__(self, knowledge: Knowledge, rules: Collection[str], today: date) -> None:
        self._knowledge = knowledge
        self._rules = rules
        self._today = today
        self._used: set[int] = set()
        self._directives = cache(knowledge.snapshot.prose.directives_of)
        self._scopes: dict[tuple[str, str], dict[int, list[_Scope]]] = {}
        self._cited: dict[str, dict[str, list[int]]] = {}
        self._relation_places: dict[str, set[tuple[int, int]]] = {}

    def cover(self, finding: Finding) -> bool:
        """Whether a directive excuses the finding. That directive then counts as used."""
        if finding.path not in self._knowledge.snapshot.sources:
            return False
        by_line = self._scopes_by_line(finding.path, finding.rule)
        # An excuse for a document or file covers its rows and anchors too.
        subjects = finding.subject, finding.subject.partition("#")[0], _ANY
        for scope in (*by_line.get(finding.line, ()), *by_line.get(_WHOLE_FILE, ())):
            for directive in filter(None, map(scope.get, subjects)):
                if directive.name != "unlinted" or not self._is_in_relation(finding):
                    self._used.add(id(directive))
                    return True
        return False

    def faults(self) -> Iterator[Finding]:
        """What is wrong with the directives themselves. Ask after every other finding has been to `cover`."""
        for path, source in self._knowledge.snapshot.sources.items():
            # With its relations unread, a damaged document cannot show what its excuses are for.
            if source.document and source.document.damaged:
                continue
            for directive in self._directives(path):
                if fault := self._fault(path, directive):
                    rule, message = fault
                    subject = f"{directive.name} {' '.join(directive.arguments)}"
                    yield Finding(
                        rule, path, directive.line, directive.column, message, directive.width, subject
                    )

    def _scopes_by_line(self, path: str, rule: str) -> dict[int, list[_Scope]]:
        """Directives with the same lines share a table, so that thousands of them stay cheap."""
        if (path, rule) not in self._scopes:
            by_lines: dict[range, _Scope] = {}
            for directive in self._directives(path):
                if (subjects := self._subjects(directive, rule)) and not self._has_expired(directive):
                    lines = range(directive.first, directive.last + 1)
                    scope = by_lines.setdefault(range(_WHOLE_FILE + 1) if directive.whole_file else lines, {})
                    for subject in subjects:
                        scope.setdefault(subject, directive)
            by_line = self._scopes[path, rule] = {}
            for lines, scope in by_lines.items():
                for line in lines:
                    by_line.setdefault(line, []).append(scope)
        return self._scopes[path, rule]

    def _subjects(self, directive: Directive, rule: str) -> list[str]:
        """What the directive excuses from the rule."""
        words = directive.arguments
        if directive.name == "unlinted":
            return [_ANY] if rule in _PROSE_RULES else []
        if directive.name != "kbtool-ok":
            return [*words, *map(self._id, words)] if rule in _LURIA_EXCUSES[directive.name] else []
        if rule not in map(str.lower, words):
            return []
        named = [word for word in words if canonical(word) or _LINK_TARGET.search(word)]
        return [*named, *map(self._id, named)] or [_ANY]

    def _has_expired(self, directive: Directive) -> bool:
        return (_last_day(directive) or date.max) < self._today

    def _is_in_relation(self, finding: Finding) -> bool:
        if finding.path not in self._relation_places:
            holder = self._knowledge.snapshot.sources[finding.path].document
            stated = holder.relations if holder else ()
            self._relation_places[finding.path] = {(place.line, place.column) for place in stated}
        return (finding.line, finding.column) in self._relation_places[finding.path]

    def _id(self, written: str) -> str:
        return self._knowledge.catalog.resolve(written) or canonical(written) or written

    def _fault(self, path: str, directive: Directive) -> tuple[str, str] | None:
        if directive.until and _last_day(directive) is None:
            return (
                "stale-directive",
                f"`until {directive.until}` is no date, so this never expires. Write YYYY-MM-DD.",
            )
        if self._has_expired(directive):
            return "stale-directive", f"This excuse expired after {directive.until}. Renew it, or remove it."
        if directive.name == "kbtool-ok":
            for word in directive.arguments:
                if rule := meant(word.lower(), self._rules):
                    return "likely-typo", f"There is no rule `{word}`. Did you mean `{rule}`?"
            if "stale-directive" in directive.arguments:
                return None
        if (
            id(directive) in self._used
            or directive.name == "unlinted"
            or self._is_live_for_luria(path, directive)
        ):
            return None
        return "stale-directive", f"This `{directive.name}` excuses nothing. Remove it."

    def _is_live_for_luria(self, path: str, directive: Directive) -> bool:
        """luria asks for an excuse where kbtool does not, as for citing a Proposed document."""
        if directive.name not in ("inactive-ok", "unresolved-ok", "mention-ok"):
            return False
        documents = self._knowledge.catalog.documents
        for word in directive.arguments:
            code = word if word in documents else self._id(word)
            held = documents.get(code)
            if held is None and not canonical(word):
                continue
            if held is None and (directive.name == "inactive-ok" or is_remote(code)):
                return True
            if directive.name == "inactive-ok":
                needed = held is not None and held.force is not Force.IN_FORCE
            else:
                needed = held is None or directive.name == "mention-ok"
            if needed and (word in directive.mentioned or self._is_cited(path, code, directive)):
                return True
        return False

    def _is_cited(self, path: str, code: str, directive: Directive) -> bool:
        if path not in self._cited:
            knowledge = self._knowledge
            edges = knowledge.relations.outgoing.get(knowledge.citer(path), ())
            cited = [(link.citation.line, link.target.id) for link in knowledge.links.of_file(path)]
            self._cited[path] = defaultdict(list)
            for line, name in sorted(cited + [(edge.citation.line, edge.target) for edge in edges]):
                self._cited[path][name.partition("#")[0]].append(line)
        return directive.covers_any(self._cited[path][code])


def _last_day(directive: Directive) -> date | None:
    try:
        return date.fromisoformat(directive.until) if directive.until else None
    except ValueError:
        return None


RULES = (
    Rule(
        "stale-directive",
        Severity.WARNING,
        "An excuse has expired, or excuses nothing.",
        "Left in place, it would hide the next real finding. luria's comments are stale only by luria's "
        "meaning: an `inactive-ok` is live while its target is cited and not in force, or is missing.",
        bad=(document("LIT-001", body="<!-- kbtool-ok: unknown-code — to be filed -->\nNothing is cited."),),
        good=(document("LIT-001", body="<!-- kbtool-ok: unknown-code — to be filed -->\nLIT-002 is cited."),),
    ),
)
