"""The search index: words in sorted shards, and texts in small chunks, so a query fetches a few files.

Each file is a script that hands its data to `static/search.js`, since a page read from disk may load
scripts and may not fetch. `words` there must split and fold text as `words` here does.
"""

from __future__ import annotations

import hashlib
import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from kbtool.graph.knowledge import Knowledge
from kbtool.index.folding import plain_letters
from kbtool.index.passages import SUMMARY_KEYS, listed
from kbtool.index.plain import plain
from kbtool.model import Node
from kbtool.parse.fields import PROSE_KEYS
from kbtool.publish.site.addresses import Addresses
from kbtool.publish.site.badges import Badges

CHUNK_SIZE = 5  # files whose texts load together
_SHARD_POSTINGS = 8_000
_LONGEST_WORD = 40
_LEVELS = 64  # a posting is one number: the file's, times this, plus the word's weight in it

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"  # written without spaces, so each is a word
_WORD = re.compile(f"[^\\W_{_IDEOGRAPHS}]+|[{_IDEOGRAPHS}]")
_SEARCHED_KEYS = tuple(dict.fromkeys([*PROSE_KEYS, *SUMMARY_KEYS]))

# BM25, with a word in a title or a claim counting as several in the body.
_SATURATION, _LENGTH_SHARE, _USUAL_LENGTH = 2.0, 0.6, 600
_IN_TITLE, _IN_CLAIM = 8, 2

Postings = dict[str, "array[int]"]


def new_postings() -> Postings:
    return defaultdict(partial(array, "I"))


def words(text: str) -> list[str]:
    return _WORD.findall(plain_letters(text))


def chunk_names(file_count: int) -> list[str]:
    return [f"search/text-{number}.js" for number in range(math.ceil(file_count / CHUNK_SIZE))]


class Indexer:
    """Indexes a run of files that starts at a chunk's start."""

    def __init__(self, knowledge: Knowledge, addresses: Addresses, badges: Badges) -> None:
        self.postings = new_postings()
        self.digest = hashlib.sha256()
        self._knowledge = knowledge
        self._addresses = addresses
        self._badges = badges

    def add_chunk(self, folder: Path, files: list[tuple[int, str, dict[str, Any], str]]) -> None:
        """Each file is given by its number, path, front matter and body."""
        entries = [self._add(*file) for file in files]
        self.digest.update(_write(folder, f"text-{files[0][0] // CHUNK_SIZE}", entries))

    def _add(self, number: int, path: str, fields: dict[str, Any], body: str) -> dict[str, Any]:
        source = self._knowledge.snapshot.sources[path]
        document = source.document
        title, label = plain(source.title), document.id if document else path
        body = plain(body).removeprefix(f"{label}: ").removeprefix(title)
        text = " ".join(
            filter(None, [*(plain(listed(fields.get(key))) for key in _SEARCHED_KEYS), body.strip()])
        )
        rows = [self._shown(row) | {"text": plain(row.text)} for row in document.rows] if document else []

        counts = Counter(words(text))
        length_factor = 1 - _LENGTH_SHARE + _LENGTH_SHARE * counts.total() / _USUAL_LENGTH
        prominent = dict.fromkeys(words(" ".join(row["text"] for row in rows)), _IN_CLAIM)
        prominent |= dict.fromkeys(words(f"{label} {title}"), _IN_TITLE)
        for word in counts.keys() | prominent.keys():
            if len(word) <= _LONGEST_WORD:
                frequency = counts.get(word, 0) / length_factor + prominent.get(word, 0)
                weight = math.ceil((_LEVELS - 1) * frequency / (frequency + _SATURATION))
                self.postings[word].append(number * _LEVELS + weight)
        for code in (document.id, *document.formerly) if document else ():
            self.postings[_code_key(code)].append(number * _LEVELS + 1)
        shown = self._shown(document) if document else {"id": path, "badges": ""}
        return shown | {"href": self._addresses.of_file(path), "title": title, "text": text, "rows": rows}

    def _shown(self, node: Node) -> dict[str, Any]:
        badges = str(self._badges.of(node, brief=True))
        return {"id": node.id, "href": self._addresses.of_node(node.id), "badges": badges}


def shards(postings: Postings) -> Iterator[list[str]]:
    """The words in JavaScript's order, cut so that a prefix is found in one shard or a few neighbours."""
    shard: list[str] = []
    size = 0
    for word in sorted(postings, key=lambda word: word.encode("utf-16-be")):
        shard.append(word)
        size += len(postings[word]) + 2
        if size >= _SHARD_POSTINGS:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def shard_names(count: int) -> list[str]:
    return [f"search/words-{number}.js" for number in range(count)]


def write_shards(folder: Path, postings: Postings, cut: list[list[str]]) -> None:
    for number, shard in enumerate(cut):
        _write(folder, f"words-{number}", [(word, postings[word].tolist()) for word in shard])


def describe_index(knowledge: Knowledge, cut: list[list[str]], version: str) -> dict[str, Any]:
    """What the search page knows before it loads anything. `version` keeps caches from mixing builds."""
    of_files = [
        source.document.kind if source.document else "page" for source in knowledge.snapshot.sources.values()
    ]
    kinds = {kind: number for number, kind in enumerate(sorted(set(of_files)))}
    return {
        "version": version,
        "levels": _LEVELS,
        "chunkSize": CHUNK_SIZE,
        "firstWords": [shard[0] for shard in cut],
        "kinds": list(kinds),
        "kindOfFile": [kinds[kind] for kind in of_files],
    }


def _code_key(code: str) -> str:
    """`#lit-7` for LIT-007: no word of any text, and the same in any case and padding."""
    return "#" + re.sub(r"-0+(?=\d)", "-", code.lower())


def _write(folder: Path, name: str, data: object) -> bytes:
    content = b'kbtoolLoaded("%s",%s);\n' % (name.encode(), msgspec.json.encode(data))
    (folder / "search" / f"{name}.js").write_bytes(content)
    return content
