"""The keys of `kbtool.yaml` and `luria.yaml`, and what each may hold."""

from __future__ import annotations

import posixpath
import re
import string
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, model_validator

from kbtool.schema.codes import KIND


def _as_words(value: Any) -> Any:
    return [word.strip() for word in value.split(",")] if isinstance(value, str) else value


def _lowered(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _inside_root(path: str) -> str:
    path = posixpath.normpath(path.replace("\\", "/"))
    if path.startswith("/") or path.split("/")[0] == ".." or ":" in path:
        raise ValueError("must be a relative path inside the record's root")
    return "" if path == "." else path


def _terms(vocabulary: Any) -> Any:
    if isinstance(vocabulary, dict):
        vocabulary = vocabulary.get("terms", vocabulary)
    return list(vocabulary) if isinstance(vocabulary, dict) else _as_words(vocabulary or [])


def _alias_template(template: str) -> str:
    for _, _, layout, _ in string.Formatter().parse(template):
        if layout and re.search(r"\{|\d{3}", layout):
            raise ValueError("may pad a value to at most 99 characters")
    return template


def _fragment_page(value: Any) -> Any:
    return value.get("file", value.get("target")) if isinstance(value, dict) else value


Words = Annotated[tuple[str, ...], BeforeValidator(_as_words)]
RelativePath = Annotated[str, AfterValidator(_inside_root)]


class Section(BaseModel):
    unused: ClassVar[str] = ""  # luria's keys that kbtool passes over, so that none is taken for a typo

    @model_validator(mode="before")
    @classmethod
    def _omit_empty_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            return {key: value for key, value in table.items() if value is not None}
        return table or {}


class FieldConfig(Section):
    unused = "unique groups label blurb"

    vocabulary: str = ""
    required: bool = False
    many: bool = False
    closed: bool = True
    default: Words = ()
    required_when: dict[str, Words] = {}
    forbidden_when: dict[str, Words] = {}
    derive: str = ""
    derived_from: str = Field(default="", alias="from")


class ReferenceConfig(FieldConfig):
    unused = "explain invariant label blurb"

    scheme: Words
    required: bool = True
    converse: str = ""
    derived: bool = False
    rows: bool = False


class GroupConfig(Section):
    unused = "unique label blurb"

    fields: Words
    require: Literal["at-least-one", "exactly-one", "at-most-one"] = "at-least-one"


class SchemeConfig(Section):
    unused = "cite allocate successor retires_on influence axis uniform_ok uniform_share title blurb"

    dir: RelativePath
    output: RelativePath | None = None
    render: str = "index"
    active: str = "Active"
    alias: Annotated[str, AfterValidator(_alias_template)] = ""
    requires: Words = ()
    references: dict[str, ReferenceConfig] = {}
    fields: dict[str, FieldConfig] = {}
    field_groups: dict[str, GroupConfig] = {}


class JournalConfig(Section):
    unused = "granularity title blurb"

    dir: RelativePath
    output: RelativePath


class LintConfig(Section):
    unused = "baseline network"

    severity: dict[str, Annotated[Literal["error", "warning", "off"], BeforeValidator(_lowered)]] = {}
    fail_on: Words = ()
    mute: Words = ()


class Config(Section):
    unused = "paths code stale_days include_records patterns chains views load_bearing issue_url"

    schemes: dict[Annotated[str, StringConstraints(pattern=f"^{KIND}$")], SchemeConfig] = {}
    vocabularies: dict[str, Annotated[tuple[str, ...], BeforeValidator(_terms)]] = {}
    reliance: Words = ("rests_on", "grounds", "presupposes", "uses")
    remotes: dict[str, Any] = {}
    journals: dict[str, JournalConfig] = {
        "devlog": JournalConfig(dir="record/devlog.d", output="docs/devlog")
    }
    fragments: dict[RelativePath, Annotated[RelativePath, BeforeValidator(_fragment_page)]] = {
        "record/changelog.d": "CHANGELOG.md"
    }
    lint: LintConfig = LintConfig()
    slurm: dict[str, str] = {}
