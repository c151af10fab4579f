import pytest

from tests.publish.site.pages import PLAIN_SVG, Built
from tests.support import TABLE_HEAD


@pytest.fixture
def page_of(folder):
    """The page of THEORY-001 with this body, in a record that has LIT-001 and NOTE-001#C1."""

    def build(body, front=""):
        folder.note("NOTE-001", "C1 | A row | strong | Table 1", body="## The `w_max` cap")
        folder.document("THEORY-001", f"source: [LIT-001]\n{front}", body)
        site = Built(folder)
        assert site.dead_links() == []
        return site["THEORY-001"]

    return build


@pytest.mark.parametrize(
    ("written", "words", "address"),
    [
        ("See LIT-1.", "LIT-1", "LIT-001.html"),
        ("**LIT-1**, then", "LIT-1", "LIT-001.html"),
        ("`LIT-1`", "LIT-1", "LIT-001.html"),
        ("[[lit-1]]", "lit-1", "LIT-001.html"),
        ("[[LIT-1|the paper]]", "the paper", "LIT-001.html"),
        ("NOTE-1's C1 holds", "NOTE-1's C1", "NOTE-001.html#C1"),
        ("NOTE-1\nC1 holds", "NOTE-1", "NOTE-001.html#C1"),
        ("NOTE-1 has it (C1, strong).", "C1", "NOTE-001.html#C1"),
        ("[the note](NOTE-001.md) C1", "the note", "NOTE-001.html#C1"),
        ("[a row](NOTE-001.md#c1)", "a row", "NOTE-001.html#C1"),
        ("[a cap](NOTE-001.md#The-w_max-cap)", "a cap", "NOTE-001.html#the-w_max-cap"),
        ("[no heading](NOTE-001.md#gone)", "no heading", "NOTE-001.html"),
        ("[by name][n]\n\n[n]: LIT-001.md", "by name", "LIT-001.html"),
        ("[LIT-1]\n\n[LIT-1]: https://example.org/a", "LIT-1", "https://example.org/a"),
        ("[on LIT-1](https://example.org/b)", "on LIT-1", "https://example.org/b"),
        ("(https://example.org/c?a=1&b=2).", *["https://example.org/c?a=1&b=2"] * 2),
        ('<a href="LIT-001.md">raw</a>', "raw", "LIT-001.html"),
        ("<details><summary>LIT-1</summary></details>", "LIT-1", "LIT-001.html"),
        ("A remark.[^n]\n\n[^n]: From LIT-1.", "LIT-1", "LIT-001.html"),
        ("## On LIT-1\n\n[up](#on-lit-1)", "up", "#on-lit-1"),
        ("# THEORY-001: About THEORY-001\n\n[t](#theory-001-about-theory-001)", "t", None),
        ('<a name="Spot"></a>[here](#spot)', "here", "#spot"),
    ],
)
def test_every_form_of_citation_becomes_a_link(page_of, written, words, address):
    assert (words, address or "THEORY-001.html#theory-001-about-theory-001") in page_of(written).links


@pytest.mark.parametrize(
    "written", ["LIT-9", "[[LIT-9]]", "[LIT-9](LIT-009.md)", "NOTE-1#C9", "[LIT-9](x.png)"]
)
def test_a_citation_of_something_missing_is_marked_and_not_linked(page_of, written):
    page = page_of(written)
    assert page.html.count('<span class="missing"') == 1
    assert not [words for words, _ in page.links if "9" in words]


def test_words_fences_comments_and_remote_codes_are_not_linked(page_of):
    page = page_of("GPT-4 and ANTH-LIT-1 <!-- NOTE-1 hushed -->\n\n```\nNOTE-1\n```")
    assert [words for words, _ in page.links if words in ("GPT-4", "ANTH-LIT-1", "NOTE-1")] == []
    assert "GPT-4 and ANTH-LIT-1 NOTE-1" in page.text
    assert "hushed" not in page.html


def test_codes_in_a_folded_summary_are_linked(page_of):
    assert ("NOTE-1#C1", "NOTE-001.html#C1") in page_of("", "summary: >-\n  It rests\n  on NOTE-1#C1.").links


def test_maths_is_mathml_and_prices_are_prose(page_of):
    page = page_of("$D[c](x) < y_t$ costs $5 and $6.\n\n$$\n\\frac{a}{b}\n$$\n\n```math\n\\alpha\n```")
    displays = [attributes["display"] for tag, attributes in page.tags if tag == "math"]
    assert displays == ["inline", "block", "block"]
    assert "costs $5 and $6." in page.text
    assert "<mi>α</mi>" in page.html


def test_aligned_equations_keep_their_lines(page_of):
    assert page_of(r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$").html.count("<mtr>") == 2


@pytest.mark.parametrize("tex", [r"\left( x", r"\def\a{\a\a}\a", r"\R^n \norm{x}"])
def test_maths_that_cannot_be_converted_is_shown_as_written(page_of, tex):
    assert f'<code class="tex">{tex}</code>' in page_of(f"${tex}$").html


def test_a_bar_in_any_table_keeps_the_cells_in_their_columns(page_of):
    page = page_of("| law | note |\n|---|--:|\n| p(z|c) | kept |")
    assert "<td>p(z|c)</td>" in page.html
    assert ">kept</td>" in page.html


def test_claims_tables_are_shown_as_kbtool_reads_them(folder):
    folder.document("LIT-001")
    table = """> | ID | Strength | claim | owner |
> |---|---|
> | **C1** | strong (proof) | |S| bounds p(z|c), as [[LIT-1|they]] say | Ho |

<!-- | C9 | weak | commented out | x | -->
| C2 | weak | wrapped by
an editor | |
| | weak | it has no id | x |

After it."""
    folder.document("NOTE-001", "paper: LIT-001", table, status="Read")
    page = Built(folder)["NOTE-001"]
    assert "C1 |S| bounds p(z|c), as they say owner: Ho strong untested holds" in page.text
    assert "Graded: strong (proof) C2 wrapped by an editor weak untested holds" in page.text
    assert "it has no id" in page.text
    assert "commented out" not in page.text
    assert "<p>After it.</p>" in page.html
    assert {"C1", "C2"} <= page.ids
    assert ("they", "LIT-001.html") in page.links


def test_a_fenced_claims_table_stays_an_example(page_of):
    assert (
        "| C1 | an example | strong | x |"
        in page_of(f"```\n{TABLE_HEAD}| C1 | an example | strong | x |\n```").html
    )


def test_a_picture_is_copied_and_one_on_another_host_becomes_a_link(folder, page_of):
    folder.write("record/my figures/ä.svg", PLAIN_SVG)
    page = page_of("![near](<my figures/ä.svg>) ![far](https://example.org/far.png)")
    assert [a["alt"] for tag, a in page.tags if tag == "img" and a["src"].startswith("files/")] == ["near"]
    assert ("far", "https://example.org/far.png") in page.links


def test_linked_markdown_becomes_a_page_and_linked_data_a_table(folder):
    folder.write("README.md", "# Home\n\n[manual](docs/manual.md#use)")
    folder.write("docs/manual.md", "# Manual\n\n## Use\n\n[data](../Data.csv) and [home](../README.md)")
    folder.write("Data.csv", "w,fid\n0,1.8\n")
    site = Built(folder)
    assert ("manual", "docs.manual.html#use") in site["readme"].links
    assert "w fid 0 1.8" in site[dict(site["docs.manual"].links)["data"].removesuffix(".html")].text
    assert site.dead_links() == []


def test_links_of_a_journal_entry_resolve_from_where_it_is_rendered(folder):
    folder.write("luria.yaml", "journals:\n  log: {dir: record/log.d, output: docs/log}\n")
    folder.document("LIT-001")
    folder.write("record/log.d/2026/10/09/181825.md", "---\ntitle: Day\n---\n[it](../../record/LIT-001.md)")
    site = Built(folder)
    entry = next(address for words, address in site["LIT-001"].links if words == "Day")
    assert ("it", "LIT-001.html") in site[entry.removesuffix(".html")].links


@pytest.mark.parametrize(
    ("written", "quoted"),
    [
        (
            "Not this. As Eq. 6 of *[it](LIT-001.md)* shows, p(z|c) < 1\nholds: always. Nor this.",
            "As Eq. 6 of <mark>it</mark> shows, p(z|c) &lt; 1 holds: always.",
        ),
        ("Not this. Scores add. See LIT-1. Nor this.", "Scores add. See <mark>LIT-1</mark>."),
        ("- Not this\n- **LIT-1.** Scores add. Nor this.", "<mark>LIT-1</mark>. Scores add."),
        ("| a | b |\n|---|---|\n| no | in LIT-1 <!-- x --> |", "in <mark>LIT-1</mark>"),
    ],
)
def test_a_backlink_quotes_its_sentence(folder, written, quoted):
    folder.document("LIT-001")
    folder.write("notes/why.md", f"# Why\n\n{written}")
    page = Built(folder)["LIT-001"]
    assert f"<blockquote>{quoted}</blockquote>" in page.html
    assert ("Why", "notes.why.html") in page.links


def test_a_backlink_from_a_summary_quotes_no_other_key(folder):
    folder.document("LIT-001")
    folder.document("LIT-002", "summary: >-\n  It mends LIT-1\ntags: [x]")
    assert "<blockquote>It mends <mark>LIT-1</mark></blockquote>" in Built(folder)["LIT-001"].html


@pytest.mark.parametrize(
    "body",
    [
        "[" * 1_000_000,
        "*a" * 500_000,
        "|" * 1_000_000,
        "<div>" * 200_000,
        "[" * 20_000,
        "<b x><p>" * 9_000,
    ],
    ids=["brackets", "asterisks", "bars", "tags", "one paragraph", "unclosed styles"],
)
def test_a_pathological_body_is_shown_as_written(page_of, body):
    assert f"{body} the end" in page_of(f"{body} the end").text


STRAY_TAGS = [
    "k<n whenever temperature T>0",
    "The <mask> token. More.",
    "The <s> token and <unk> <eos>.",
    "if a<b and c>d",
    "An <img> or a </div> or <?php ?>",
    "<!-- never closed",
    *(f"A <{name}> tag." for name in ("script", "style", "template", "image", "text", "select", "table")),
    *(f"<{name}> first" for name in ("script", "title", "textarea", "pre", "div")),
    "<script>alone()</script>",
]


def test_what_only_looks_like_a_tag_stays_text(page_of):
    page = page_of("\n\n".join(f"{written} *n{n}*" for n, written in enumerate(STRAY_TAGS)))
    for number, written in enumerate(STRAY_TAGS):
        assert f"{written} n{number}" in page.text
    assert not {"s", "b", "pre"} & {tag for tag, _ in page.tags}


def test_a_stray_tag_stays_text_in_a_claim_wherever_it_is_shown(folder):
    folder.note("NOTE-001", *(f"C{n} | {text} | weak | x" for n, text in enumerate(STRAY_TAGS[:4])))
    site = Built(folder)
    for written in STRAY_TAGS[:4]:
        assert written in site["NOTE-001"].text
        assert written in site["claims"].text
        assert written in (site.path / "search/text-0.js").read_text()


def test_closed_html_is_kept_around_a_stray_tag(page_of):
    page = page_of(
        "<details open><summary>The <eos> of H<sub>2</sub></summary>\n\n<b>bold <s></b><br>\n\n</details>\n\n"
        "<ul><li>one<li>two</ul>\n\nThe <s> token.\n\nThe </s> token."
    )
    assert "<summary>The &lt;eos&gt; of H<sub>2</sub></summary>" in page.html
    assert "<b>bold &lt;s&gt;</b><br>" in page.html
    assert "<li>one</li><li>two</li>" in page.html
    assert "The <s> token. The </s> token." in page.text


def test_no_comment_is_published(folder):
    comment = "<!-- hushed " + "long " * 50 + "-->"
    folder.write("docs/x.md", f"# X\n\nShown. {comment}")
    front = "\n".join(f"{key}: Said {comment}" for key in ("summary", "statement", "venue"))
    folder.document(
        "CLAIM-001", f"{front}\ngrounds: LIT-001", f"[x](../docs/x.md)\n\n{'*a' * 5000} {comment}"
    )
    folder.document("LIT-001", body="CLAIM-1")
    folder.document("LIT-002", body="[" * 40_000 + comment)
    site = Built(folder)
    assert "Shown." in site["docs.x"].text
    assert not site.holds("hushed")


def test_lists_backlinks_and_graphs_show_no_markdown(folder):
    folder.note(
        "NOTE-001",
        "C1 | Noted[^b] in [ref][r], `x[^a]` | weak | x",
        body="[^a]: First, on LIT-2\n[^b]: Second\n\n[r]: LIT-001.md",
    )
    folder.document("LIT-002")
    folder.document("CLAIM-001", "grounds: LIT-001", title="'**Bold** holds by [LIT-1](LIT-001.md)'")
    site = Built(folder)
    assert "Noted in ref, x[^a]" in site["claims"].text
    assert "<blockquote>Noted in <mark>ref</mark>, x[^a]</blockquote>" in site["LIT-001"].html
    assert "<blockquote>First, on <mark>LIT-2</mark></blockquote>" in site["LIT-002"].html
    assert ">Bold holds by LIT-1</text>" in site["CLAIM-001"].html


def test_tasks_alerts_and_a_footnote_cited_twice(page_of):
    page = page_of("- [ ] open\n- [x] done\n\n> [!NOTE]\n> Mind.\n\nOne[^n] two[^n]\n\n[^n]: Why.")
    assert "☐ open ☑ done Note: Mind. One[1] two[1]" in page.text


def test_a_work_shows_its_authors_apart_and_links_its_doi_as_written(page_of):
    page = page_of("", "authors: ['Ho, J.', 'Li, B.']\ndoi: 10.48550/arXiv.2207.12590")
    assert "Ho, J.; Li, B." in page.text
    assert ("10.48550/arXiv.2207.12590", "https://doi.org/10.48550/arXiv.2207.12590") in page.links


@pytest.mark.parametrize(
    ("front", "body"),
    [
        ("", "Use `x`<!-- hushed --> for LIT-002."),
        ("", "![a <!-- hushed -->](x.png)"),
        ("doi: 10.1000/x <!-- hushed -->", ""),
        ("summary: After LIT-002 # hushed", ""),
        ("summary: 'After LIT-002' # hushed", ""),
        ("year: 2020 # hushed\nSummary: After LIT-002", ""),
        ("# hushed\nsummary:\n  After LIT-002", ""),
        ("summary: > # hushed\n  After LIT-002", ""),
    ],
)
def test_no_comment_is_published_by_a_backlink_a_fact_or_the_search_index(folder, front, body):
    folder.document("LIT-002")
    folder.document("LIT-001", front, body)
    assert not Built(folder).holds("hushed")


def test_a_backlink_from_a_summary_keeps_what_only_looks_like_a_comment(folder):
    folder.document("LIT-002")
    folder.document("LIT-001", "summary: >\n  Finding #3 of LIT-002 holds")
    assert "LIT-001 Finding #3 of LIT-002 holds" in Built(folder)["LIT-002"].text
