"""Stopping edits that would take the two copies of an interrupted renumbering for two documents."""

from __future__ import annotations

from kbtool.graph.catalog import Catalog
from kbtool.model import KbtoolError


def require_no_unfinished_move(catalog: Catalog, path: str | None = None) -> None:
    """Of the file at `path`, or else of any."""
    for copy in catalog.in_order:
        for original in filter(None, map(catalog.documents.get, copy.formerly)):
            is_copy = original.id != copy.id and original.title == copy.title
            if is_copy and path in (None, original.path, copy.path):
                raise KbtoolError(
                    f"{copy.path} looks like an unfinished move of {original.path}. "
                    f"Finish that first: `kbtool mv {original.path} {copy.path}`."
                )
