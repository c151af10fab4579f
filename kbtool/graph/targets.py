"""What a code or a link's destination leads to."""

from __future__ import annotations

import html
import posixpath
import re
from enum import Enum, auto
from functools import cached_property
from urllib.parse import quote, unquote

from msgspec import Struct

from kbtool.files import real_path
from kbtool.graph.catalog import Catalog
from kbtool.graph.disk import Disk
from kbtool.index.snapshot import Snapshot
from kbtool.model import Source, link_key
from kbtool.schema.codes import ROW, canonical, code_in_file_name, is_remote, kind_of
from kbtool.schema.kinds import PAPER

_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
PLACEHOLDER = re.compile(r"[{}*^$]")  # a target with one of these is a template, and names no file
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


def relink(written: str, base: str, path: str) -> str:
    """A link's destination, led from the folder `base` to `path`, with its query and fragment as written."""
    bracketed = written.startswith("<")
    address, *rest = re.split(r"(?=\?|(?<!&)#)", written.strip("<>"), maxsplit=1)
    above = "/…" * path.split("/").count("..")  # room for a path that leads out of the root
    new = f"/{path}" if address.startswith("/") else posixpath.relpath(f"{above}/{path}", f"{above}/{base}")
    if address.startswith("./") and not new.startswith("../"):
        new = f"./{new}"
    unsafe = r"[^\w./-]" if not bracketed else r"[%#?<>&\\]"
    new = quote(new) if "%" in address else re.sub(unsafe, lambda match: quote(match[0]), new)
    new += "/" * (address.endswith("/") and not new.endswith("/")) + "".join(rest)
    return f"<{new}>" if bracketed else new


class Targets:
    def __init__(self, snapshot: Snapshot, catalog: Catalog) -> None:
        self.disk = Disk(snapshot)
        self._snapshot = snapshot
        self._catalog = catalog
        self._by_path: dict[tuple[str, str], Target] = {}
        self._by_code: dict[tuple[str, str], Target | None] = {}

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
            self._by_code[written, row] = self.within(target, row) if target and row else target
        return self._by_code[written, row]

    @cached_property
    def by_key(self) -> dict[str, Target]:
        """Each document under the keys of the citations that plainly name it."""
        documents = {}
        for each in reversed(self._catalog.in_order):
            target = documents[each.id] = Target(each.id, each.id, each.path)
            documents[link_key("", each.path)] = documents[link_key(each.id, each.path)] = target
        return documents

    def within(self, target: Target, row: str) -> Target:
        """The row or heading of `target` that `#C3`, `#heading` or a following `C3` names."""
        code, name = target.document, row.removeprefix("#")
        if not code or self._snapshot.sources[target.path].blank:
            return target
        if found := self._catalog.resolve(f"{code}#{name}"):
            return Target(found, code, target.path, name)
        if row[0] != "#" and not self.is_note(target):
            return target  # "LIT-770 C7" speaks of something in the work itself
        if re.fullmatch(ROW, name, re.IGNORECASE):
            return Target(f"{code}#{name}", code, target.path, name, Fault.NO_ROW)
        return self._file_target(target.path, name.replace(" ", "-"))

    def is_note(self, target: Target) -> bool:
        """Whether it has a claims table, or is of a kind that does, be it missing or remote."""
        document = self._catalog.documents.get(target.document)
        kind = kind_of(target.id.partition("#")[0]).rpartition("-")[2]
        return bool(document and document.rows) or PAPER in self._snapshot.schema.kind(kind).fields

    def _file_target(self, path: str, fragment: str) -> Target:
        source = self._snapshot.sources.get(path)
        if source is None and not self.disk.exists(path):
            if PLACEHOLDER.search(path):
                return Target(path=path)
            # A file outside the root belongs to another record, whatever its code.
            written = None if path.startswith("../") else code_in_file_name(posixpath.basename(path))
            named = self.code(canonical(written or "") or "") or Target()
            return Target(named.id, named.document, path, fragment, Fault.NO_FILE)
        if source is None and path.endswith(".md"):
            source = self._through_symlinks(path)
            path = source.path if source else path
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

    def _through_symlinks(self, path: str) -> Source | None:
        """The file of the record that `path` is another name for."""
        root = self._snapshot.root
        if not (real := real_path(root / path)).is_relative_to(root):
            return None
        return self._snapshot.sources.get(real.relative_to(root).as_posix())

    def _code_target(self, written: str) -> Target | None:
        if found := self._catalog.resolve(written):
            return self.by_key[found]
        code = canonical(written)
        if code is None:
            return None
        if not is_remote(code):
            return Target(code, fault=Fault.NO_CODE) if kind_of(code) in self._catalog.kinds else None
        prefix, *_, kind, _ = code.split("-")
        if prefix in self._snapshot.schema.remotes or kind in self._catalog.kinds:
            return Target(code, remote=True)
        return None
