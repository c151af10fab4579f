import json

import pytest


@pytest.fixture
def record(folder):
    folder.document("LIT-001", status="Rejected")
    folder.document(
        "LIT-002", body="Unlike 定理 LIT-001,\n" + "far " * 60 + "[this](a,b%25.md) is dead" + " far" * 60
    )
    folder.write("notes/idea.md", "An idea.\n\n\tx\nSee\t[a](../record/lit-002.md).")
    return folder


def rules(record, *arguments):
    return [finding["rule"] for finding in record.json("lint", *arguments)]


def test_a_finding_shows_its_source_line_with_the_place_marked(record, snapshot):
    result = record.run("lint", env={"COLUMNS": "80"})
    assert result.exit_code == 1
    assert result.stdout + result.stderr == snapshot


def test_only_errors_fail_unless_strict(record):
    assert record.run("lint", "--ignore", "broken-link").exit_code == 0
    assert record.run("lint", "--ignore", "broken-link", "--strict").exit_code == 1


def test_paths_select_files_and_folders_from_the_root_or_the_working_directory(record, monkeypatch):
    assert rules(record, "notes") == ["broken-link"]
    monkeypatch.chdir(record.root / "record")
    assert rules(record, "LIT-002.md") == ["retired-citation", "broken-link"]
    assert rules(record, "LIT-001.md") == []
    assert len(rules(record, "..")) == 3


def test_severities_are_configurable(record):
    record.write("kbtool.yaml", "lint:\n  severity: {broken-link: off, retired-citation: Error}")
    assert [(f["rule"], f["severity"]) for f in record.json("lint")] == [("retired-citation", "error")]
    assert rules(record, "--select", "broken-link") == ["broken-link"] * 2
    record.write("kbtool.yaml", "lint: {mute: [broken-link, inert-status], fail_on: retired-citation}")
    assert [(f["rule"], f["severity"]) for f in record.json("lint")] == [("retired-citation", "error")]


def test_the_summary_counts_by_rule(record):
    assert record.json("lint", "--summary") == [
        {"rule": "broken-link", "severity": "error", "count": 2, "files": 2, "fixable": 1},
        {"rule": "retired-citation", "severity": "warning", "count": 1, "files": 1, "fixable": 0},
    ]


def test_explain_needs_no_record(folder):
    (folder.root / "record").rmdir()
    assert "Does not fire on" in folder.run("lint", "--explain", "wrong-target").stdout


def test_github_annotations_are_escaped_and_placed_from_the_repository_s_root(record):
    (record.root.parent / ".git").mkdir()
    assert record.run("lint", "record", "--select", "broken-link", "--format", "github").stdout == (
        "::error file=my record/record/LIT-002.md,line=6,col=241,endColumn=258,title=broken-link"
        "::There is no record/a,b%25.md. Correct the link, or add the file.\n"
    )


def test_sarif_ties_each_result_to_its_rule_and_place(record):
    log = json.loads(record.run("lint", "--format", "sarif").stdout)
    [run] = log["runs"]
    assert log["version"] == "2.1.0"
    declared = run["tool"]["driver"]["rules"]
    assert [declared[result["ruleIndex"]]["id"] for result in run["results"]] == rules(record)
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "notes/idea.md"},
        "region": {"startLine": 4, "startColumn": 5, "endLine": 4, "endColumn": 30},
    }


def test_record_text_makes_no_link_or_placeholder_in_sarif(folder):
    folder.document("CLAIM-001", r"rests_on: a\[b\](0) {0}")
    [result] = json.loads(folder.run("lint", "--format", "sarif").stdout)["runs"][0]["results"]
    assert r"a\\\[b\\\](0) {{0}}" in result["message"]["text"]


def test_a_baseline_in_format_1_is_read(folder):
    folder.document("LIT-001", body="[a](old/gone.md) and LIT-002, and LIT-002 again")
    folder.write(
        "record/baseline.json",
        '{"format": 1, "findings": [\n["LIT-001","broken-link","gone.md",1],\n'
        '["LIT-001","unknown-code","LIT-002",1]\n]}\n',
    )
    assert [(found["rule"], found["column"]) for found in folder.json("lint")] == [("unknown-code", 35)]


def test_with_a_baseline_only_new_findings_fail(record):
    assert record.run("lint", "--update-baseline").exit_code == 0
    assert (record.run("lint", "--strict").exit_code, len(rules(record, "--no-baseline"))) == (0, 3)
    record.write(
        "notes/idea.md", "Moved\ndown.\n\n[a](../record/lit-002.md)\n\n[again](../record/lit-002.md)"
    )
    assert [(finding["path"], finding["line"]) for finding in record.json("lint")] == [("notes/idea.md", 6)]


def test_a_baseline_follows_a_document_to_its_new_code(record):
    record.run("lint", "record", "--update-baseline")
    assert not (record.root / "record/baseline.json").exists()
    record.run("lint", "--update-baseline")
    (record.root / "record/LIT-001.md").unlink()
    record.document("works/LIT-010", "formerly: LIT-001", status="Rejected")
    assert rules(record) == ["old-code"]


@pytest.mark.parametrize("content", ["<<<<<<< HEAD", '{"format": 2, "findings": []}'])
def test_a_baseline_that_cannot_be_read_is_an_error_and_never_a_pass(record, content):
    record.write("record/baseline.json", content)
    result = record.run("lint")
    assert result.exit_code == 2
    assert "baseline.json" in result.stderr


def test_a_cycle_and_a_missing_row_stay_in_the_baseline_when_their_document_is_renumbered(folder):
    folder.document("CLAIM-001", "rests_on: CLAIM-002")
    folder.document("CLAIM-002", "rests_on: CLAIM-001", "CLAIM-001#C9")
    folder.run("lint", "--update-baseline")
    folder.run("mv", "CLAIM-1", "CLAIM-9")
    assert (rules(folder), len(rules(folder, "--no-baseline"))) == ([], 2)
