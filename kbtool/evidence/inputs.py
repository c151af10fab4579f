"""The files that an entry of `inputs` means. Symbolic links are followed, unless they lead back up."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from kbtool.files import real_path


def input_files(folder: Path, pattern: str) -> set[Path]:
    """A file, all the files in a folder, or those of each match of a pattern. Python's caches never count."""
    path, spelt = Path(os.path.normpath(folder / pattern)), Path(pattern)
    parts = spelt.relative_to(spelt.anchor).parts
    matches = [path] if os.path.exists(path) else _matches(folder / spelt.anchor, parts)
    paths = (each for match in matches for each in (match, *_matches(match, ("**", "*"))))
    return {
        Path(os.path.normpath(each))
        for each in paths
        if os.path.isfile(each) and each.parent.name != "__pycache__"
    }


def _matches(start: Path, parts: tuple[str, ...]) -> Iterator[Path]:
    """As in a shell, a wildcard matches no hidden name."""
    if not parts:
        yield start
        return
    part, rest = parts[0], parts[1:]
    if part == "**":
        paths = list(_folders(start, ()))
    elif any(wildcard in part for wildcard in "*?["):
        paths = [
            start / entry.name
            for entry in _entries(start)
            if fnmatch(entry.name, part)
            and (part.startswith(".") or not entry.name.startswith("."))
            and not (entry.is_symlink() and _leads_back(Path(entry), (real_path(start),)))
        ]
    else:
        paths = [start / part]
    for path in paths:
        yield from _matches(path, rest)


def _folders(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """`folder` and those under it. `above` are the real places of the folders on the way to it."""
    if os.path.isdir(folder) and not _leads_back(folder, above):
        yield folder
        above = (*above, real_path(folder))
        for entry in _entries(folder):
            if not entry.name.startswith(".") and (entry.is_symlink() or entry.is_dir()):
                yield from _folders(Path(entry), above)


def _leads_back(path: Path, above: tuple[Path, ...]) -> bool:
    real = os.path.realpath(path)
    return any(folder.is_relative_to(real) for folder in above)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        return list(entries)
    return []
