"""The record's checks, each with its runs, and the evidence that they give to the claims they test."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from kbtool.index.store import cache_file
from kbtool.model import Document, Force, Node, Strength
from kbtool.model.check import State, worst
from kbtool.schema.kinds import CHECK, TESTS

# `kbtool.evidence` is imported where it is used: most commands on a record without checks never need it.
if TYPE_CHECKING:
    from kbtool.evidence.digests import Digests
    from kbtool.evidence.report import CheckReport
    from kbtool.evidence.stamps import Stamps
    from kbtool.graph.catalog import Catalog
    from kbtool.graph.relations import Relations
    from kbtool.index.snapshot import Snapshot


class ClaimEvidence(Struct, frozen=True):
    state: State
    scope: str
    checks: tuple[str, ...]  # those in force
    label: str  # for people: "pass, no control (exact)"
    reworded: tuple[str, ...]  # the checks whose pass was for another wording of the claim


class Evidence:
    def __init__(self, snapshot: Snapshot, catalog: Catalog, relations: Relations) -> None:
        self.root = snapshot.root
        self._snapshot = snapshot
        self._catalog = catalog
        self._relations = relations

    @cached_property
    def checks(self) -> dict[str, CheckReport]:
        """Every check by its code, in force or not."""
        return self.read_checks([each for each in self._catalog.documents.values() if each.kind == CHECK])

    def read_checks(self, documents: list[Document]) -> dict[str, CheckReport]:
        """These checks by their code, from the ledger and the sources as they are now."""
        if not documents:
            return {}
        folders, digests = self.run_folders(), self.new_digests()
        reports = {each.id: self._report(each, folders.get(each.id, []), digests) for each in documents}
        digests.save()
        return reports

    def run_folders(self) -> dict[str, list[str]]:
        """The ledger's folders, by today's code of what each is named after."""
        from kbtool.evidence.ledger import run_folders

        folders: dict[str, list[str]] = {}
        for folder in run_folders(self.root):
            folders.setdefault(self.renamed(folder), []).append(folder)
        return folders

    @cached_property
    def claims(self) -> dict[str, ClaimEvidence]:
        """The evidence of each claim that a check in force tests. Any other claim is untested."""
        testing: dict[str, list[CheckReport]] = {}
        for check in self.checks.values():
            for claim in check.tests if check.in_force else ():
                testing.setdefault(claim, []).append(check)
        return {claim: self._weigh(claim, checks) for claim, checks in testing.items()}

    def new_digests(self) -> Digests:
        """A fresh look at the files, which rereads no input that an earlier command found unchanged."""
        from kbtool.evidence.digests import Digests

        return Digests(cache_file(self.root, "digests.json"))

    def checks_of(self, nodes: Iterable[Node]) -> list[CheckReport]:
        """The checks among `nodes`, and those in force that test one of them or one of their rows."""
        ids = set()
        for node in nodes:
            ids.add(node.id)
            ids.update(row.id for row in (node.rows if isinstance(node, Document) else ()))
        return [
            check
            for check in self.checks.values()
            if check.code in ids or (check.in_force and not ids.isdisjoint(check.tests))
        ]

    def wordings(self, check: CheckReport) -> dict[str, str]:
        """How each claim that the check tests reads today."""
        from kbtool.evidence.wording import claim_wording

        return {claim: claim_wording(self._catalog.nodes[claim]) for claim in check.tests}

    def wordings_run(self, check: CheckReport, claim: str) -> list[str]:
        """How the claim read in each current pass of the check, oldest first."""
        passes = (report.run for report in check.current if report.verdict is State.PASS)
        return [
            text for run in passes for tested, text in run.claims.items() if self.renamed(tested) == claim
        ]

    @cached_property
    def stamps(self) -> Stamps:
        """What `review` accepted, under today's codes. Raises `DamagedStamps`."""
        from kbtool.evidence.stamps import REVIEWS, Stamps, read_stamps

        return self._snapshot.cached(REVIEWS, Stamps, lambda: read_stamps(self.root)).renamed(self.renamed)

    def forget_stamps(self) -> None:
        """They are read again when they are next needed, and so is the evidence that depends on them."""
        for name in ("stamps", "claims"):
            vars(self).pop(name, None)

    def renamed(self, stored_id: str) -> str:
        """Today's id of what a run or stamp names, which may have been renumbered since."""
        return self._catalog.resolve(stored_id) or stored_id

    def _report(self, document: Document, folders: list[str], digests: Digests) -> CheckReport:
        from kbtool.evidence.report import report_on

        nodes = self._catalog.nodes
        tests = tuple(dict.fromkeys(id for id in self._relations.targets(document.id, TESTS) if id in nodes))
        given_up = tuple(id for id in tests if self._is_given_up(nodes[id]))
        return report_on(self.root, document, tests, given_up, folders, digests)

    def _is_given_up(self, claim: Node) -> bool:
        unsupported = claim.grade is not None and claim.grade.strength is Strength.UNSUPPORTED
        return unsupported or self._catalog.document_of(claim).force is Force.RETIRED

    def _weigh(self, claim: str, checks: list[CheckReport]) -> ClaimEvidence:
        from kbtool.evidence.report import state_label

        reworded = tuple(
            each.code for each in checks if each.state is State.PASS and self._reworded(each, claim)
        )
        states = [State.STALE if check.code in reworded else check.state for check in checks]
        state = worst(states)
        deciding = [check for check, its in zip(checks, states, strict=True) if its is state]
        label = state_label(state, controlled=any(check.controls for check in deciding))
        if scope := _scopes(deciding):
            label += f" ({scope})"
        return ClaimEvidence(state, _scopes(checks), tuple(check.code for check in checks), label, reworded)

    def _reworded(self, check: CheckReport, claim: str) -> bool:
        from kbtool.evidence.wording import claim_wording, same_wording

        node, resolve = self._catalog.nodes[claim], self._catalog.resolve
        if any(same_wording(then, claim_wording(node), resolve) for then in self.wordings_run(check, claim)):
            return False
        from kbtool.evidence.stamps import DamagedStamps, Stamp

        try:
            stamps = self.stamps.of(check.code).get(claim, ())
        except DamagedStamps:  # lint reports it; until it is mended nothing counts as accepted
            return True
        parts = {part for stamp in stamps for part, *_ in stamp.differences(Stamp.of(node), resolve)}
        return not stamps or bool(parts - {"strength"})


def _scopes(checks: list[CheckReport]) -> str:
    return ", ".join(dict.fromkeys(check.scope for check in checks if check.scope))
