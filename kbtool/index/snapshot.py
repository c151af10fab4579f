"""A record's parsed files as they are now."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from kbtool.files import read_text
from kbtool.index.prose import ProseByPath
from kbtool.index.store import Entry, Store
from kbtool.index.walk import Listing
from kbtool.model import KbtoolError, Source
from kbtool.schema.kinds import Schema
from kbtool.schema.root import CONFIG_FILES

Progress = Callable[[int, int], None]  # files done, files in all
Read = TypeVar("Read")

_SCHEMA_KEY = ""  # no file has this path
_BATCH_SIZE = 50
_PARSER_PACKAGES = ("model", "schema", "parse", "evidence", "index")


class Snapshot:
    """Parsing is a pure function of one file, so reusing the unchanged ones equals starting afresh."""

    def __init__(self, root: Path, progress: Progress | None = None) -> None:
        self.root = root
        self.version = _version(root)
        store = Store(root, self.version, "index.db")
        cached = store.read()
        changed: dict[str, Entry] = {}
        if entry := cached.pop(_SCHEMA_KEY, None):
            self.schema = msgspec.msgpack.decode(entry.source, type=Schema)
        else:
            from kbtool.schema.load import load_schema

            self.schema = load_schema(root)
            changed[_SCHEMA_KEY] = Entry("", b"", msgspec.msgpack.encode(self.schema, enc_hook=str), b"")

        listing = Listing(root, self.schema)
        unparsed = []
        for path, stamp in listing.stamps.items():
            entry = cached.get(path)
            if entry is None or not self._is_unchanged(path, stamp, entry):
                unparsed.append((path, stamp))
            elif entry.stamp != stamp:
                entry.stamp = stamp
                changed[path] = entry
        changed |= self._parse(unparsed, progress)
        removed = cached.keys() - listing.stamps.keys()
        if changed or removed:
            store.write(changed, removed)

        entries = cached | changed
        for path, reason in listing.unreadable.items():
            from kbtool.index.reading import unreadable_entry

            entries[path] = unreadable_entry(path, reason, self.schema)
        self._entries = {path: entries[path] for path in sorted([*listing.stamps, *listing.unreadable])}
        decode = msgspec.msgpack.Decoder(Source).decode
        self.sources: dict[str, Source] = {
            path: decode(entry.source) for path, entry in self._entries.items()
        }
        self.prose = ProseByPath(self._entries)

    def is_current(self) -> bool:
        """Whether the record's files are still these, and still read the same."""
        listing, entries = Listing(self.root, self.schema), self._entries
        return entries.keys() == {*listing.stamps, *listing.unreadable} and all(
            not entries[path].digest or self._is_unchanged(path, stamp, entries[path])
            for path, stamp in listing.stamps.items()
        )

    def without(self, paths: set[str]) -> Snapshot:
        """As if these files were not there."""
        rest = copy(self)
        rest._entries = {path: entry for path, entry in self._entries.items() if path not in paths}
        rest.sources = {path: self.sources[path] for path in rest._entries}
        rest.prose = ProseByPath(rest._entries)
        return rest

    def digest(self, path: str) -> bytes:
        """A hash of the file's content."""
        return self._entries[path].digest

    def text(self, path: str) -> str:
        """The file's text as the parser saw it; empty if it is not among those that could be read."""
        if path in CONFIG_FILES or (path in self.sources and not self.sources[path].blank):
            try:
                return read_text(self.root / path, errors="replace")
            except FileNotFoundError:
                raise KbtoolError(f"{path} has just been moved or removed. Run the command again.") from None
        return ""

    def body(self, path: str) -> str:
        return self.text(path)[self.sources[path].body :]

    def front_matter(self, path: str) -> tuple[dict[str, Any], str]:
        """The file's front-matter values, every scalar as text, and its body."""
        from kbtool.parse.frontmatter import read_front_matter
        from kbtool.parse.text import Text

        text = Text(path, self.text(path))
        front = read_front_matter(text)
        if not front.fields and self.sources[path].document is None:
            return {}, text.content
        return msgspec.to_builtins(front.fields, enc_hook=str), text.content[front.body :]

    def cached(self, path: str, shape: type[Read], read: Callable[[], Read]) -> Read:
        """What `read` makes of a file that is no Markdown, kept for as long as its content stays."""
        if (digest := _digest_of(self.root, path)) is None:
            return read()
        store = Store(self.root, self.version, f"{Path(path).stem}.db")
        if (entry := store.read().get(path)) and entry.digest == digest:
            return msgspec.msgpack.decode(entry.source, type=shape)
        made = read()
        if _digest_of(self.root, path) == digest:  # or else it changed while it was read
            store.write({path: Entry("", digest, msgspec.msgpack.encode(made), b"")}, ())
        return made

    def _is_unchanged(self, path: str, stamp: str, entry: Entry) -> bool:
        return (stamp != "" and entry.stamp == stamp) or entry.digest == _digest_of(self.root, path)

    def _parse(self, files: list[tuple[str, str]], progress: Progress | None) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        if files:
            from kbtool.cores import in_batches
            from kbtool.index.reading import read_entries

            for batch in in_batches(partial(read_entries, self.root, self.schema), files, _BATCH_SIZE):
                entries |= batch
                if progress:
                    progress(len(entries), len(files))
        return entries


def _digest_of(root: Path, path: str) -> bytes | None:
    """None for what is no file, or cannot be read."""
    if os.path.isfile(file := os.path.join(root, path)):
        with suppress(OSError), open(file, "rb") as stream:
            return hashlib.sha256(stream.read()).digest()
    return None


def _version(root: Path) -> str:
    """Differs whenever the configuration or kbtool's own parser does, so nobody has to remember a number."""
    digest = hashlib.sha256()
    for name in CONFIG_FILES:
        digest.update(f"{name} {_digest_of(root, name)!r} {(root / name).exists()}".encode())
    for package in _PARSER_PACKAGES:
        for entry in sorted(os.scandir(Path(__file__).parent.with_name(package)), key=os.fspath):
            if entry.is_file():
                digest.update(f"{entry.name} {entry.stat().st_size} {entry.stat().st_mtime_ns}".encode())
    return digest.hexdigest()[:24]
