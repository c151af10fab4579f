"""A key is a short cut, so every answer must be the one that is found without it."""

import random
import shutil

import pytest

from kbtool.parse import file

LABELS = ["LIT-001", "LIT-1", "LIT-002", "LIT-009", "LIT-tmpab12c", "NOTE-001", "a work", "see LIT-002", ""]
PATHS = [
    *("LIT-001.md", "./LIT-001.md", "../LIT-001.md", "../../record/LIT-001.md", "/record/LIT-001.md"),
    *("LIT-001-twin.md", "LIT-001.md/", "LIT-001.md#x", "lit-001.md", "x/../NOTE-001.md", "old/LIT-002.md"),
    *("LIT-002.md", "../LIT-001", "../../LIT-001", "old//LIT-002.md", "LIT%2D001.md", "..", "."),
]
FORMS = [
    *("[{label}]({path})", "[{label}]({path}) C1", "[{label}][{number}]\n\n[{number}]: {path}\n\n"),
    *("{label}", "`{label}`", "[[{label}]]", "[[LIT-001|{label}]]", "[[{path}]]", "(C1, weak)"),
]


@pytest.mark.parametrize("seed", range(5))
def test_citations_lead_to_the_same_with_and_without_their_keys(folder, monkeypatch, seed):
    rng = random.Random(seed)

    def prose():
        return " ".join(
            rng.choice(FORMS).format(label=rng.choice(LABELS), path=rng.choice(PATHS), number=f"r{number}")
            for number in range(300)
        )

    def answers():
        record = folder.open()
        links = [record.knowledge.links.of_file(path) for path in record.knowledge.snapshot.sources]
        return links, record.lint(), len(record.knowledge.links.intricate)

    folder.document("LIT-001", "formerly: LIT-tmpab12c", prose())
    folder.document("LIT-001-twin", body=prose())
    folder.document("old/LIT-002", body=prose(), status="Rejected")
    folder.note("NOTE-001", "C1 | x | strong | y", body=prose())
    folder.write("README.md", prose())
    *with_keys, intricate = answers()
    shutil.rmtree(folder.root / ".kbtool")
    monkeypatch.setattr(file, "key_of", lambda *_: "")
    *without, every_one = answers()
    assert with_keys == without
    assert intricate < every_one
