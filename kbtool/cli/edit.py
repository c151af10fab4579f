"""`init`, `new` and `mv`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from kbtool.api import Record
from kbtool.cli import options
from kbtool.cli.app import directory
from kbtool.cli.fix import carry_out, print_diff, taking_turns
from kbtool.cli.progress import delayed_progress
from kbtool.cli.terminal import Screen, counted, plain, remark
from kbtool.edit.plan import Plan
from kbtool.files import real_path
from kbtool.model import KbtoolError
from kbtool.schema.root import find_root

_MANY_FINDINGS = 10

Diff = Annotated[bool, typer.Option("--diff", help="Show what would change, and write nothing.")]


def init(
    folder: Annotated[
        str | None, typer.Argument(metavar="[DIR]", help="Where to start it; by default, here.")
    ] = None,
    example: Annotated[
        bool, typer.Option("--example", help="Copy a record on diffusion guidance, with its checks and runs.")
    ] = False,
) -> None:
    """No file is overwritten."""
    from kbtool.edit.start import start_record

    named = directory.get() or (None if folder else os.environ.get("KBTOOL_RECORD"))
    root = Path(named or ".").expanduser() / Path(folder or ".").expanduser()
    written = start_record(root, example=example)
    command = "kbtool" if real_path(root) == Path.cwd() else f"kbtool -C {_quoted(root)}"
    if not written:
        remark(f"{real_path(root)} already holds a record. Nothing was changed.")
    elif example:
        remark(f"Copied the example to {real_path(root)}. Try `{command} claims --strength strong`.")
    else:
        remark(f'Started a record in {real_path(root)}. Add to it with `{command} new CLAIM "TITLE"`.')


def new(
    kind: Annotated[
        str, typer.Argument(metavar="KIND", help="Such as CLAIM; or a free code, such as CLAIM-12.")
    ],
    title: Annotated[
        list[str] | None, typer.Argument(metavar="[TITLE]", help="The document's title.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A field or relation, as paper=LIT-7. Repeatable."),
    ] = None,
    bibliography: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Add the works of a .bib file instead.")
    ] = None,
    diff: Diff = False,
) -> None:
    """Takes the next free number, and the folder's _template.md if there is one. Prints the new path."""
    if bibliography and title:
        raise KbtoolError("--from takes its titles from the file. Leave out the TITLE.")
    for typed in (*(title or ()), *(settings or ())):
        if typed.encode(errors="replace").decode() != typed:
            raise KbtoolError(f"`{typed}` is not UTF-8. Set the terminal to UTF-8, and type it again.")
    with taking_turns(find_root(directory.get())):
        plan = _plan_additions(kind, " ".join(title or ()), settings or [], bibliography)
        if diff:
            return _show(plan)
        carry_out(plan, "Only some files were written. `kbtool lint` shows what they lack.")
        added = [each.path for each in plan.changes if each.before is None and each.path.endswith(".md")]
        Screen().write(plain(_from_here(plan.root / path)) for path in added)
        for line in plan.remarks:
            remark(line)
        if bibliography:
            remark(f"Added {counted(len(added), 'work')}.")
        if added:
            _say_what_is_left(added)


def mv(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A code, or the path of a document or page.")],
    to: Annotated[
        str,
        typer.Argument(
            metavar="NEW",
            help="A code, a code with a slug, a kind (for its next number), a folder or a path.",
        ),
    ],
    diff: Diff = False,
) -> None:
    """Rewrites every link and relation, and keeps the old code under `formerly`. It never overwrites.

    If it is interrupted, run it again.
    """
    from kbtool.edit.move import plan_move
    from kbtool.lint.baseline import DEFAULT_PATH

    with taking_turns(find_root(directory.get())):
        plan = plan_move(options.current_record(mention_faults=False).knowledge, old, to, [DEFAULT_PATH])
        if diff:
            return _show(plan)
        carry_out(plan, "The move is not finished, and nothing is lost. To finish it, run it again.")
    for move in plan.changes[:1]:
        remark(
            f"Moved {move.origin} to {move.path}, and edited {counted(len(plan.changes) - 1, 'other file')}."
        )
    for line in plan.remarks:
        remark(line)


def _plan_additions(kind: str, title: str, settings: list[str], bibliography: Path | None) -> Plan:
    # Not `current_record`, which is never freed: the record is read again once it has the new documents.
    with delayed_progress("Reading the record") as progress:
        knowledge = Record.open(directory.get(), progress).knowledge
    if bibliography is None:
        from kbtool.edit.new import plan_new

        return plan_new(knowledge, kind, title, settings)
    from kbtool.edit.works import plan_import

    with delayed_progress("Importing works") as progress:
        return plan_import(knowledge, kind, bibliography, settings, progress)


def _show(plan: Plan) -> None:
    print_diff(plan)
    remark("\n".join([*plan.remarks, f"Would write {counted(len(plan.changes), 'file')}."]))


def _say_what_is_left(paths: list[str]) -> None:
    record = options.current_record(mention_faults=False)
    findings = record.lint(*(record.root / path for path in paths))
    for finding in findings[:_MANY_FINDINGS]:
        remark(f"To do in {finding.path}:{finding.line}: {finding.message}")
    if len(findings) > _MANY_FINDINGS:
        remark(f"`kbtool lint` shows {len(findings) - _MANY_FINDINGS:,} more.")


def _from_here(file: Path) -> str:
    """A path that an editor opens from the working directory."""
    return os.fspath(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)


def _quoted(folder: Path) -> str:
    return f'"{folder}"' if " " in str(folder) else str(folder)
