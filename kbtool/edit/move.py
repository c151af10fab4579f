"""`mv`: renumbering or moving a document or page, with all that names it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

import msgspec

from kbtool.edit.check_paths import follow_check_paths, verify_moved_check
from kbtool.edit.destination import destinations, is_former_name, origins, require_readable
from kbtool.edit.draft import Draft
from kbtool.edit.fields import Yaml, add_code, remove_field, set_field
from kbtool.edit.fix import new_fault
from kbtool.edit.numbers import keeps_numbers, number_of, require_free
from kbtool.edit.plan import Change, Plan
from kbtool.edit.retarget import Move, Retargeter
from kbtool.edit.rewrite import Rewrite, read_draft
from kbtool.edit.unfinished import require_no_unfinished_move
from kbtool.evidence.stamps import REVIEWS, read_stamps, render_stamps
from kbtool.files import real_path
from kbtool.graph.knowledge import Knowledge
from kbtool.model import Document, KbtoolError
from kbtool.parse.document import HEADING_CODE
from kbtool.parse.file import parse_file
from kbtool.schema.codes import canonical, is_temporary
from kbtool.schema.kinds import CHECK


def plan_move(knowledge: Knowledge, old: str, new: str, baselines: Sequence[str] = ()) -> Plan:
    """Its first change is the move itself; it has none if the file is there already.

    Nothing is remembered between runs. The original stays until all else is written, so the same plan is
    made again after an interruption, less the files that are done.
    """
    holders = origins(knowledge, old)
    for origin in holders:
        for destination in destinations(knowledge, origin, new):
            if plan := _resumed(knowledge, origin, destination, baselines):
                return plan
    if len(holders) > 1:
        raise KbtoolError(f"{' and '.join(holders)} have one code. Name the one to move by its path.")
    if destination == origin:
        return Plan(knowledge.root, remarks=[f"Nothing to do: it is at {origin}."])
    if is_former_name(knowledge, old):
        # Not taken as a name for it, so that repeating a finished `mv` moves nothing again.
        raise KbtoolError(f"{old} is now {knowledge.citer(origin)}, at {origin}. Name it by that code.")
    require_no_unfinished_move(knowledge.catalog, origin)
    require_readable(knowledge, destination)
    spelt = knowledge.targets.disk.spelling(destination)
    plan = _plan(knowledge, origin, destination, baselines, resuming=False)
    if spelt not in (None, origin):
        raise KbtoolError(f"{spelt} already exists, and is not overwritten.")
    return plan


def _resumed(knowledge: Knowledge, origin: str, destination: str, baselines: Sequence[str]) -> Plan | None:
    """The plan, if the destination holds exactly what it would write there."""
    if destination == origin or destination not in knowledge.snapshot.sources:
        return None
    try:
        plan = _plan(knowledge, origin, destination, baselines, resuming=True)
    except KbtoolError:
        return None
    if plan.changes[0].after == (knowledge.root / destination).read_bytes():
        return plan
    copy = knowledge.snapshot.sources[destination].document
    if copy and knowledge.citer(origin) in copy.formerly:
        raise KbtoolError(
            f"{destination} looks like an unfinished move of {origin}, but the two now differ. Put what you "
            f"want to keep in {origin}, delete the other, and run `kbtool mv {origin} {destination}`."
        )
    return None


def _require_no_symlink(knowledge: Knowledge, origin: str) -> None:
    root, snapshot = knowledge.root, knowledge.snapshot
    if (root / origin).is_symlink():
        raise KbtoolError(f"{origin} is a symlink. Move the file that it leads to.")
    for path in (path for path in snapshot.sources if snapshot.digest(path) == snapshot.digest(origin)):
        if (root / path).is_symlink() and real_path(root / path) == real_path(root / origin):
            raise KbtoolError(
                f"{path} is a symlink to {origin}, and would lead nowhere. Remove it for the move."
            )


def _plan(
    knowledge: Knowledge, origin: str, destination: str, baselines: Sequence[str], *, resuming: bool
) -> Plan:
    source = knowledge.snapshot.sources[origin]
    if source.blank:
        raise KbtoolError(f"{origin} cannot be read. `kbtool lint` says why.")
    _require_no_symlink(knowledge, origin)
    original = read_draft(knowledge, origin)
    before, after = source.document, parse_file(destination, original.data, knowledge.schema).source.document
    if before and not after:
        raise KbtoolError(
            f"At {destination}, {before.id} would be a page and no document. "
            "Start the name with a code, and keep the file among the documents' folders."
        )
    aside = destination if resuming else ""
    renumbered = after is not None and (before is None or before.id != after.id)
    if after and renumbered:
        require_free(knowledge, after.id, aside=aside)
    holders = [each.path for each in knowledge.catalog.in_order if before and each.id == before.id]
    move = Move(origin, destination, _renames(before, after), bool({*holders} - {origin, aside}))

    retargeter = Retargeter(knowledge, move)
    retargeter.run()
    rewrite = retargeter.rewrite
    follow_check_paths(rewrite, move)
    if after and renumbered:
        _rename_heading(rewrite, original, before, after.id)
    drafts = rewrite.finish()
    if rewrite.refused:
        raise KbtoolError("\n".join(["Nothing was moved.", *rewrite.refused.values()]))

    moved = drafts.pop(origin, original)
    if after and renumbered:
        moved = _renumbered(knowledge, moved, None if move.shared else before, after)
    moved = Draft(destination, moved.data)
    if before and after and before.kind != after.kind:
        _require_same_meaning(knowledge, before, after, original, moved)
    if before and before.kind == CHECK:
        verify_moved_check(knowledge, before, moved)
    changes = [Change(destination, original.data, moved.data, origin), *rewrite.changes(drafts)]
    changes += _follow_accepted(knowledge, move, before, after, baselines)
    return Plan(knowledge.root, changes, list(_remarks(knowledge, move, before, retargeter.ambiguous)))


def _renames(before: Document | None, after: Document | None) -> dict[str, str]:
    if before is None or after is None:
        return {}
    names = {before.alias: after.alias or after.id, before.id: after.id}
    return {old: new for old, new in names.items() if old and old != new}


def _rename_heading(rewrite: Rewrite, draft: Draft, before: Document | None, code: str) -> None:
    """Also where it has an older code, or one that another file shares."""
    for line, words in draft.blocks.headings[:1]:
        match = HEADING_CODE.match(words)
        if match and before and canonical(match[1]) in (before.id, *before.formerly):
            rewrite.replace(
                draft.path, draft.content.index(match[1], draft.text.starts[line]), match[1], code
            )


def _renumbered(knowledge: Knowledge, draft: Draft, before: Document | None, after: Document) -> Draft:
    if before and before.id not in before.formerly:
        draft = add_code(draft, "formerly", before.id)
    if is_temporary(after.id):
        return remove_field(draft, "number")
    is_numbered = "number" in map(str.lower, draft.front.fields)
    if is_numbered or (
        before and is_temporary(before.id) and keeps_numbers(knowledge, after.kind, after.path)
    ):
        return set_field(draft, "number", Yaml(number_of(after.id)), first=True)
    return draft


def _require_same_meaning(
    knowledge: Knowledge, before: Document, after: Document, original: Draft, moved: Draft
) -> None:
    """A document changes its kind only if every relation from it and to it holds as it did."""
    relations = knowledge.schema.kind(after.kind).relations
    obstacles = []
    for edge in knowledge.relations.statements:
        target = knowledge.catalog.documents.get(edge.target)
        if edge.document.path == before.path and edge.name not in relations:
            obstacles.append(f"A {after.kind} has no `{edge.name}`.")
        elif target and before.id in (edge.source, target.id):
            source, named = (after if each.id == before.id else each for each in (edge.document, target))
            held = knowledge.schema.may_name(edge.document.kind, edge.name, target)
            if held and not knowledge.schema.may_name(source.kind, edge.name, named):
                obstacles.append(f"`{edge.name}` of {edge.source} would name a {named.kind}, and may not.")
    if before.kind == CHECK:
        obstacles.append("Its runs would belong to no check.")
    if fault := new_fault(knowledge.schema, original, moved):
        obstacles.append(fault.message)
    if obstacles:
        reasons = " ".join(list(dict.fromkeys(obstacles))[:5])
        raise KbtoolError(f"{before.id} cannot become a {after.kind} as it stands. {reasons}")


def _follow_accepted(
    knowledge: Knowledge,
    move: Move,
    before: Document | None,
    after: Document | None,
    baselines: Sequence[str],
) -> Iterator[Change]:
    """Review stamps and baselines know a document through `formerly`, but a page only by its path."""
    root, citer = knowledge.root, after.id if after else move.destination
    if before is None and move.origin in (stamps := read_stamps(root)).accepted:
        moved = stamps.renamed(lambda name: citer if name == move.origin else name)
        yield Change(REVIEWS, (root / REVIEWS).read_bytes(), b"".join(render_stamps(moved)))
    encode = msgspec.json.encode
    # A dead anchor is accepted under the name of the file that lacks it.
    old_name, new_name = (
        encode(posixpath.basename(path) + "#")[:-1] for path in (move.origin, move.destination)
    )
    for path in baselines:
        accepted = (root / path).read_bytes() if (root / path).is_file() else b""
        followed = accepted.replace(encode(move.origin), encode(citer)).replace(old_name, new_name)
        if followed != accepted:
            yield Change(path, accepted, followed)


def _remarks(knowledge: Knowledge, move: Move, before: Document | None, ambiguous: set[str]) -> Iterator[str]:
    if before and move.shared and move.renames:
        yield f"Another file keeps {before.id}, so only the links to this one were rewritten."
        yield from (f"See which of the two {path} means by {before.id}." for path in sorted(ambiguous))
    if before and before.check and posixpath.dirname(move.origin) != posixpath.dirname(move.destination):
        yield "A check runs in its document's folder, so mend any path that its program takes from there."
    if unread := [path for path, source in knowledge.snapshot.sources.items() if source.blank]:
        yield f"Not searched for citations, since they cannot be read: {', '.join(unread[:5])}."
