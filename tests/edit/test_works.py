from pathlib import Path

import pytest

from kbtool.edit.works import plan_import
from tests.edit.files import contents

REFS = Path(__file__).with_name("refs.bib")


def imported(folder, text, *arguments):
    return folder.run("new", "LIT", "--from", folder.write("refs.bib", text), *arguments)


def works(folder):
    snapshot = folder.open().knowledge.snapshot
    fields = [snapshot.front_matter(path)[0] for path in snapshot.sources]
    return [{name: value for name, value in each.items() if name != "status"} for each in fields]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_exports_are_read_with_their_accents_maths_dates_and_identifiers(folder, saved):
    result = imported(folder, saved(REFS.read_text(encoding="utf-8")))
    assert works(folder) == [
        {
            "title": r"Guidance without a Classifier: <5% of the $\epsilon$ Budget",
            "authors": ["Zoë Müller", "Jan van der Berg"],
            "published": "2022-07",
            "arxiv": "2201.00010",
            "url": "http://arxiv.org/abs/2201.00010",
            "keywords": ["Computer Science - Machine Learning", "guidance"],
        },
        {
            "title": r"Schrödinger Bridges in $\mathbb{R}^{n}$: A Short Tour—with code",
            "authors": ["Anna van den Berg", "François Łukasz et al."],
            "published": "2021-06-01",
            "arxiv": "2105.00020",
        },
        {
            "title": "Noise & Signal at 50% of DNA",
            "authors": ["Toy Research and Development Group", "Richard Roe Jr."],
            "published": "2015-09",
            "journal": "Journal of Toy Models B",
            "doi": "10.1000/toy_2015.ABC",
            "keywords": ["a"],
        },
        {"title": "Old Études", "authors": ["José García"], "published": "1999", "arxiv": "hep-th/9901001"},
    ]
    assert result.stderr.splitlines() == [
        "Skipped zotero_2022: LIT-001 has the same title.",
        "Skipped dblp: LIT-002 has the same arXiv id.",
        "Skipped untitled: it has no title.",
        "Added 4 works.",
    ]
    assert folder.findings() == []
    assert (
        r"We keep 95% of x\[i]\(j) & of $D[c](x)$. Two lines."
        in Path(result.stdout.split("\n")[0]).read_text()
    )


@pytest.mark.parametrize(
    ("written", "title"),
    [
        (r"See \href{https://example.org}{the site}", "See the site"),
        (r"At \url{https://example.org/~me/a%20b_c}", "At https://example.org/~me/a%20b_c"),
        (r"\method: a {\it new} \textmd{way}", r"\method: a new way"),
        (r"{\noopsort{1973a}}On \(x^2\)", "On $x^2$"),
        (r"Cut short at \sqrt", r"Cut short at \sqrt"),
        (r"Q&amp;A on <i>Drosophila</i> \&amp; CO<sub>2</sub>", "Q&A on Drosophila & CO2"),
        ("Only 5\n% of them", "Only 5 % of them"),
        ("Why?}, subtitle={A study", "Why? A study"),
    ],
)
def test_no_word_of_a_title_is_lost(folder, written, title):
    imported(folder, f"@misc{{key, title={{{written}}}}}")
    assert works(folder) == [{"title": title}]


@pytest.mark.parametrize(
    ("written", "authors"),
    [
        ("Ann Roe, Bob Doe, Cy Poe", ["Ann Roe, Bob Doe, Cy Poe"]),
        ("Roe, III, Ann", ["Ann Roe III"]),
        ("{} and Roe, Ann", ["Ann Roe"]),
    ],
)
def test_names_are_not_shuffled_or_invented(folder, written, authors):
    imported(folder, f"@misc{{key, title={{A}}, author={{{written}}}}}")
    assert works(folder)[0]["authors"] == authors


def test_comments_and_remarks_hold_no_entries_and_hide_none(folder):
    text = """Kept by nobody@example.org
        @Comment{ @misc{gone, title={Gone}} }
        @misc{a, % the first
          title={A}, % year=1999,
        }@misc{b, title={B}} % as in @misc{c, title={C}}"""
    imported(folder, text)
    assert works(folder) == [{"title": "A"}, {"title": "B"}]


def test_an_entry_inherits_the_book_and_any_date_that_it_lacks(folder):
    text = """@inproceedings{a, title={A}, crossref={TOYS}}
        @inproceedings{b, title={B}, crossref={toys}, year=2012}
        @proceedings{toys, title={Toys}, date={2011-05}}"""
    imported(folder, text)
    assert works(folder)[:2] == [
        {"title": "A", "published": "2011-05", "booktitle": "Toys"},
        {"title": "B", "published": "2012", "booktitle": "Toys"},
    ]


def test_an_import_reports_its_progress_entry_by_entry(folder):
    reports = []
    plan_import(folder.open().knowledge, "LIT", REFS, [], lambda *report: reports.append(report))
    assert reports == [(done, 7) for done in range(7)]


def test_importing_again_or_importing_the_records_own_export_adds_nothing(folder):
    folder.run("new", "LIT", "--from", REFS)
    folder.run("export", folder.root / "own.bib")
    before = contents(folder)
    for file in (REFS, folder.root / "own.bib"):
        assert "Added 0 works." in folder.run("new", "LIT", "--from", file).stderr
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("held", "entry", "is_new"),
    [
        ("arxiv: 2201.00010v2", "title={B}, doi={10.48550/ARXIV.2201.00010}", False),
        ("url: https://arxiv.org/pdf/2201.00010.pdf", "title={B}, eprint={arXiv:2201.00010}", False),
        ("doi: 10.1000/ABC", "title={B}, url={https://dx.doi.org/10.1000%2Fabc}", False),
        ("arxiv: 2201.00010", "title={{I}ntroduction.}, doi={10.1000/abc}", False),
        ("doi: 10.1000/abc", "title={Introduction}, doi={10.1000/abd}", True),
        ("authors: [Ann Roe]", "title={Introduction}, author={Doe, Ann}", True),
        ("published: 1990", "title={Introduction}, year=2020", True),
        ("arxiv: 2201.0001", "title={B}, eprint={2201.00010}", True),
        ("", "title={Introduction\\#}", True),
    ],
)
def test_a_work_is_held_if_an_identifier_agrees_or_only_the_title_speaks(folder, held, entry, is_new):
    folder.document("LIT-001", held, title="Introduction")
    imported(folder, f"@misc{{key, {entry}}}")
    assert len(works(folder)) == 1 + is_new


def test_settings_go_to_every_work_and_an_alias_gets_its_surname(folder):
    folder.write("kbtool.yaml", "schemes:\n  LIT: {dir: record, alias: 'LIT-{first_author}-{number}'}")
    folder.run("new", "LIT", "--from", REFS, "--set", "tags=zotero", "--set", "status=Unread")
    assert len(folder.json("list", "--tag", "zotero", "--status", "Unread")) == 4
    assert folder.open().show("LIT-Berg-2").id == "LIT-002"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            "@misc{a, title={A}}\n\n@misc{b,\n title={B}\n year=2020}",
            "refs.bib:3: the entry that starts here",
        ),
        ("@misc{a, title={A}\n@misc{b, title={B}}", "refs.bib:1:"),
        ("@misc{a,\n title={M\udcfcller}}", "refs.bib:2: not UTF-8"),
        ("TY  - JOUR\nTI  - A", "holds no BibTeX entries"),
    ],
)
def test_a_file_that_cannot_be_read_whole_imports_nothing(folder, text, reason):
    result = imported(folder, text)
    assert (result.exit_code, works(folder)) == (2, [])
    assert reason in result.stderr


def test_a_doi_that_is_none_is_named(folder):
    file = folder.write("refs.bib", "@article{key, title={Depth}, doi={10.1/x}}")
    assert "`10.1/x`, is no DOI" in folder.run("new", "LIT", "--from", file).stderr
