"""`checks`, `runs` and `prune`."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Annotated, Any

import msgspec
import typer

from kbtool.cli import completion, options
from kbtool.cli.run_report import INDENT, heading, measurements
from kbtool.cli.table import Column, Format, print_rows
from kbtool.cli.terminal import Screen, counted, remark
from kbtool.evidence.report import CheckReport, RunReport
from kbtool.model.check import State
from kbtool.publish.tables import check_row

CheckCodes = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="CODE",
        autocompletion=completion.codes,
        help="These checks, or the checks of these claims or documents.",
    ),
]


def checks(
    codes: CheckCodes = None,
    state: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATE",
            autocompletion=completion.words(State),
            help="pass, untested, stale, vacuous, error or fail. Repeatable.",
        ),
    ] = None,
    measured: Annotated[
        bool, typer.Option("--measured", help="Show each expectation with its values.")
    ] = False,
    form: options.FormatOption = Format.TABLE,
    json: options.JsonOption = False,
) -> None:
    """A check's state is the worst verdict among its current runs. A stale one says what changed.
    Nothing is executed."""
    found = options.current_record().checks(*codes or (), state=state)
    form = options.chosen_format(form, json)
    if measured and form is Format.TABLE:
        _print_measured(found)
    else:
        labels = {check.code: check.label for check in found}
        columns = [
            Column("code", style="bold"),
            Column("state", lambda row: labels[row["code"]]),
            Column("scope"),
            Column("title", long=True),
            Column("tests", aside=True),
            Column("because", lambda row: "; ".join(row["reasons"]), aside=True),
            Column("note", _note, aside=True),
        ]
        print_rows([msgspec.structs.asdict(check_row(check)) for check in found], columns, form)
    if not found and form is Format.TABLE:
        remark("No check matches." if codes or state else "The record has no checks.")


def runs(
    code: Annotated[
        str,
        typer.Argument(
            metavar="CODE", autocompletion=completion.codes, help="A check, or a claim that checks test."
        ),
    ],
    form: options.FormatOption = Format.TABLE,
    json: options.JsonOption = False,
) -> None:
    """Oldest first, each judged against today's expectations."""
    rows = [
        run_row(check, report) for check in options.current_record().checks(code) for report in check.history
    ]
    form = options.chosen_format(form, json)
    columns = [
        *([Column("check", style="bold")] if len({row["check"] for row in rows}) > 1 else []),
        Column("finished (UTC)", lambda row: row["finished"][:19].replace("T", " ")),
        Column("verdict"),
        Column("current", lambda row: "yes" if row["current"] else "no"),
        Column("device"),
        Column("measured", lambda row: row["measured"] or "no metrics", long=True),
        Column("took", _took, aside=True),
        Column("because", lambda row: "; ".join(row["reasons"]), aside=True),
        Column("since", lambda row: "; ".join(row["changes"]), aside=True),
    ]
    print_rows(rows, columns, form)
    if not rows and form is Format.TABLE:
        remark(f"No run is recorded for {code}. `kbtool run {code}` makes one.")


def prune(
    codes: CheckCodes = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs, and delete nothing.")] = False,
    form: options.FormatOption = Format.TABLE,
    json: options.JsonOption = False,
) -> None:
    """Current runs stay. So does a check's last completed run if it failed, or if nothing has replaced it,
    with the other runs of the same sources. No state changes."""
    dropped = options.current_record().prune(*codes or (), dry_run=dry_run)
    rows = [{"path": report.path, "verdict": report.verdict, "changes": report.changed} for report in dropped]
    columns = [
        Column("check", lambda row: PurePosixPath(row["path"]).parent.name, style="bold"),
        Column("run", lambda row: PurePosixPath(row["path"]).stem, style=""),
        Column("verdict"),
        Column("since", lambda row: "; ".join(row["changes"]), long=True),
    ]
    print_rows(rows, columns, options.chosen_format(form, json))
    remark(f"{'Would delete' if dry_run else 'Deleted'} {counted(len(dropped), 'run')}.")


def run_row(check: CheckReport, report: RunReport | None) -> dict[str, Any]:
    """A run for JSON and CSV. A check that could not be started has no report."""
    run = report.run if report else None
    return {
        "check": check.code,
        "verdict": report.verdict if report else State.ERROR,
        "verdict_as_run": run and run.verdict,
        "scope": check.scope,
        "current": bool(report and report.current),
        "changes": report.changed if report else (),
        "reasons": (*report.judgement.reasons, *filter(None, [report.as_run])) if report else (),
        "measured": report.measured if report else "",
        "finished": run and run.finished.isoformat(),
        "device": run and run.device,
        "device_name": run and run.device_name,
        "seconds": run.seconds if run else 0.0,
        "commit": run and run.commit,
        "path": report and report.path,
        "expectations": msgspec.to_builtins(report.judgement.expectations if report else ()),
        "controls": msgspec.to_builtins(report.judgement.controls if report else ()),
        "trials": [msgspec.structs.asdict(trial) for trial in (run.trials if run else ())],
    }


def _took(row: dict[str, Any]) -> str:
    return f"{row['seconds']:.1f} s" + (f", at commit {row['commit'][:8]}" if row["commit"] else "")


def _note(row: dict[str, Any]) -> str:
    if not row["in_force"]:
        return f"it is {row['status'] or 'not in force'}, so it is no evidence, and runs only when named"
    return "it is expected to fail: its claims have been given up" if row["expected"] is State.FAIL else ""


def _print_measured(found: list[CheckReport]) -> None:
    screen = Screen()
    for check in found:
        lines = heading(screen, check, check.label)
        if deciding := check.deciding:
            earlier = check.history[: check.history.index(deciding)]
            lines += measurements(
                screen, deciding, next((each for each in reversed(earlier) if each.completed), None)
            )
        screen.write(
            [*lines, *(line for reason in check.reasons for line in screen.paragraph(reason, INDENT)), ""]
        )
