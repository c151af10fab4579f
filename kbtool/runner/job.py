"""What passes between the command, its workers and a check's script."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct


@dataclass(frozen=True)
class Trial:
    """The argument of a script's `run`."""

    params: dict[str, Any]
    seed: int
    device: str  # "cpu", "cuda:0" or "mps"
    out: Path  # an empty folder; what is written there is kept beside the run


class Job(Struct, frozen=True):
    """One trial to run. Paths are absolute."""

    script: str  # empty for a command
    command: tuple[str, ...]
    folder: str
    root: str
    params: dict[str, Any]
    seed: int
    timeout: float
    out: str
    device: str = "cpu"


class Imported(Struct, frozen=True):
    # A module; a Python file run by its path; a program found on PATH; a place where an import found nothing.
    kind: Literal["module", "file", "program", "absent"]
    name: str
    path: str
    sha256: str  # of the very bytes that were executed


class Result(Struct):
    metrics: dict[str, float | None] | None = None
    error: str = ""
    traceback: str = ""
    output: str = ""
    seconds: float = 0.0
    device: str = ""
    device_name: str = ""
    versions: dict[str, str] = {}
    imported: tuple[Imported, ...] = ()
    libraries: tuple[str, ...] = ()  # the modules that a worker could have imported for it


class BadMetrics(Exception):
    """The program ended well but gave no usable metrics. The message is all that its author needs."""


def as_metrics(returned: object) -> dict[str, float | None]:
    """Plain floats from Python, NumPy or torch numbers, with None for those that are not finite."""
    if not isinstance(returned, Mapping):
        raise BadMetrics(f"it gave {reprlib.repr(returned)}, not a mapping of metric names to numbers")
    metrics = {}
    for name, value in returned.items():
        if not isinstance(name, str):
            raise BadMetrics(f"the metric name {reprlib.repr(name)} is not text")
        metrics[printable(name)] = _as_number(name, value)
    return metrics


def _as_number(name: str, value: Any) -> float | None:
    if isinstance(value, list) and len(value) == 1:  # R's jsonlite writes every number so
        value = value[0]
    try:
        if isinstance(value, str | bytes):
            raise TypeError
        number = math.nan if value is None else float(value.item() if hasattr(value, "item") else value)
    except OverflowError:
        return None
    except (TypeError, ValueError, RuntimeError):
        raise BadMetrics(f"metric {name} is {reprlib.repr(value)}, not one number") from None
    return number if math.isfinite(number) else None


def printable(text: str) -> str:
    """Without the lone surrogates that undecodable file names bring, which no JSON can hold."""
    return text.encode(errors="replace").decode()


def install_hint(extra: str) -> str:
    return (
        f'install the `{extra}` extra: `pip install ".[{extra}]"` in a clone of kbtool, '
        f'or `pip install "kbtool[{extra}] @ URL"` with the URL of its repository or wheel'
    )
