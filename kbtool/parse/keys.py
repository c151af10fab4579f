"""What most citations come to: one string, with which their document is found in a single look-up."""

from __future__ import annotations

import posixpath
import re
from functools import lru_cache

from kbtool.model import Citation, Form, link_key

_MORE_THAN_A_PATH = re.compile(r"[<\\&#?%]|^/")
_LINKS = frozenset([Form.LINK, Form.REFERENCE])
_CODES = frozenset([Form.CODE, Form.SPAN, Form.WIKILINK])


def key_of(citation: Citation, base: str) -> str:
    """Empty unless it is a bare code or a link to a bare path, which starts from the folder `base`."""
    if citation.row:
        return ""
    if citation.form in _LINKS:
        if _MORE_THAN_A_PATH.search(citation.target):
            return ""
        folder, _, name = citation.target.rpartition("/")
        return link_key(citation.label, _prefix(base, folder) + name)
    return citation.target if citation.form in _CODES and not citation.label else ""


@lru_cache(maxsize=1024)
def _prefix(base: str, folder: str) -> str:
    return f"{posixpath.normpath(posixpath.join(base, folder))}/".removeprefix("./")
