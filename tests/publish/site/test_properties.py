import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbtool.publish.site.backlinks import mentions_in
from kbtool.publish.site.context import Site
from kbtool.publish.site.pages import write_page
from tests.publish.site.pages import Page
from tests.support import TABLE_HEAD, Folder

FRAGMENTS = [
    *"[]()<>|*_`$\\\"'!#&: ",
    *["\n", "\n\n", "> ", "- ", "## ", "$$", "```", "<!--", "-->", "[[", "]]", "[^n]", "\n[^n]: ", "\n[n]: "],
    *["LIT-1", "LIT-9", "NOTE-1 C1", "(C1, strong)", "](LIT-001.md)", "](#x)", "![", "https://example.org/"],
    *["<a href=", "</a>", "<abbr title=", "<img src=", "<table>", "</table>", "</div>", "<code>", "<svg>"],
    *[" onerror=x", "javascript:x", "<script>", "\\text{", "}", "\ufdd00\ufdd1", "&#xFDD0;0&#xFDD1;"],
    *[f"\n{TABLE_HEAD}", "| C1 | ", " | strong | ", " |\n", "x"],
]


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("any"))
    folder.document("LIT-001", title='Quotes " and <brackets>')
    return folder


@settings(max_examples=settings().max_examples // 4)
@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join), min_size=4, max_size=4))
def test_any_text_gives_a_whole_page_with_no_script_and_no_dead_link(record, bodies):
    for number, body in enumerate(bodies, 1):
        record.document(f"NOTE-00{number}", "paper: LIT-001", body)
    knowledge = record.open().knowledge
    site = Site(knowledge, record.root, "Any", ignored=())
    files = [(path, *knowledge.snapshot.front_matter(path)) for path in knowledge.snapshot.sources]
    mentions = [each for file in files for each in mentions_in(knowledge, *file).items()]
    for path in knowledge.snapshot.sources:
        write_page(site, path, [mention for cited, mention in mentions if cited == path])

    pages = {file.name: Page(file) for file in record.root.glob("*.html")}
    for name, page in pages.items():
        tags = [tag for tag, _ in page.tags]
        assert (tags.count("script"), tags.count("footer")) == (1, 1)
        assert page.html.count("<div") == page.html.count("</div>")
        for _, attributes in page.tags:
            assert not [key for key in attributes if key.startswith("on")]
            file, _, fragment = attributes.get("href", "").partition("#")
            assert not file.startswith("javascript")
            if fragment.isalnum() and (file or name) in pages:
                assert fragment in pages[file or name].ids
