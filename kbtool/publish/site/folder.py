"""The folder that a site is written to, which keeps a list of what kbtool put there."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from kbtool.files import read_text, real_path, write_atomically
from kbtool.graph.knowledge import Knowledge
from kbtool.model import KbtoolError
from kbtool.publish.destination import record_folder_of

MANIFEST = ".kbtool-site"
_FOLDERS = ("assets", "files", "search")
_DRAFT_OF_MANIFEST = f".{MANIFEST}."  # what a kill leaves of `write_atomically`
_FILE_MANAGERS_OWN = (".DS_Store", "Thumbs.db")


class SiteFolder:
    """Names are listed before their files are written, so an interrupted build leaves nothing unlisted."""

    def __init__(self, knowledge: Knowledge, path: Path) -> None:
        self.path = real_path(path)
        if name := record_folder_of(knowledge, self.path):
            raise KbtoolError(f"{path} lies in {name}/, which is part of the record. Name another folder.")
        if self.path.exists() and not self.path.is_dir():
            raise KbtoolError(f"{path} is a file. Name a new or empty folder.")
        self._wanted: set[str] = set()
        found = _contents(self.path) if self.path.exists() else {}
        self._earlier = set(
            read_text(self.path / MANIFEST, "replace").splitlines() if found.get(MANIFEST) else ()
        )
        self._found = {name for name, plain in found.items() if plain and self._is_ours(name)}
        our_folders = {f"{name}/" for name in _FOLDERS if found.get(MANIFEST)}
        if foreign := sorted(found.keys() - self._found - our_folders):
            more = f" and {len(foreign) - 3:,} more" if len(foreign) > 3 else ""
            raise KbtoolError(
                f"{path} holds what `kbtool site` did not write: {', '.join(foreign[:3])}{more}. "
                "Move that away, or name a new or empty folder."
            )

    def reserve(self, names: Iterable[str]) -> None:
        """Announce files of this build, which any process may then write."""
        self._wanted.update(names)
        self._list(self._earlier | self._wanted)
        for folder in _FOLDERS:
            (self.path / folder).mkdir(exist_ok=True)

    def finish(self) -> int:
        """Remove what earlier builds wrote and this one did not. Returns how many files that was."""
        gone = self._found - self._wanted - {MANIFEST}
        for name in gone:
            (self.path / name).unlink(missing_ok=True)
        self._list(self._wanted)
        return len(gone)

    def _is_ours(self, name: str) -> bool:
        return name in self._earlier or name == MANIFEST or name.startswith(_DRAFT_OF_MANIFEST)

    def _list(self, names: set[str]) -> None:
        write_atomically(self.path / MANIFEST, "".join(f"{name}\n" for name in sorted(names)).encode())


def _contents(folder: Path) -> dict[str, bool]:
    """What lies in a folder, as deep as a site goes, and whether each is a plain file."""
    found = {}
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            found[f"{entry.name}/"] = False
            found |= {f"{entry.name}/{e.name}": e.is_file(follow_symlinks=False) for e in os.scandir(entry)}
        else:
            found[entry.name] = entry.is_file(follow_symlinks=False)
    return {name: plain for name, plain in found.items() if name.rpartition("/")[2] not in _FILE_MANAGERS_OWN}
