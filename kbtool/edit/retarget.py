"""Finding every place that names a moving file, by its path or by its code."""

from __future__ import annotations

import os
import posixpath
import re
from dataclasses import dataclass
from urllib.parse import quote

from kbtool.edit.draft import Draft
from kbtool.edit.rewrite import DESTINATIONS, Rewrite, occurrences
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.targets import PLACEHOLDER, relink
from kbtool.index.walk import MAX_FILE_BYTES, is_inside
from kbtool.model import Citation, Directive, Form
from kbtool.parse.fields import PROSE_KEYS
from kbtool.parse.file import parse_file
from kbtool.parse.inline import Scanner
from kbtool.schema.codes import canonical
from kbtool.schema.kinds import STUB

_LINKS = (Form.LINK, Form.REFERENCE, Form.UNDEFINED, Form.DEFINITION)
_WORD = re.compile(r"(?<![^\W_])[A-Z][A-Z0-9]*(?:-[^\W_]+)+")  # whatever may be a code or an alias
_STATEMENT = r"<!--\s*(?i:ref)::\w+(?:-block|-file)?:(?P<codes>[^\n—>]*)"
# Beside kbtool's prose keys. Any other value is history, but for its links.
_NAMING_KEYS = ("title", "origin")


@dataclass(frozen=True)
class Move:
    origin: str
    destination: str
    renames: dict[str, str]  # the old code and alias, with the new ones
    shared: bool  # another file has the old code too, and keeps it


def _folded(name: str) -> str:
    return (canonical(name) or name).casefold()


class Retargeter:
    def __init__(self, knowledge: Knowledge, move: Move) -> None:
        self.rewrite = Rewrite(knowledge, move.renames)
        self.ambiguous: set[str] = set()  # files that cite a shared code without saying which file they mean
        self._knowledge = knowledge
        self._move = move
        self._renames = {_folded(old): new for old, new in move.renames.items()}
        self._successors: dict[str, str | None] = {}
        name = posixpath.basename(move.origin)
        self._spellings = {name.encode(), quote(name).encode()}
        self._link_leads_here = False  # of the last link, whose label may hold further citations
        self._leads_here: dict[tuple[str, str], bool] = {}

    def run(self) -> None:
        rewrite, sources = self.rewrite, self._knowledge.snapshot.sources
        rewrite.prose.pop(self._move.destination, None)  # the copy that an interrupted `mv` left
        self._add_unindexed_pages()
        for path, prose in rewrite.prose.items():
            document = sources[path].document if path in sources else None
            base = self._knowledge.schema.link_base(path)
            with rewrite.guarding(path):
                unindexed = self._unindexed_citations(path) if document and not sources[path].blank else []
                for citation in (*prose.citations, *(document.relations if document else ()), *unindexed):
                    self._follow(path, base, citation)
                for directive in prose.directives if path in sources else ():
                    self._follow_directive(path, directive)

    def _successor(self, written: str) -> str | None:
        if written not in self._successors:
            self._successors[written] = self._renames.get(_folded(written))
        return self._successors[written]

    def _follow(self, path: str, base: str, citation: Citation) -> None:
        form, target = citation.form, citation.target
        is_link = form in _LINKS
        if is_link:
            self._link_leads_here = form is not Form.UNDEFINED and self._is_to_origin(path, base, target)
        leads_here = self._link_leads_here and (is_link or form is Form.LABEL)
        if form in DESTINATIONS and (leads_here or path == self._move.origin):
            draft = self.rewrite.draft(path)
            start = draft.offset(citation.line, citation.column) + citation.shift
            at = draft.content.index(target, start)
            self.rewrite.replace(path, at, target, self._relinked(path, target))
        named = self._successor(citation.label) or (not is_link and self._successor(target))
        if not (named or (leads_here and form is Form.DEFINITION and self._renames)):
            return
        # Where the code proves nothing, only a link to the file says that this document is meant.
        source = self._knowledge.snapshot.sources.get(path)
        if leads_here or (source and not self._move.shared):
            self._rename_within(path, citation)
        elif source and not is_link and self._knowledge.citer(path) not in self._move.renames:
            self.ambiguous.add(path)

    def _is_to_origin(self, path: str, base: str, written: str) -> bool:
        if written[:1] in "#?":
            return path == self._move.origin
        if (base, written) not in self._leads_here:
            target = self._knowledge.targets.destination(path, written)
            self._leads_here[base, written] = target.path == self._move.origin
        return self._leads_here[base, written]

    def _relinked(self, path: str, written: str) -> str:
        """A destination as it has to be written after the move."""
        move, link_base = self._move, self._knowledge.schema.link_base
        address = re.split(r"[#?]", written.strip("<>"))[0]
        target = self._knowledge.targets.destination(path, written).path
        base = link_base(move.destination if path == move.origin else path)
        if address and target == move.origin:
            return relink(written, base, move.destination)
        if not address or path != move.origin or PLACEHOLDER.search(address):
            return written
        still = self._knowledge.targets.destination(move.destination, written).path
        return written if still == target else relink(written, base, target)

    def _rename_within(self, path: str, citation: Citation) -> None:
        """The old code wherever it stands in the citation, but in the destination of a link."""
        draft = self.rewrite.draft(path)
        start = draft.offset(citation.line, citation.column)
        end = start + citation.width
        if citation.form not in _LINKS:
            # In any letter case, which only the citation's own target may have.
            for at in occurrences(draft.content, citation.target, start, end):
                self._rename(path, at, citation.target)
        elif citation.form in DESTINATIONS and draft.content[start] == "<":
            start = draft.content.index(">", start)
        elif citation.form in DESTINATIONS:
            end = start + citation.shift
        elif citation.form is Form.UNDEFINED or not draft.content.endswith("[]", start, end):
            # `[label][name]`: the name changes only with its definition.
            end = max(draft.content.rfind("][", start, end), 0) or end
        self._rename_words(draft, start, end)

    def _rename_words(self, draft: Draft, start: int, end: int) -> None:
        for word in _WORD.finditer(draft.content, start, end):
            # `LIT-005-style` holds a code, while an alias has to be taken whole.
            for written in (word[0], "-".join(word[0].split("-")[:2])):
                self._rename(draft.path, word.start(), written)

    def _rename(self, path: str, at: int, written: str) -> None:
        new = self._successor(written)
        if new and not self.rewrite.is_within_splice(path, at, at + len(written)):
            self.rewrite.replace(path, at, written, new)

    def _follow_directive(self, path: str, directive: Directive) -> None:
        for word in directive.arguments:
            if directive.name == "target-ok":
                old, new = word, self._relinked(path, word)
            else:
                old = word.partition("#")[0]
                new = old if self._move.shared else self._successor(old) or old
            if new != old:
                draft = self.rewrite.draft(path)
                start = draft.offset(directive.line, directive.column)
                argument = re.compile(rf"(?<=[\s,:]){re.escape(word)}(?![^\s,—])")
                for match in argument.finditer(draft.content, start, start + directive.width):
                    self.rewrite.replace(path, match.start(), old, new)

    def _unindexed_citations(self, path: str) -> list[Citation]:
        """Those that kbtool does not check but luria does: in other front matter, and `ref::` comments."""
        with open(os.path.join(self._knowledge.root, path), "rb") as stream:
            data = stream.read()
        head = data[: data.find(b"\n---", data.find(b"---"))]
        names = [*self._spellings, *(old.encode() for old in self._move.renames)]
        stated = b"::" in data and any(name in data for name in names)
        if not (stated or path == self._move.origin or any(name in head for name in names)):
            return []
        draft = self.rewrite.draft(path)
        citations = []
        for keys, span in draft.front.yaml.spans.items():
            if not keys or keys[0] in PROSE_KEYS:
                continue
            is_named = keys[0] in _NAMING_KEYS
            if is_named or "](" in draft.content[slice(*span)]:
                scanner = Scanner(draft.text)
                scanner.scan(*span)
                citations += [each for each in scanner.citations if is_named or each.form is Form.LINK]
        if stated and not self._move.shared:
            for statement in draft.in_prose(_STATEMENT):
                self._rename_words(draft, *statement.span("codes"))
        return citations

    def _add_unindexed_pages(self) -> None:
        """Templates, stubs, docs/ and the like are no part of the record, but link into it."""
        root, schema = self._knowledge.root, self._knowledge.schema
        files = [*root.glob("*.md"), *root.glob("docs/**/*.md")]
        files += [
            root / kind.folder / name for kind in schema.kinds.values() for name in ("_template.md", STUB)
        ]
        generated = tuple(f"{path}/" for path in schema.generated)
        for file in files:
            path = file.relative_to(root).as_posix()
            if path in self._knowledge.snapshot.sources or f"{path}/".startswith(generated):
                continue
            if file.is_file() and is_inside(root, path) and file.stat().st_size <= MAX_FILE_BYTES:
                data = file.read_bytes()
                if any(spelling in data for spelling in self._spellings):
                    self.rewrite.prose[path] = parse_file(path, data, schema).prose
