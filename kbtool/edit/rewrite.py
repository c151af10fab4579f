"""Replacing codes and link targets across files, and keeping in step whatever is spelt after them."""

from __future__ import annotations

import hashlib
import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from urllib.parse import unquote

from markdown_it.common.utils import normalizeReference

from kbtool.edit.draft import Draft, Splice, Untouchable
from kbtool.edit.plan import Change, require_writable
from kbtool.files import real_path
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.targets import Fault
from kbtool.model import Form, Prose
from kbtool.parse.file import parse_file
from kbtool.parse.markdown import slug

DESTINATIONS = (Form.LINK, Form.DEFINITION)  # the forms whose target stands in the citation itself

_BRACKETED = r"\[(?P<name>[^\[\]\n]++)\](?!\(|\[[^\]])"


def read_draft(knowledge: Knowledge, path: str) -> Draft:
    data = (knowledge.root / path).read_bytes()
    snapshot = knowledge.snapshot
    if path in snapshot.sources and hashlib.sha256(data).digest() != snapshot.digest(path):
        raise Untouchable(f"{path} has just changed. Run the command again.")
    return Draft(path, data)


def occurrences(content: str, word: str, start: int, end: int) -> Iterator[int]:
    """Where `word` stands whole between two offsets: not in a longer code, nor in a remote one."""
    while (at := content.find(word, start, end)) >= 0:
        start = at + len(word)
        before = content[max(0, at - 2) : at]
        prefixed = before[-1:].isalnum() or (before[-1:] == "-" and before[:-1].isupper())
        if not (prefixed or content[start : start + 1].isalnum()):
            yield at


class Rewrite:
    """Collects splices by file. A file that cannot be edited is left whole, and listed in `refused`."""

    def __init__(
        self, knowledge: Knowledge, renames: Mapping[str, str], *, writable_only: bool = False
    ) -> None:
        self.knowledge = knowledge
        self.refused: dict[str, str] = {}
        self._renames = renames  # each code or alias that is being replaced, with its successor
        self._writable_only = writable_only
        self._originals: dict[str, Draft] = {}
        self._splices: dict[str, list[Splice]] = defaultdict(list)  # sorted

    @cached_property
    def prose(self) -> dict[str, Prose]:
        """Of the files whose links are kept in step. `mv` adds those that lie outside the record."""
        return dict(self.knowledge.snapshot.prose)

    @contextmanager
    def guarding(self, path: str) -> Iterator[None]:
        try:
            yield
        except Untouchable as refusal:
            self.refused.setdefault(path, str(refusal))

    def draft(self, path: str) -> Draft:
        """The file as it was parsed."""
        if path not in self._originals:
            if self._writable_only:
                require_writable(self.knowledge.root, path)
            self._originals[path] = read_draft(self.knowledge, path)
        return self._originals[path]

    def replace(self, path: str, at: int, old: str, new: str) -> None:
        """Leaves a link's fragment out of the splice, since a changed heading may call for another."""
        if "#" in old and old.partition("#")[2] == new.partition("#")[2]:
            old, new = old.partition("#")[0], new.partition("#")[0]
        if old != new:
            self._add(path, Splice(at, at + len(old), new))

    def is_within_splice(self, path: str, start: int, end: int) -> bool:
        """Whether the stretch is part of a longer one that is being replaced, as a code is of a path."""
        splices = self._splices.get(path, [])
        # Splices that overlap are refused, so only the last to start before it, or one with it, can hold it.
        near = splices[max(0, bisect_left(splices, (start,)) - 1) : bisect_left(splices, (start + 1,))]
        return any(
            splice.start <= start and end <= splice.end and splice[:2] != (start, end) for splice in near
        )

    def finish(self) -> dict[str, Draft]:
        """Each file with its splices made."""
        for path in list(self._splices):
            self._follow_reference_names(path)
            self._follow_title(path)
        self._follow_anchors()
        drafts = {}
        for path in sorted(self._splices):
            with self.guarding(path):
                drafts[path] = self._spliced(path)
        return drafts

    def changes(self, drafts: Mapping[str, Draft]) -> list[Change]:
        return [
            Change(path, self.draft(path).data, draft.data)
            for path, draft in sorted(drafts.items())
            if path not in self.refused and draft.data != self.draft(path).data and not self._is_alias(path)
        ]

    def _add(self, path: str, splice: Splice) -> None:
        splices = self._splices[path]
        at = bisect_left(splices, splice)
        if splices[at : at + 1] != [splice]:
            splices.insert(at, splice)

    def _is_alias(self, path: str) -> bool:
        """A symlink to another of the record's files, which is edited under its own name."""
        root = self.knowledge.root
        if not (root / path).is_symlink():
            return False
        return os.path.relpath(real_path(root / path), root).replace(os.sep, "/") in self.prose

    def _spliced(self, path: str) -> Draft:
        draft, splices = self.draft(path), self._splices.get(path, [])
        edited = draft.spliced(splices)
        closing = draft.content.find("\n---", draft.content.find("---"))
        in_front_matter = splices and not 0 <= closing < splices[0].start and not draft.front.problem
        if in_front_matter and (
            edited.front.problem or edited.front.yaml.spans.keys() != draft.front.yaml.spans.keys()
        ):
            raise Untouchable(f"The edit would break the front matter of {path}. Make it there by hand.")
        return edited

    def _follow_reference_names(self, path: str) -> None:
        """The label of `[LIT-001]` is also the name of its definition, so they change together."""
        draft = self.draft(path)
        if "]:" not in draft.content:
            return
        defined = {name for _, name in draft.blocks.definitions}
        uses = defaultdict(list)
        for match in draft.in_prose(_BRACKETED):
            if (name := normalizeReference(match["name"])) in defined:
                uses[name].append(match.span("name"))
        for spans in uses.values():
            renamed = {span: self._respelt(path, *span) for span in spans}
            new = next((name for name in renamed.values() if name), None)
            if new and normalizeReference(new) not in defined:
                for span in (span for span, name in renamed.items() if not name):
                    self._add(path, Splice(*span, new))

    def _respelt(self, path: str, start: int, end: int) -> str:
        """The stretch with its splices made; empty if it has none."""
        splices = self._splices[path]
        starting = splices[bisect_left(splices, (start,)) : bisect_left(splices, (end,))]
        inside = [splice for splice in starting if splice.end <= end]
        text = self.draft(path).content[start:end] if inside else ""
        for splice in reversed(inside):
            text = text[: splice.start - start] + splice.new + text[splice.end - start :]
        return text

    def _follow_title(self, path: str) -> None:
        """A document's heading repeats its title, and luria holds them equal."""
        source, draft = self.knowledge.snapshot.sources.get(path), self.draft(path)
        if source is None or source.document is None:
            return
        for start, end, new in list(self._splices[path]):
            old = draft.content[start:end]
            if old in source.title and draft.content.startswith("# ", draft.line_start(start)):
                for at in occurrences(draft.content, old, *draft.front.yaml.spans.get(("title",), (0, 0))):
                    if not self.is_within_splice(path, at, at + len(old)):
                        self.replace(path, at, old, new)

    def _follow_anchors(self) -> None:
        """A heading's anchor changes with the codes in it."""
        if not self._renames:
            return
        successors = [slug(new) for new in self._renames.values()]
        any_padding = (re.sub(r"-0*(?=\d+$)", "-0*", re.escape(slug(old))) for old in self._renames)
        renamed = re.compile("|".join(rf"({old})(?!\d)" for old in any_padding), re.IGNORECASE)
        anchors: dict[str, list[str]] = {}
        for path, prose in self.prose.items():
            for citation in prose.citations:
                if "#" not in citation.target or citation.form not in DESTINATIONS:
                    continue
                old = citation.target.partition("#")[2].removesuffix(">")
                new = renamed.sub(lambda match: successors[(match.lastindex or 1) - 1], old)
                with self.guarding(path):
                    if new != old and self._has_become(path, citation.target, new, anchors):
                        draft = self.draft(path)
                        start = draft.offset(citation.line, citation.column) + citation.shift
                        self.replace(path, draft.content.index(f"#{old}", start) + 1, old, new)

    def _has_become(self, path: str, written: str, fragment: str, anchors: dict[str, list[str]]) -> bool:
        knowledge = self.knowledge
        target = knowledge.targets.destination(path, written)
        holder = target.path
        if target.fault is Fault.NO_FILE and target.document:
            holder = knowledge.catalog.documents[target.document].path
        if holder not in self.prose:
            return holder in knowledge.schema.generated  # luria writes its anchors anew from the codes
        if holder not in anchors:
            anchors[holder] = []
            with self.guarding(holder):
                anchors[holder] = parse_file(
                    holder, self._spliced(holder).data, knowledge.schema
                ).prose.anchors
        return unquote(fragment).lower() in anchors[holder] and target.fragment.lower() not in anchors[holder]
