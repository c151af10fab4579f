"""`list` and `show`."""

from __future__ import annotations

from collections import defaultdict
from typing import Annotated

import msgspec
import typer

from kbtool.api import Record
from kbtool.cli import options
from kbtool.cli.claims import claim_columns
from kbtool.cli.table import Column, Format, print_object, print_rows, table_lines
from kbtool.cli.terminal import Screen, plain, remark
from kbtool.graph.details import Connection, Details
from kbtool.graph.documents import Order
from kbtool.publish.tabular import cell_text

_FIELDS_SHOWN = (
    "statement",
    "summary",
    "status_note",
    "authors",
    "published",
    "arxiv",
    "doi",
    "url",
    "formerly",
)
_LABEL_WIDTH = 13


def list_documents(
    kind: options.KindOption = None,
    status: options.StatusOption = None,
    tag: options.TagOption = None,
    orphans: Annotated[
        bool, typer.Option("--orphans", help="Only those that nothing cites or names.")
    ] = False,
    sort: Annotated[Order, typer.Option(case_sensitive=False, help="The order.")] = Order.CODE,
    form: options.FormatOption = Format.TABLE,
    json: options.JsonOption = False,
) -> None:
    """`cited` counts the other documents and pages that cite a document or name it in a relation."""
    found = options.current_record().documents(kind=kind, status=status, tag=tag, orphans=orphans, sort=sort)
    columns = [
        Column("code", style="bold"),
        Column("status"),
        Column("cited", lambda listed: listed.cited_by),
        Column("title", long=True),
    ]
    form = options.chosen_format(form, json)
    print_rows(found, columns, form)
    if not found and form is Format.TABLE:
        remark("No document matches.")


def show(
    code: options.Code,
    body: Annotated[bool, typer.Option("--body", help="Print the document's text as well.")] = False,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="csv and markdown list the links.")
    ] = Format.TABLE,
    json: options.JsonOption = False,
) -> None:
    record = options.current_record()
    details = record.show(code)
    form = options.chosen_format(form, json)
    if form is Format.JSON:
        print_object(details)
    elif form is Format.TABLE:
        screen = Screen()
        screen.write(_details_lines(screen, record, details))
        if body:
            text = record.knowledge.snapshot.body(details.path)
            screen.write(["", *map(plain, text.strip().expandtabs(4).split("\n"))])
    else:
        sides = (("out", details.links), ("in", details.backlinks))
        rows = [
            {"direction": side, **msgspec.structs.asdict(link)} for side, links in sides for link in links
        ]
        print_rows(
            rows, [Column(name) for name in ("direction", "relation", "id", "title", "path", "line")], form
        )


def _details_lines(screen: Screen, record: Record, details: Details) -> list[str]:
    is_row = details.id != details.code
    tested = record.knowledge.evidence.claims.get(details.id)
    graded = details.strength_text if details.strength_text.lower() != details.strength else ""
    facts = {
        "file": f"{details.path}:{details.line}" if is_row else details.path,
        "in": f"{details.code}: {details.title}" if is_row else "",
        "status": details.status,
        "strength": " — ".join(filter(None, [details.strength, graded])),
        "support": details.support,
        "standing": " — ".join(filter(None, [details.standing, details.reason])),
        "via": " → ".join(details.via) if len(details.via) > 2 else "",
        "evidence": f"{tested.label}: {', '.join(tested.checks)}"
        if tested
        else "untested" * bool(details.strength),
        "tags": ", ".join(details.tags),
        **{key: cell_text(details.fields.get(key)) for key in _FIELDS_SHOWN if not is_row},
    }
    lines = [
        *screen.paragraph(f"{details.id}: {details.text if is_row else details.title}", style="bold"),
        "",
    ]
    for label, value in facts.items():
        if value:
            first, *rest = screen.paragraph(value.strip(), " " * _LABEL_WIDTH)
            word, space, after = first.lstrip().partition(" ")
            word = screen.paint(word) if label in ("strength", "standing", "evidence") else word
            lines += [screen.paint(label.ljust(_LABEL_WIDTH), "dim") + word + space + after, *rest]
    sections = (
        ("Claims", table_lines(screen, details.claims, claim_columns(record))),
        ("Links", _connection_lines(screen, details.links)),
        ("Backlinks", _connection_lines(screen, details.backlinks)),
    )
    for heading, section in sections:
        lines += ["", screen.paint(heading, "bold"), *section] if section else []
    return lines


def _connection_lines(screen: Screen, connections: list[Connection]) -> list[str]:
    """One row for each document and relation, however often it is cited."""
    groups: dict[tuple[str, str], list[Connection]] = defaultdict(list)
    for connection in connections:
        groups[connection.relation, connection.id].append(connection)
    columns = [
        Column("relation", lambda group: group[0].relation, style=""),
        Column("id", lambda group: group[0].id, style="bold"),
        Column("status", lambda group: group[0].status),
        Column("title", lambda group: group[0].title, long=True, narrowest=35),
        Column("rows", lambda group: list(dict.fromkeys(link.row for link in group if link.row)), aside=True),
    ]
    return table_lines(screen, list(groups.values()), columns)
