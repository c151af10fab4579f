"""Findings as a SARIF 2.1.0 log, for code scanning."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from kbtool.lint.rules import RULES
from kbtool.model import Finding

# In any message braces make a placeholder, and in a plain one square brackets make a link.
_IN_MARKDOWN = {ord("{"): "{{", ord("}"): "}}"}
_IN_TEXT = _IN_MARKDOWN | {ord(mark): f"\\{mark}" for mark in "[]\\"}


def as_sarif(findings: list[Finding], prefix: str) -> dict[str, Any]:
    """`prefix` leads from the repository's root to the record's."""
    rules = [
        {
            "id": rule.name,
            "shortDescription": _text(rule.what),
            "fullDescription": _text(f"{rule.what} {rule.why}"),
            "help": _text(rule.why) | {"markdown": rule.explain().translate(_IN_MARKDOWN)},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in RULES.values()
    ]
    run = {
        "tool": {"driver": {"name": "kbtool", "version": version("kbtool"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, prefix) for finding in findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, prefix: str) -> dict[str, Any]:
    region = {
        "startLine": finding.line,
        "startColumn": finding.column,
        "endLine": finding.line,  # SARIF's default, which GitHub asks for all the same
        "endColumn": finding.column + finding.width,
    }
    location = {"artifactLocation": {"uri": quote(prefix + finding.path)}, "region": region}
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.severity,
        "message": _text(finding.message),
        "locations": [{"physicalLocation": location}],
    }


def _text(words: str) -> dict[str, str]:
    return {"text": words.translate(_IN_TEXT)}
