"""The options that several commands share, and opening the record that they name."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any

import typer

from kbtool.api import Record
from kbtool.cli import completion
from kbtool.cli.app import directory
from kbtool.cli.progress import delayed_progress
from kbtool.cli.table import Format
from kbtool.cli.terminal import counted, remark
from kbtool.model import Standing, Strength
from kbtool.model.check import State


def _filter(name: str, meaning: str, choices: type[StrEnum] | None = None) -> Any:
    return typer.Option(
        f"--{name}",
        metavar=name.upper(),
        help=f"{meaning} Repeatable.",
        show_default=False,
        autocompletion=completion.words(choices) if choices else None,
    )


Code = Annotated[
    str,
    typer.Argument(
        metavar="CODE", autocompletion=completion.codes, help="A document or row, such as LIT-7 or NOTE-3#C1."
    ),
]
Codes = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="CODE", autocompletion=completion.codes, help="Only the claims of these documents or rows."
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Short for --format json.")]
StatusOption = Annotated[list[str] | None, _filter("status", "The document's status, such as Active.")]
TagOption = Annotated[list[str] | None, _filter("tag", "A tag; a note has those of its paper.")]
KindOption = Annotated[list[str] | None, _filter("kind", "The document's kind, such as NOTE.")]

_CLAIM_FILTERS = {
    "strength": Annotated[
        list[str] | None,
        _filter("strength", "strong, moderate, weak, mixed, unsupported or unrated.", Strength),
    ],
    "min_strength": Annotated[
        str | None,
        typer.Option(
            "--min-strength",
            metavar="STRENGTH",
            autocompletion=completion.words(Strength),
            help="This or stronger; a mixed claim by its weakest part.",
        ),
    ],
    "standing": Annotated[
        list[str] | None,
        _filter("standing", "holds, provisional, contested, undermined, failing or retired.", Standing),
    ],
    "evidence": Annotated[
        list[str] | None, _filter("evidence", "pass, untested, stale, vacuous, error or fail.", State)
    ],
    "status": StatusOption,
    "tag": TagOption,
    "kind": KindOption,
}
Filters = dict[str, Any]


def with_claim_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options that filter claims, which it receives together as `filters`."""
    parameters = []
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if parameter.name == "filters":
            parameters += [
                parameter.replace(name=name, annotation=option, default=None)
                for name, option in _CLAIM_FILTERS.items()
            ]
        else:
            parameters.append(parameter)

    def gathering(**values: Any) -> None:
        command(filters={name: values.pop(name) for name in _CLAIM_FILTERS}, **values)

    gathering.__doc__ = command.__doc__
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(gathering)["__signature__"] = inspect.Signature(parameters)
    return gathering


def chosen_format(form: Format, json: bool) -> Format:
    return Format.JSON if json else form


# Freeing a large record object by object is a tenth of a warm command. Held in a cycle, it is left to the
# operating system, since `main` freezes the collector before the process ends.
_unfreed: list[object] = []


def current_record(*, mention_faults: bool = True) -> Record:
    with delayed_progress("Reading the record") as progress:
        record = Record.open(directory.get(), progress)
    _unfreed[:] = [_unfreed, record]
    if mention_faults and (count := len(record.knowledge.faulty_files())):
        remark(
            f"Answers may be incomplete: {counted(count, 'file')} with faults. Run `kbtool lint` to see them."
        )
    return record
