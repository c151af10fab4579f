"""`review`."""

from __future__ import annotations

from typing import Annotated

import typer

from kbtool.cli import completion, options
from kbtool.cli.table import Column, Format, print_rows
from kbtool.cli.terminal import counted, remark
from kbtool.edit.review import Side
from kbtool.evidence.stamps import REVIEWS


def review(
    codes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CODE",
            autocompletion=completion.codes,
            help="Only citations from or to these documents, rows or pages.",
        ),
    ] = None,
    side: Annotated[
        Side,
        typer.Option(case_sensitive=False, help="Only the citations from the codes, or only those to them."),
    ] = Side.BOTH,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what changed, and accept nothing.")
    ] = False,
    form: options.FormatOption = Format.TABLE,
    json: options.JsonOption = False,
) -> None:
    """Each citation is stamped, in record/reviews.json, with the wording and strength of what it cites. When
    those change, lint reports a suspect-link. Reviewing a check keeps its pass for a reworded claim."""
    accepted = options.current_record().review(*codes or (), side=side, dry_run=dry_run)
    changed = [each for each in accepted if each.change]
    form = options.chosen_format(form, json)
    columns = [Column("citer", style="bold"), Column("cited"), Column("change", long=True)]
    print_rows(changed if form is Format.TABLE else accepted, columns, form)
    if accepted:
        counts = f"{counted(len(changed), 'changed citation')} and {len(accepted) - len(changed):,} new"
        remark(f"Would accept {counts}." if dry_run else f"Accepted {counts}, in {REVIEWS}.")
        for kept in (each for each in accepted if each.keeps_pass):
            counts = "would count" if dry_run else "now counts"
            remark(f"The pass of {kept.citer} {counts} for {kept.cited} as it reads today, with no rerun.")
    else:
        remark("Nothing to accept: these citations are as they were reviewed.")
