"""What the two arguments of `mv` mean."""

from __future__ import annotations

import os
import posixpath
import re
from pathlib import Path, PurePosixPath

from kbtool.edit.numbers import folder_of, known_kind, next_codes
from kbtool.evidence.ledger import RUNS
from kbtool.files import real_path
from kbtool.graph.knowledge import Knowledge
from kbtool.index.walk import is_inside
from kbtool.model import Document, KbtoolError
from kbtool.schema.codes import KIND, canonical, code_in_file_name, is_remote, kind_of

_UNPORTABLE = re.compile(r'[\x00-\x1f<>:"|?*\\\ud800-\udfff]')
_RESERVED = re.compile(r"(?:con|prn|aux|nul|com[1-9]|lpt[1-9])(?:\..*)?|.*[. ]", re.IGNORECASE)  # by Windows
_SEPARATOR = re.compile(r"[/\\]")


def origins(knowledge: Knowledge, typed: str) -> list[str]:
    """The file named, or every file that has the code."""
    sources, catalog = knowledge.snapshot.sources, knowledge.catalog
    if found := [path for path in _readings(knowledge, typed) if path in sources]:
        return found[:1]
    if any((knowledge.root / path).exists() for path in _readings(knowledge, typed)):
        raise KbtoolError(f"{typed} is neither a document nor a page, and `mv` moves only those.")
    document = catalog.find(typed)
    if not isinstance(document, Document):
        raise KbtoolError(f"{document.id} is a table row. Name its document, {document.document}.")
    holders = [each.path for each in catalog.in_order if each.id == document.id]
    name = _SEPARATOR.split(typed)[-1]
    if code_in_file_name(name) and not is_former_name(knowledge, typed):
        # A file that is gone is not taken for another with its code.
        holders = [path for path in holders if posixpath.basename(path) == name]
    if not holders:
        raise KbtoolError(f"There is no {typed}. {document.id} is at {document.path}.")
    return holders


def is_former_name(knowledge: Knowledge, typed: str) -> bool:
    """Whether it is an old code, or the path that a renumbered document has left."""
    code = canonical(code_in_file_name(_SEPARATOR.split(typed)[-1]) or typed)
    is_there = any(path in knowledge.snapshot.sources for path in _readings(knowledge, typed))
    return code is not None and not is_there and knowledge.catalog.is_former(code)


def destinations(knowledge: Knowledge, origin: str, typed: str) -> list[str]:
    """The path meant. For a kind alone, it comes after those that an interrupted `mv` may have taken."""
    document = knowledge.snapshot.sources[origin].document
    name = typed if typed.lower().endswith(".md") else f"{typed}.md"
    written = None if _SEPARATOR.search(typed) else code_in_file_name(name)
    is_folder = any((knowledge.root / path).is_dir() for path in _readings(knowledge, typed))
    if is_remote(canonical(typed) or ""):
        raise KbtoolError(f"{typed} is a code of another record. Leave out its prefix.")
    if document and re.fullmatch(KIND, typed, re.I) and (typed in knowledge.catalog.kinds or not is_folder):
        kind = known_kind(knowledge, typed)
        copies = [
            each.id
            for each in knowledge.catalog.in_order
            if each.kind == kind
            and each.id != document.id
            and (document.id in each.formerly or each.title == document.title)
        ]
        codes = [*copies, *next_codes(knowledge, kind)]
        return [_home(knowledge, origin, code, _slug(origin)) for code in codes]
    code = canonical(written or "")
    if written and code and not is_folder and (document or kind_of(code) in knowledge.catalog.kinds):
        known_kind(knowledge, kind_of(code))
        slug = name[len(written) : -len(".md")]
        if typed == name:  # a file's whole name, to the letter
            return [posixpath.join(posixpath.dirname(_home(knowledge, origin, code, "")), name)]
        return [_home(knowledge, origin, code, slug or _slug(origin))]
    return [_by_path(knowledge, origin, typed)]


def require_readable(knowledge: Knowledge, path: str) -> None:
    """The file has to stay one that kbtool reads."""
    schema = knowledge.schema
    if not is_inside(knowledge.root, path):
        raise KbtoolError(f"{path} is outside the record.")
    if match := _UNPORTABLE.search(path):
        raise KbtoolError(f"{path} has the character {match[0]!r}, which Windows allows in no file name.")
    if not _is_listed(knowledge, path):
        folders = ", ".join(folder + "/" for folder in _outermost([*schema.folders, "notes"]))
        raise KbtoolError(
            f"kbtool would not read {path}. Choose a .md file under {folders}, "
            f"outside {RUNS}/ and with no name that starts with `_` or `.`."
        )
    for step in reversed(list(map(str, PurePosixPath(path).parents))[:-1]):
        spelt = knowledge.targets.disk.spelling(step)
        if spelt is None and _RESERVED.fullmatch(posixpath.basename(step)):
            raise KbtoolError(
                f"Windows allows no folder named `{posixpath.basename(step)}`. Choose another name."
            )
        if spelt is not None and not knowledge.targets.disk.exists(step):
            raise KbtoolError(f"The folder is spelt {spelt}. Letter case counts.")


def _is_listed(knowledge: Knowledge, path: str) -> bool:
    schema = knowledge.schema
    if any(f"{path}/".startswith(f"{skipped}/") for skipped in (RUNS, *schema.generated)):
        return False
    folders = [folder and f"{folder}/" for folder in (*schema.folders, "notes", *schema.journals)]
    below = [path.removeprefix(folder) for folder in folders if path.startswith(folder)]
    visible = any(not re.search(r"(?:^|/)[._]", rest) for rest in below)
    return path.lower() == "readme.md" or (visible and path.lower().endswith((".md", ".markdown")))


def _outermost(folders: list[str]) -> list[str]:
    return [each for each in folders if not any(each.startswith(f"{other}/") for other in folders)]


def _slug(path: str) -> str:
    name = posixpath.basename(path)
    written = code_in_file_name(name)
    return name[len(written) : -len(".md")] if written else ""


def _home(knowledge: Knowledge, origin: str, code: str, slug: str) -> str:
    """A document stays in its folder for as long as it keeps its kind."""
    document = knowledge.snapshot.sources[origin].document
    if document and (document.id, _slug(origin)) == (code, slug) and code in origin:
        return origin
    stays = document and document.kind == kind_of(code)
    folder = posixpath.dirname(origin) if stays else folder_of(knowledge, kind_of(code))
    return posixpath.join(folder, f"{code}{slug}.md")


def _by_path(knowledge: Knowledge, origin: str, typed: str) -> str:
    folder, name = posixpath.split(origin)
    is_file = typed.lower().endswith((".md", ".markdown"))
    if is_file and not _SEPARATOR.search(typed) and typed.lower() != "readme.md":
        return posixpath.join(folder, typed)
    readings = _readings(knowledge, typed)
    if not readings:
        raise KbtoolError(f"{typed} is outside the record.")
    # `record/old`, typed within `record/`, is meant from the root; `old`, from where one stands.
    path = readings[-1] if _starts_at_root(knowledge, typed) else readings[0]
    if is_file:
        return path
    if not (typed.endswith(("/", os.sep)) or (knowledge.root / path).is_dir()):
        raise KbtoolError(
            f"{typed} is no code, kind, .md file or folder. To make a folder of that name, write {typed}/."
        )
    return posixpath.normpath(posixpath.join(path, name))


def _starts_at_root(knowledge: Knowledge, typed: str) -> bool:
    first, *_ = _SEPARATOR.split(typed)
    tops = {folder.partition("/")[0] for folder in (*knowledge.schema.folders, "notes")}
    return first in tops and not os.path.isdir(first)


def _readings(knowledge: Knowledge, typed: str) -> list[str]:
    """A path as read from the working directory and then from the root, where that lies within the root."""
    root = knowledge.root
    given = Path(os.path.abspath(typed))
    paths = [given, real_path(given.parent) / given.name, Path(os.path.normpath(root / typed))]
    return [path.relative_to(root).as_posix() for path in paths if path.is_relative_to(root)]
