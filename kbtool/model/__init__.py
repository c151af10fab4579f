"""Plain data shared by every layer. Nothing here does I/O."""

from kbtool.model.document import (
    Citation,
    Directive,
    Document,
    Force,
    Form,
    Grade,
    Node,
    Prose,
    Quoted,
    Row,
    Source,
    Standing,
    Strength,
    link_key,
)
from kbtool.model.finding import Addition, Finding, KbtoolError, Replacement, Severity

__all__ = [
    "Addition",
    "Citation",
    "Directive",
    "Document",
    "Finding",
    "Force",
    "Form",
    "Grade",
    "KbtoolError",
    "Node",
    "Prose",
    "Quoted",
    "Replacement",
    "Row",
    "Severity",
    "Source",
    "Standing",
    "Strength",
    "link_key",
]
