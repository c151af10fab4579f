"""The record's documents and rows, under every name that they go by."""

from __future__ import annotations

import re
from functools import cached_property

from kbtool.model import Document, KbtoolError, Node, Row, Source
from kbtool.schema.codes import canonical, code_in_file_name, kind_of, sort_key
from kbtool.schema.kinds import Schema
from kbtool.spelling import nearest

_TYPED_ROW = re.compile(r"(.*?)(?:#|(?:['’]s)?\s+(?=[Cc]\d))(.+)")
_ROWS_LISTED = 12


class Catalog:
    def __init__(self, sources: dict[str, Source], schema: Schema) -> None:
        self._schema = schema
        # Of two files with one code, the one with the plainer name answers to it.
        self.in_order: list[Document] = sorted(
            (source.document for source in sources.values() if source.document),
            key=lambda document: (sort_key(document.id), len(document.path)),
        )
        self.documents: dict[str, Document] = {}
        for document in self.in_order:
            self.documents.setdefault(document.id, document)
        self.nodes: dict[str, Node] = dict(self.documents)
        for document in self.in_order:
            for row in document.rows:
                self.nodes.setdefault(row.id, row)
        self.kinds = {*schema.kinds, *(document.kind for document in self.in_order)}

    def document_of(self, node: Node) -> Document:
        return self.documents[node.document] if isinstance(node, Row) else node

    def resolve(self, written: str) -> str | None:
        """The id of the document or `CODE#row` meant, in any case and padding, by old code or by alias."""
        if written in self.nodes:
            return written
        code, _, row = written.partition("#")
        code = canonical(code) or code
        found = code if code in self.documents else self._other_names.get(code.casefold())
        if found and row:
            return self._folded_rows.get(f"{found}#{row}".casefold())
        return found

    def is_former(self, written: str) -> bool:
        """Whether `written` is a code that its document no longer has."""
        return written not in self.documents and canonical(written) in self._former_codes

    def unfinished_moves(self) -> list[tuple[Document, Document]]:
        """Each original that an interrupted renumbering left, with its copy."""
        return [
            (original, copy)
            for copy in self.in_order
            for original in filter(None, map(self.documents.get, copy.formerly))
            if original.id != copy.id and original.title == copy.title
        ]

    def find(self, typed: str) -> Node:
        """The document or row that a user named, by code or by file."""
        name = typed.strip()
        if match := _TYPED_ROW.fullmatch(name):
            name = f"{match[1]}#{match[2]}"
        found = self.resolve(name) or self.resolve(code_in_file_name(re.split(r"[\\/]", name)[-1]) or "")
        if found is None:
            raise KbtoolError(f"The record has no {typed}. {self.suggest(name)}")
        return self.nodes[found]

    def suggest(self, written: str) -> str:
        """A sentence on what an unknown code or row may have been meant as."""
        code, _, row = written.partition("#")
        if row and (found := self.resolve(code)):
            rows = self.documents[found].rows
            listed = ", ".join(dict.fromkeys(row.id.partition("#")[2] for row in rows[:_ROWS_LISTED]))
            listed += ", …" * (len(rows) > _ROWS_LISTED)
            return f"The rows of {found} are {listed}." if rows else f"{found} has no claims table."
        near = nearest(canonical(code) or code, self.documents, edits=2, limit=3)
        if code.strip() and not canonical(code):
            titled = [
                found for found, document in self.documents.items() if code.lower() in document.title.lower()
            ]
            near = near or titled[:3]
        if not near and (
            same_kind := [found for found in self.documents if kind_of(found) == kind_of(code.upper())]
        ):
            near = same_kind[-1:]
        return f"Did you mean {' or '.join(near)}?" if near else "`kbtool list` shows the codes."

    def tags(self, document: Document) -> tuple[str, ...]:
        """Its own tags, and those that its kind derives: a note has the tags of its paper."""
        lender = self._schema.kind(document.kind).tags_from
        code = next((stated.target for stated in document.relations if stated.label == lender), "")
        if code and (found := self.resolve(code)) in self.documents:
            return tuple(dict.fromkeys(document.tags + self.documents[found].tags))
        return document.tags

    @cached_property
    def _other_names(self) -> dict[str, str]:
        return {
            (canonical(name) or name).casefold(): document.id
            for document in reversed(self.in_order)
            for name in (*document.formerly, document.alias)
            if name
        }

    @cached_property
    def _former_codes(self) -> set[str]:
        return {code for document in self.in_order for code in document.formerly} - self.documents.keys()

    @cached_property
    def _folded_rows(self) -> dict[str, str]:
        return {name.casefold(): name for name in self.nodes if "#" in name}
