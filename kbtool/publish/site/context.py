"""What every page is made with: the record, the templates, and the words and links that they share."""

from __future__ import annotations

from collections.abc import Container
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from kbtool.evidence.spec import SCOPES
from kbtool.evidence.verdict import format_range
from kbtool.graph.knowledge import Knowledge
from kbtool.graph.targets import Fault, Target
from kbtool.index.plain import plain
from kbtool.model import Row
from kbtool.publish.site.addresses import Addresses
from kbtool.publish.site.attachments import Attachments
from kbtool.publish.site.badges import MEANINGS, Badges, badge, check_badge, own_words, status_badge
from kbtool.publish.site.citations import Citations
from kbtool.publish.site.phrases import phrase, with_code
from kbtool.publish.site.prose import Renderer
from kbtool.schema.codes import is_remote


class Site:
    def __init__(
        self, knowledge: Knowledge, folder: Path, title: str | None, ignored: Container[str]
    ) -> None:
        self.left_out = {path for path in knowledge.snapshot.sources if path in ignored}
        if self.left_out:  # the record as a clone has it, so that no list, graph or backlink quotes them
            knowledge = Knowledge(knowledge.snapshot.without(self.left_out))
        self.knowledge = knowledge
        self.folder = folder
        self.title = title or _default_title(knowledge)
        self.addresses = Addresses(knowledge)
        self.attachments = Attachments(knowledge.root, folder, self.addresses, ignored)
        self.badges = Badges(knowledge)
        self.citations = Citations(knowledge, self.addresses, self.attachments)
        self.renderer = Renderer(knowledge, self.citations, self.attachments, self._assess)

    def write(self, name: str, template: str, **values: Any) -> None:
        with (self.folder / name).open("w", encoding="utf-8", errors="replace", newline="\n") as page:
            page.writelines(self._templates.get_template(template).generate(values))

    def cite(self, name: str) -> Markup:
        """An id as a link, or marked as missing or remote."""
        if name in self.knowledge.catalog.nodes:
            opening, closing = self.citations.tags_of_node(name)
        else:
            remote = is_remote(name.partition("#")[0])
            opening, closing = self.citations.tags(Target(name, fault=Fault.NO_CODE, remote=remote))
        return Markup(f"{opening}{escape(name)}{closing}")

    def reason(self, name: str) -> Markup:
        """Why its standing is what it is, as a sentence with the cause linked. Empty if it holds."""
        standings = self.knowledge.standings
        words = standings.reason(name)
        parts = (words[:1].upper() + words[1:]).split(" ")
        known = {standings.cause(name), *(word for word in parts if word in self.knowledge.catalog.nodes)}
        linked = (
            self.cite(word.rstrip(",")) + "," * word.endswith(",") if word.rstrip(",") in known else word
            for word in parts
        )
        return Markup(" ").join(linked) + "." if words else Markup()

    def _assess(self, row: Row) -> str:
        tested = self.knowledge.evidence.claims.get(row.id)
        checks = Markup(", ").join(map(self.cite, tested.checks if tested else ()))
        # What a row takes from its document is said once, at the top of the page.
        reason = self.reason(row.id) if self.knowledge.standings.cause(row.id) == row.id else ""
        asides = filter(None, [checks and "Tested by " + checks, reason])
        return f'<span class="badges">{self.badges.of(row)}</span>' + "".join(
            f"<small>{a}</small>" for a in asides
        )

    @cached_property
    def _templates(self) -> Environment:
        environment = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        environment.filters |= {
            "phrase": phrase,
            "plain": plain,
            "with_code": with_code,
            "number": "{:,}".format,
        }
        environment.globals |= {
            "site": self,
            "nodes": self.knowledge.catalog.nodes,
            "checks": self.knowledge.evidence.checks,
            "address": self.addresses.of_node,
            "cite": self.cite,
            "badges": self.badges,
            "badge": badge,
            "check_badge": check_badge,
            "own_words": own_words,
            "status_badge": status_badge,
            "format_range": format_range,
            "MEANINGS": MEANINGS,
            "SCOPES": SCOPES,
        }
        return environment


def _default_title(knowledge: Knowledge) -> str:
    sources = knowledge.snapshot.sources.values()
    readme = next((each for each in sources if each.path.lower() == "readme.md"), None)
    return plain(readme.title) if readme and readme.title != readme.path else knowledge.root.name
