"""The record as tables: the one definition behind `sql` and the SQLite and JSON exports.

Users write queries against these names. Add tables and columns freely, and rename or remove none.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from msgspec import Struct

from kbtool.evidence.report import CheckReport
from kbtool.graph.arcs import arcs
from kbtool.graph.claims import Claim, ClaimFilter, select_claims
from kbtool.graph.details import CITES
from kbtool.graph.knowledge import Knowledge
from kbtool.publish.tabular import cell_text

FORMAT = 1


class DocumentRow(Struct):
    code: str
    kind: str
    title: str
    status: str
    force: str
    standing: str
    reason: str
    statement: str
    tags: tuple[str, ...]
    path: str


class LinkRow(Struct, gc=False):
    source: str
    relation: str
    target: str
    source_document: str | None  # None for a page
    target_document: str
    path: str
    line: int
    column: int


class CheckRow(Struct):
    code: str
    title: str
    tests: tuple[str, ...]
    scope: str
    controls: tuple[str, ...]
    state: str
    reasons: tuple[str, ...]
    expected: str
    status: str
    in_force: bool
    runs: int
    run: str | None
    path: str


class RunRow(Struct):
    path: str
    code: str  # of its check; `check` is a keyword of SQL
    verdict: str
    verdict_as_run: str
    current: bool
    changes: tuple[str, ...]
    finished: str
    seconds: float
    device: str
    device_name: str
    git_commit: str


class MetricRow(Struct, gc=False):
    run: str
    code: str
    seed: int
    control: str | None
    name: str
    value: float | None


class TagRow(Struct, gc=False):
    document: str
    tag: str


class FieldRow(Struct, gc=False):
    document: str
    name: str
    value: str


class TextRow(Struct):
    path: str
    document: str | None
    title: str
    body: str


def _documents(knowledge: Knowledge) -> Iterator[DocumentRow]:
    standings, tags = knowledge.standings, knowledge.catalog.tags
    for code, d in knowledge.catalog.documents.items():
        standing, reason = standings.of(code), standings.reason(code)
        yield DocumentRow(
            code, d.kind, d.title, d.status, d.force, standing, reason, d.statement, tags(d), d.path
        )


def _claims(knowledge: Knowledge) -> Iterable[Claim]:
    """Of two claims with one id, which lint reports, the first answers to it."""
    claims: dict[str, Claim] = {}
    for claim in select_claims(knowledge, ClaimFilter()):
        claims.setdefault(claim.id, claim)
    return claims.values()


def _links(knowledge: Knowledge) -> Iterator[LinkRow]:
    owners = {name: knowledge.catalog.document_of(node).id for name, node in knowledge.catalog.nodes.items()}
    for arc in arcs(knowledge):
        ends = owners[arc.source], owners[arc.target]
        yield LinkRow(arc.source, arc.relation, arc.target, *ends, arc.path, arc.line, arc.column)
    for path, source in knowledge.snapshot.sources.items():
        for link in () if source.document else knowledge.links.of_file(path):
            if (target := link.target.id) in owners:
                place = link.citation
                yield LinkRow(path, CITES, target, None, owners[target], path, place.line, place.column)


def check_row(check: CheckReport) -> CheckRow:
    """Also what `kbtool checks` prints."""
    return CheckRow(
        check.code,
        check.title,
        check.tests,
        check.scope,
        check.controls,
        check.state,
        check.reasons,
        check.expected,
        check.document.status,
        check.in_force,
        len(check.history),
        check.deciding.path if check.deciding else None,
        check.document.path,
    )


def _checks(knowledge: Knowledge) -> Iterator[CheckRow]:
    return map(check_row, knowledge.evidence.checks.values())


def _runs(knowledge: Knowledge) -> Iterator[RunRow]:
    for check in knowledge.evidence.checks.values():
        for report in check.history:
            run = report.run
            yield RunRow(
                report.path,
                check.code,
                report.verdict,
                run.verdict,
                report.current,
                report.changes,
                run.finished.isoformat(),
                run.seconds,
                run.device,
                run.device_name,
                run.commit,
            )


def _metrics(knowledge: Knowledge) -> Iterator[MetricRow]:
    return (
        MetricRow(report.path, check.code, trial.seed, trial.control, name, value)
        for check in knowledge.evidence.checks.values()
        for report in check.history
        for trial in report.run.trials
        for name, value in (trial.metrics or {}).items()
    )


def _tags(knowledge: Knowledge) -> Iterator[TagRow]:
    catalog = knowledge.catalog
    return (
        TagRow(code, tag) for code, document in catalog.documents.items() for tag in catalog.tags(document)
    )


def _fields(knowledge: Knowledge) -> Iterator[FieldRow]:
    return (
        FieldRow(code, name, cell_text(item))
        for code, document in knowledge.catalog.documents.items()
        for name, value in knowledge.snapshot.front_matter(document.path)[0].items()
        for item in (value if isinstance(value, list) else [value])
    )


def _texts(knowledge: Knowledge) -> Iterator[TextRow]:
    for path, source in knowledge.snapshot.sources.items():
        body = knowledge.snapshot.body(path)
        yield TextRow(path, source.document.id if source.document else None, source.title, body)


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    row_type: type[Struct]
    rows: Callable[[Knowledge], Iterable[Struct]]
    key: str | None = None
    references: dict[str, str] = field(default_factory=dict)  # column -> the table whose key it holds
    indexed: tuple[str, ...] = ()  # besides the key and the references
    searched: tuple[str, ...] = ()  # the columns of its full-text table, NAME_fts

    @property
    def columns(self) -> tuple[str, ...]:
        return self.row_type.__struct_fields__


_OF_DOCUMENT = {"document": "documents"}
TABLES = (
    Table(
        "documents",
        "One row for each code.",
        DocumentRow,
        _documents,
        "code",
        searched=("title", "statement"),
    ),
    Table(
        "claims",
        "What `kbtool claims` lists.",
        Claim,
        _claims,
        "id",
        _OF_DOCUMENT,
        searched=("text", "support"),
    ),
    Table(
        "links",
        "One row for each relation, and for each citation of a document or row.",
        LinkRow,
        _links,
        references={"source_document": "documents", "target_document": "documents"},
        indexed=("source", "target"),
    ),
    Table("checks", "Each check with its state.", CheckRow, _checks, "code", {"code": "documents"}),
    Table(
        "runs",
        "Each recorded run, judged against today's expectations.",
        RunRow,
        _runs,
        "path",
        {"code": "checks"},
    ),
    Table(
        "metrics",
        "Each number that a trial measured.",
        MetricRow,
        _metrics,
        None,
        {"run": "runs", "code": "checks"},
    ),
    Table("tags", "Each tag of each document.", TagRow, _tags, None, _OF_DOCUMENT),
    Table(
        "fields",
        "Front matter as text, with a row for each item of a list.",
        FieldRow,
        _fields,
        None,
        _OF_DOCUMENT,
    ),
    Table(
        "texts",
        "The Markdown of each document and page.",
        TextRow,
        _texts,
        "path",
        _OF_DOCUMENT,
        searched=("title", "body"),
    ),
)
