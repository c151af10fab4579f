"""Which files make up a record, and whether each may have changed."""

from __future__ import annotations

import os
import stat
import time
from pathlib import Path

from kbtool.files import real_path
from kbtool.schema.kinds import Schema
from kbtool.schema.root import CONFIG_FILES

MAX_FILE_BYTES = 5_000_000
_SETTLED_NS = 2_000_000_000  # the coarsest clock tick among common file systems
_SUFFIXES = (".md", ".markdown")
_LEADS_OUT = "It is a symlink that leads out of the record. Move its target here, or start its name with `_`."


def is_inside(root: Path, path: str | Path) -> bool:
    """Whether `path`, with its symlinks followed, belongs to the record. `record/` itself may be one."""
    real = real_path(root / path)
    return real.is_relative_to(root) or real.is_relative_to(os.path.realpath(root / "record"))


def is_hidden(root: Path, path: str | Path) -> bool:
    """Whether `path`, which is inside the record, is or leads to a private file such as `.env`."""
    real = real_path(root / path)
    base = root if real.is_relative_to(root) else os.path.realpath(root / "record")
    return any(part.startswith(".") for part in (*Path(path).parts, *real.relative_to(base).parts))


class Listing:
    """The record's Markdown files by relative path.

    A stamp differs after any write, since no program can keep a file's ctime. It is empty where it
    cannot vouch for that: for a file written within the clock's current tick, and on Windows, where
    ctime is the time of creation. Such a file is compared by content.
    """

    def __init__(self, root: Path, schema: Schema) -> None:
        self.stamps: dict[str, str] = {}
        self.unreadable: dict[str, str] = {}  # with the reason
        self._root = root
        self._skipped = {"record/runs", *schema.generated}
        self._settled = 0 if os.name == "nt" else time.time_ns() - _SETTLED_NS
        self._seen: set[tuple[int, int]] = set()
        self._folders: list[str] = []
        self._linked: list[str] = []
        self._declared = (*schema.folders, "notes", *schema.journals)
        for folder in self._declared:
            if os.path.isdir(path := root / folder):
                (self._folders if real_path(path) == path else self._linked).append(folder)
        for entry in os.scandir(root):
            if entry.name.lower() == "readme.md":
                self._add_file(entry, entry.name)
        while self._folders or self._linked:
            # Symlinked folders come last, so that a file is listed under its real name.
            if self._folders:
                self._add_folder(self._folders.pop())
            elif is_inside(root, folder := self._linked.pop()):
                self._add_folder(folder)
            elif any((root / folder).glob("*.md")):  # a data folder kept elsewhere is no fault
                self.unreadable[folder] = _LEADS_OUT

    def _add_folder(self, folder: str) -> None:
        try:
            status = os.stat(self._root / folder)
            if (status.st_dev, status.st_ino) in self._seen:
                return
            self._seen.add((status.st_dev, status.st_ino))
            entries = list(os.scandir(self._root / folder))
        except OSError as error:
            self.unreadable[folder] = f"{error.strerror}."
            return
        if folder not in self._declared and any(entry.name in CONFIG_FILES for entry in entries):
            return  # a record of its own, with codes of its own
        prefix = folder and folder + "/"
        for entry in entries:
            name = entry.name
            path = prefix + name
            if name[0] in "._" or path in self._skipped:
                continue
            if entry.is_dir(follow_symlinks=False):
                self._folders.append(path)
            elif name.lower().endswith(_SUFFIXES):
                self._add_file(entry, path)
            elif entry.is_symlink() and os.path.isdir(entry):
                self._linked.append(path)

    def _add_file(self, entry: os.DirEntry[str], path: str) -> None:
        if not path.isascii() and (shown := os.fsencode(path).decode(errors="replace")) != path:
            self.unreadable[shown] = "Its name is not UTF-8. Rename it."
            return
        try:
            status = entry.stat()
        except OSError as error:
            self.unreadable[path] = f"{error.strerror}."
            return
        if entry.is_symlink() and not is_inside(self._root, path):
            self.unreadable[path] = _LEADS_OUT
        elif entry.is_symlink() and is_hidden(self._root, path):
            self.unreadable[path] = "It is a symlink to a hidden file. Move its target here."
        elif not stat.S_ISREG(status.st_mode):
            self.unreadable[path] = "It is not a regular file."
        elif status.st_size > MAX_FILE_BYTES:
            self.unreadable[path] = f"It is larger than the limit of {MAX_FILE_BYTES:,} bytes. Split it."
        elif status.st_ctime_ns < self._settled:
            self.stamps[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        else:
            self.stamps[path] = ""
