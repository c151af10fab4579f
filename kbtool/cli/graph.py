"""`graph`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from kbtool.cli import completion, options
from kbtool.graph.views import Outlook
from kbtool.publish.notations import Notation, in_pieces, write_view


def graph(
    code: Annotated[
        str | None,
        typer.Argument(
            metavar="[CODE]",
            autocompletion=completion.codes,
            help="A document or row. Without one, the whole record.",
        ),
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="How many links to follow. [default: 1, or all of a support]"),
    ] = None,
    relation: Annotated[
        list[str] | None,
        typer.Option(
            "--relation", metavar="RELATION", help="Only these, such as rests_on or cites. Repeatable."
        ),
    ] = None,
    view: Annotated[Outlook | None, typer.Option(case_sensitive=False, help="What to show of CODE.")] = None,
    form: Annotated[
        Notation | None,
        typer.Option("--format", case_sensitive=False, help="[default: by the name of FILE, else svg]"),
    ] = None,
    json: options.JsonOption = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, and print nothing.")
    ] = None,
) -> None:
    """A claim shows its support: what it relies on, with checks and objections. Anything else, or a claim
    with --relation, shows its neighbourhood: its links both ways. The SVG picture folds what would not
    stay legible; the other formats hold everything."""
    notation = Notation.JSON if json else form
    record = options.current_record()
    chosen = record.view(code, depth=depth, relation=relation, view=view)
    if output is None:
        sys.stdout.writelines(in_pieces(record.knowledge, chosen, notation or Notation.SVG))
    else:
        write_view(record.knowledge, chosen, notation, output)
