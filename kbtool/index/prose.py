"""The prose of a record's files, decoded as it is asked for: held whole, it would double the memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msgspec import Raw, Struct
from msgspec.msgpack import Decoder

from kbtool.index.store import Entry
from kbtool.model import Citation, Directive, Prose


class Skim(Struct):
    """A file's keys, and its citations still to be decoded: few of them are ever needed."""

    keys: list[str]
    citations: list[Raw]

    def citation(self, index: int) -> Citation:
        return _citation(self.citations[index])


class _Directives(Struct):
    directives: list[Directive]


_whole = Decoder(Prose).decode
_skim = Decoder(Skim).decode
_citation = Decoder(Citation).decode
_directives = Decoder(_Directives).decode


class ProseByPath(Mapping[str, Prose]):
    def __init__(self, entries: dict[str, Entry]) -> None:
        self._entries = entries

    def __getitem__(self, path: str) -> Prose:
        return _whole(self._entries[path].prose)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def skim(self, path: str) -> Skim:
        return _skim(self._entries[path].prose)

    def directives_of(self, path: str) -> list[Directive]:
        return _directives(self._entries[path].prose).directives
