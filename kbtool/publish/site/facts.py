"""A document's front matter for its page, less what the page shows in a place of its own."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape

from kbtool.index.tags import without_comments
from kbtool.model import Document
from kbtool.parse.fields import PROSE_KEYS
from kbtool.publish.works import doi_of
from kbtool.schema.kinds import Kind

_SHOWN_ELSEWHERE = ("title", "status", "strength", "number", "tags", *PROSE_KEYS)
_RESOLVERS = {"arxiv": "https://arxiv.org/abs/", "doi": "https://doi.org/"}
_LABELS = {"arxiv": "arXiv", "doi": "DOI", "url": "URL"}
_URL = re.compile(r"https?://\S+")
_LONGEST_IN_MARGIN = 120


def facts_of(
    document: Document, kind: Kind, fields: dict[str, Any], skipped: tuple[str, ...]
) -> dict[str, Markup]:
    facts = {}
    fields = {
        key: without_comments(value) if isinstance(value, str) else value for key, value in fields.items()
    }
    doi = doi_of(document, fields)
    identifiers = document.identifiers | ({"doi": doi} if doi.startswith("10.") else {})
    for key, value in fields.items():
        name = key.lower()
        if value and name not in _SHOWN_ELSEWHERE and name not in kind.relations and name not in skipped:
            label = _LABELS.get(name) or name.replace("_", " ").capitalize()
            if name in identifiers:
                facts[label] = _link(_RESOLVERS[name] + quote(identifiers[name]), str(value))
            else:
                facts[label] = shown(value)
    return facts


def is_long(fact: Markup) -> bool:
    """Whether it belongs under the text instead of beside it."""
    return fact.startswith(("<dl", "<ul")) or (len(fact) > _LONGEST_IN_MARGIN and not fact.startswith("<a "))


def shown(value: object) -> Markup:
    if isinstance(value, dict):
        pairs = (Markup("<dt>{}</dt><dd>{}</dd>").format(key, shown(item)) for key, item in value.items())
        return Markup("<dl>{}</dl>").format(Markup().join(pairs))
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        return Markup("<ul>{}</ul>").format(
            Markup().join(Markup("<li>{}</li>").format(shown(i)) for i in value)
        )
    if isinstance(value, list):
        return Markup("; " if any("," in str(item) for item in value) else ", ").join(map(shown, value))
    text = "" if value is None else without_comments(str(value))
    return _link(text, text) if _URL.fullmatch(text) else escape(text)


def _link(address: str, words: str) -> Markup:
    return Markup('<a href="{}" rel="noreferrer">{}</a>').format(address, words)
