"""`lint`."""

from __future__ import annotations

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kbtool.api import Record
from kbtool.cli import completion, options
from kbtool.cli import findings as formats
from kbtool.cli.table import Column, Format, print_json, print_object, print_rows
from kbtool.cli.terminal import Screen, counted, remark
from kbtool.files import repository_of
from kbtool.lint.baseline import DEFAULT_PATH, new_findings, write_baseline
from kbtool.lint.rules import find_rules
from kbtool.model import Finding, KbtoolError, Severity

_MANY_FINDINGS = 20


class LintFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


def lint(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH", help="Report only on these files or folders.")
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended with certainty.")] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Show what --fix would change, and write nothing.")
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    select: Annotated[
        list[str] | None,
        typer.Option(metavar="RULE", autocompletion=completion.rules, help="Only these rules."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="RULE", autocompletion=completion.rules, help="Not these rules."),
    ] = None,
    explain: Annotated[
        str | None,
        typer.Option(metavar="RULE", autocompletion=completion.rules, help="Explain a rule, with examples."),
    ] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Count the findings by rule instead.")] = False,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"The accepted findings. [default: {DEFAULT_PATH}]")
    ] = None,
    no_baseline: Annotated[bool, typer.Option("--no-baseline", help="Report accepted findings too.")] = False,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", help="Accept today's findings, so that only new ones fail.")
    ] = False,
    form: Annotated[
        LintFormat, typer.Option("--format", case_sensitive=False, help="How to print.")
    ] = LintFormat.TEXT,
    json: options.JsonOption = False,
) -> None:
    """Files are judged in the light of the whole record. The exit code is 1 if there is an error."""
    if explain is not None:
        Screen().write(rule.explain() for rule in find_rules([explain]))
        return
    if update_baseline and (paths or select or ignore):
        raise KbtoolError("--update-baseline takes the whole record, and no PATH, --select or --ignore.")
    record = options.current_record(mention_faults=False)
    found = record.lint(*paths or (), select=select, ignore=ignore)
    if diff or fix:
        from kbtool.cli.fix import fix_findings

        fix_findings(record, found, write=not diff)
        if diff:
            raise typer.Exit(any(finding.fixes for finding in found))
        record = options.current_record(mention_faults=False)
        found = record.lint(*paths or (), select=select, ignore=ignore)

    file = baseline or record.root / DEFAULT_PATH
    if update_baseline:
        from kbtool.edit.plan import require_writable

        if baseline is None:
            require_writable(record.root, DEFAULT_PATH)
        write_baseline(record.knowledge, file, found)
        remark(f"Accepted {counted(len(found), 'finding')} in {baseline or DEFAULT_PATH}. Commit that file.")
        return
    use_baseline = not no_baseline and (baseline or file.exists())
    new = new_findings(record.knowledge, file, found) if use_baseline else found
    form = LintFormat.JSON if json else form
    if summary:
        columns = [Column(name) for name in ("rule", "severity", "count", "files", "fixable")]
        print_rows(formats.by_rule(new), columns, Format.JSON if form is LintFormat.JSON else Format.TABLE)
    else:
        _print(record, new, form)
    if form is LintFormat.TEXT:
        _conclude(new, accepted=len(found) - len(new), by_rule=not summary)
    raise typer.Exit(any(strict or finding.severity is Severity.ERROR for finding in new))


def _print(record: Record, findings: list[Finding], form: LintFormat) -> None:
    screen = Screen()
    if form is LintFormat.TEXT:
        screen.write(formats.text_lines(screen, record.knowledge.snapshot, findings))
    elif form is LintFormat.JSON:
        print_json([formats.as_json(finding) for finding in findings])
    elif form is LintFormat.GITHUB:
        prefix = _path_in_repository(record.root)
        screen.write(formats.github_line(finding, prefix) for finding in findings)
    else:
        from kbtool.cli.sarif import as_sarif

        print_object(as_sarif(findings, _path_in_repository(record.root)))


def _path_in_repository(root: Path) -> str:
    """GitHub places annotations by their path from the repository's root, which may lie higher up."""
    return "".join(f"{part}/" for part in root.relative_to(repository_of(root)).parts)


def _conclude(findings: list[Finding], accepted: int, by_rule: bool) -> None:
    sys.stdout.flush()
    if by_rule and len(findings) > _MANY_FINDINGS:
        remark("\n".join(f"{row['count']:>7,}  {row['rule']}" for row in formats.by_rule(findings)))
    errors = sum(finding.severity is Severity.ERROR for finding in findings)
    sentences = [
        f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}."
        if findings
        else "No findings."
    ]
    if fixable := sum(bool(finding.fixes) for finding in findings):
        sentences.append(f"`kbtool lint --fix` mends {fixable:,}.")
    if accepted:
        sentences.append(f"The baseline hides {accepted:,}.")
    remark(" ".join(sentences))
