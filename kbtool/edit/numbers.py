"""Which codes are free, and where a kind's documents go."""

from __future__ import annotations

import re

from kbtool.evidence.ledger import RUNS, run_folders
from kbtool.graph.knowledge import Knowledge
from kbtool.model import Document, KbtoolError
from kbtool.schema.codes import canonical, is_remote, is_temporary, kind_of, sort_key
from kbtool.spelling import nearest


def known_kind(knowledge: Knowledge, typed: str) -> str:
    kinds = sorted(knowledge.catalog.kinds)
    if typed.upper() in kinds:
        return typed.upper()
    near = "".join(f" Did you mean {kind}?" for kind in nearest(typed, kinds, edits=2))
    raise KbtoolError(
        f"The record has no kind {typed}.{near} Its kinds are {', '.join(kinds)}; "
        "declare another under `schemes` in kbtool.yaml."
    )


def latest(knowledge: Knowledge, kind: str, aside: str = "") -> Document | None:
    """The kind's highest-numbered document, whose habits a new one follows."""
    documents = (each for each in reversed(knowledge.catalog.in_order) if each.path != aside)
    return next((each for each in documents if each.kind == kind and not is_temporary(each.id)), None)


def keeps_numbers(knowledge: Knowledge, kind: str, aside: str = "") -> bool:
    """Whether the kind's documents repeat their number in the front matter, as luria's do."""
    model = latest(knowledge, kind, aside)
    return model is not None and "number" in knowledge.snapshot.front_matter(model.path)[0]


def folder_of(knowledge: Knowledge, kind: str) -> str:
    """The scheme's folder; for a kind that the schema does not name, where its documents are."""
    model = None if kind in knowledge.schema.kinds else latest(knowledge, kind)
    return model.path.rpartition("/")[0] if model else knowledge.schema.kind(kind).folder


def number_of(code: str) -> str:
    return str(int(code.rpartition("-")[2]))


def uses(knowledge: Knowledge, *, aside: str = "") -> dict[str, str]:
    """Each code that is or was in use, and by what. The file at `aside` does not count."""
    documents = [document for document in knowledge.catalog.in_order if document.path != aside]
    return {
        **{canonical(name) or name: f"has runs in {RUNS}/{name}" for name in run_folders(knowledge.root)},
        **{code: f"is a former code of {each.id}" for each in documents for code in each.formerly},
        **{document.id: f"is in use by {document.path}" for document in documents},
    }


def require_free(knowledge: Knowledge, code: str, *, aside: str = "") -> None:
    if is_remote(code):
        raise KbtoolError(f"{code} is a code of another record. Leave out its prefix.")
    if use := uses(knowledge, aside=aside).get(code):
        raise KbtoolError(f"{code} {use}. Give {kind_of(code)} alone to take the next free number.")


def next_codes(knowledge: Knowledge, kind: str, count: int = 1) -> list[str]:
    """After the highest ever used. A number that is cited is passed over: its citations mean another."""
    used = [code for code in uses(knowledge) if kind_of(code) == kind and code.rpartition("-")[2].isdigit()]
    number = max((int(number_of(code)) for code in used), default=0)
    cited = _cited_beyond(knowledge, f"{kind}-{number:03d}")
    codes: list[str] = []
    while len(codes) < count:
        number += 1
        if (code := f"{kind}-{number:03d}") not in cited:
            codes.append(code)
    return codes


def _cited_beyond(knowledge: Knowledge, highest: str) -> set[str]:
    """The later codes of its kind that are cited. Only the files that spell one have their links resolved."""
    prose, pattern = knowledge.snapshot.prose, re.compile(rf"{kind_of(highest)}-[0-9]+", re.IGNORECASE)

    def spells_one(text: str) -> bool:
        return any(sort_key(canonical(code) or code) > sort_key(highest) for code in pattern.findall(text))

    texts = {text for each in prose.values() for one in each.citations for text in (one.target, one.label)}
    later = set(filter(spells_one, texts))
    cited = {
        canonical(stated.target) or "" for each in knowledge.catalog.in_order for stated in each.relations
    }
    for path, each in prose.items() if later else ():
        if any(one.target in later or one.label in later for one in each.citations):
            cited |= {link.target.id.partition("#")[0] for link in knowledge.links.of_file(path)}
    return cited
