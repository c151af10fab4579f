"""Files that pages link to: which may be published, and under a name that no browser would execute."""

from __future__ import annotations

import os
import posixpath
import shutil
from collections.abc import Container
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from kbtool.files import real_path
from kbtool.index.walk import is_hidden, is_inside
from kbtool.publish.site.addresses import Addresses, file_name
from kbtool.publish.site.svg import inert_svg

MAX_BYTES = 25 * 2**20
_MAX_SHOWN_BYTES = 2**20
_PICTURES = (".avif", ".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp")


class Sort(Enum):
    PICTURE = auto()
    PDF = auto()
    MARKDOWN = auto()  # becomes a page, and has no copy, which would hold its comments
    TEXT = auto()  # is shown in a page, and copied as .txt
    DATA = auto()  # is copied as .bin
    IGNORED = auto()  # by git, so it has neither copy nor page


class Attachment(NamedTuple):
    path: str  # in the record
    sort: Sort
    copy: str  # in the site, if it has one
    page: str  # that shows it, if it needs one

    @property
    def address(self) -> str:
        return self.page or self.copy

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def is_picture(self) -> bool:
        return self.sort is Sort.PICTURE


class Attachments:
    def __init__(self, root: Path, site_folder: Path, addresses: Addresses, ignored: Container[str]) -> None:
        self._root = root
        self._site_folder = site_folder
        self._addresses = addresses
        self._ignored = ignored
        self._linked: set[Attachment] = set()

    def link(self, path: str) -> Attachment | None:
        """Take the file into the site, if it may be published."""
        if not self._is_public(path):
            return None
        sort = self._sort(path)
        stem, suffix = posixpath.splitext(path.lower())
        if sort is Sort.MARKDOWN and "/_" in f"/{stem}":
            return None  # a draft, which the record skips too
        if path in self._ignored:
            self._linked.add(Attachment(path, Sort.IGNORED, "", ""))
            return None
        if sort not in (Sort.PICTURE, Sort.PDF):
            suffix = ".bin" if sort is Sort.DATA else ".txt"
        page = self._addresses.of_file(path) if sort in (Sort.MARKDOWN, Sort.TEXT) else ""
        copy = "" if sort is Sort.MARKDOWN else f"files/{file_name(path)}{suffix}"
        attachment = Attachment(path, sort, copy, page)
        self._linked.add(attachment)
        return attachment

    def take_linked(self) -> set[Attachment]:
        """What this process has linked since it was last asked."""
        linked, self._linked = self._linked, set()
        return linked

    def copy(self, attachment: Attachment) -> None:
        source, copy = self._root / attachment.path, self._site_folder / attachment.copy
        if copy.suffix == ".svg":
            copy.write_bytes(inert_svg(source.read_bytes()))
        else:
            shutil.copyfile(source, copy)

    def _is_public(self, path: str) -> bool:
        file = self._root / path
        if not (os.path.isfile(file) and os.access(file, os.R_OK) and is_inside(self._root, path)):
            return False
        real = real_path(file)
        hidden = is_hidden(self._root, path)
        return not (hidden or real.is_relative_to(self._site_folder) or real.stat().st_size > MAX_BYTES)

    def _sort(self, path: str) -> Sort:
        name = path.lower()
        if name.endswith(_PICTURES):
            return Sort.PICTURE
        if name.endswith(".pdf"):
            return Sort.PDF
        if name.endswith((".md", ".markdown")):
            return Sort.MARKDOWN
        file = self._root / path
        if file.stat().st_size > _MAX_SHOWN_BYTES:
            return Sort.DATA
        with file.open("rb") as stream:
            if b"\0" in stream.read(8192):
                return Sort.DATA
        return Sort.TEXT
