"""What the Tab key offers for an option or argument. typer keeps those that start with what was typed."""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum

from kbtool.api import Record
from kbtool.cli.app import directory
from kbtool.model import KbtoolError


def codes() -> list[str]:
    """Only codes are taken from a record: a shell would expand a tag or a row id such as `$(…)`."""
    try:
        return list(Record.open(directory.get()).knowledge.catalog.documents)
    except (KbtoolError, OSError):
        return []


def rules() -> list[str]:
    from kbtool.lint.rules import RULES

    return list(RULES)


def words(choices: type[StrEnum]) -> Callable[[], list[str]]:
    return lambda: [choice.value for choice in choices]
