"""From the configuration as written to the `Schema` that commands use."""

from __future__ import annotations

import posixpath

from kbtool.model import Finding
from kbtool.schema.config import Config, FieldConfig, ReferenceConfig, SchemeConfig
from kbtool.schema.kinds import (
    CHECK,
    CONTESTING,
    PAPER,
    STUB,
    TESTS,
    Field,
    FieldGroup,
    Kind,
    Relation,
    Schema,
)

_SUCCESSOR = "superseded_by"


def compile_schema(config: Config, builtin: Config, findings: tuple[Finding, ...]) -> Schema:
    schemes = dict(config.schemes or builtin.schemes)
    check = schemes.setdefault(CHECK, builtin.schemes[CHECK])
    check.references.setdefault(TESTS, builtin.schemes[CHECK].references[TESTS]).rows = True
    if config.schemes and CHECK not in config.schemes:
        # The record's own `statuses` were written for other kinds, and may lack Active.
        check.fields = {}
    reliance = tuple(dict.fromkeys([PAPER, "source", *config.reliance]))
    common = [*reliance, *CONTESTING, _SUCCESSOR]
    compiler = _KindCompiler(config, schemes, common)

    journals = {journal.dir: journal.output for journal in config.journals.values()}
    journals |= {folder: posixpath.dirname(page) for folder, page in config.fragments.items()}
    assembled = {
        scheme.dir: posixpath.dirname(scheme.output)
        for scheme in schemes.values()
        if scheme.render == "document" and scheme.output
    }
    stubs = {
        posixpath.join(scheme.dir, STUB): scheme.output
        for scheme in schemes.values()
        if scheme.render == "index" and scheme.output
    }
    generated = [
        path
        for scheme in config.schemes.values()
        for path in ([scheme.output] if scheme.output not in (None, scheme.dir) else _views(scheme))
        if path and not any(f"{other.dir}/".startswith(f"{path}/") for other in schemes.values())
    ]
    lint = config.lint
    return Schema(
        kinds={name: compiler.kind(name, scheme) for name, scheme in schemes.items()},
        unnamed=compiler.kind("", SchemeConfig(dir="record")),
        reliance=reliance,
        remotes=tuple(config.remotes),
        folders=tuple(dict.fromkeys(["record", *(scheme.dir for scheme in schemes.values())])),
        journals=tuple(journals),
        rendered_in=stubs | journals | assembled,
        generated=tuple(generated),
        severities={
            **dict.fromkeys(lint.fail_on, "error"),
            **dict.fromkeys(lint.mute, "off"),
            **lint.severity,
        },
        slurm=config.slurm,
        findings=findings,
    )


def _views(scheme: SchemeConfig) -> list[str]:
    """The per-value pages that luria writes among a scheme's own files."""
    return [posixpath.join(scheme.dir, name) for name, field in scheme.fields.items() if field.vocabulary]


class _KindCompiler:
    def __init__(self, config: Config, schemes: dict[str, SchemeConfig], common: list[str]) -> None:
        self.vocabularies = config.vocabularies
        self.common = common
        references = [item for scheme in schemes.values() for item in scheme.references.items()]
        self.derived = {name for name, reference in references if reference.derived}
        self.order = list(dict.fromkeys(name for name, _ in references))

    def kind(self, name: str, scheme: SchemeConfig) -> Kind:
        declared = {key: FieldConfig() for key in ("title", "status", *scheme.requires)}
        declared |= scheme.fields | scheme.references
        required = {"title", "status", *scheme.requires}
        relations = {key: Relation(rows=True) for key in self.common if key not in declared}
        for key, reference in scheme.references.items():
            backward = self._is_backward(key, reference)
            relations[key] = Relation(reference.scheme, reference.rows, reference.converse, backward)
        return Kind(
            name=name,
            folder=scheme.dir,
            active=scheme.active,
            alias=scheme.alias,
            fields={key: self._field(field, key in required) for key, field in declared.items()},
            relations=relations,
            groups=tuple(FieldGroup(group.fields, group.require) for group in scheme.field_groups.values()),
            tags_from=declared["tags"].derived_from.partition("[")[0] if "tags" in declared else "",
        )

    def _field(self, field: FieldConfig, required: bool) -> Field:
        conditional = bool(field.required_when or field.forbidden_when)
        return Field(
            required=(required or (field.required and not conditional)) and not field.derive,
            many=field.many,
            vocabulary=self.vocabularies.get(field.vocabulary, ()),
            closed=field.closed,
            default=field.default,
            required_when=field.required_when,
            forbidden_when=field.forbidden_when,
        )

    def _is_backward(self, name: str, reference: ReferenceConfig) -> bool:
        """Of a pair of converses, edges take the name that kbtool reasons with, else the authored one."""

        def backwardness(field: str) -> tuple[bool, bool, bool, int]:
            position = self.order.index(field) if field in self.order else len(self.order)
            return field not in self.common, field in self.derived, field.endswith("_by"), position

        return bool(reference.converse) and backwardness(name) > backwardness(reference.converse)
