import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbtool.index.plain import plain, plain_lines


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        ("**Bold** _and_ *so* by [LIT-1](LIT-1.md), [[LIT-2|it]] ![a](b.png)", "Bold and so by LIT-1, it a"),
        ("A note[^b] and [ref][r].\n\n[^b]: Why.\n[r]: x.md", "A note and ref. Why."),
        ("- [x] done\n> [!NOTE]\n> Mind", "done Mind"),
        ("H<sub>2</sub>O<br>is <!-- not --> wet", "H2O is wet"),
        ("`[^a] *b* <i>c</i>` \\*d\\*", "[^a] *b* <i>c</i> *d*"),
        ("`a`<!-- not --> and `<!-- but -->`", "a and <!-- but -->"),
        ("**C**lassifier &amp; &#955;, **2** of x**2", "Classifier & λ, 2 of x**2"),
        ("tips&regrets, ?a=1&copy=2, &notit;", "tips&regrets, ?a=1&copy=2, &notit;"),
        *[
            (same, same)
            for same in ("x[i][j], [1][2], a_b_c", "$D[c](x^*) y^*$", "a<b and c>d, the <s> token")
        ],
    ],
)
def test_plain_words(markdown, words):
    assert plain(markdown) == words


FRAGMENTS = [*"[]()*_`$|>\n\n x", "<!--", "-->", "<b", "</b>", "<br\n>", "[^n]: ", "[r]: ", "- ", "```", "]("]


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_every_line_is_kept(markdown):
    assert plain_lines(markdown).count("\n") == markdown.count("\n")
