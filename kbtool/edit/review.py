"""`review`: stamping citations with how the cited document or row reads now."""

from __future__ import annotations

import os
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from kbtool.edit.lock import locked
from kbtool.edit.plan import require_writable
from kbtool.evidence.stamps import REVIEWS, Stamp, Stamps, change_since, describe_change, write_stamps
from kbtool.graph.citings import Citings
from kbtool.graph.knowledge import Knowledge
from kbtool.model import KbtoolError


class Side(StrEnum):
    """Which citations of a named document are meant."""

    BOTH = "both"
    FROM = "from"  # those that it makes
    TO = "to"  # those made of it, or of its rows


class Accepted(Struct, frozen=True, gc=False):
    citer: str
    cited: str
    change: str  # empty for a citation that had no stamp
    keeps_pass: bool = False  # the citer is a check whose pass, stale for this claim, counts again


def review(
    knowledge: Knowledge, names: Sequence[str] = (), *, side: Side = Side.BOTH, dry_run: bool = False
) -> list[Accepted]:
    """Accept the citations of these documents, rows or pages, or all. Returns the new and changed ones."""
    named = {_id_of(knowledge, name) for name in names}
    with locked(knowledge.root):
        if not knowledge.snapshot.is_current():  # the stamps of what is new in it would be dropped
            raise KbtoolError("The record has changed since it was read. Review it again.")
        knowledge.evidence.forget_stamps()  # another review may have added its own since they were read
        reviewing = _Review(knowledge, named, side)
        citers = sorted({*reviewing.citings.citers, *knowledge.evidence.stamps.accepted})
        stamps = Stamps.gather(
            (citer, cited, stamp)
            for citer in citers
            for cited, versions in reviewing.restamp(citer).items()
            for stamp in versions
        )
        if reviewing.has_changed and not dry_run:
            require_writable(knowledge.root, REVIEWS)
            write_stamps(knowledge.root, stamps)
            knowledge.evidence.forget_stamps()
    return reviewing.accepted


class _Review:
    def __init__(self, knowledge: Knowledge, named: set[str], side: Side) -> None:
        self.citings = Citings(knowledge)
        self.accepted: list[Accepted] = []
        self.has_changed = False
        self._knowledge, self._named, self._side = knowledge, named, side
        catalog, sources = knowledge.catalog, knowledge.snapshot.sources
        self._unread = {knowledge.citer(path) for path in knowledge.faulty_files() if path in sources}
        # A folder that cannot be listed may hold anything that seems to be gone.
        self._may_be_hidden = any(source.blank and not source.document for source in sources.values())
        self._today = {
            name: (Stamp.of(node),)
            for name, node in catalog.nodes.items()
            if not catalog.document_of(node).damaged
        }

    def restamp(self, citer: str) -> dict[str, tuple[Stamp, ...]]:
        """The citer's stamps as they are to be."""
        knowledge = self._knowledge
        before = knowledge.evidence.stamps.of(citer)
        after = {
            cited: versions
            for cited, versions in before.items()
            if not self._is_meant(citer, cited) or self._is_in_doubt(citer, cited)
        }
        is_check = citer in knowledge.evidence.checks
        for cited in sorted(self.citings.cited(citer)):
            if not (self._is_meant(citer, cited) and (today := self._today.get(cited))):
                continue
            after[cited] = today
            if is_check and (rewording := _rewording(knowledge, citer, cited)):
                self.accepted.append(
                    Accepted(citer, cited, f"{rewording}; the pass is kept", keeps_pass=True)
                )
            elif cited not in before:
                self.accepted.append(Accepted(citer, cited, ""))
            elif before[cited] != today and (
                change := change_since(before[cited], today[0], knowledge.catalog.resolve)
            ):
                self.accepted.append(Accepted(citer, cited, change))
        self.has_changed |= after != before
        return after

    def _is_in_doubt(self, citer: str, cited: str) -> bool:
        """What a file with a fault seems to say, or not to say, must not replace what was accepted."""
        code = cited.partition("#")[0]
        seems_gone = citer not in self.citings.citers or code not in self.citings.citers
        return citer in self._unread or code in self._unread or (seems_gone and self._may_be_hidden)

    def _is_meant(self, citer: str, cited: str) -> bool:
        return (
            not self._named
            or (self._side is not Side.TO and citer in self._named)
            or (self._side is not Side.FROM and not self._named.isdisjoint((cited, cited.partition("#")[0])))
        )


def _rewording(knowledge: Knowledge, citer: str, claim: str) -> str:
    """How the claim differs from what the citing check passed for, if that is why its evidence is stale."""
    evidence = knowledge.evidence
    if claim not in evidence.claims or citer not in evidence.claims[claim].reworded:
        return ""
    check = evidence.checks[citer]
    now = evidence.wordings(check)[claim]
    if earlier := evidence.wordings_run(check, claim):
        return describe_change("wording", earlier[-1], now)
    return f"“{now}” was attached after the run"


def _id_of(knowledge: Knowledge, name: str) -> str:
    """A page by its path from the working directory or the root; anything else by its code."""
    for start in (os.getcwd(), knowledge.root):
        path = os.path.normpath(os.path.join(start, name)).removeprefix(f"{knowledge.root}{os.sep}")
        if (path := path.replace(os.sep, "/")) in knowledge.snapshot.sources:
            return knowledge.citer(path)
    return knowledge.catalog.find(name).id
