"""A configuration in the form that commands use. The index caches it, so that they need no pydantic."""

from __future__ import annotations

from msgspec import Struct

from kbtool.model import Finding, Force, Node, Row

CHECK = "CHECK"
PAPER = "paper"
TESTS = "tests"
STUB = "README.stub"  # the prose of the index that luria writes for a scheme
CONTESTING = ("objects_to", "corrects", "counterexample_to")

FORCES = {
    **dict.fromkeys(["Active", "Read", "Open", "Answered", "Current"], Force.IN_FORCE),
    **dict.fromkeys(["Rejected", "Superseded", "Dissolved"], Force.RETIRED),
}

Condition = dict[str, tuple[str, ...]]  # holds when a field has one of its values


def is_within(path: str, folders: tuple[str, ...]) -> bool:
    return any(not folder or path.startswith(folder + "/") for folder in folders)


class Field(Struct, frozen=True):
    required: bool
    many: bool
    vocabulary: tuple[str, ...]
    closed: bool
    default: tuple[str, ...]
    required_when: Condition
    forbidden_when: Condition


class Relation(Struct, frozen=True):
    targets: tuple[str, ...] = ()  # the kinds that it may name; any, when empty
    rows: bool = False  # whether it may name a table row
    converse: str = ""
    backward: bool = False  # `supports` is the backward side of `grounds`


class FieldGroup(Struct, frozen=True):
    fields: tuple[str, ...]
    require: str  # at-least-one, exactly-one or at-most-one


class Kind(Struct, frozen=True):
    name: str
    folder: str
    active: str
    alias: str
    fields: dict[str, Field]  # every declared key, relations too
    relations: dict[str, Relation]  # those declared, and those that any kind may state
    groups: tuple[FieldGroup, ...]
    tags_from: str  # the relation whose target lends its tags

    def force_of(self, status: str) -> Force:
        if status.casefold() == self.active.casefold():
            return Force.IN_FORCE
        return FORCES.get(status.capitalize(), Force.UNDECIDED)


class Schema(Struct, frozen=True):
    kinds: dict[str, Kind]
    unnamed: Kind  # stands for each kind that the configuration does not name
    reliance: tuple[str, ...]  # every relation that carries reliance, `paper` and `source` too
    remotes: tuple[str, ...]
    folders: tuple[str, ...]  # where documents may lie
    journals: tuple[str, ...]  # folders of dated entries, which tell history
    rendered_in: dict[str, str]  # folder or file -> the folder from which its links resolve
    generated: tuple[str, ...]  # files and folders that luria writes
    severities: dict[str, str]  # rule -> error, warning or off
    slurm: dict[str, str]
    findings: tuple[Finding, ...]

    def kind(self, name: str) -> Kind:
        return self.kinds.get(name, self.unnamed)

    def may_name(self, kind: str, name: str, node: Node) -> bool:
        """Whether a document of `kind` may name `node` in its relation `name`."""
        relation = self.kind(kind).relations[name]
        if isinstance(node, Row):
            return relation.rows
        if not relation.targets or node.kind in relation.targets:
            return True
        # The schema has no opinion on a kind that it does not name, and any claim can be tested.
        return node.kind not in self.kinds or (name == TESTS and node.grade is not None)

    def link_base(self, path: str) -> str:
        """The folder from which the links in the file at `path` resolve."""
        for folder, base in self.rendered_in.items():
            if path == folder or path.startswith(folder + "/"):
                return base
        return path.rpartition("/")[0]
