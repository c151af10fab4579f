"""Findings for a terminal, for programs and for GitHub's annotations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from kbtool.cli.terminal import Screen, cells, plain, wrap
from kbtool.index.snapshot import Snapshot
from kbtool.model import Finding

_LONGEST_SNIPPET = 160


def text_lines(screen: Screen, snapshot: Snapshot, findings: list[Finding]) -> Iterator[str]:
    """Each finding over its source line, with the place marked."""
    for path, in_file in groupby(findings, lambda finding: finding.path):
        source = snapshot.text(path).split("\n")
        for finding in in_file:
            place = screen.paint(plain(f"{path}:{finding.line}:{finding.column}:"), "bold")
            style = "bold red" if finding.severity == "error" else "bold yellow"
            label = screen.paint(f"{finding.severity}[{finding.rule}]", style)
            message = plain(finding.message) + " (fixable)" * bool(finding.fixes)
            if (
                len(f"{path}:{finding.line}:{finding.column}: {finding.severity}[{finding.rule}] {message}")
                <= screen.width
            ):
                yield f"{place} {label} {message}"
            else:
                yield f"{place} {label}"
                yield from ("  " + line for line in wrap(message, screen.width - 2))
            if finding.line <= len(source) and source[finding.line - 1].strip():
                yield from _snippet(screen, source[finding.line - 1], finding, style)
            yield ""


def _snippet(screen: Screen, line: str, finding: Finding, style: str) -> Iterator[str]:
    gutter = f"{finding.line:>5} | "
    room = max(20, min(screen.width - len(gutter), _LONGEST_SNIPPET))
    column = finding.column - 1
    start = max(0, min(column - room // 3, len(line) - room))
    shown = plain(line[start : start + room])
    shown = "…" + shown[1:] if start else shown
    shown = shown[:-1] + "…" if start + room < len(line) else shown
    before, marked = shown[: column - start], shown[column - start : column - start + finding.width]
    yield screen.paint(gutter, "dim") + shown.rstrip()
    marks = screen.paint("^" * max(1, cells(marked)), style)
    yield screen.paint("| ".rjust(len(gutter)), "dim") + " " * cells(before) + marks


def as_json(finding: Finding) -> dict[str, Any]:
    keys = ("rule", "severity", "path", "line", "column", "message")
    return {key: getattr(finding, key) for key in keys} | {"fixable": bool(finding.fixes)}


def by_rule(findings: list[Finding]) -> list[dict[str, Any]]:
    """One row for each rule that fired: errors first, and the most frequent of them first."""
    counts = Counter((finding.severity, finding.rule) for finding in findings)
    fixable = Counter(finding.rule for finding in findings if finding.fixes)
    files = Counter(rule for rule, _ in {(finding.rule, finding.path) for finding in findings})
    return [
        {"rule": rule, "severity": severity, "count": count, "files": files[rule], "fixable": fixable[rule]}
        for (severity, rule), count in sorted(counts.items(), key=lambda item: (item[0][0], -item[1]))
    ]


def github_line(finding: Finding, prefix: str) -> str:
    """A workflow command. `prefix` leads from the repository's root to the record's."""
    message = plain(finding.message).replace("%", "%25")
    file = plain(prefix + finding.path).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
    place = f"line={finding.line},col={finding.column},endColumn={finding.column + finding.width}"
    return f"::{finding.severity} file={file},{place},title={finding.rule}::{message}"
