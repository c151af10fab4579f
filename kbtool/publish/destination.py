"""Writing a file that a user named, but never over one of the record's own."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from kbtool.evidence.sources import Sources
from kbtool.files import real_path, write_atomically
from kbtool.graph.knowledge import Knowledge
from kbtool.model import KbtoolError
from kbtool.schema.root import CONFIG_FILES


class Destination:
    """Refuses at once, before the work of making the content."""

    def __init__(self, knowledge: Knowledge, file: str | os.PathLike[str]) -> None:
        self._path = real_path(file)
        if self._path.exists() and not self._path.is_file():
            raise KbtoolError(f"{file} is there already and is not a plain file. Give another name.")
        if _is_of_record(knowledge, self._path):
            raise KbtoolError(
                f"{file} would be part of the record itself, so it is not written. "
                "Give a place outside the record's folders that no check reads."
            )
        # SQLite would apply what is left in these to the new file, and ruin it.
        for leftover in (f"{self._path}-wal", f"{self._path}-journal"):
            if os.path.isfile(leftover) and os.path.getsize(leftover):
                raise KbtoolError(
                    f"{file} is in use. Close the program that has it open, or delete {leftover}."
                )

    def write(self, content: bytes | Iterable[bytes]) -> None:
        try:
            write_atomically(self._path, content)
        except OSError as error:  # it would name the temporary file
            raise KbtoolError(f"Cannot write {self._path}: {error.strerror}.") from error


def record_folder_of(knowledge: Knowledge, path: Path) -> str | None:
    """The folder of the record that holds the real `path`, or would once it is made."""
    names = ("record", "notes", *knowledge.schema.folders, *knowledge.schema.journals)
    return next((name for name in names if name and _lies_in(path, knowledge.root / name)), None)


def _is_of_record(knowledge: Knowledge, path: Path) -> bool:
    if record_folder_of(knowledge, path) or _lies_in(path, knowledge.root / ".kbtool"):
        return True
    return path.exists() and any(_same(path, file) for file in _own_files(knowledge))


def _own_files(knowledge: Knowledge) -> Iterator[Path]:
    yield from (
        knowledge.root / name for name in (*CONFIG_FILES, "remotes.lock.json", *knowledge.snapshot.sources)
    )
    for document in knowledge.catalog.in_order:
        if document.check:
            sources = Sources(knowledge.root, document.path, document.check)
            yield from filter(None, [sources.script, *sources.files.values()])


def _lies_in(path: Path, folder: Path) -> bool:
    return any(_same(each, folder) for each in (path, *path.parents))


def _same(first: Path, second: Path) -> bool:
    """Compares files where they exist, so that neither a symlink nor letter case gets round it."""
    try:
        return first.samefile(second)
    except OSError:
        return first == real_path(second)
