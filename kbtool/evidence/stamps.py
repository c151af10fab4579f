"""`record/reviews.json`: how each cited document or row read when its citation was last accepted."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from kbtool.evidence.wording import Resolve, same_wording
from kbtool.files import read_text, write_atomically
from kbtool.model import Document, KbtoolError, Node

REVIEWS = "record/reviews.json"
FORMAT = 1
_JOINT = " cites "


class Stamp(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    title: str = ""
    statement: str = ""
    text: str = ""  # of a table row
    strength: str = ""

    @classmethod
    def of(cls, node: Node) -> Stamp:
        strength = node.grade.text if node.grade else ""
        if isinstance(node, Document):
            return cls(title=node.title, statement=node.statement, strength=strength)
        return cls(text=node.text, strength=strength)

    def differences(self, now: Stamp, resolve: Resolve) -> list[tuple[str, str, str]]:
        """Each part that reads otherwise now, with its old and its new wording."""
        if self == now:
            return []
        parts = [(part, getattr(self, part), getattr(now, part)) for part in self.__struct_fields__]
        return [(part, old, new) for part, old, new in parts if not same_wording(old, new, resolve)]


Stamped = tuple[str, str, Stamp]  # a document's code or a page's path, the id that it cites, and its stamp


class Stamps(Struct):
    """Each stamp is held once, since a document's is repeated for every one of its citers."""

    readings: list[tuple[str, Stamp]] = []  # a cited id, and how it read
    accepted: dict[str, list[int]] = {}  # by citer, the numbers of its readings

    @classmethod
    def gather(cls, stamped: Iterable[Stamped]) -> Stamps:
        numbers: dict[tuple[str, Stamp], int] = {}
        accepted = defaultdict(list)
        for citer, cited, stamp in stamped:
            accepted[citer].append(numbers.setdefault((cited, stamp), len(numbers)))
        return cls(list(numbers), {citer: list(dict.fromkeys(own)) for citer, own in accepted.items()})

    def of(self, citer: str) -> dict[str, tuple[Stamp, ...]]:
        """A merge may leave a citation several stamps. It then counts as accepted only if all of them fit."""
        stamps: dict[str, tuple[Stamp, ...]] = {}
        for number in self.accepted.get(citer, ()):
            cited, stamp = self.readings[number]
            stamps[cited] = (*stamps.get(cited, ()), stamp)
        return stamps

    def renamed(self, rename: Callable[[str], str]) -> Stamps:
        readings = [(rename(cited), stamp) for cited, stamp in self.readings]
        accepted: dict[str, list[int]] = {}
        for citer, numbers in self.accepted.items():
            name = rename(citer)
            accepted[name] = accepted[name] + numbers if name in accepted else numbers
        return Stamps(readings, accepted)


def change_since(stamps: tuple[Stamp, ...], now: Stamp, resolve: Resolve) -> str:
    """The differences in words; empty if there are none."""
    parts = dict.fromkeys(part for stamp in stamps for part in stamp.differences(now, resolve))
    return "; ".join(describe_change(*part) for part in parts)


def describe_change(part: str, old: str, new: str) -> str:
    return f"its {part} was {_quoted(old)} and is now {_quoted(new)}"


def _quoted(wording: str) -> str:
    return f"“{wording}”" if wording else "absent"


class DamagedStamps(KbtoolError):
    pass


class _Objects(dict[tuple[tuple[str, Any], ...], Stamp]):
    """Makes each distinct stamp once."""

    def read(self, pairs: list[tuple[str, Any]]) -> Stamp | list[tuple[str, Any]]:
        """Any other object stays pairs, since a mapping would keep only the last of a repeated key."""
        return self[tuple(pairs)] if all(key in Stamp.__struct_fields__ for key, _ in pairs) else pairs

    def __missing__(self, pairs: tuple[tuple[str, Any], ...]) -> Stamp:
        self[pairs] = msgspec.convert(dict(pairs), Stamp)
        return self[pairs]


def read_stamps(root: Path) -> Stamps:
    """The stamps under the names that they were written with, which `mv` may have outdated."""
    file = root / REVIEWS
    if not file.is_file():
        return Stamps()
    try:
        pairs = json.loads(read_text(file), object_pairs_hook=_Objects().read)
        stamps = Stamps() if pairs == Stamp() else Stamps.gather(_stamped(pairs))  # `{}` reads as a stamp
        msgspec.json.encode([stamps.readings, list(stamps.accepted)])  # `json` lets half a character through
        return stamps
    except (OSError, ValueError, TypeError, RecursionError, msgspec.DecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        remedy = (
            "after a merge, keep the lines of both sides without the markers; "
            "else restore it from git, and keep JSON formatters off it"
        )
        raise DamagedStamps(f"{REVIEWS} cannot be read ({cause}); {remedy}") from None


def _stamped(pairs: object) -> Iterator[Stamped]:
    if not isinstance(pairs, list) or not all(type(pair) is tuple for pair in pairs):
        raise ValueError("it is not a JSON object")
    if any(key == "format" and value != FORMAT for key, value in pairs):
        raise DamagedStamps(f"{REVIEWS} is in a format that this kbtool does not read; upgrade kbtool")
    for key, stamp in pairs:
        if type(stamp) is Stamp:
            citer, _, cited = key.rpartition(_JOINT)
            yield citer, cited, stamp
        elif key != "format":
            raise ValueError(f"the stamp of `{key}` is not one")


def render_stamps(stamps: Stamps) -> Iterator[bytes]:
    """One stamp a line, sorted. The version comes last so that every stamp ends alike and lines merge."""
    encode = msgspec.json.encode
    ends = [b"%s: %s,\n" % (encode(cited)[1:], encode(stamp)) for cited, stamp in stamps.readings]
    starts = {encode(citer + _JOINT)[:-1]: numbers for citer, numbers in stamps.accepted.items()}
    yield b"{\n"
    for start in sorted(starts):
        yield b"".join([start + end for end in sorted({ends[number] for number in starts[start]})])
    yield b'"format": %d\n}\n' % FORMAT


def write_stamps(root: Path, stamps: Stamps) -> None:
    """Also tells git to keep the lines of both branches, which often add stamps at the same place."""
    file = root / REVIEWS
    for draft in file.parent.glob(f".{file.name}.*.tmp"):  # of a review that was killed
        draft.unlink()
    write_atomically(file, render_stamps(stamps))
    attributes, name = file.with_name(".gitattributes"), file.name.encode()
    lines = attributes.read_bytes().splitlines(keepends=True) if attributes.is_file() else []
    if not attributes.is_symlink() and not any(name in line for line in lines):
        write_atomically(attributes, b"".join([b"/%s merge=union\n" % name, *lines]))
