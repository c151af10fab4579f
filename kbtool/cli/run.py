"""`run`."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kbtool.cli import options
from kbtool.cli.checks import CheckCodes, run_row
from kbtool.cli.run_report import INDENT, heading, measurements
from kbtool.cli.table import Column, Format, print_rows
from kbtool.cli.terminal import Screen, counted, plain, remark
from kbtool.model import KbtoolError
from kbtool.model.check import State

if TYPE_CHECKING:
    from kbtool.evidence.report import CheckReport
    from kbtool.runner.batch import Outcome

_INTERRUPTED = 130  # as a shell reports Ctrl-C


def _text(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


@options.with_claim_filters
def run(
    codes: CheckCodes = None,
    *,
    filters: options.Filters,
    stale: Annotated[
        bool, typer.Option("--stale", help="Only checks with no current completed run.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the checks, and run nothing.")] = False,
    device: Annotated[str, _text("DEVICE", "auto, cpu, cuda, cuda:N or mps.")] = "auto",
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs", "-j", min=1, metavar="N", help="Trials at once. By default one a core, or one a GPU."
        ),
    ] = None,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit the trials as a Slurm job array.")] = False,
    partition: Annotated[str | None, _text("NAME", "With --slurm: the partition.")] = None,
    gpus: Annotated[str | None, _text("N", "With --slurm: GPUs for each trial.")] = None,
    time: Annotated[str | None, _text("LIMIT", "With --slurm: minutes, or H:MM:SS, for each trial.")] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write JUnit XML.")
    ] = None,
    form: options.FormatOption = Format.TABLE,
    json: options.JsonOption = False,
) -> None:
    """This executes the record's scripts and commands with your rights, so read those of a record that you
    did not write first. Each run is written under record/runs/. Exit 1 means an unexpected verdict."""
    from kbtool.api import claim_filter
    from kbtool.cli.run_progress import run_progress
    from kbtool.graph.checks import checks_meant
    from kbtool.runner.batch import Interrupted
    from kbtool.runner.junit import write_junit

    cluster = {
        name: value for name, value in (("partition", partition), ("gpus", gpus), ("time", time)) if value
    }
    if cluster and not slurm:
        raise KbtoolError(f"--{next(iter(cluster))} is a setting for Slurm. Add --slurm, or leave it out.")
    record = options.current_record()
    checks = record.checks_to_run(
        *codes or (),
        stale=stale,
        **filters,
    )
    selected = checks_meant(record.knowledge, claim_filter(codes or (), **filters))
    form = options.chosen_format(form, json)
    if not checks:
        remark("Nothing to run: no selected check lacks a current completed run.")
        if any(claim.reworded for claim in record.knowledge.evidence.claims.values()):
            remark(
                "Some claims were reworded since their checks passed; `--evidence stale` picks those checks."
            )
    if dry_run:
        _print_plan(checks, form)
        return _remark_on(_amiss(selected, but=checks))
    interrupted = False
    try:
        with run_progress(len(checks)) as observer:
            settings = cluster if slurm else None
            outcomes = record.run_checks(checks, device=device, jobs=jobs, slurm=settings, observer=observer)
    except Interrupted as interruption:
        outcomes, interrupted = interruption.outcomes, True
    recorded = {outcome.check.code for outcome in outcomes}
    unfinished = [check for check in checks if check.code not in recorded]
    after = record.knowledge.evidence.read_checks([check.document for check in selected])
    amiss = _amiss(
        after.values(), but=[*unfinished, *(each.check for each in outcomes if not each.as_expected)]
    )
    try:
        if junit:
            write_junit(junit, checks, outcomes, record.root)
    finally:
        _print_outcomes(outcomes, form, record.root)
    if outcomes and form is Format.TABLE:
        _print_summary(outcomes, amiss, interrupted=interrupted)
    _remark_on(amiss)
    if interrupted:
        rest = (
            f" The rest: `kbtool run {' '.join(check.code for check in unfinished)}`." if unfinished else ""
        )
        remark(f"Interrupted, with {len(outcomes)} of {len(checks)} recorded.{rest}")
        raise typer.Exit(_INTERRUPTED)
    if not all(outcome.as_expected for outcome in outcomes):
        raise typer.Exit(1)


def _print_plan(checks: list[CheckReport], form: Format) -> None:
    rows = [
        {
            "check": check.code,
            **dict.fromkeys(("verdict", "device", "seconds")),
            "trials": [{"seed": seed, "control": control} for seed, control in check.plan],
            "state": check.state,
            "title": check.title,
            "reasons": check.reasons,
        }
        for check in checks
    ]
    columns = [
        Column("check", style="bold"),
        Column("state"),
        Column("trials", lambda row: len(row["trials"])),
        Column("title", long=True),
        Column("because", lambda row: "; ".join(row["reasons"]), aside=True),
    ]
    print_rows(rows, columns, form)


def _print_outcomes(outcomes: list[Outcome], form: Format, root: Path) -> None:
    if form is not Format.TABLE:
        rows = [
            run_row(outcome.check, outcome.report)
            | {"expected": outcome.check.expected, "reasons": outcome.reasons}
            for outcome in outcomes
        ]
        columns = [
            Column(name) for name in ("check", "verdict", "expected", "scope", "device", "seconds", "reasons")
        ]
        return print_rows(rows, columns, form)
    screen = Screen()
    for outcome in outcomes:
        lines = heading(screen, outcome.check, outcome.label)
        if report := outcome.report:
            lines += measurements(screen, report, outcome.check.last_completed)
        notes = [
            *outcome.reasons,
            *(f"not current: {change}" for change in (report.changed if report else ())),
        ]
        lines += [line for note in notes for line in screen.paragraph(note, INDENT)]
        lines += [(INDENT + plain(line.expandtabs())).rstrip() for line in outcome.diagnostics(root)]
        screen.write([*lines, ""])


def _print_summary(outcomes: list[Outcome], amiss: list[CheckReport], *, interrupted: bool) -> None:
    verdicts = ", ".join(
        f"{n} {verdict}" for verdict, n in Counter(each.verdict for each in outcomes).items()
    )
    closing = []
    if unexpected := [outcome.check.code for outcome in outcomes if not outcome.as_expected]:
        closing.append(f"Unexpected: {', '.join(unexpected)}.")
    if amiss:
        closing.append(
            f"Still not as expected: {', '.join(f'{each.code} ({each.state})' for each in amiss)}."
        )
    if not closing and not interrupted:
        closing.append("All as expected.")
    screen = Screen()
    screen.write(screen.paragraph(" ".join([f"{counted(len(outcomes), 'check')}: {verdicts}.", *closing])))


def _amiss(checks: Iterable[CheckReport], *, but: Iterable[CheckReport]) -> list[CheckReport]:
    """Those whose state is unexpected. A verdict is of one run, and a state of all the current ones."""
    told = {check.code for check in but}
    return [check for check in checks if check.state is not check.expected and check.code not in told]


def _remark_on(amiss: list[CheckReport]) -> None:
    sys.stdout.flush()
    for check in amiss:
        why = "; ".join(check.reasons) or f"it is expected to {check.expected}"
        remedy = "Try again with `kbtool run" if check.state is State.ERROR else "See `kbtool runs"
        remark(f"{check.code} still stands at {check.state}: {why}. {remedy} {check.code}`.")
