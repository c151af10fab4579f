"""What each citation in prose leads to."""

from __future__ import annotations

import html
import posixpath
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import repeat
from urllib.parse import quote, unquote

from msgspec import Struct

from kbtool.graph.catalog import Catalog
from kbtool.graph.disk import Disk
from kbtool.index.snapshot import Snapshot
from kbtool.model import Citation, Form, link_key
from kbtool.schema.codes import ROW, canonical, code_in_file_name, is_remote, kind_of
from kbtool.schema.kinds import PAPER

_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
PLACEHOLDER = re.compile(r"[{}*^$]")  # a target with one of these is a template, and names no file
_LOOKING_BACK = (Form.LABEL, Form.GRADED_ROW)
_ALWAYS_AN_ANCHOR = re.compile(r"top|l\d+(?:-l\d+)?")  # in browsers, and in GitHub's view of a file


class Fault(Enum):
    NO_FILE = auto()
    NO_DEFINITION = auto()
    NO_ANCHOR = auto()
    NO_CODE = auto()
    NO_ROW = auto()


class Target(Struct, gc=False):
    """Shared by the citations that are written alike."""

    id: str = ""  # of the document or row meant, even if it is missing; empty for any other file
    document: str = ""  # the code, if the record holds that document
    path: str = ""
    fragment: str = ""
    fault: Fault | None = None
    remote: bool = False


_NOTHING = Target()  # of what only looks like a citation, such as GPT-4


class Link(Struct, gc=False):
    path: str  # of the citing file
    citation: Citation
    target: Target


class _Resolved(Struct, gc=False):
    targets: list[Target]  # one for each of a file's citations
    intricate: list[Link]


class _Before(Struct):
    """What was cited before a place in a file, which a label and `(C3, strong)` depend on."""

    count: int = 0  # of the citations looked at
    link: Link | None = None
    note: Target | None = None  # the last one other than the file's own document


def relink(written: str, base: str, path: str) -> str:
    """A link's destination, led from the folder `base` to `path`, with its query and fragment as written."""
    bracketed = written.startswith("<")
    address, *rest = re.split(r"(?=[#?])", written.strip("<>"), maxsplit=1)
    above = "/…" * path.split("/").count("..")  # room for a path that leads out of the root
    new = f"/{path}" if address.startswith("/") else posixpath.relpath(f"{above}/{path}", f"{above}/{base}")
    if address.startswith("./") and not new.startswith("../"):
        new = f"./{new}"
    unsafe = r"[^\w./-]" if not bracketed else r"[%#?<>&\\]"
    new = quote(new) if "%" in address else re.sub(unsafe, lambda match: quote(match[0]), new)
    new += "/" * (address.endswith("/") and not new.endswith("/")) + "".join(rest)
    return f"<{new}>" if bracketed else new


class Links:
    def __init__(self, snapshot: Snapshot, catalog: Catalog) -> None:
        self.disk = Disk(snapshot)
        self._snapshot = snapshot
        self._catalog = catalog
        self._by_file: dict[str, _Resolved] = {}
        self._by_path: dict[tuple[str, str], Target] = {}
        self._by_code: dict[tuple[str, str], Target | None] = {}

    def of_file(self, path: str) -> list[Link]:
        """One file's citations in prose, in reading order."""
        pairs = zip(self._snapshot.prose[path].citations, self.targets(path), strict=True)
        return [Link(path, citation, target) for citation, target in pairs if target is not _NOTHING]

    def targets(self, path: str) -> list[Target]:
        """What a file cites, without the places and so far sooner. Some may be empty."""
        return self._resolved(path).targets

    def to(self, codes: set[str], paths: Iterable[str]) -> Iterator[Link]:
        """The citations in these files of these documents, and of their rows and headings."""
        for path in paths if codes else ():
            targets = self.targets(path)
            if found := [index for index, target in enumerate(targets) if target.document in codes]:
                skim = self._snapshot.prose.skim(path)
                yield from [Link(path, skim.citation(index), targets[index]) for index in found]

    @cached_property
    def intricate(self) -> list[Link]:
        """All but the citations that are a document's very code, or its path under no other code."""
        return [link for path in self._snapshot.sources for link in self._resolved(path).intricate]

    @cached_property
    def faulty(self) -> list[Link]:
        return [link for link in self.intricate if link.target.fault]

    def destination(self, path: str, written: str) -> Target:
        """Where the destination of a local link in the file at `path` leads."""
        text = written[1:-1] if written[:1] == "<" else written
        if "\\" in text or "&" in text:
            text = html.unescape(_ESCAPED.sub(r"\1", text))
        address, _, fragment = text.partition("#")
        address = unquote(address.partition("?")[0])
        if address:
            base = "" if address[0] == "/" else self._snapshot.schema.link_base(path)
            path = posixpath.normpath(f"{base}/{address}".lstrip("/"))
        key = path, unquote(fragment)
        if key not in self._by_path:
            self._by_path[key] = self._file_target(*key)
        return self._by_path[key]

    def code(self, written: str, row: str = "") -> Target | None:
        """What a code in prose names, or None if it is a word such as GPT-4."""
        if (written, row) not in self._by_code:
            target = self._code_target(written)
            self._by_code[written, row] = self._within(target, row) if target and row else target
        return self._by_code[written, row]

    @cached_property
    def _documents(self) -> dict[str, Target]:
        """Each document under the keys of the citations that plainly name it."""
        documents = {}
        for each in reversed(self._catalog.in_order):
            target = documents[each.id] = Target(each.id, each.id, each.path)
            documents[link_key("", each.path)] = documents[link_key(each.id, each.path)] = target
        return documents

    def _resolved(self, path: str) -> _Resolved:
        if path not in self._by_file:
            self._by_file[path] = self._resolve(path)
        return self._by_file[path]

    def _resolve(self, path: str) -> _Resolved:
        skim = self._snapshot.prose.skim(path)
        targets = list(map(self._documents.get, skim.keys, repeat(_NOTHING)))
        intricate, before = [], _Before()
        for index in [index for index, target in enumerate(targets) if target is _NOTHING]:
            citation = skim.citation(index)
            if citation.form in _LOOKING_BACK:
                earlier = [(skim.citation(at), targets[at]) for at in range(before.count, index)]
                self._note_earlier(path, before, earlier)
                before.count = index
            if target := self._target(path, citation, before):
                targets[index] = target
                intricate.append(Link(path, citation, target))
        return _Resolved(targets, intricate)

    def _note_earlier(self, path: str, before: _Before, earlier: Iterable[tuple[Citation, Target]]) -> None:
        own = self._snapshot.sources[path].document
        for citation, target in earlier:
            if target is not _NOTHING:
                before.link = Link(path, citation, target)
                if not (own and own.id == target.document) and self._is_note(target):
                    before.note = target

    def _target(self, path: str, citation: Citation, before: _Before) -> Target | None:
        form = citation.form
        if form is Form.CODE:
            return self.code(citation.target, citation.row)
        if form in (Form.LINK, Form.REFERENCE):
            return self._link_target(path, citation)
        if form is Form.DEFINITION:
            return None  # each use of it is the citation
        if form is Form.UNDEFINED:
            named = self.code(citation.label) or Target()
            return Target(named.id, named.document, fault=Fault.NO_DEFINITION)
        if form is Form.GRADED_ROW:
            return self._graded_row(path, citation, before)
        target = self.code(citation.target, citation.row)
        if target is None or (form is Form.SPAN and target.fault):
            return None
        if form is Form.LABEL and before.link:
            link = before.link.target
            if target.id.partition("#")[0] == link.id.partition("#")[0] or (link.fault and target.fault):
                return None
        return target

    def _link_target(self, path: str, citation: Citation) -> Target:
        target = self.destination(path, citation.target)
        if not target.id and not target.fault and (named := self.code(citation.label, citation.row)):
            # A link into an assembled page, which only its label ties to a document.
            return Target(named.id, named.document, target.path, target.fragment, remote=named.remote)
        if citation.row and target.document and not target.fault and not target.fragment:
            return self._within(target, citation.row)
        return target

    def _file_target(self, path: str, fragment: str) -> Target:
        source = self._snapshot.sources.get(path)
        if source is None and not self.disk.exists(path):
            if PLACEHOLDER.search(path):
                return Target(path=path)
            # A file outside the root belongs to another record, whatever its code.
            written = None if path.startswith("../") else code_in_file_name(posixpath.basename(path))
            named = self.code(canonical(written or "") or "") or Target()
            return Target(named.id, named.document, path, fragment, Fault.NO_FILE)
        code = source.document.id if source and source.document else ""
        if not fragment:
            return Target(code, code, path)
        if code and (row := self._catalog.resolve(f"{code}#{fragment}")):
            return Target(row, code, path, fragment)
        anchors = self.disk.anchors(path)
        found = (
            anchors is None or fragment.lower() in anchors or _ALWAYS_AN_ANCHOR.fullmatch(fragment.lower())
        )
        return Target(code, code, path, fragment, None if found else Fault.NO_ANCHOR)

    def _code_target(self, written: str) -> Target | None:
        if found := self._catalog.resolve(written):
            return self._documents[found]
        code = canonical(written)
        if code is None:
            return None
        if not is_remote(code):
            return Target(code, fault=Fault.NO_CODE) if kind_of(code) in self._catalog.kinds else None
        prefix, *_, kind, _ = code.split("-")
        if prefix in self._snapshot.schema.remotes or kind in self._catalog.kinds:
            return Target(code, remote=True)
        return None

    def _within(self, target: Target, row: str) -> Target:
        """The row or heading of `target` that `#C3`, `#heading` or a following `C3` names."""
        code, name = target.document, row.removeprefix("#")
        if not code or self._snapshot.sources[target.path].blank:
            return target
        if found := self._catalog.resolve(f"{code}#{name}"):
            return Target(found, code, target.path, name)
        if row[0] != "#" and not self._is_note(target):
            return target  # "LIT-770 C7" speaks of something in the work itself
        if re.fullmatch(ROW, name, re.IGNORECASE):
            return Target(f"{code}#{name}", code, target.path, name, Fault.NO_ROW)
        return self._file_target(target.path, name.replace(" ", "-"))

    def _is_note(self, target: Target) -> bool:
        """Whether it has a claims table, or is of a kind that does, be it missing or remote."""
        document = self._catalog.documents.get(target.document)
        kind = kind_of(target.id.partition("#")[0]).rpartition("-")[2]
        return bool(document and document.rows) or PAPER in self._snapshot.schema.kind(kind).fields

    def _graded_row(self, path: str, citation: Citation, before: _Before) -> Target | None:
        """`(C3, strong)` is the document's own row, else the row of the last note cited before it."""
        own, row, last = self._snapshot.sources[path].document, citation.row, before.link
        # "NOTE-001 (C1, strong)" names its note outright.
        follows_note = last and _adjoins(last.citation, citation) and self._is_note(last.target)
        if own and self._catalog.resolve(f"{own.id}#{row}") and not follows_note:
            return self.code(own.id, row)
        if before.note:
            return self.code(before.note.document, row) if before.note.document else None
        return self.code(own.id, row) if own and own.rows else None


def _adjoins(first: Citation, second: Citation) -> bool:
    return first.line == second.line and 0 <= second.column - first.column - first.width <= 1
