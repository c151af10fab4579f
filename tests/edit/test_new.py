import shutil
import subprocess
import sys
from datetime import date

import pytest

from kbtool.edit.new import plan_new
from tests.edit.files import CONVERSES, contents
from tests.support import Folder

TEMPLATE = """---
# How deeply it was read.
status: Skimmed
paper: LIT-000  # required
title: ''
date: ''

# One sentence.
summary: >-
  What it established.
---

<!-- unresolved-ok-file: LIT-000 — a placeholder -->

# NOTE-xxx: <short name>

## Why NOTE-NNN matters
"""


def added(folder, *arguments):
    result = folder.run("new", *arguments)
    assert result.exit_code == 0, result.stderr
    return folder.root / result.stdout.strip()


def test_a_new_document_of_every_kind_lints_clean_and_makes_no_claim_of_its_own(folder):
    added(folder, "lit", "Attention: all you need")
    added(folder, "NOTE", "A reading", "--set", "paper=lit-1")
    added(folder, "THEORY", "An", "account", "--set", "source=LIT-1")
    added(folder, "CLAIM", "[x] #1 'holds'", "--set", "grounds=LIT-1, THEORY-1", "--set", "strength=weak")
    added(folder, "CHECK", "A test", "--set", "tests=CLAIM-1")
    assert folder.findings() == []
    claims = [(claim["id"], claim["text"], claim["strength"]) for claim in folder.json("claims")]
    assert claims == [("CLAIM-001", "[x] #1 'holds'", "weak")]
    assert "record/literature.d/LIT-001.md" in contents(folder)


def test_what_is_left_to_fill_in_is_said(folder):
    result = folder.run("new", "NOTE", "A reading")
    assert result.exit_code == 0
    assert "NOTE-001.md:4: A NOTE needs `paper`" in result.stderr


def test_the_next_number_follows_all_that_were_used_and_passes_over_those_cited(folder):
    folder.document("CHECK-002", "formerly: [CHECK-004]", "CHECK-007 and CHECK-900 are not here.")
    folder.document("CHECK-tmpab12c")
    assert added(folder, "CHECK", "One").name == "CHECK-005.md"
    folder.write("record/runs/CHECK-006/notes.txt", "")
    assert added(folder, "CHECK", "Two").name == "CHECK-008.md"
    assert added(folder, "CHECK-7", "The cited one").name == "CHECK-007.md"


@pytest.mark.parametrize(
    ("front", "body"),
    [
        ("extends: lit-2", ""),
        ("", "[[lit-0002]]"),
        ("", "[a](LIT-002-slug.md#top)"),
        ("", "[LIT-002][gone]"),
        ("", "[a][x]\n\n[x]: LIT-002.md"),
        ("summary: After LIT-002#C1", ""),
    ],
)
def test_a_number_is_passed_over_in_whichever_form_it_is_cited(folder, front, body):
    folder.document("LIT-001", front, f"{body}\n\nANTH-LIT-003 `LIT-003` [b](../../other/LIT-003.md)")
    assert added(folder, "LIT", "A work").name == "LIT-003.md"


def test_planning_a_new_document_resolves_no_links_of_the_record(folder):
    folder.document("LIT-001")
    folder.document("LIT-002", "extends: LIT-001", "[LIT-001](LIT-001.md)")
    knowledge = folder.open().knowledge
    plan_new(knowledge, "LIT", "A work", ["extends=LIT-2"])
    assert not {"links", "relations"} & vars(knowledge).keys()


def test_commands_at_once_take_different_numbers(folder):
    folder.document("LIT-001-slugged")
    command = [sys.executable, "-m", "kbtool", "-C", folder.root, "new", "LIT"]
    processes = [subprocess.Popen([*command, f"Work {letter}"]) for letter in "abcd"]
    assert [process.wait() for process in processes] == [0] * 4
    assert [document["code"] for document in folder.json("list")] == [f"LIT-00{n}" for n in range(1, 6)]


def test_a_new_document_follows_the_habits_of_the_last_of_its_kind(folder):
    folder.document("questions/QUESTION-003-why", "number: 3\ndate: 2020-01-01")
    file = added(folder, "question", "Müller's “ansatz”, why?")
    assert file == folder.root / "record/questions/QUESTION-004-mullers-ansatz-why.md"
    assert "number: 4\n" in file.read_text() and f"date: '{date.today()}'" in file.read_text()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_records_own_template_is_filled_in_and_keeps_its_comments(folder, ending):
    folder.document("LIT-007")
    folder.write("record/notes.d/_template.md", TEMPLATE.replace("\n", ending))
    expected = (
        "---\n# How deeply it was read.\nstatus: Skimmed\npaper: LIT-007  # required\n"
        f"title: 'Ho: a reading'\ndate: '{date.today()}'\n\n# One sentence.\n---\n\n"
        "# NOTE-001: Ho: a reading\n\n## Why NOTE-001 matters\n"
    )
    file = added(folder, "NOTE", "Ho: a reading", "--set", "paper=LIT-7")
    assert file.read_bytes() == expected.replace("\n", ending).encode()
    assert folder.findings() == []


def test_a_template_without_front_matter_gives_the_body(folder):
    folder.write("record/claims.d/_template.md", "## Argument\n")
    text = added(folder, "CLAIM", "It holds").read_text()
    assert text == "---\ntitle: It holds\nstatus: Active\n---\n\n# CLAIM-001: It holds\n\n## Argument\n"


def test_a_real_records_template_gives_a_note_that_lints_clean(samples, tmp_path):
    real = Folder(shutil.copytree(samples / "sample", tmp_path / "sample"))
    file = added(real, "NOTE", "Another reading", "--set", "paper=LIT-770")
    assert real.json("lint", file) == []
    assert "## Key insight" in file.read_text()


def test_a_declared_converse_is_written_at_the_other_end(folder):
    folder.write("kbtool.yaml", CONVERSES)
    base = folder.document("LIT-001")
    added(folder, "LIT", "A sequel", "--set", "extends=LIT-1")
    assert "extended_by:\n- LIT-002\n" in base.read_text()
    assert folder.findings() == []


def test_values_are_kept_to_the_letter_and_lists_are_split(folder):
    settings = ["arxiv=2207.12590", "tags=a, no", "authors=Ho, Jonathan and Tim Salimans", "status=proposed"]
    file = added(folder, "LIT", "A work", *(word for setting in settings for word in ("--set", setting)))
    fields = folder.open().knowledge.snapshot.front_matter(file.relative_to(folder.root).as_posix())[0]
    assert fields == {
        "title": "A work",
        "status": "Proposed",
        "arxiv": "2207.12590",
        "tags": ["a", "no"],
        "authors": ["Ho, Jonathan", "Tim Salimans"],
    }


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["CLIAM", "T"], "Did you mean CLAIM?"),
        (["CLAIM"], "needs a title"),
        (["CLAIM-1", "T"], "in use by"),
        (["NOTE", "T", "--set", "paper"], "KEY=VALUE"),
        (["NOTE", "T", "--set", "paper=LIT-9"], "The record has no LIT-9"),
        (["NOTE", "T", "--set", "paper=CLAIM-1"], "It takes a LIT"),
        (["CLAIM", "T", "--set", "status=Actve"], "Did you mean `Active`?"),
        (["CLAIM", "T", "--set", "rest_on=CLAIM-1"], "Did you mean `rests_on`?"),
        (["CHECK", "T", "--set", "params={a"], "not valid YAML"),
        (["CHECK", "T", "--set", "status=Active"], "would pass for evidence"),
        (["CHECK", "T", "--set", "script=../../../outside.py"], "leads out of the record"),
    ],
)
def test_a_mistaken_request_is_refused_and_writes_nothing(folder, arguments, reason):
    folder.document("CLAIM-001")
    before = contents(folder)
    result = folder.run("new", *arguments)
    assert (result.exit_code, contents(folder)) == (2, before)
    assert reason in result.stderr


def test_a_new_check_runs_with_a_control_and_is_no_evidence_for_its_claim(folder):
    folder.document("CLAIM-001")
    mine = folder.write("record/checks.d/check_001.py", "mine")
    added(folder, "CHECK", "A test", "--set", "tests=CLAIM-1")
    assert [run["verdict"] for run in folder.json("run", "CHECK-1")] == ["pass"]
    assert folder.json("checks")[0]["controls"] == ["biased coin"]
    assert folder.json("claims")[0]["evidence"] == "untested"
    assert mine.read_text() == "mine"


def test_a_check_for_a_script_that_exists_gets_no_placeholder(folder):
    folder.document("CLAIM-001")
    folder.write("record/checks.d/mine.py", "def run(trial):\n    return {'n': trial.params['n']}")
    settings = ["tests=CLAIM-1", "script=mine.py", "scope=exact", "params={n: 3}", "expect=2 < n < 4"]
    settings += ["seeds=1,2", "timeout=30"]
    added(folder, "CHECK", "A test", *(word for setting in settings for word in ("--set", setting)))
    folder.run("run")
    assert folder.json("claims")[0]["evidence"] == "pass"


def test_the_diff_of_a_new_document_writes_nothing(folder):
    assert "+# CLAIM-001: It holds" in folder.run("new", "CLAIM", "It holds", "--diff").stdout
    assert contents(folder) == {}
