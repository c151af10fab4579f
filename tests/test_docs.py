import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import kbtool
from docs.generate import PAGES
from kbtool.parse.file import parse_file
from tests.support import REPOSITORY, Folder

DOCS = REPOSITORY / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", PAGES)
def test_the_generated_references_are_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == PAGES[name](), "run `make docs`"


def test_the_tutorial_s_commands_print_what_it_shows(tmp_path):
    text = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    environment = {
        **os.environ,
        "COLUMNS": "80",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    commands = 0
    for path, block in re.findall(r"(?:`(record/\S+)`:\n\n)?```\w+\n(.*?)```", text, re.DOTALL):
        if path:
            (tmp_path / path).write_text(block, encoding="utf-8")
            continue
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            done = subprocess.run(
                command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            assert shown.removesuffix("…\n") in done.stdout + done.stderr
            commands += 1
    assert commands == text.count("\n$ ")


def test_the_python_example_runs_on_our_record(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    names = {}
    exec(blocks("python.md", "python")[0], names)
    assert "CLAIM-002" in names["falling"]


def test_the_configuration_example_is_valid(tmp_path):
    folder = Folder(tmp_path)
    folder.write("kbtool.yaml", blocks("record.md", "yaml")[0])
    folder.document("ADR-001", status="Proposed")
    assert folder.findings() == [("invalid-field", "ADR-001.md", 1)]


@pytest.mark.parametrize("page", sorted(path.name for path in DOCS.glob("*.md")))
def test_the_manual_has_no_dead_links(page):
    knowledge = kbtool.open_record(REPOSITORY).knowledge
    path = f"docs/{page}"
    citations = parse_file(path, (DOCS / page).read_bytes(), knowledge.schema).prose.citations
    targets = [citation.target for citation in citations if citation.form.name == "LINK"]
    assert [target for target in targets if knowledge.targets.destination(path, target).fault] == []
