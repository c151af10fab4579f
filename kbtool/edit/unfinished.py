"""Stopping edits that would take the two copies of an interrupted renumbering for two documents."""

from __future__ import annotations

from kbtool.graph.catalog import Catalog
from kbtool.model import KbtoolError


def require_no_unfinished_move(catalog: Catalog, path: str | None = None) -> None:
    """Of the file at `path`, or else of any."""
    for original, copy in catalog.unfinished_moves():
        if path in (None, original.path, copy.path):
            raise KbtoolError(
                f"{copy.path} looks like an unfinished move of {original.path}. "
                f"Finish that first: `kbtool mv {original.path} {copy.path}`."
            )
