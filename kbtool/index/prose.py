"""The prose of a record's files, decoded as it is asked for: held whole, it would double the memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache

from msgspec import Struct
from msgspec.msgpack import Decoder

from kbtool.index.store import Entry
from kbtool.model import Directive, Prose


class _Keys(Struct):
    keys: list[str]


class _Directives(Struct):
    directives: list[Directive]


_whole = lru_cache(maxsize=8)(Decoder(Prose).decode)  # rules ask for one file many times in a row
_keys = Decoder(_Keys).decode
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

    def keys_of(self, path: str) -> list[str]:
        return _keys(self._entries[path].prose).keys

    def directives_of(self, path: str) -> list[Directive]:
        return _directives(self._entries[path].prose).directives
