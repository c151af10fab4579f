"""The text of a new document, from the record's `_template.md` or else from its schema."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from datetime import date

from kbtool.edit.draft import Draft, Splice
from kbtool.edit.fields import Value, Yaml, remove_field, set_field
from kbtool.edit.numbers import folder_of, latest, number_of
from kbtool.edit.start import TEMPLATES
from kbtool.graph.knowledge import Knowledge
from kbtool.index.walk import is_inside
from kbtool.model import KbtoolError
from kbtool.parse.claims import table_lines
from kbtool.parse.fields import PROSE_KEYS
from kbtool.schema.codes import is_temporary
from kbtool.schema.kinds import Kind

_PLACEHOLDER = r"[A-Z][A-Z0-9]*-(?:0+|N{3}|X{3}|x{3})\b"
_PLACEHOLDER_EXCUSE = re.compile(
    rf"^<!--\s*[\w-]+-ok(?:-\w+)?: *{_PLACEHOLDER} *(?:—.*)?-->\n+", re.MULTILINE
)


class Template:
    def __init__(self, knowledge: Knowledge, kind: str, *, hints: bool = True) -> None:
        """Without `hints`, kbtool's own template leaves out the comments that say what to write."""
        self.kind = kind
        self.folder = folder_of(knowledge, kind)
        declared = knowledge.schema.kind(kind)
        self.draft = _own_template(knowledge, kind, self.folder) or _from_schema(declared, kind, hints)
        if not self.draft.front.fields.get("status"):
            self.draft = set_field(self.draft, "status", declared.active)
        model = latest(knowledge, kind)
        habits = {
            *self.draft.front.fields,
            *(knowledge.snapshot.front_matter(model.path)[0] if model else ()),
        }
        self._numbered, self._dated = "number" in habits, "date" in habits

    def filled(self, path: str, code: str, values: Mapping[str, Value], body: str = "") -> Draft:
        """`values` has the title. `body` goes right under the heading."""
        draft = Draft(path, self.draft.data)
        own = re.finditer(rf"\b{self.kind}-(?:NNN|XXX|xxx)\b", draft.content)
        draft = draft.spliced(Splice(*match.span(), code) for match in own)
        draft = _headed(draft, f"# {code}: {values['title']}" + (body and f"\n\n{body}"))
        if self._numbered and not is_temporary(code):
            draft = set_field(draft, "number", Yaml(number_of(code)), first=True)
        for name, value in {**({"date": str(date.today())} if self._dated else {}), **values}.items():
            draft = set_field(draft, name, value)
        return draft


def _own_template(knowledge: Knowledge, kind: str, folder: str) -> Draft | None:
    """Less its specimen summary, relations and claims, which would pass for the new document's own."""
    path = posixpath.join(folder, "_template.md")
    if not (knowledge.root / path).is_file():
        return None
    if not is_inside(knowledge.root, path):
        raise KbtoolError(f"{path} is a symlink that leads out of the record. Move its target here.")
    draft = Draft(path, (knowledge.root / path).read_bytes())
    if not draft.content.lstrip().startswith("---"):
        draft = draft.spliced([Splice(0, 0, "---\ntitle:\n---\n\n")])
    elif draft.front.problem:
        offset, problem = draft.front.problem
        raise KbtoolError(f"{path}:{draft.text.place(offset)[0]}: {problem}")
    relations = knowledge.schema.kind(kind).relations
    for name, value in draft.front.fields.items():
        if name in PROSE_KEYS and value:
            draft = remove_field(draft, name)
        elif name in relations and re.search(_PLACEHOLDER, str(value)):
            draft = set_field(draft, name, [] if isinstance(value, list) else "")
    text = draft.text
    draft = draft.spliced(
        Splice(text.starts[line], min(text.starts[table.last + 1], len(text.content)), "")
        for table, line, _ in table_lines(text, text.place(draft.front.body)[0] - 1, set())
    )
    return draft.spliced(
        Splice(*excuse.span(), "")
        for excuse in _PLACEHOLDER_EXCUSE.finditer(draft.content)
        if draft.content.count(re.findall(_PLACEHOLDER, excuse[0])[0]) == 1
    )


def _from_schema(declared: Kind, kind: str, hints: bool) -> Draft:
    lines = ["---", "title:", "status:"]
    for name, field in declared.fields.items():
        if field.required and not field.default and name not in ("title", "status"):
            lines.append(f"{name}: []" if field.many else f"{name}:")
    optional = [
        name
        for name, relation in declared.relations.items()
        if relation.targets and not relation.backward and not declared.fields[name].required
    ]
    if hints and optional:
        lines.append(f"# It may also state: {', '.join(optional)}")
    body = TEMPLATES / f"{kind}.md"
    guidance = f"\n{body.read_text(encoding='utf-8')}" if hints and body.is_file() else ""
    return Draft(body.name, "\n".join([*lines, "---", "", "# Title", guidance]).encode())


def _headed(draft: Draft, heading: str) -> Draft:
    for line, _ in draft.blocks.headings[:1]:
        start = draft.text.starts[line]
        if draft.content.startswith("# ", start):
            return draft.spliced([Splice(start, draft.line_end(start), heading)])
    return draft.spliced([Splice(draft.front.body, draft.front.body, f"\n{heading}\n")])
