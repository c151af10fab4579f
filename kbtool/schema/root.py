"""Finding the folder that holds a record."""

from __future__ import annotations

import os
from pathlib import Path

from kbtool.files import real_path
from kbtool.model import KbtoolError

CONFIG_FILES = ("luria.yaml", "kbtool.yaml")  # a later one is laid over an earlier one


def find_root(given: str | os.PathLike[str] | None = None) -> Path:
    """`given`, else `KBTOOL_RECORD`, else the nearest ancestor that holds a record."""
    named = given or os.environ.get("KBTOOL_RECORD")
    start = real_path(os.path.expanduser(named or "."))
    if not start.is_dir():
        raise KbtoolError(f"{named} is not a folder.")
    # A named folder is taken at its word, though it may be `record/` itself.
    folders = [start, *start.parents[: start.name == "record"]] if named else [start, *start.parents]
    for folder in folders:
        if (folder / "record").is_dir() or any((folder / name).is_file() for name in CONFIG_FILES):
            return folder
    raise KbtoolError(
        f"No record in {start}{'' if named else ' or above it'}: found no kbtool.yaml, luria.yaml or "
        "record/. Name one with -C DIR, or start one with `kbtool init`."
    )
