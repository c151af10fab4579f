"""Writing new documents, with the converses that the schema wants written for them."""

from __future__ import annotations

import posixpath
import re
import textwrap
import unicodedata
from collections.abc import Mapping

from kbtool.edit.draft import Draft
from kbtool.edit.fields import Value
from kbtool.edit.fix import add_relation
from kbtool.edit.numbers import latest
from kbtool.edit.plan import Change, Plan
from kbtool.edit.rewrite import read_draft
from kbtool.edit.template import Template
from kbtool.graph.knowledge import Knowledge
from kbtool.model import Document, KbtoolError
from kbtool.parse.file import parse_file
from kbtool.schema.codes import is_temporary

_SLUG_LENGTH = 40


class Author:
    """Writes documents of one kind. What the user `given` overrides any other value."""

    def __init__(self, knowledge: Knowledge, template: Template, given: Mapping[str, Value]) -> None:
        self.knowledge = knowledge
        self.template = template
        self.given = given
        self._new: list[Draft] = []
        self._edited: dict[str, Draft] = {}
        model = latest(knowledge, template.kind)
        self._slugged = model is not None and posixpath.basename(model.path).count("-") > 1

    def add(self, code: str, values: Mapping[str, Value], body: str = "") -> None:
        slug = _slug(str(values["title"])) if self._slugged and not is_temporary(code) else ""
        path = posixpath.join(self.template.folder, f"{code}{slug}.md")
        draft = self.template.filled(path, code, {**values, **self.given}, body)
        if self.given:
            self._add_converses(self._accepted(draft))
        self._new.append(draft)

    def plan(self) -> Plan:
        changes = [Change(draft.path, None, draft.data) for draft in self._new]
        for path, draft in self._edited.items():
            changes.append(Change(path, read_draft(self.knowledge, path).data, draft.data))
        return Plan(self.knowledge.root, changes)

    def _accepted(self, draft: Draft) -> Document:
        """A fault in a value that the user gave is theirs to retype, before a number is spent on it."""
        source = parse_file(draft.path, draft.data, self.knowledge.schema).source
        keys = {
            draft.text.place(at)[0]: path[0] for path, at in draft.front.yaml.keys.items() if len(path) == 1
        }
        for finding in source.findings:
            line = max((line for line in keys if line <= finding.line), default=0)
            if keys.get(line) in self.given and draft.offset(finding.line, 1) < draft.front.end:
                raise KbtoolError(f"--set {keys[line]}: {finding.message}")
        if source.document is None:
            raise KbtoolError(f"{draft.path} would not be read as a document.")
        return source.document

    def _add_converses(self, document: Document) -> None:
        schema = self.knowledge.schema
        for stated in document.relations:
            converse = schema.kind(document.kind).relations[stated.label].converse
            target = self.knowledge.catalog.documents.get(stated.target + stated.row)
            if target and converse in schema.kind(target.kind).fields:
                draft = self._edited.get(target.path) or read_draft(self.knowledge, target.path)
                self._edited[target.path] = add_relation(self.knowledge, draft, converse, document.id)


def _slug(title: str) -> str:
    letters = re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", title.casefold()))
    words = textwrap.wrap(" ".join(re.findall("[a-z0-9]+", letters)), _SLUG_LENGTH)
    return "".join(f"-{line.replace(' ', '-')}" for line in words[:1])
