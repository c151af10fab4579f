"""What an edit would do to a record's files, and carrying that out."""

from __future__ import annotations

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from kbtool.edit.draft import Untouchable
from kbtool.files import real_path, write_draft
from kbtool.index.snapshot import Progress
from kbtool.index.walk import is_inside
from kbtool.model import KbtoolError

_WRITERS = 8  # each write waits for the disk, and a hub has thousands of citers
_STAGED = ".kbtool-{}.tmp"


@dataclass(frozen=True)
class Change:
    path: str
    before: bytes | None  # None for a new file
    after: bytes
    origin: str = ""  # where the file was, if it moves

    @property
    def source(self) -> str:
        return self.origin or self.path


@dataclass
class Plan:
    root: Path
    changes: list[Change] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    begun: bool = False  # whether `apply` has put any file in place

    def apply(self, progress: Progress | None = None) -> None:
        """Call it with the record locked.

        Every text is staged beside its file before any takes its place, so a full disk changes nothing.
        A moving file comes first and its original goes last, so no link is ever dead.
        """
        for change in self.changes:
            for path in {change.source, change.path}:
                require_writable(self.root, path)
            self._verify(change)
        # Resolved, so as to write through a symlink instead of replacing it.
        files = [real_path(self.root / change.path) for change in self.changes]
        with _staging_beside(files) as staged:
            with ThreadPoolExecutor(_WRITERS) as pool:
                for done, _ in enumerate(pool.map(self._stage, self.changes, staged), 1):
                    if progress:
                        progress(done, len(staged))
            for change in self.changes:
                self._verify(change)  # an editor may have saved it meanwhile, and nothing is changed yet
            for change, text, file in zip(self.changes, staged, files, strict=True):
                self._verify(change)
                with _writing(change.path):
                    text.replace(file)
                self.begun = True
        for change in self.changes:
            if change.origin and self._changes_only_case(change):
                (self.root / change.origin).rename(self.root / change.path)
            elif change.origin:
                self._verify(change)
                (self.root / change.origin).unlink()

    def _stage(self, change: Change, staged: Path) -> None:
        with _writing(change.path):
            staged.parent.mkdir(parents=True, exist_ok=True)
            write_draft(staged, change.after, like=self.root / change.source)

    def _verify(self, change: Change) -> None:
        if change.before is not None and (self.root / change.source).read_bytes() != change.before:
            raise KbtoolError(f"{change.source} has just changed. Run the command again.")
        is_new = change.before is None or (change.origin and not self._changes_only_case(change))
        if is_new and os.path.lexists(self.root / change.path) and not self._is_written(change):
            raise KbtoolError(f"{change.path} already exists, and is not overwritten.")

    def _is_written(self, change: Change) -> bool:
        """By a command that was interrupted."""
        file = self.root / change.path
        if file.is_symlink() or not file.is_file():
            return False
        is_origin = change.origin and file.samefile(self.root / change.origin)
        return not is_origin and file.read_bytes() == change.after

    def _changes_only_case(self, change: Change) -> bool:
        """On macOS and Windows both names are then one file, which removing the old name would lose."""
        file = self.root / change.path
        alike = change.path.casefold() == change.origin.casefold()
        return alike and file.exists() and not file.is_symlink() and file.samefile(self.root / change.origin)


def require_writable(root: Path, path: str) -> None:
    """A read-only file could be replaced within a writable folder, but is meant to stay as it is."""
    if not is_inside(root, path):
        raise Untouchable(f"{path} leads out of the record, so it is not written.")
    file = real_path(root / path)
    folder = next(folder for folder in file.parents if os.path.exists(folder))
    if not folder.is_dir():
        raise Untouchable(f"{path} cannot be written, since {folder.name} is a file.")
    if os.path.exists(file) and not os.access(file, os.W_OK):
        raise Untouchable(f"{path} is read-only. Make it writable, and run the command again.")
    if not os.access(folder, os.W_OK):
        raise Untouchable(f"{folder} is a read-only folder. Make it writable, and run the command again.")


@contextmanager
def _staging_beside(files: list[Path]) -> Iterator[list[Path]]:
    """A name for each file's new text. Those that a killed command left in these folders are removed."""

    def sweep() -> None:
        for folder in {file.parent for file in files}:
            for leftover in folder.glob(_STAGED.format("*")):
                leftover.unlink()

    sweep()
    try:
        yield [file.with_name(_STAGED.format(os.urandom(8).hex())) for file in files]
    finally:
        sweep()


@contextmanager
def _writing(path: str) -> Iterator[None]:
    """The system's own error names the staged file, or none."""
    try:
        yield
    except OSError as error:
        raise KbtoolError(f"{path} cannot be written: {error.strerror}.") from None
