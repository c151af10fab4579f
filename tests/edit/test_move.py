import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.edit.files import CONVERSES, contents
from tests.support import Folder

ALIASES = "schemes:\n  LIT:\n    dir: record\n    alias: LIT-{first_author}-{number:03d}\n"
ALIASES += "    references:\n      extends: {scheme: LIT, many: true, required: false}\n"


def moved(folder, *arguments):
    result = folder.run("mv", *arguments)
    assert result.exit_code == 0, result.stderr
    return result.stderr


def refused(folder, *arguments):
    before = contents(folder)
    result = folder.run("mv", *arguments)
    assert (result.exit_code, contents(folder)) == (2, before), result.stderr
    return result.stderr


@pytest.fixture
def cited(folder):
    table = "| id | claim |\n|---|---|\n| C1 | One |"
    folder.document("LIT-100", "number: 100", f"# LIT-100: Work\n## Method\n\n{table}", title="Work")
    folder.document("LIT-1001")
    return folder


# `@` is the code: LIT-100 before the move, and LIT-200 after it.
@pytest.mark.parametrize(
    "text",
    [
        '[@](@.md) [**@**](./@.md#method "LIT-100") [see @ and LIT-1001](<@.md>) [root](/record/@.md)',
        "@, (@), @'s C1, @#C1, `@`, @-style, *@*, [@](https://example.org)",
        "[[@]] [[@|a label]] [[@#C1|@]] [[extends::@]]",
        '[a][x] [@][x]\n\n[x]: @.md "title"',
        "[@], [@][] and [a][@]\n\n[@]: @.md",
        "[@] and [a][@]\n\n[@]: https://example.org",
        '<a href="@.md">@</a> <a\n  href=@.md>it</a> [![badge](LIT-100.png)](@.md)',
        "<!-- mention-ok-file: LIT-1001, @ — LIT-100 then -->\n<!-- ref::extends: @ -->\n@",
        "| a | b |\n|---|---|\n| [[@\\|it]] | @ |",
        "ANTH-LIT-100 LIT-1001 [LIT-1001](LIT-1001.md) XLIT-100 https://example.org/LIT-100.md",
        "```\n[LIT-100](LIT-100.md)\n<!-- ref::extends: LIT-100 -->\n```",
        "`see LIT-100` $LIT-100$ <!-- LIT-100 --> [`not LIT-100`](@.md)",
    ],
)
def test_renumbering_rewrites_each_form_of_citation_and_nothing_else(cited, text):
    file = cited.document("LIT-002", body=text.replace("@", "LIT-100"))
    expected = file.read_text().replace(text.replace("@", "LIT-100"), text.replace("@", "LIT-200"))
    findings = cited.findings()
    moved(cited, "lit-100", "LIT-200")
    assert file.read_text() == expected
    assert cited.findings() == findings


def test_front_matter_keeps_its_comments_order_quotes_mark_and_line_ends(cited):
    text = (
        "\ufeff---\r\n# why\r\nstatus: Active\ntitle: 'On {0}'\r\nextends: [\"{0}\", LIT-1001]  # LIT-100\r\n"
        "rivals:\r\n    - {0}\r\nsummary: >-\r\n  See [{0}]({0}.md).\r\n"
        "history:\r\n- note: LIT-100, now [here]({0}.md)\r\n---\r\n# LIT-002: On {0}"
    )
    file = cited.write("record/LIT-002.md", text.format("LIT-100"))
    moved(cited, "LIT-100", "LIT-200")
    assert file.read_bytes() == text.format("LIT-200").encode()


def test_the_document_gets_its_new_number_and_heading_and_remembers_its_codes(cited):
    (cited.root / "record/LIT-100.md").chmod(0o600)
    moved(cited, "LIT-100", "LIT-200")
    moved(cited, "LIT-200", "LIT-7-work")
    file = cited.root / "record/LIT-007-work.md"
    assert "number: 7\nformerly:\n- LIT-100\n- LIT-200\n---\n# LIT-007: Work\n" in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
    assert cited.open().show("LIT-100").id == "LIT-007"


def test_codes_in_any_padding_or_case_are_rewritten(cited):
    file = cited.document("LIT-002", "extends: lit-0100", "LIT-0100 [[lit-100]]")
    moved(cited, "LIT-100", "LIT-200")
    assert file.read_text().endswith("extends: LIT-200\n---\nLIT-200 [[LIT-200]]\n")


def test_a_temporary_code_takes_the_next_number_as_its_peers_write_it(cited):
    cited.document("LIT-1002", "number: 1002")
    cited.document("LIT-tmpab12c", body="# LIT-tmpab12c: New", title="New")
    moved(cited, "LIT-tmpab12c", "LIT")
    assert (cited.root / "record/LIT-1003.md").read_text().startswith("---\nnumber: 1003\ntitle: New\n")
    assert "is now LIT-1003" in refused(cited, "LIT-tmpab12c", "LIT")


def test_links_follow_the_anchors_of_headings_that_hold_the_code(cited):
    cited.document("LIT-003", body="## Against LIT-100\n## Against `LIT-100 too`")
    links = "[a](LIT-{0}.md#lit-{0}-work) [b](LIT-003.md#against-lit-{0}) [c](LIT-003.md#against-lit-100-too)"
    file = cited.document("LIT-002", body=links.format(100))
    moved(cited, "LIT-100", "LIT-200")
    assert links.format(200) in file.read_text()
    assert cited.findings() == []


def test_an_alias_that_embeds_the_number_is_rewritten(folder):
    folder.write("kbtool.yaml", ALIASES)
    folder.document("LIT-001", "first_author: Ho")
    file = folder.document(
        "LIT-002", "extends: [LIT-Ho-001]", "[[LIT-Ho-001]] LIT-Ho-001 [LIT-Ho-001](LIT-001.md)"
    )
    moved(folder, "LIT-1", "LIT-9")
    assert file.read_text().count("LIT-Ho-009") == 4
    assert folder.findings() == []


def test_moving_to_another_folder_rewrites_links_to_the_file_and_its_own(folder):
    folder.write("record/figures/a b.png", "")
    folder.write("../code/fit.py", "")
    own = (
        "![f]({0}figures/a%20b.png) [2]({0}LIT-002.md#top) [me](#top) [root](/record/LIT-002.md) "
        "[out]({0}../../code/fit.py) [form]({{name}}.md) [web](https://example.org)\n"
        "<!-- target-ok: {0}later.md -->\n[dead]({0}later.md)\n\n[x]: {0}LIT-002.md"
    )
    folder.document("LIT-001", body=own.format(""))
    citing = folder.document("LIT-002", body="[LIT-1](LIT-001.md) LIT-1")
    moved(folder, "LIT-1", "record/alte Werke/")
    text = (folder.root / "record/alte Werke/LIT-001.md").read_text()
    assert own.format("../") in text and "formerly" not in text
    assert "[LIT-1](alte%20Werke/LIT-001.md) LIT-1" in citing.read_text()
    assert folder.findings() == []


def test_a_journal_entrys_links_are_led_from_where_it_is_rendered(cited):
    entry = cited.write("record/devlog.d/2026/10/09/181825.md", "[LIT-100](../../record/LIT-100.md)")
    moved(cited, "LIT-100", "record/old/LIT-200.md")
    assert entry.read_text() == "[LIT-200](../../record/old/LIT-200.md)"


@pytest.mark.parametrize(("output", "lead"), [("", ""), (", output: docs/works", "../../record/")])
def test_a_stubs_links_are_led_from_where_its_index_is_rendered(cited, output, lead):
    cited.write("luria.yaml", f"schemes:\n  LIT: {{dir: record{output}}}")
    stub = cited.write("record/README.stub", f"Start at [LIT-100]({lead}LIT-100.md).\n\n{{table}}")
    moved(cited, "LIT-100", "record/old/LIT-200.md")
    assert stub.read_text() == f"Start at [LIT-200]({lead}old/LIT-200.md).\n\n{{table}}"


def test_files_beside_the_record_have_their_links_rewritten_but_not_their_examples(cited):
    page = cited.write("docs/guide.md", "[LIT-100](../record/LIT-100.md) is cited as LIT-100.")
    moved(cited, "LIT-100", "LIT-200")
    assert page.read_text() == "[LIT-200](../record/LIT-200.md) is cited as LIT-100."


def test_a_page_keeps_its_links_review_stamps_and_baseline(cited, monkeypatch):
    cited.write("notes/plan.md", "[LIT-100](../record/LIT-100.md) [dead](gone.md)")
    readme = cited.write("README.md", "[plan](notes/plan.md)")
    cited.run("review")
    cited.run("lint", "--update-baseline")
    monkeypatch.chdir(cited.root / "notes")
    moved(cited, "plan.md", "done/")
    assert readme.read_text() == "[plan](notes/done/plan.md)"
    assert cited.json("lint") == []
    cited.document("LIT-100", title="Another work")
    assert [(f["rule"], f["path"]) for f in cited.json("lint")] == [("suspect-link", "notes/done/plan.md")]


def test_accepted_findings_and_review_stamps_outlive_a_renumbering(cited):
    cited.document("LIT-002", body="[it](LIT-100.md#gone) LIT-100 LIT-999")
    cited.run("review")
    cited.run("lint", "--update-baseline")
    moved(cited, "LIT-100", "LIT-200")
    moved(cited, "LIT-2", "LIT-3")
    assert cited.json("lint") == []
    cited.document("LIT-200", "formerly: LIT-100", title="Another work")
    assert "suspect-link" in [finding["rule"] for finding in cited.json("lint")]


def test_a_misnamed_file_becomes_the_document_that_it_says_it_is(folder):
    folder.document("LIT_009", body="# LIT-009: Work")
    moved(folder, "record/LIT_009.md", "LIT-009.md")
    assert (folder.findings(), list(contents(folder))) == ([], ["record/literature.d/LIT-009.md"])


def test_of_two_files_with_one_code_only_links_to_the_named_one_are_rewritten(folder):
    folder.document("LIT-002")
    folder.document("LIT-002-other", body="# LIT-002: Other")
    text = "[LIT-002](LIT-002.md) [see {0}]({0}-other.md) LIT-002"
    citing = folder.document("LIT-001", "extends: LIT-002", text.format("LIT-002"))
    assert "by its path" in refused(folder, "LIT-2", "LIT-3")
    assert "which of the two record/LIT-001.md means" in moved(folder, "record/LIT-002-other.md", "LIT")
    assert f"extends: LIT-002\n---\n{text.format('LIT-003')}" in citing.read_text()
    assert (folder.root / "record/LIT-003-other.md").read_text().endswith("Active\n---\n# LIT-003: Other\n")
    assert folder.findings() == []


def test_a_document_changes_its_kind_only_if_its_relations_still_hold(folder):
    folder.document("LIT-001")
    folder.document("THEORY-001", "source: LIT-001", "[LIT-001](LIT-001.md)")
    folder.document("CLAIM-001", "grounds: THEORY-001")
    assert "needs `source`" in refused(folder, "CLAIM-1", "THEORY")
    assert "`grounds` of CLAIM-001 would name a CLAIM" in refused(folder, "THEORY-1", "CLAIM")
    folder.document("CLAIM-001", "rests_on: THEORY-001")
    moved(folder, "THEORY-1", "CLAIM")
    assert "(../LIT-001.md)" in (folder.root / "record/claims.d/CLAIM-002.md").read_text()
    assert folder.findings() == []


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("LIT-100", "LIT-1001", "in use by record/LIT-1001.md"),
        ("LIT-100", "record/old/lit-1001-x.md", "in use by"),
        ("LIT-100", "LIT-50", "former code of LIT-002"),
        ("LIT-100", "LIT-60", "has runs"),
        ("LIT-100", "ANTH-LIT-5", "another record"),
        ("LIT-100", "LTI-5", "Did you mean LIT?"),
        ("LIT-100", "notes/", "would be a page"),
        ("LIT-100", "../LIT-100.md", "outside the record"),
        ("LIT-100", "record/elsewhere/", "outside the record"),
        ("LIT-100", "record/_old/", "would not read"),
        ("LIT-100", "record/runs/", "would not read"),
        ("LIT-100", "record/old", "write record/old/"),
        ("LIT-100", "LIT-100-why?", "Windows"),
        ("LIT-100", "record/aux/", "Windows"),
        ("LIT-100", "record/old./works/", "Windows"),
        ("LIT-100", "record/LIT-002.md/", "LIT-002.md is a file"),
        ("notes/a.md", "notes/Drafts/new/", "spelt notes/drafts"),
        ("LIT-100#C1", "LIT-5", "table row"),
        ("LIT-101", "LIT-5", "Did you mean"),
        ("notes/a.md", "b.md", "already exists"),
        ("notes/a.md", "B.md", "already exists"),
        ("notes/figure.png", "notes/old/", "neither a document nor a page"),
    ],
)
def test_a_move_that_would_do_harm_is_refused_and_changes_nothing(cited, tmp_path, old, new, reason):
    cited.document("LIT-002", "formerly: [LIT-050]", "LIT-100")
    for path in (
        "notes/a.md",
        "notes/b.md",
        "notes/figure.png",
        "notes/drafts/c.md",
        "record/runs/LIT-060/notes.txt",
    ):
        cited.write(path, path)
    (tmp_path / "outside").mkdir()
    os.symlink(tmp_path / "outside", cited.root / "record/elsewhere")
    assert reason in refused(cited, old, new)
    assert not any((tmp_path / "outside").iterdir())


def test_nothing_moves_if_a_citing_file_is_not_utf8(cited):
    cited.document("LIT-002", body="M\udcfcller on LIT-100")
    assert "record/LIT-002.md is not UTF-8" in refused(cited, "LIT-100", "LIT-200")


def test_the_diff_writes_nothing_and_is_a_patch_that_does_the_move(cited, tmp_path):
    cited.document("LIT-002", "extends: LIT-100", "[LIT-100](LIT-100.md)")
    before = contents(cited)
    patch = cited.run("mv", "LIT-100", "record/old works/LIT-200.md", "--diff").stdout_bytes
    assert contents(cited) == before
    patched = Folder(shutil.copytree(cited.root, tmp_path / "patched"))
    subprocess.run(["git", "apply"], input=patch, cwd=patched.root, check=True)
    moved(cited, "LIT-100", "record/old works/LIT-200.md")
    assert contents(patched) == contents(cited)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("LIT-1", "LIT-9"),
        ("LIT-1", "LIT"),
        ("LIT-1", "LIT-1-slug"),
        ("LIT-1", "record/a/"),
        ("LIT-1", "record/deep/er/LIT-009.md"),
        ("LIT-tmpab12c", "LIT"),
        ("record/LIT-002-twin.md", "LIT"),
        ("notes/page.md", "notes/old/"),
    ],
)
def test_a_move_that_fails_at_any_write_is_finished_by_running_it_again(
    folder, tmp_path, monkeypatch, old, new
):
    folder.write(
        "kbtool.yaml", CONVERSES.replace("dir: record", "dir: record\n    alias: LIT-{title}-{number}")
    )
    body = "# LIT-001: Ho\n[me](LIT-001.md#lit-001-ho) [2](../LIT-002.md#on-lit-001) [p](../../notes/page.md)"
    folder.document("works/LIT-001", "number: 1\nextended_by: [LIT-002]", body, title="Ho")
    folder.document(
        "LIT-002", "extends: [LIT-Ho-1]", "## On LIT-001\n[LIT-001](works/LIT-001.md) LIT-tmpab12c"
    )
    folder.document("LIT-002-twin", body="# LIT-002: Twin", title="Twin")
    folder.document("LIT-003", "number: 3", "[a](LIT-002.md#on-lit-001) [LIT-002](LIT-002-twin.md)")
    folder.document("LIT-tmpab12c")
    folder.write("notes/page.md", "[a](../record/LIT-002.md#on-lit-001) LIT-001")
    folder.run("review")
    whole = Folder(shutil.copytree(folder.root, tmp_path / "whole"))
    moved(whole, old, new)
    steps = sum(contents(folder).get(path) != content for path, content in contents(whole).items()) + 1
    assert steps > 2

    for failing in range(steps):
        broken = Folder(shutil.copytree(folder.root, tmp_path / str(failing)))
        broken.open()  # which removes the copied index, so that only the move's own steps are counted
        left = iter(range(failing))

        def until_failure(step, left=left):
            def run(path, *target):
                if (target or path.suffix != ".tmp") and next(left, None) is None:
                    raise OSError(5, "Input/output error")
                return step(path, *target)

            return run

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", until_failure(Path.replace))
            patch.setattr(Path, "unlink", until_failure(Path.unlink))
            assert ("run it again" if failing else "Nothing was changed") in broken.run("mv", old, new).stderr
        assert "broken-link" not in [rule for rule, *_ in broken.findings()]
        moved(broken, old, new)
        assert contents(broken) == contents(whole)


def test_a_move_that_is_killed_within_a_write_leaves_nothing_behind_once_finished(cited):
    cited.write("record/.LIT-200.md.mine.tmp", "")
    dying = "import os; os.fsync = lambda _: os._exit(9); from kbtool.cli import main; main()"
    assert (
        subprocess.run([sys.executable, "-c", dying, "-C", cited.root, "mv", "LIT-100", "LIT-200"]).returncode
        == 9
    )
    moved(cited, "LIT-100", "LIT-200")
    assert sorted(contents(cited)) == [
        "record/.LIT-200.md.mine.tmp",
        "record/LIT-1001.md",
        "record/LIT-200.md",
    ]


def test_an_edit_made_after_an_interruption_is_not_lost(cited):
    original = (cited.root / "record/LIT-100.md").read_text()
    moved(cited, "LIT-100", "LIT-1002")
    cited.write("record/LIT-100.md", original + "Written since.")
    assert "unfinished move" in refused(cited, "LIT-100", "LIT")


def test_a_file_that_is_gone_is_not_taken_for_another_with_its_code(folder):
    folder.document("LIT-002")
    assert "There is no record/LIT-002-other.md" in refused(folder, "record/LIT-002-other.md", "LIT")


def test_a_page_may_have_a_name_that_looks_like_a_code(folder):
    folder.document("LIT-002", "formerly: LIT-001")
    folder.write("notes/LIT-001-thoughts.md", "")
    moved(folder, "notes/LIT-001-thoughts.md", "week-2.md")
    assert "notes/week-2.md" in contents(folder)


def test_repeating_a_finished_move_changes_nothing(cited):
    moved(cited, "LIT-100", "LIT-200")
    before = contents(cited)
    assert "Nothing to do" in moved(cited, "LIT-100", "LIT-200")
    assert contents(cited) == before


CHECK = """tests: [CLAIM-001, NOTE-001#C1]
scope: exact
script: measure.py  # kept
inputs: ['data/*.txt', ../shared.txt]
expect: [size > 0]"""


def test_runs_still_count_after_a_check_and_its_claims_are_renumbered_and_moved(folder):
    folder.note("NOTE-001", "C1 | As [LIT-001](LIT-001.md) has it | strong | x")
    folder.document("CLAIM-001", title="Beyond LIT-001")
    folder.document("checks/CHECK-001", CHECK)
    folder.write(
        "record/checks/measure.py", "import helper\ndef run(trial):\n    return {'size': helper.SIZE}"
    )
    for path, content in (("checks/helper.py", "SIZE = 1"), ("checks/data/a.txt", "a"), ("shared.txt", "b")):
        folder.write(f"record/{path}", content)
    assert folder.run("run").exit_code == 0
    moves = [
        "CHECK-1 CHECK-5",
        "CHECK-5 record/old/checks/",
        "CLAIM-1 record/old/CLAIM-004.md",
        "NOTE-1 NOTE-3",
    ]
    for move in (*moves, "LIT-1 record/old/LIT-002.md", "CHECK-5 record/checks/"):
        moved(folder, *move.split())
        assert [claim["evidence"] for claim in folder.json("claims")] == ["pass", "pass"], move
        assert folder.findings() == []
    assert CHECK.partition("\n")[2] in (folder.root / "record/checks/CHECK-005.md").read_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[./fit.sh, --config=fit.toml, data]", "[../fit.sh, --config=../fit.toml, data]"),
        ("sh fit.sh fit.toml fit.toml data/", "sh ../fit.sh ../fit.toml ../fit.toml ../data/"),
        ("[sh, -c, 'cat fit.toml | sh fit.sh']", "[sh, -c, 'cat ../fit.toml | sh ../fit.sh']"),
    ],
)
def test_a_moved_checks_command_names_the_same_files_and_its_runs_count(folder, before, after):
    folder.document("CLAIM-001")
    folder.document("CHECK-001", f"tests: CLAIM-001\nscope: exact\ncommand: {before}\nexpect: [x > 0]")
    for path in ("fit.toml", "data/a.txt"):
        folder.write(f"record/{path}", "")
    folder.write("record/fit.sh", """#!/bin/sh\necho '{"x": 1}' > "$KBTOOL_OUT/metrics.json"\n""").chmod(
        0o755
    )
    folder.run("run")
    moved(folder, "CHECK-1", "record/old/")
    assert folder.json("checks")[0]["state"] == "pass"
    assert folder.json("run")[0]["verdict"] == "pass"
    assert f"command: {after}\n" in (folder.root / "record/old/CHECK-001.md").read_text()


def test_a_check_stays_where_its_paths_could_not_be_written_from_elsewhere(folder):
    folder.document(
        "my checks/CHECK-001", "tests: CLAIM-001\nscope: exact\ncommand: sh fit.sh\nexpect: [x > 0]"
    )
    folder.write("record/my checks/fit.sh", "")
    assert "would not name the same script" in refused(folder, "CHECK-1", "record/")


def test_every_document_of_a_real_record_is_renumbered_and_it_lints_as_before(samples, tmp_path):
    real = Folder(shutil.copytree(samples / "sample", tmp_path / "sample"))

    def summary():
        claims = sorted((claim["strength"], claim["standing"]) for claim in real.json("claims"))
        return claims, json.loads(real.run("lint", "--summary", "--json").stdout)

    before = summary()
    for number, document in enumerate(real.json("list"), 9000):
        moved(real, document["code"], f"{document['kind']}-{number}")
    assert summary() == before
