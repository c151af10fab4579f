"""The Python interface. The command line calls the same methods, so both give the same answers."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from kbtool.graph import details, support
from kbtool.graph.claims import Claim, ClaimFilter, select_claims
from kbtool.graph.documents import DocumentFilter, Listed, Order, list_documents
from kbtool.graph.knowledge import Knowledge
from kbtool.index.snapshot import Progress, Snapshot
from kbtool.model import Finding, KbtoolError, Standing, Strength
from kbtool.model.check import State
from kbtool.schema.root import find_root

if TYPE_CHECKING:
    import networkx

    from kbtool.edit.review import Accepted
    from kbtool.evidence.report import CheckReport, RunReport
    from kbtool.graph.paths import Hop
    from kbtool.graph.search import Hits
    from kbtool.graph.views import View
    from kbtool.publish.sql import Rows
    from kbtool.runner.batch import Observer, Outcome

Words = str | Iterable[str] | None  # one value, several, or no filter
Choice = TypeVar("Choice", bound=StrEnum)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Work that makes many objects and frees none would have them searched for cycles again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Record:
    """A record as it was when it was opened. Open it again to see later edits."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.root: Path = knowledge.root

    @classmethod
    def open(cls, path: str | os.PathLike[str] | None = None, progress: Progress | None = None) -> Record:
        with _collector_paused():
            return cls(Knowledge(Snapshot(find_root(path), progress)))

    @cached_property
    def graph(self) -> networkx.MultiDiGraph[str]:
        """Documents and table rows, joined by edges whose `relation` is a relation, `cites` or `row_of`."""
        from kbtool.graph.network import build_graph

        with _collector_paused():
            return build_graph(self.knowledge)

    def claims(self, *codes: str, **filters: Words) -> list[Claim]:
        """The claims of these documents, or all. The filters are those of `claim_filter`."""
        return select_claims(self.knowledge, claim_filter(codes, **filters))

    def documents(
        self,
        *,
        kind: Words = None,
        status: Words = None,
        tag: Words = None,
        orphans: bool = False,
        sort: str = "code",
    ) -> list[Listed]:
        wanted = DocumentFilter(_words(kind), _words(status), _words(tag))
        return list_documents(self.knowledge, wanted, orphans=orphans, order=_choices(Order, sort)[0])

    def show(self, code: str) -> details.Details:
        """One document or row, with its links both ways."""
        return details.describe(self.knowledge, self.knowledge.catalog.find(code))

    def why(self, code: str) -> list[support.Support]:
        """The tree of what it relies on, depth first."""
        return support.why(self.knowledge, self.knowledge.catalog.find(code))

    def impact(self, code: str) -> list[support.Affected]:
        """What relies on it at any depth, and then what merely cites it."""
        return support.impact(self.knowledge, self.knowledge.catalog.find(code))

    def path(self, start: str, end: str) -> list[Hop]:
        """How two documents or rows are linked; empty if they are not."""
        from kbtool.graph.paths import find_path

        return find_path(self.knowledge, self.knowledge.catalog.find(start), self.knowledge.catalog.find(end))

    def gaps(self, *codes: str, **filters: Words) -> list[support.Gap]:
        """Untested, stale and weak claims, those most relied on first."""
        return support.gaps(self.knowledge, claim_filter(codes, **filters))

    def search(
        self, text: str, *, limit: int | None = 20, progress: Progress | None = None, **filters: Words
    ) -> Hits:
        """The best hits, or with no `limit` all. The filters are those of `claim_filter`."""
        from kbtool.graph.search import search

        return search(self.knowledge, text, claim_filter((), **filters), limit or None, progress)

    def sql(self, query: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> Rows:
        """The rows of one read-only SQLite query, as dictionaries."""
        from kbtool.publish import sql

        return sql.query(self.knowledge, query, parameters)

    def export(self, file: str | os.PathLike[str]) -> tuple[int, str]:
        """Write a `.db`, `.json`, `.csv` or `.bib` file, and tell how many it holds of what."""
        from kbtool.publish.export import export

        return export(self.knowledge, file)

    def draw(
        self,
        code: str | None = None,
        format: str | None = None,
        *,
        depth: int | None = None,
        relation: Words = None,
        view: Words = None,
        file: str | os.PathLike[str] | None = None,
    ) -> str:
        """A part of the graph, or all, as svg, dot, mermaid, graphml or json; also written to any `file`."""
        from kbtool.publish.notations import Notation, publish

        chosen = self.view(code, depth=depth, relation=relation, view=view)
        return publish(self.knowledge, chosen, next(iter(_choices(Notation, format)), None), file)

    def view(self, code: str | None, *, depth: int | None, relation: Words, view: Words) -> View:
        """What `draw` would show."""
        from kbtool.graph.views import Outlook, select_view

        node = None if code is None else self.knowledge.catalog.find(code)
        outlook = next(iter(_choices(Outlook, view)), None)
        return select_view(self.knowledge, node, outlook, depth, _words(relation))

    def lint(
        self, *paths: str | os.PathLike[str], select: Words = None, ignore: Words = None
    ) -> list[Finding]:
        """Every finding that no comment excuses, those in a baseline too."""
        from kbtool.lint.engine import lint

        with _collector_paused():
            return lint(self.knowledge, paths, _words(select), _words(ignore))

    def checks(self, *codes: str, state: Words = None) -> list[CheckReport]:
        """These checks, or those of these claims or documents, or all."""
        from kbtool.graph.checks import checks_named

        states = _choices(State, state)
        return [check for check in checks_named(self.knowledge, codes) if not states or check.state in states]

    def runs(self, code: str) -> list[RunReport]:
        """A check's history, oldest first."""
        return [report for check in self.checks(code) for report in check.history]

    def checks_to_run(self, *codes: str, stale: bool = False, **filters: Words) -> list[CheckReport]:
        """The checks that `run` would execute. The filters are those of `claim_filter`."""
        from kbtool.graph.checks import select_checks

        return select_checks(self.knowledge, claim_filter(codes, **filters), stale=stale)

    def run(
        self,
        *codes: str,
        stale: bool = False,
        device: str = "auto",
        jobs: int | None = None,
        **filters: Words,
    ) -> list[Outcome]:
        """Execute the record's code with your rights, and record the runs."""
        return self.run_checks(self.checks_to_run(*codes, stale=stale, **filters), device=device, jobs=jobs)

    def run_checks(
        self,
        checks: Sequence[CheckReport],
        *,
        device: str = "auto",
        jobs: int | None = None,
        slurm: Mapping[str, str] | None = None,
        observer: Observer | None = None,
    ) -> list[Outcome]:
        """With `slurm`, which is laid over the settings in kbtool.yaml, the trials go to the cluster."""
        from kbtool.runner.batch import run_checks
        from kbtool.runner.local import Local
        from kbtool.runner.slurm import Slurm

        backend = (
            Local(device, jobs)
            if slurm is None
            else Slurm({**self.knowledge.schema.slurm, **slurm}, device, jobs)
        )
        return run_checks(self.knowledge.evidence, checks, backend, observer)

    def prune(self, *codes: str, dry_run: bool = False) -> list[RunReport]:
        """Delete the runs that are not current and that no state depends on."""
        from kbtool.runner.prune import prune

        return prune(self.root, self.checks(*codes), dry_run=dry_run)

    def review(self, *codes: str, side: str = "both", dry_run: bool = False) -> list[Accepted]:
        """Accept the citations from and to these documents, rows or pages, or all, as they now read."""
        from kbtool.edit.review import Side, review

        return review(self.knowledge, codes, side=_choices(Side, side)[0], dry_run=dry_run)


def claim_filter(
    codes: Sequence[str] = (),
    *,
    strength: Words = None,
    min_strength: Words = None,
    standing: Words = None,
    evidence: Words = None,
    status: Words = None,
    tag: Words = None,
    kind: Words = None,
) -> ClaimFilter:
    floor = next(iter(_choices(Strength, min_strength)), None)
    if floor in (Strength.MIXED, Strength.UNRATED):
        raise KbtoolError(
            f"`{floor}` has no rank. The least strength is strong, moderate, weak or unsupported."
        )
    return ClaimFilter(
        codes,
        _choices(Strength, strength),
        floor,
        _choices(Standing, standing),
        _choices(State, evidence),
        _words(status),
        _words(tag),
        _words(kind),
    )


def _words(given: Words) -> list[str]:
    values = [given] if isinstance(given, str) else given or ()
    return [word.strip() for value in values for word in value.split(",") if word.strip()]


def _choices(choices: type[Choice], given: Words) -> list[Choice]:
    for word in _words(given):
        if word.lower() not in list(choices):
            raise KbtoolError(f"`{word}` is not one of {', '.join(choices)}.")
    return [choices(word.lower()) for word in _words(given)]
