"""Which of a record's files git ignores.

Git is not asked: it may be absent, and it runs programs that a repository's configuration names. Nor is
dulwich's `Repo`, which refuses some repositories that git reads, and writes to others.
"""

from __future__ import annotations

import os
from codecs import BOM_UTF8
from fnmatch import fnmatchcase
from functools import cached_property
from io import BytesIO
from pathlib import Path

from dulwich.config import ConfigFile, StackedConfig
from dulwich.ignore import IgnoreFilter, Pattern, default_user_ignore_filter_path, read_ignore_patterns
from dulwich.index import Index
from dulwich.object_format import get_object_format

from kbtool.files import real_path, repository_of
from kbtool.model import KbtoolError

_Rule = tuple[int, Pattern]  # with the depth of the folder to which it is relative


class Ignored:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._trees: dict[Path, _WorkTree] = {}
        self._tops: dict[Path, Path] = {}

    def __contains__(self, path: object) -> bool:
        """By its own name, or by that of the file to which a symlink leads."""
        file = self._root / str(path)
        return any(map(self._is_ignored, {file, real_path(file)}))

    def _is_ignored(self, file: Path) -> bool:
        top = self._top(file.parent)
        if self._tree(top).ignores(file.relative_to(top).parts):
            return True
        # A repository within the record has rules of its own, but may be ignored as a whole.
        return self._root in top.parents and self._is_ignored(top)

    def _top(self, folder: Path) -> Path:
        """The folder whose rules hold here. A repository that ignores the whole record has no say in it."""
        if folder not in self._tops:
            if os.path.exists(folder / ".git"):
                top = folder
            elif self._root in folder.parents:
                top = self._top(folder.parent)
            else:
                top = repository_of(folder)
                if folder == self._root and self._tree(top).ignores(folder.relative_to(top).parts):
                    top = folder
            self._tops[folder] = top
        return self._tops[folder]

    def _tree(self, top: Path) -> _WorkTree:
        if top not in self._trees:
            self._trees[top] = _WorkTree(top)
        return self._trees[top]


class _WorkTree:
    """A folder that is in no repository is taken as it would be after `git init`."""

    def __init__(self, top: Path) -> None:
        self._top = top
        # In a submodule or a linked work tree, files lead to the folders that git keeps.
        self._own = top / (_line(top / ".git").removeprefix("gitdir: ") or ".git")
        common = self._own / _line(self._own / "commondir")
        try:
            self._config = self._read_config(common)
            self._any_case = bool(self._config.get_boolean("core", "ignorecase"))
        except ValueError as error:
            raise KbtoolError(
                f"Cannot tell what git ignores in {top}: {error}. Mend git's configuration."
            ) from None
        users = top / os.path.expanduser(default_user_ignore_filter_path(self._config))
        self._general = [*self._read_rules(users, 0), *self._read_rules(common / "info" / "exclude", 0)]
        self._rules: dict[tuple[str, ...], list[_Rule]] = {}
        self._excluded: dict[tuple[str, ...], bool] = {(): False}

    def ignores(self, parts: tuple[str, ...]) -> bool:
        return self._is_excluded(parts) and os.fsencode("/".join(parts)) not in self._tracked

    def _is_excluded(self, parts: tuple[str, ...]) -> bool:
        """The last rule that matches decides, but none takes a file out of an excluded folder."""
        if parts not in self._excluded:
            is_folder = self._top.joinpath(*parts).is_dir()
            names = [os.fsencode("/".join(parts[depth:])) for depth in range(len(parts))]
            verdicts = (
                pattern.is_exclude
                for depth, pattern in reversed(self._rules_in(parts[:-1]))
                if pattern.matches(names[depth], is_folder)
            )
            self._excluded[parts] = self._is_excluded(parts[:-1]) or next(verdicts, False)
        return self._excluded[parts]

    def _rules_in(self, folder: tuple[str, ...]) -> list[_Rule]:
        if folder not in self._rules:
            above = self._rules_in(folder[:-1]) if folder else self._general
            own = self._read_rules(self._top.joinpath(*folder, ".gitignore"), len(folder))
            self._rules[folder] = above + own
        return self._rules[folder]

    def _read_rules(self, file: Path, depth: int) -> list[_Rule]:
        lines = read_ignore_patterns(BytesIO(_content(file).removeprefix(BOM_UTF8)))
        return [(depth, pattern) for pattern in IgnoreFilter(lines, self._any_case).patterns]

    def _read_config(self, common: Path) -> StackedConfig:
        here = real_path(self._own).as_posix()

        def glob(condition: str) -> str:
            return "*" + os.path.expanduser(condition) + "*" * condition.endswith("/")

        conditions = {
            "gitdir:": lambda condition: fnmatchcase(here, glob(condition)),
            "gitdir/i:": lambda condition: fnmatchcase(here.lower(), glob(condition).lower()),
        }
        is_repository = os.path.isfile(self._own / "HEAD")
        own = [self._own / "config.worktree", common / "config"] if is_repository else []
        files = [*own, *(each.path for each in StackedConfig.default_backends())]
        return StackedConfig(
            [
                ConfigFile.from_path(file, condition_matchers=conditions)
                for file in files
                if file and os.path.isfile(file)
            ]
        )

    @cached_property
    def _tracked(self) -> set[bytes]:
        """The files in the index, and their folders."""
        try:
            hashing = next(self._config.get_multivar("extensions", "objectformat"), b"sha1").decode()
            files = list(Index(self._own / "index", object_format=get_object_format(hashing)))
        except Exception:  # its errors share no base; what cannot be shown to be tracked stays private
            return set()
        split = (file.split(b"/") for file in files)
        return {b"/".join(parts[: depth + 1]) for parts in split for depth in range(len(parts))}


def _content(file: Path) -> bytes:
    return file.read_bytes() if os.path.isfile(file) else b""


def _line(file: Path) -> str:
    return os.fsdecode(_content(file)).strip()
