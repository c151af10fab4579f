"""Hostile sizes, in a process whose memory and processor time are capped. Quadratic work would be killed."""

import json
import resource
import subprocess
import sys

import pytest

from tests.support import TABLE_HEAD

MILLION = 1_000_000
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


def _cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def capped(folder, *arguments):
    command = [sys.executable, "-m", "kbtool", "-C", folder.root, *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=_cap)
    assert done.returncode in (0, 1), done.stderr
    assert "Traceback" not in done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "unit",
    [
        "[",
        "]",
        "[a](",
        "|",
        "*",
        "`",
        "` ``",
        "$",
        "$$ a\n",
        "<",
        "<!--",
        "<a b ",
        "> ",
        "- ",
        "(C1, ",
        "A-",
        "\\",
        " ",
        "[a][",
    ],
)
def test_a_million_characters_of_one_kind_hide_nothing_after_them(folder, unit):
    folder.document(
        "LIT-001", body=f"x {unit * (MILLION // len(unit))}\n\n{unit * 1000}x`\n\n--> \n\nLIT-002"
    )
    assert "unknown-code" in [finding["rule"] for finding in capped(folder, "lint")]


@pytest.mark.parametrize("unit", ["|", " | ", "(", "[", "*", "_", "`", "$", "<", "strong-"])
def test_a_row_of_a_million_characters_is_answered(folder, unit):
    filler = unit * (MILLION // len(unit) // 3)
    folder.note("NOTE-001", f"C1{filler} | {filler} | {filler} | x", "C2 | Sound | strong | x")
    assert capped(folder, "claims")[-1]["id"] == "NOTE-001#C2"


def test_ten_thousand_rows_are_all_read(folder):
    rows = "".join(f"| C{n} | Claim {n} on p(z|c) | weak | (C{n}, weak) |\n" for n in range(10_000))
    folder.document("THEORY-001", "source: ANTH-LIT-001", TABLE_HEAD + rows)
    assert len(capped(folder, "claims")) == 10_000
    assert capped(folder, "lint") == []


@pytest.mark.parametrize("scope", ["", "-block", "-file"])
def test_ten_thousand_excuses_in_one_file_are_all_used(folder, scope):
    body = "".join(
        f"<!-- unresolved-ok{scope}: LIT-{n} -->\nLIT-{n}\n<!-- mention-ok: LIT-1 -->\nLIT-001\n"
        for n in range(2, 10_000)
    )
    folder.document("LIT-001", body=body)
    assert capped(folder, "lint") == []


MANY = 40_000


def many(template):
    return "".join(template.format(number) for number in range(2, MANY + 2))


@pytest.mark.parametrize(
    ("front", "body", "rule"),
    [
        ("", many("LIT-{} ") + "(C1, weak) " * MANY, "unknown-code"),
        ("", many("[a][r{}] ") + "\n\n" + many("[r{0}]: d{0}/LIT-001.md\n"), "broken-link"),
        ("", TABLE_HEAD + many("| C{} | x | weak | y |\n") + many("\nCLAIM-001#C{}a"), "unknown-claim"),
        (
            "rests_on:\n" + many("- CLAIM-{}\n"),
            "<!-- unlinted-file: x -->\n" + "LIT-9 " * MANY,
            "unknown-code",
        ),
        ("rests_on:\n" + many("- ANTH-CLAIM-{}\n"), "LIT-001\n" * MANY, "retired-citation"),
    ],
    ids=["graded rows", "references", "missing rows", "excused", "retired"],
)
def test_many_findings_among_many_parts_of_one_file_are_all_reported(folder, front, body, rule):
    folder.document("LIT-001", status="Rejected")
    folder.document("CLAIM-001", front, body)
    assert capped(folder, "lint", "--select", rule, "--summary")[0]["count"] == MANY


def test_many_fixes_in_one_file_are_all_made(folder):
    folder.document("LIT-001")
    folder.document("CLAIM-001", body=many("[a](d{}/LIT-001.md)\n") + "\n[r]: d/LIT-001.md\n\n[r]")
    assert capped(folder, "lint", "--fix") == []


@pytest.mark.parametrize(
    ("front", "body", "rule", "words"),
    [
        ("", "x" * 5_000_001, "unreadable-file", "5,000,000 bytes"),
        ("", "[a](b) " * 100_001, "unreadable-file", "100,000 citations"),
        ("deep: " + "[" * MILLION, "", "bad-front-matter", "nest"),
        ("deep: " + "[" * 40 + "]" * 40, "", "bad-front-matter", "32 deep"),
        (BOMB, "", "bad-front-matter", "aliases expand"),
    ],
    ids=["size", "links", "brackets", "nesting", "aliases"],
)
def test_input_past_a_limit_gets_one_finding(folder, front, body, rule, words):
    folder.document("LIT-001", front, body)
    [finding] = capped(folder, "lint")
    assert finding["rule"] == rule
    assert words in finding["message"]
