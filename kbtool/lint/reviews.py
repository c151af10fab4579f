"""The rule that notices when something cited no longer reads as it did."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from kbtool.evidence.stamps import REVIEWS, DamagedStamps, Stamp, change_since
from kbtool.graph.citings import Citings
from kbtool.graph.knowledge import Knowledge
from kbtool.lint.rule import Rule, at, document
from kbtool.model import Finding, Severity


def suspect_links(knowledge: Knowledge) -> Iterator[Finding]:
    try:
        stamps = knowledge.evidence.stamps
    except DamagedStamps as error:
        yield Finding("unreadable-file", REVIEWS, 1, 1, str(error))
        return
    catalog = knowledge.catalog
    outdated = {
        number
        for number, (cited, stamp) in enumerate(stamps.readings)
        if (node := catalog.nodes.get(cited))
        and not catalog.document_of(node).damaged
        and stamp.differences(Stamp.of(node), catalog.resolve)
    }
    if outdated:
        citings = Citings(knowledge)
        for citer, numbers in stamps.accepted.items():
            if changed := {stamps.readings[number][0] for number in outdated.intersection(numbers)}:
                yield from _suspects(knowledge, citings, citer, changed)


def _suspects(knowledge: Knowledge, citings: Citings, citer: str, changed: set[str]) -> Iterator[Finding]:
    catalog, stamps = knowledge.catalog, knowledge.evidence.stamps.of(citer)
    remedy = f"Check that this still fits, then run `kbtool review {citer} --side from`."
    seen = set()
    for cited, path, place in citings.places(citer):
        if cited in changed and (path, place.line, cited) not in seen:
            seen.add((path, place.line, cited))
            node = catalog.nodes[cited]
            change = change_since(stamps[cited], Stamp.of(node), catalog.resolve)
            message = f"{cited} changed since this citation was reviewed: {change}. {remedy}"
            yield replace(
                at("suspect-link", path, place, message, cited), also=(catalog.document_of(node).path,)
            )


_REVIEWED = (
    document("CLAIM-001", "statement: Guidance always helps")
    | document("CLAIM-002", body="By CLAIM-001, it helps."),
    "kbtool review",
    document("CLAIM-001", "statement: Guidance helps for small weights"),
)

RULES = (
    Rule(
        "suspect-link",
        Severity.WARNING,
        "The title, `statement`, strength or row text of something cited changed since `review` accepted it.",
        "When a claim is corrected, the documents that paraphrase it go on saying the old thing. Each citing "
        "place is named, with the old and the new wording. Only reviewed citations are watched.",
        bad=_REVIEWED,
        good=(*_REVIEWED, "kbtool review CLAIM-002"),
        check=suspect_links,
    ),
)
