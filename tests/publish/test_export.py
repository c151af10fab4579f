import csv
import errno
import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
import sqlite_utils
from pybtex.database import parse_file

import kbtool
from kbtool.publish.tables import TABLES


def exported(folder, file):
    result = folder.run("export", file)
    assert result.exit_code == 0, result.stderr
    return file


def test_the_database_has_sound_keys_and_full_text_search(argued, tmp_path):
    with closing(sqlite3.connect(exported(argued, tmp_path / "record.db"))) as connection:
        database = sqlite_utils.Database(connection)
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        assert database["claims"].pks == ["id"]
        assert [key.other_table for key in database["claims"].foreign_keys] == ["documents"]
        assert [row["id"] for row in database["claims"].search("curl")] == ["NOTE-001#C1"]
        assert [row["path"] for row in database["texts"].search("plan")] == ["notes/plan.md"]


def test_sql_and_both_exports_have_the_same_tables(argued, tmp_path):
    as_json = json.loads(exported(argued, tmp_path / "record.json").read_bytes())
    with closing(sqlite3.connect(exported(argued, tmp_path / "record.db"))) as connection:
        for table in TABLES:
            query = f"SELECT * FROM {table.name}"
            rows = argued.open().sql(query)
            assert connection.execute(query).fetchall() == [tuple(row.values()) for row in rows] != []
            assert [list(row) for row in as_json[table.name]] == [rows.columns] * len(rows)
    assert as_json["claims"] == argued.json("claims")


def test_a_record_with_faults_is_exported_all_the_same(folder, tmp_path):
    folder.note("NOTE-001", "C1 | one | weak | x", "C1 | two | weak | x", body="See LIT-404.")
    folder.document("NOTE-001-again", "paper: LIT-009", "LIT-001")
    folder.write("record/LIT-002.md", b"\xff\xfe")
    folder.write("record/LIT-003.md", "---\ntitle: [\n---\n")
    folder.document("CHECK-001", "tests: CLAIM-404")
    with closing(sqlite3.connect(exported(folder, tmp_path / "record.db"))) as connection:
        assert connection.execute("SELECT id, text FROM claims").fetchall() == [("NOTE-001#C1", "one")]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
    assert len(parse_file(exported(folder, tmp_path / "works.bib")).entries) == 3


def test_a_csv_cell_that_looks_like_a_formula_stays_text(argued, tmp_path):
    with exported(argued, tmp_path / "claims.CSV").open(newline="", encoding="utf-8") as stream:
        rows = {row["id"]: row for row in csv.DictReader(stream)}
    assert (rows["NOTE-001#C2"]["text"], rows["NOTE-001#C2"]["support"]) == ("'=1+1", "'@here")
    assert list(rows) == [claim["id"] for claim in argued.json("claims")]


def work(folder, tmp_path):
    return parse_file(exported(folder, tmp_path / "works.bib"), encoding="utf-8").entries["LIT-001"]


def test_bibtex_holds_the_works_with_their_identifiers(folder, tmp_path):
    front = "arxiv: 2207.12590v2\ndoi: 10.1000/a_b\npublished: 2022-07-26\njournal: Q & A\nurl: https://example.org/{a}"
    folder.document("LIT-001", front, title="On GANs")
    folder.note("NOTE-001")
    entry = work(folder, tmp_path)
    assert entry.type == "article"
    assert dict(entry.fields) == {
        "title": "{On GANs}",
        "journal": "Q \\& A",
        "year": "2022",
        "month": "July",
        "doi": "10.1000/a_b",
        "eprint": "2207.12590",
        "archiveprefix": "arXiv",
        "url": "https://example.org/%7Ba%7D",
    }
    assert "NOTE" not in (tmp_path / "works.bib").read_text()


@pytest.mark.parametrize(
    ("front", "surnames"),
    [
        ("authors: [Ann Ho, 'Müller, Bo']", ["Ho", "Müller"]),
        ("authors: Ann Ho, Bo Li, and Cy Wu", ["Ho", "Li", "Wu"]),
        ("authors: Ho, Ann and Li, Bo", ["Ho", "Li"]),
        ("authors: Ann Ho et al.", ["Ho", "others"]),
        ("authors: [Food and Drug Office, 'a, b, c, d']", ["{Food and Drug Office}", "{a, b, c, d}"]),
        ("first_author: Ho", ["Ho"]),
        ("authors: Ho, J., Salimans, T.", ["Ho", "Salimans"]),
        ("authors: Ho, J.-P., van Li, T. K., et al.", ["Ho", "Li", "others"]),
        ("authors: [Jonathan Ho, et al.]", ["Ho", "others"]),
        ("authors: [{name: Ann Lee}, {family: Li, given: Bo}]", ["Lee", "Li"]),
    ],
)
def test_authors_are_read_as_people_write_them(folder, tmp_path, front, surnames):
    folder.document("LIT-001", front)
    assert [" ".join(person.last_names) for person in work(folder, tmp_path).persons["author"]] == surnames


def test_no_title_breaks_bibtex_or_runs_in_latex(folder, awkward_title, tmp_path):
    title = work(folder, tmp_path).fields["title"][1:-1]
    assert "\\input" not in title
    names = {
        "braceleft": "{",
        "braceright": "}",
        "asciitilde": "~",
        "asciicircum": "^",
        "less": "<",
        "greater": ">",
    }
    for name, character in (names | {"bar": "|"}).items():
        title = title.replace(f"{{\\text{name}}}", character)
    for character in "#$%&_":
        title = title.replace(f"\\{character}", character)
    assert title.replace("{\\textbackslash}", "\\") == awkward_title


@pytest.mark.parametrize(
    ("title", "kept"), [(r"The $\alpha_{1}$ rule", True), (r"The $\input{x}$ rule", False), ("$}{$", False)]
)
def test_plain_maths_in_a_title_stays_maths(folder, tmp_path, title, kept):
    folder.document("LIT-001", title=title)
    assert (work(folder, tmp_path).fields["title"] == f"{{{title}}}") is kept


@pytest.mark.parametrize(
    "name", ["record/reviews.json", "record/new.json", "notes/new.json", "data/input.csv", "linked.json"]
)
def test_the_record_s_own_files_are_never_replaced(folder, name):
    folder.document(
        "CHECK-001", "tests: CLAIM-001\nscope: exact\nscript: a.py\nexpect: [a > 0]\ninputs: [../data/*.csv]"
    )
    own = [folder.write(path, "{}") for path in ("record/reviews.json", "data/input.csv", "README.md")]
    (folder.root / "linked.json").symlink_to("README.md")
    result = folder.run("export", folder.root / name)
    assert result.exit_code == 2
    assert "part of the record" in result.stderr
    assert [file.read_text() for file in own] == ["{}"] * 3


def test_an_earlier_export_is_replaced_whole_or_not_at_all(folder, monkeypatch):
    folder.document("LIT-001")
    file = exported(folder, folder.write("works.bib", "old"))
    written = file.read_text()
    assert "LIT-001" in written

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder.document("LIT-002")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in folder.run("export", file).stderr
    assert file.read_text() == written
    assert not list(folder.root.glob("*.tmp"))


def test_a_database_with_a_journal_beside_it_is_left_alone(folder):
    folder.write("open.db-wal", "pages")
    assert "in use" in folder.run("export", folder.write("open.db", "")).stderr


def test_an_unknown_extension_is_refused_with_the_known_ones(folder):
    result = folder.run("export", folder.root / "record.xlsx")
    assert (result.exit_code, ".bib" in result.stderr) == (2, True)


def test_the_works_of_the_real_sample_are_read_back(samples, tmp_path):
    record = kbtool.open_record(shutil.copytree(samples / "sample", tmp_path / "sample"))
    record.export(tmp_path / "works.bib")
    entries = parse_file(tmp_path / "works.bib", encoding="utf-8").entries
    assert list(entries) == [listed.code for listed in record.documents(kind="LIT")]
    assert entries["LIT-839"].fields["eprint"] == "2207.12598"


@pytest.mark.parametrize(
    ("written", "doi"),
    [
        ("10.48550/arXiv.2207.12590", "10.48550/arXiv.2207.12590"),
        ("https://doi.org/10.1000/A%3Cb", "10.1000/A<b"),
        ("10.1/short", "10.1/short"),
    ],
)
def test_a_doi_is_exported_as_written(folder, tmp_path, written, doi):
    folder.document("LIT-001", f"doi: {written}")
    assert work(folder, tmp_path).fields["doi"] == doi
