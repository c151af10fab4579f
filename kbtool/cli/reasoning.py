"""`why`, `impact` and `path`."""

from __future__ import annotations

from typing import Annotated

import typer

from kbtool.cli import completion, options
from kbtool.cli.table import Column, Format, print_rows, table_lines
from kbtool.cli.terminal import Screen, counted, plain, remark
from kbtool.graph.support import Affected, Support

_DEEPEST_INDENT = 12  # below this, a line gives its depth as a number
_VIA_SHOWN = 7


def why(
    code: options.Code, form: options.FormatOption = Format.TABLE, json: options.JsonOption = False
) -> None:
    """The tree runs down to works and checks. The weakest link is the cause of the standing; where that
    holds, it is the claim of least strength."""
    record = options.current_record()
    tree = record.why(code)
    form = options.chosen_format(form, json)
    if form is not Format.TABLE:
        names = ("depth", "relation", "id", "status", "strength", "standing", "evidence", "scope", "title")
        print_rows(tree, [Column(name) for name in names], form)
        return
    screen = Screen()
    root = tree[0]
    labels = {name: held.label for name, held in record.knowledge.evidence.claims.items()}
    screen.write(_tree_lines(screen, tree, labels))
    if root.reason:
        via = record.knowledge.standings.path(root.id)
        chain = f" ({_abridged(via)})" if len(via) > 2 else ""
        screen.write(
            ["", *screen.paragraph(f"{root.id} is {root.standing}: {root.reason}{chain}.", style="bold")]
        )


def _tree_lines(screen: Screen, tree: list[Support], labels: dict[str, str]) -> list[str]:
    last_children = {line.parent: line for line in tree}
    rails: list[str] = []  # for each level above the line, what is drawn there
    lines = []
    for index, line in enumerate(tree):
        level = min(line.depth, _DEEPEST_INDENT)
        last = last_children[line.parent] is line
        del rails[max(0, level - 1) :]
        branch = "".join(rails) + ("└─ " if last else "├─ ") * bool(level)
        rails += ["   " if last else "│  "] * bool(level)
        has_children = index + 1 < len(tree) and tree[index + 1].depth > line.depth
        under = "".join(rails) + ("│  " if has_children else "   ")
        evidence = labels.get(line.id) or " ".join(
            filter(None, [line.evidence, line.scope and f"({line.scope})"])
        )
        words = [
            (f"[{line.depth}]" * (line.depth > _DEEPEST_INDENT), "dim"),
            (line.relation, "dim"),
            (line.id, "bold"),
            *([("(see above)", "dim")] if line.repeated else []),
            *(
                (word or "", None)
                for word in (line.status, line.strength, line.standing, evidence)
                if not line.repeated
            ),
            ("◀ weakest link" * line.weakest, "bold red"),
        ]
        lines += _flowed(screen, [(plain(word), style) for word, style in words if word], branch, under)
        if not line.repeated and line.title:
            lines += screen.paragraph(line.title, under)
        if not line.repeated and line.strength_text.lower() not in ("", line.strength):
            lines += screen.paragraph(f"graded: {line.strength_text}", under, "dim")
    return lines


def _flowed(screen: Screen, words: list[tuple[str, str | None]], first: str, rest: str) -> list[str]:
    lines, used = [first], len(first)
    for word, style in words:
        if used + len(word) > screen.width and used > len(rest):
            lines.append(rest)
            used = len(rest)
        lines[-1] += screen.paint(word, style) + "  "
        used += len(word) + 2
    return [line.rstrip() for line in lines]


def impact(
    code: options.Code, form: options.FormatOption = Format.TABLE, json: options.JsonOption = False
) -> None:
    """First all that relies on it at any depth, with the path; then what merely cites it."""
    found = options.current_record().impact(code)
    form = options.chosen_format(form, json)
    if form is not Format.TABLE:
        print_rows(found, [Column(name) for name in ("id", "relies", "depth", "via", "title")], form)
        return
    screen = Screen()
    named = [Column("id", style="bold"), Column("status"), Column("relation", style="")]
    title = Column("title", long=True)
    relying = [affected for affected in found if affected.relies]
    citing = [affected for affected in found if not affected.relies]
    lines = [screen.paint(f"Relying on it: {len(relying):,}", "bold")]
    lines += table_lines(screen, relying, [*named, Column("depth"), title, Column("via", _via, aside=True)])
    lines += ["", screen.paint(f"Merely citing it: {len(citing):,}", "bold")]
    screen.write(lines + table_lines(screen, citing, [*named, title]))


def _via(affected: Affected) -> str:
    return _abridged(affected.via) if affected.depth > 1 else ""


def _abridged(path: list[str]) -> str:
    if len(path) > _VIA_SHOWN:
        path = [*path[:3], f"… ({counted(len(path) - 6, 'step')})", *path[-3:]]
    return " → ".join(path)


def path(
    start: Annotated[
        str, typer.Argument(metavar="A", autocompletion=completion.codes, help="A document or row.")
    ],
    end: Annotated[str, typer.Argument(metavar="B", autocompletion=completion.codes, help="Another.")],
    form: options.FormatOption = Format.TABLE,
    json: options.JsonOption = False,
) -> None:
    """A shortest chain of reliance if there is one, else of any relations and citations. ↓ reads from
    the line above to this one, and ↑ from this one to the line above."""
    hops = options.current_record().path(start, end)
    columns = [
        Column("link", lambda hop: hop.relation and f"{'↓' if hop.forward else '↑'} {hop.relation}"),
        Column("id", style="bold"),
        Column("title", long=True),
        Column("written at", lambda hop: hop.relation and f"{hop.path}:{hop.line}", aside=True),
    ]
    print_rows(hops, columns, options.chosen_format(form, json))
    if not hops:
        remark(f"Nothing links {start} and {end}.")
