"""What one Markdown file says. The index stores these structs as they are."""

from __future__ import annotations

from bisect import bisect_left
from enum import IntEnum, StrEnum

from msgspec import Struct

from kbtool.model.check import CheckSpec
from kbtool.model.finding import Finding


class Quoted(str):
    """A YAML scalar that its author marked as text, so `'1e-3'` is never taken for a number."""

    __slots__ = ()


class Strength(StrEnum):
    STRONG = "strong"
    MODERATE = "moderate"
    WEAK = "weak"
    MIXED = "mixed"
    UNSUPPORTED = "unsupported"
    UNRATED = "unrated"


_RANKS = {Strength.UNSUPPORTED: 0, Strength.WEAK: 1, Strength.MODERATE: 2, Strength.STRONG: 3}


class Grade(Struct, frozen=True, array_like=True, gc=False):
    """A strength as its author wrote it, and as kbtool reads it."""

    strength: Strength = Strength.UNRATED
    text: str = ""
    parts: tuple[Strength, ...] = ()  # the verdicts within a mixed grade

    @property
    def rank(self) -> int | None:
        """0 (unsupported) to 3 (strong), a mixed grade by its weakest part; None when unrated."""
        if self.parts:
            return min(_RANKS[part] for part in self.parts)
        return _RANKS.get(self.strength)


class Force(StrEnum):
    IN_FORCE = "in force"
    UNDECIDED = "undecided"
    RETIRED = "retired"


class Standing(StrEnum):
    """From worst to best; the first that applies is a node's standing."""

    RETIRED = "retired"
    FAILING = "failing"
    UNDERMINED = "undermined"
    CONTESTED = "contested"
    PROVISIONAL = "provisional"
    HOLDS = "holds"


class Form(IntEnum):
    """How a citation is written."""

    LINK = 0  # [label](target), an image, or an HTML href or src
    REFERENCE = 1  # [label][name]; the target is its definition's
    UNDEFINED = 2  # [label][name] with no definition; the target is the name
    DEFINITION = 3  # [name]: target
    WIKILINK = 4
    CODE = 5  # a bare code in prose
    SPAN = 6  # a code span that holds exactly a code
    LABEL = 7  # a code among other words in the label of the link before it
    RELATION = 8  # a code in a front-matter relation; the label is the field
    GRADED_ROW = 9  # (C3, strong); the label is the strength


class Citation(Struct, array_like=True, gc=False):
    """A reference as written, starting at `line` and `column` and `width` characters long."""

    form: Form
    target: str
    line: int
    column: int
    width: int
    label: str = ""  # of a link: kept only when it is a code
    row: str = ""  # what follows the code or link: `#C3` for a fragment, `C3` for ` C3` or `'s C3`
    shift: int = 0  # characters from its start to its target


class Directive(Struct, array_like=True, gc=False):
    """A comment that excuses findings on the lines `first` to `last`."""

    name: str
    arguments: tuple[str, ...]
    line: int
    column: int
    width: int
    first: int
    last: int
    whole_file: bool
    until: str = ""
    mentioned: tuple[str, ...] = ()  # the arguments that stand elsewhere on those lines, cited or not

    def covers_any(self, lines: list[int]) -> bool:
        """Whether one of these sorted lines is in its scope."""
        at = bisect_left(lines, self.first)
        return at < len(lines) and lines[at] <= self.last


class Row(Struct, array_like=True, gc=False):
    """A row of a claims table."""

    id: str  # NOTE-603#C3
    document: str
    text: str
    grade: Grade
    support: str
    line: int


class Document(Struct, array_like=True, gc=False):
    id: str  # the canonical code: LIT-007
    kind: str
    path: str
    title: str
    status: str
    force: Force
    statement: str = ""
    grade: Grade | None = None  # set when the document is itself a claim
    tags: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    relations: tuple[Citation, ...] = ()
    formerly: tuple[str, ...] = ()
    alias: str = ""
    identifiers: dict[str, str] = {}
    key_lines: dict[str, int] = {}  # the lines of the keys that findings point at
    check: CheckSpec | None = None  # of a CHECK whose specification can be read
    damaged: bool = False  # its front matter could not be read whole, so what it lacks proves nothing

    @property
    def text(self) -> str:
        return self.statement or self.title

    @property
    def line(self) -> int:
        return self.key_lines.get("statement" if self.statement else "title", 1)


Node = Document | Row


class Source(Struct, array_like=True, gc=False):
    """The part of a parsed file that every command needs."""

    path: str
    title: str
    document: Document | None  # None for a page
    findings: tuple[Finding, ...] = ()  # faults that show in this file alone
    blank: bool = False  # nothing of it could be read
    body: int = 0  # the offset at which its front matter is over


class Prose(Struct, gc=False):
    """The part of a parsed file that only questions about links need."""

    citations: list[Citation] = []
    keys: list[str] = []  # for each citation, a bare code or a `link_key`; empty where it says more
    anchors: list[str] = []
    directives: list[Directive] = []


def link_key(label: str, path: str) -> str:
    """Stands for a link to the file at `path`. It is never a code, since no text holds a NUL."""
    return f"{label}\0{path}"
