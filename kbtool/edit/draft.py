"""A file being edited: changed at the parser's positions, with every other byte kept."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from kbtool.model import KbtoolError
from kbtool.parse.blocks import Blocks, read_blocks
from kbtool.parse.frontmatter import FrontMatter, read_front_matter
from kbtool.parse.text import Text

_BOM = "\ufeff"
_CODE_SPAN = r"(?<!`)(`++)(?:[^`\n]++|(?!\1(?!`))`++)*+\1"
_LINE_END = re.compile(r"\r\n?|\n")


class Untouchable(KbtoolError):
    """One file cannot be edited safely."""


class Splice(NamedTuple):
    """`new` in place of a stretch of the text as the parser sees it: no byte-order mark, `\\n` line ends."""

    start: int
    end: int
    new: str


class Draft:
    """Never changes: each edit gives another draft."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        try:
            self._raw = data.decode()
        except UnicodeDecodeError:
            raise Untouchable(f"{path} is not UTF-8. Save it as UTF-8.") from None
        self.content = self._raw.removeprefix(_BOM).replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def text(self) -> Text:
        return Text(self.path, self.content)

    @cached_property
    def front(self) -> FrontMatter:
        return read_front_matter(self.text)

    @cached_property
    def blocks(self) -> Blocks:
        body = self.front.body if self.front.fields else 0
        return read_blocks(self.content[body:] + "\n", self.text.place(body)[0] - 1)

    def in_prose(self, pattern: str) -> Iterator[re.Match[str]]:
        """The matches outside fences and code spans."""
        verbatim = {index + 1 for lines in self.blocks.verbatim for index in lines}
        for match in re.finditer(f"{_CODE_SPAN}|{pattern}", self.content):
            if not match[1] and self.text.place(match.start())[0] not in verbatim:
                yield match

    def offset(self, line: int, column: int) -> int:
        return self.text.starts[line - 1] + column - 1

    def line_start(self, offset: int) -> int:
        return self.content.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        end = self.content.find("\n", offset)
        return len(self.content) if end < 0 else end

    def spliced(self, splices: Iterable[Splice]) -> Draft:
        """A new line ends as does the line on which it is put."""
        pieces, done = [], 0
        for splice in sorted(set(splices)):
            start, end = self._raw_offset(splice.start), self._raw_offset(splice.end)
            if start < done:
                line = self.text.place(splice.start)[0]
                raise Untouchable(f"{self.path}:{line} needs two edits at one place. Edit it by hand.")
            ending = _LINE_END.search(self._raw, start) or _LINE_END.search(self._raw)
            pieces += [self._raw[done:start], splice.new.replace("\n", ending[0] if ending else "\n")]
            done = end
        return Draft(self.path, "".join([*pieces, self._raw[done:]]).encode())

    def _raw_offset(self, offset: int) -> int:
        return self._raw.startswith(_BOM) + offset + bisect_left(self._crlf_offsets, offset)

    @cached_property
    def _crlf_offsets(self) -> list[int]:
        pairs = re.finditer("\r\n", self._raw.removeprefix(_BOM))
        return [pair.start() - earlier for earlier, pair in enumerate(pairs)]
