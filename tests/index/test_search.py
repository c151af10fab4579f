import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbtool
from kbtool.cli.terminal import Screen
from kbtool.index import search as text_index
from kbtool.index.folding import fold, unfold_offsets
from tests.support import Folder


def fill(folder):
    folder.document("LIT-001", "tags: [guidance]", "Two scores are mixed.", title="Classifier-free guidance")
    folder.document(
        "LIT-002",
        "summary: Samplers compared.",
        "Free of any classifier, see [the paper](LIT-001.md), and LIT-001 again, and LIT-1.",
        status="Rejected",
    )
    folder.note(
        "NOTE-001",
        "C1 | The guided field has curl, as p(z|c) shows | strong | §3",
        "C2 | The curl is small | weak | §4",
        body="Guidance <!-- hidden remark --> trades variety for **fidelity**.",
    )
    folder.write("notes/plan.md", "# Plan\n\nMeasure the curl.\n")
    return folder


@pytest.fixture
def record(folder):
    return fill(folder)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    return fill(Folder(tmp_path_factory.mktemp("record"))).open()


def codes(folder, text, **filters):
    return [hit.code for hit in folder.open().search(text, **filters)]


def highlighted(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


def test_a_match_in_the_title_ranks_above_one_in_the_body(record):
    assert codes(record, "classifier") == ["LIT-001", "LIT-002"]


def test_every_word_must_occur_and_a_phrase_in_order(record):
    assert codes(record, "free classifier") == ["LIT-001", "LIT-002"]
    assert codes(record, "classifier samplers") == ["LIT-002"]
    for phrase in ('"classifier free"', "“classifier free”", "classifier-free"):
        assert codes(record, phrase) == ["LIT-001"]


def test_words_that_stand_together_rank_higher(folder):
    folder.document("LIT-001", body="noise one level two")
    folder.document("LIT-002", body="one noise level two")
    assert codes(folder, "noise level") == ["LIT-002", "LIT-001"]


def test_english_endings_do_not_matter(record):
    assert highlighted(record.open().search("mixing score")[0]) == ["scores", "mixed"]


@pytest.mark.parametrize("typed", ["lit-1", "LIT-001", " Lit-0001 "])
def test_a_code_finds_its_document_before_those_that_cite_it(record, typed):
    assert codes(record, typed) == ["LIT-001", "LIT-002"]


@pytest.mark.parametrize("typed", ["note-1#c2", "NOTE-001 C2"])
def test_a_row_is_found_by_its_id(record, typed):
    hit = record.open().search(typed)[0]
    assert (hit.claims, hit.snippet, hit.line) == (["NOTE-001#C2"], "The curl is small", 9)


def test_a_hit_gives_its_place_its_claims_and_a_highlighted_snippet(record):
    (hit,) = record.json("search", "p(z")
    assert hit == {
        "code": "NOTE-001",
        "kind": "NOTE",
        "title": "About NOTE-001",
        "status": "Read",
        "path": "record/NOTE-001.md",
        "line": 8,
        "snippet": "The guided field has curl, as p(z|c) shows",
        "highlights": [[30, 33]],
        "claims": ["NOTE-001#C1"],
    }


def test_a_snippet_is_cut_around_the_match_and_has_its_line(folder):
    folder.document("LIT-001", body="filler " * 90 + "\n\n" + "more " * 90 + "needle " + "tail " * 90)
    (hit,) = folder.open().search("needle")
    assert (hit.snippet[:5], hit.snippet[-5:], hit.line) == ("…more", "tail…", 7)
    assert highlighted(hit) == ["needle"]
    assert len(hit.snippet) < 200


def test_comments_and_link_targets_are_not_text(record):
    assert codes(record, "hidden") == codes(record, "md") == []
    assert "trades variety for fidelity." in record.open().search("fidelity")[0].snippet


def test_pages_are_searched_and_filters_narrow_the_hits(record):
    assert sorted(codes(record, "curl")) == ["NOTE-001", "notes/plan.md"]
    assert codes(record, "curl", kind="page") == ["notes/plan.md"]
    assert codes(record, "curl", kind="note") == codes(record, "curl", tag="guidance") == ["NOTE-001"]
    assert codes(record, "classifier", status="rejected") == ["LIT-002"]
    assert codes(record, "LIT-1", status="rejected") == ["LIT-002"]
    assert record.run("search", "curl", "--kind", "NOET").exit_code == 2


def test_a_filter_on_strength_searches_only_the_claims_that_pass_it(record):
    assert [hit["claims"] for hit in record.json("search", "curl", "--strength", "weak")] == [["NOTE-001#C2"]]
    assert codes(record, "small", strength="strong") == []


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Fréchet", "frechet"),
        ("Frechet", "FRÉCHET"),
        ("Frechet", "Fre\u0301chet"),
        ("Łukasz", "lukasz"),
        ("Sørensen", "sorensen"),
        ("Gauß", "gauss"),
        ("ﬁeld", "field"),
        ("διάχυση", "ΔΙΑΧΥΣΗ"),
        ("Ёлка", "елка"),
    ],
)
def test_accents_do_not_matter_and_the_snippet_keeps_them(folder, written, typed):
    folder.document("LIT-001", body=f"Größe æ 模型 {written} éé")
    assert highlighted(folder.open().search(typed)[0]) == [written]


def test_a_word_is_found_in_a_script_without_spaces(folder):
    folder.document("LIT-001", body="无分类器引导是扩散模型的方法")
    assert highlighted(folder.open().search("扩散模型")[0]) == ["扩散模型"]
    assert codes(folder, "模扩") == []


@given(
    st.text("aßæé\u0301ﬁ 模", max_size=8),
    st.text("aßæéﬁ", min_size=1, max_size=4),
    st.text("aß模", max_size=3),
)
def test_offsets_into_folded_text_lead_back_to_the_same_word(before, word, after):
    text, start = f"{before} {word} {after}", len(fold(before)) + 1
    low, high = unfold_offsets(text, [start, start + len(fold(word))])
    assert text[low:high] == word


SYNTAX = [
    '"',
    "*",
    "(",
    ")",
    "^",
    ":",
    "-",
    "+",
    "{",
    "}",
    "\0",
    "\ud800",
    " ",
    "NEAR",
    "NOT",
    "OR",
    "body",
    "curl",
]


@given(st.text(max_size=12) | st.lists(st.sampled_from(SYNTAX), max_size=8).map("".join))
def test_whatever_is_typed_is_text(opened, typed):
    assert all(hit.path in opened.knowledge.snapshot.sources for hit in opened.search(typed))


def test_operators_are_words(record):
    assert (
        codes(record, "curl OR classifier")
        == codes(record, "title:classifier")
        == codes(record, "cur*")
        == []
    )


def test_thousands_of_words_are_answered(record):
    assert codes(record, " ".join(f"w{number}" for number in range(3000))) == []


@pytest.mark.parametrize("unit", ["[", "[a](", "*a ", "<!--", "<a ", "|", "curl "])
def test_a_huge_line_of_one_mark_is_indexed(folder, unit):
    folder.write("notes/huge.md", "```\n" + unit * 100_000 + " curl")
    assert codes(folder, "curl") == ["notes/huge.md"]


def test_the_limit_is_told_and_can_be_lifted(folder):
    for number in range(1, 26):
        folder.document(f"LIT-{number:03}", body="common")
    result = folder.run("search", "common")
    assert result.stdout.count("«common»") == 20
    assert "best 20 of 25" in result.stderr
    assert len(folder.json("search", "common", "--limit", "0")) == 25


def test_a_terminal_gets_colour_for_matches_and_no_escape_from_the_record(folder, monkeypatch):
    folder.document("LIT-001", body="one \x1b[2J needle " + "word " * 9 + "needle")
    monkeypatch.setattr(Screen, "__init__", lambda screen: vars(screen).update(coloured=True, width=30))
    shown = folder.run("search", "needle").stdout
    assert shown.count("\x1b[1;33mneedle\x1b[0m") == 2
    assert "\x1b[2J" not in shown


def test_only_search_builds_the_text_index(record):
    record.run("lint")
    assert not (record.root / ".kbtool" / "search.db").exists()


def test_a_refreshed_index_answers_as_a_fresh_one_and_reads_only_what_changed(record, monkeypatch):
    record.open().search("curl")
    record.document("LIT-002", body="Now about curl.")
    record.document("LIT-003", body="Now about curl.")
    (record.root / "notes" / "plan.md").unlink()
    read, passages_of = [], text_index.passages_of
    monkeypatch.setattr(
        text_index, "passages_of", lambda *given: read.append(given[1]) or passages_of(*given)
    )
    refreshed = record.open().search("curl")
    assert sorted(read) == ["record/LIT-002.md", "record/LIT-003.md"]
    (record.root / ".kbtool" / "search.db").unlink()
    assert refreshed == record.open().search("curl")
    assert [hit.code for hit in refreshed] == ["NOTE-001", "LIT-002", "LIT-003"]


def test_a_file_edited_while_it_is_indexed_is_read_again(record):
    opened = record.open()
    file = record.root / "notes" / "plan.md"
    before = file.read_text()
    file.write_text("Something else.")
    opened.search("curl")
    file.write_text(before)
    assert "notes/plan.md" in codes(record, "curl")


def test_a_note_that_gains_rows_after_the_record_was_opened_is_still_searched(record):
    opened = record.open()
    record.note("NOTE-001", *(f"C{number} | curl | weak | x" for number in range(1, 6)))
    assert "NOTE-001" in [hit.code for hit in opened.search("curl")]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-100],
        lambda data: b"rubbish!" * 512,
        lambda data: b"",
    ],
)
def test_a_damaged_index_is_made_anew(record, damage):
    expected = record.open().search("curl")
    cache = record.root / ".kbtool" / "search.db"
    whole = cache.read_bytes()
    cache.write_bytes(damage(whole))
    assert record.open().search("curl") == expected
    assert cache.stat().st_size == len(whole)


def test_a_read_only_record_is_searched_in_memory(record):
    record.root.chmod(0o555)
    try:
        assert codes(record, "fidelity") == ["NOTE-001"]
        assert not (record.root / ".kbtool").exists()
    finally:
        record.root.chmod(0o755)


def test_a_full_disk_changes_no_answer(record, monkeypatch):
    connect = sqlite3.connect

    def cramped(place, *arguments, **settings):
        database = connect(place, *arguments, **settings)
        if place != ":memory:":
            database.execute("PRAGMA max_page_count = 3")
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    assert codes(record, "fidelity") == ["NOTE-001"]


def test_a_kill_during_indexing_leaves_an_index_that_recovers(record):
    killed = (
        "import kbtool, os, sys; kbtool.open_record(sys.argv[1]).search('x', progress=lambda *_: os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", killed, record.root], check=False).returncode == 9
    assert codes(record, "fidelity") == ["NOTE-001"]


def test_eight_searches_at_once_each_answer_for_their_own_snapshot(record):
    opened = [record.open()]
    record.write("notes/more.md", "fidelity")
    opened.append(record.open())
    with ThreadPoolExecutor(8) as pool:
        totals = list(pool.map(lambda turn: opened[turn % 2].search("fidelity").total, range(16)))
    assert totals == [1, 2] * 8


def test_the_real_sample_is_searched(samples, tmp_path):
    root = shutil.copytree(samples / "sample", tmp_path / "sample")
    hits = kbtool.open_record(root).search("classifier-free")
    assert {"LIT-839", "NOTE-603"} <= {hit.code for hit in hits[:4]}
    assert all(highlighted(hit) for hit in hits)


def test_words_between_angle_brackets_are_found(folder):
    folder.document("LIT-001", body='Also p<a and giraffe b>q. <span title="zebra">Said</span>.')
    assert (codes(folder, "giraffe"), codes(folder, "zebra")) == (["LIT-001"], [])


@pytest.mark.parametrize("symbol", ["🤖", "₿", "—"])
def test_a_symbol_is_no_part_of_the_word_beside_it(folder, symbol):
    folder.document("LIT-001", body=f"{symbol}robot{symbol}s")
    assert [highlighted(hit) for hit in folder.open().search("robot")] == [["robot"]]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM passages_content",
        "UPDATE passages_content SET c4 = 7",
        'UPDATE passages_content SET c5 = \'{"other": ""}\'',
    ],
)
def test_an_index_whose_damage_sqlite_does_not_notice_is_made_anew(record, statement):
    expected = record.open().search("curl")
    with closing(sqlite3.connect(record.root / ".kbtool" / "search.db")) as database, database:
        database.execute(statement)
    assert record.open().search("curl") == expected


def test_without_fts5_search_says_so_and_plain_sql_still_answers(record, monkeypatch, tmp_path):
    connect = sqlite3.connect

    def lacking(*arguments, **settings):
        database = connect(*arguments, **settings)
        database.set_authorizer(lambda action, *_: int(action == sqlite3.SQLITE_CREATE_VTABLE))
        return database

    monkeypatch.setattr(sqlite3, "connect", lacking)
    for command in (["search", "curl"], ["sql", "SELECT * FROM claims_fts"], ["export", tmp_path / "a.db"]):
        result = record.run(*command)
        assert (result.exit_code, "without FTS5" in result.stderr) == (2, True)
    assert record.json("sql", "SELECT count(*) AS n FROM claims") == [{"n": 2}]
