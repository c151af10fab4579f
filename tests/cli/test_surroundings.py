import os
import shlex
import subprocess
import sys

import pytest

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_an_ascii_locale_reads_names_and_arguments_as_utf_8(folder):
    def run(*arguments):
        command = [sys.executable, "-m", "kbtool", "-C", folder.root, *arguments]
        return subprocess.check_output(command, env=os.environ | ASCII, encoding="utf-8")

    folder.write("notes/größe.md", "[me](größe.md)")
    run("new", "CLAIM", "Überall")
    assert run("lint", "--json").split() == ["[]"]
    assert "Überall" in run("search", "Überall")


def test_a_title_that_is_not_utf_8_is_refused(folder):
    assert "is not UTF-8" in folder.run("new", "CLAIM", "\udcdcberall").stderr
    assert folder.open().documents() == []


@pytest.mark.parametrize(
    ("loop", "command"),
    [
        ("loop", "lint loop"),
        ("loop", "site loop"),
        ("loop", "init loop"),
        ("loop.db", "export loop.db"),
        ("loop.svg", "graph -o loop.svg"),
        ("record/theory.d", "new THEORY x"),
        ("record/reviews.json", "review"),
    ],
)
def test_a_symlink_loop_gets_an_answer_or_one_message(folder, monkeypatch, loop, command):
    folder.note("NOTE-001")
    monkeypatch.chdir(folder.root)
    (folder.root / loop).symlink_to(folder.root / loop)
    done = folder.run(*command.split())
    assert done.exit_code == 0 or (done.exit_code == 2 and done.stderr.count("error: ") == 1)


def test_a_cache_whose_making_was_cut_short_comes_to_ignore_itself(folder):
    ignore = folder.write(".kbtool/.gitignore", "")
    folder.open()
    assert ignore.read_text() == "*\n"


def test_a_link_under_another_name_of_a_document_cites_it_and_follows_it(folder):
    folder.document("CLAIM-001")
    page = folder.write("notes/a.md", "[x](shelf/CLAIM-001.md) [y](../record/CLAIM&#45;001.md)")
    (folder.root / "notes/shelf").symlink_to("../record")
    assert [link.id for link in folder.open().show("CLAIM-1").backlinks] == ["notes/a.md"] * 2
    folder.run("mv", "CLAIM-1", "CLAIM-7")
    assert page.read_text().startswith("[x](../record/CLAIM-007.md)")
    assert folder.findings() == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("why CLA", ["CLAIM-001"]),
        ("path LIT-001 L", ["LIT-001"]),
        ("claims --strength m", ["moderate", "mixed"]),
        ("checks --state v", ["vacuous"]),
        ("lint --explain old", ["old-code"]),
    ],
)
def test_the_tab_key_offers_codes_rules_and_words(folder, typed, offered):
    folder.document("CLAIM-001")
    folder.document("LIT-001")
    words = ["kbtool", "-C", str(folder.root), *typed.split()]
    asked = {"COMP_WORDS": shlex.join(words), "COMP_CWORD": str(len(words) - 1)}
    environment = os.environ | asked | {"_KBTOOL_COMPLETE": "complete_bash"}
    said = subprocess.check_output([sys.executable, "-m", "kbtool"], env=environment, text=True)
    assert said.split() == offered
