import json
import subprocess

import pytest

from kbtool.model import KbtoolError
from tests.evidence.checks import edit

STAMPS = "record/reviews.json"


@pytest.fixture
def claim(folder):
    """CLAIM-001, reviewed where a relation, a link, a bare code and a page cite it."""
    claim = folder.document(
        "CLAIM-001", "statement: Guidance always helps\nstrength: strong", "Of CLAIM-001."
    )
    folder.document("CLAIM-002", "rests_on: CLAIM-001", "See [it](CLAIM-001.md).")
    folder.document("CLAIM-003", body="By CLAIM-001 (CLAIM-001 again), and by CLAIM-002.")
    folder.write("notes/idea.md", "# Idea\n\n[[CLAIM-1]]\n")
    assert folder.run("review").exit_code == 0
    return claim


def suspects(folder):
    return [(name, line) for rule, name, line in folder.findings() if rule == "suspect-link"]


def test_a_correction_names_every_citing_place_with_the_old_and_the_new_wording(folder, claim):
    assert folder.findings() == []
    edit(claim, "always helps", "helps for small weights")
    assert suspects(folder) == [("idea.md", 3), ("CLAIM-002.md", 4), ("CLAIM-002.md", 6), ("CLAIM-003.md", 5)]
    for finding in folder.open().lint():
        assert "“Guidance always helps” and is now “Guidance helps for small weights”" in finding.message


@pytest.mark.parametrize(
    ("old", "new", "suspect"),
    [
        ("About CLAIM-001", "Another title", True),
        ("strength: strong", "strength: weak", True),
        ("Of CLAIM-001.", "A new body.", False),
        ("always helps", "always\n  helps", False),
    ],
)
def test_only_the_title_statement_and_strength_are_watched(folder, claim, old, new, suspect):
    edit(claim, old, new)
    assert bool(suspects(folder)) is suspect


def test_a_cited_document_with_broken_front_matter_is_one_finding_and_keeps_its_stamps(folder, claim):
    edit(claim, "statement: Guidance", "statement: [Guidance")
    assert [rule for rule, *_ in folder.findings()] == ["bad-front-matter"]
    assert folder.json("review") == []


def test_a_cited_row_is_watched_by_itself(folder):
    note = folder.note("NOTE-001", "C1 | First | strong | x", "C2 | Second | strong | x")
    folder.document("CLAIM-001", body="NOTE-001#C1\n\nNOTE-001 C2")
    folder.run("review")
    edit(note, "Second", "Other")
    assert suspects(folder) == [("CLAIM-001.md", 7)]


def test_review_of_a_citer_accepts_its_citations_and_review_of_the_cited_accepts_all(folder, claim):
    edit(claim, "always", "often")
    assert folder.json("review", "CLAIM-001", "--side", "from") == []
    assert len(folder.json("review", "--dry-run")) == 3
    assert "“Guidance often helps”" in folder.run("review", "claim-2", "notes/idea.md").stdout
    assert suspects(folder) == [("CLAIM-003.md", 5)]
    folder.run("review", "CLAIM-001")
    assert suspects(folder) == []


def test_two_reviews_through_one_record_build_on_each_other(folder, claim):
    edit(claim, "always", "often")
    record = folder.open()
    record.review("CLAIM-002")
    record.review("CLAIM-003")
    assert suspects(folder) == [("idea.md", 3)]


def test_stamps_follow_renumbered_documents(folder, claim):
    edit(claim, "strength", "formerly: CLAIM-001\nstrength")
    edit(claim, "About CLAIM-001", "About CLAIM-009")
    claim = claim.rename(claim.with_name("CLAIM-009.md"))
    (folder.root / "record/CLAIM-003.md").unlink()
    folder.document("CLAIM-008", "formerly: CLAIM-003", "By CLAIM-009.")
    assert suspects(folder) == []
    edit(claim, "always", "often")
    assert ("CLAIM-008.md", 6) in suspects(folder)


def test_stamps_of_citations_that_are_gone_are_dropped_but_not_those_of_a_broken_file(folder, claim):
    edit(claim, "always", "often")
    (folder.root / "notes/idea.md").unlink()
    citer = folder.root / "record/CLAIM-003.md"
    whole = citer.read_bytes()
    citer.write_bytes(b"\xff\0")
    folder.run("review")
    citer.write_bytes(whole)
    assert "idea.md" not in (folder.root / STAMPS).read_text()
    assert suspects(folder) == [("CLAIM-003.md", 5)]


def test_the_file_is_sorted_json_with_one_stamp_a_line_and_two_branches_merge(folder, claim, tmp_path):
    file = folder.root / STAMPS
    base = file.read_text()
    lines = base.splitlines()[1:-2]
    assert (lines, len(json.loads(base)) - 1) == (sorted(lines), len(lines))
    (tmp_path / "base").write_text(base)
    for branch, page in (("ours", "notes/zebra.md"), ("theirs", "README.md")):
        file.write_text(base)
        folder.write(page, "CLAIM-002")
        folder.run("review", page)
        (tmp_path / branch).write_text(file.read_text())
    subprocess.run(["git", "merge-file", "ours", "base", "theirs"], cwd=tmp_path, check=True)
    assert len(json.loads((tmp_path / "ours").read_text())) - 1 == len(lines) + 2


def test_a_damaged_file_is_a_finding_and_is_never_overwritten(folder, claim):
    folder.write(STAMPS, "<<<<<<< ours\n")
    assert folder.findings() == [("unreadable-file", "reviews.json", 1)]
    assert folder.run("review").exit_code == 2
    assert (folder.root / STAMPS).read_text() == "<<<<<<< ours\n"
    assert "delete" not in folder.run("review").stderr


@pytest.mark.parametrize("reviewed_before", [True, False])
def test_two_branches_that_each_add_and_review_a_claim_merge_cleanly(folder, reviewed_before):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", "-C", folder.root, *identity, *arguments], check=True)

    def commit():
        git("add", ".")
        git("commit", "--message=Add")

    claim = folder.document("CLAIM-001", "statement: It helps")
    folder.document("CLAIM-002", "rests_on: CLAIM-001")
    if reviewed_before:
        folder.run("review")
    git("init", "--initial-branch=base")
    commit()
    for code in ("CLAIM-003", "CLAIM-004"):
        git("switch", "--create", code, "base")
        folder.document(code, "rests_on: CLAIM-001")
        folder.run("review")
        commit()
    git("merge", "--no-edit", "CLAIM-003")
    assert folder.findings() == []
    edit(claim, "helps", "hurts")
    assert len(suspects(folder)) == 3


@pytest.mark.parametrize("offset", [0, 1])
def test_a_citation_with_two_stamps_is_suspect_in_either_order_until_it_is_reviewed(folder, claim, offset):
    lines = (folder.root / STAMPS).read_text().splitlines(keepends=True)
    lines.insert(1 + offset, lines[1].replace("always", "never"))
    folder.write(STAMPS, "".join(lines))
    assert suspects(folder) == [("CLAIM-002.md", 4), ("CLAIM-002.md", 6)]
    folder.run("review")
    assert suspects(folder) == []


FORMAT_1 = """{
"CLAIM-001 cites LIT-001": {"title":"About LIT-001"},
"CLAIM-001 cites NOTE-001#C1": {"text":"Depth helps","strength":"strong (proof)"},
"NOTE-001 cites LIT-001": {"title":"About LIT-001"},
"notes/größe.md cites CLAIM-001": {"title":"About CLAIM-001","statement":"Size helps","strength":"weak"},
"format": 1
}
"""


def test_stamps_in_format_1_are_read_whole_and_written_alike(folder):
    note = folder.note("NOTE-001", "C1 | Depth helps | strong (proof) | x")
    folder.document("CLAIM-001", "statement: Size helps\nstrength: weak\ngrounds: NOTE-001#C1", "LIT-001")
    folder.write("notes/größe.md", "CLAIM-001")
    folder.open().review()
    assert (folder.root / STAMPS).read_bytes() == FORMAT_1.encode()
    edit(note, "Depth", "Width")
    assert suspects(folder) == [("CLAIM-001.md", 6)]


def test_a_review_keeps_what_another_accepted_since_the_record_was_opened(folder, claim):
    edit(claim, "always helps", "helps for small weights")
    first, second = folder.open(), folder.open()
    assert len(second.lint()) == 4
    first.review("CLAIM-002", "notes/idea.md", side="from")
    second.review("CLAIM-003", side="from")
    assert suspects(folder) == []


def test_an_edit_of_the_stamps_themselves_is_seen(folder, claim):
    assert suspects(folder) == []
    edit(folder.root / STAMPS, "About CLAIM-002", "About CLAIM-00Z")
    assert suspects(folder) == [("CLAIM-003.md", 5)]


def test_the_stamps_of_a_folder_that_cannot_be_read_are_kept(folder, claim, tmp_path):
    before = (folder.root / STAMPS).read_bytes()
    (folder.root / "notes").rename(tmp_path / "elsewhere")
    (folder.root / "notes").symlink_to(tmp_path / "elsewhere")
    assert folder.findings() == [("unreadable-file", "notes", 1)]
    assert folder.run("review").exit_code == 0
    assert (folder.root / STAMPS).read_bytes() == before


def test_a_review_of_a_record_that_has_changed_since_writes_nothing(folder, claim):
    opened = folder.open()
    assert folder.run("mv", "notes/idea.md", "notes/plan.md").exit_code == 0
    with pytest.raises(KbtoolError, match="has changed"):
        opened.review()
    assert "notes/plan.md cites" in (folder.root / STAMPS).read_text()


@pytest.mark.parametrize(("name", "command"), [("reviews", "review"), ("baseline", "lint --update-baseline")])
def test_nothing_is_written_through_a_symlink_that_leads_out(folder, tmp_path, name, command):
    folder.document("CLAIM-001")
    folder.document("CLAIM-002", body="CLAIM-001")
    (folder.root / f"record/{name}.json").symlink_to(tmp_path / "out.json")
    assert "leads out of the record" in folder.run(*command.split()).stderr
    assert not (tmp_path / "out.json").exists()


def test_half_a_character_in_a_stamp_is_one_finding(folder, claim):
    edit(folder.root / STAMPS, "About CLAIM-002", r"\ud83d")
    assert folder.findings() == [("unreadable-file", "reviews.json", 1)]
