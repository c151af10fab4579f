from typer.testing import CliRunner

from kbtool.cli.app import app
from tests.edit.files import contents
from tests.support import REPOSITORY, Folder


def test_init_starts_a_record_here_that_takes_a_claim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = [CliRunner().invoke(app, words) for words in (["init"], ["new", "CLAIM", "It holds"], ["lint"])]
    assert [result.exit_code for result in results] == [0, 0, 0]
    assert results[1].stdout == "record/claims.d/CLAIM-001.md\n"


def test_init_leaves_a_record_that_is_there_as_it_is(folder):
    folder.write("luria.yaml", "stale_days: 30")
    assert "Nothing was changed" in folder.run("init").stderr
    assert list(contents(folder)) == ["luria.yaml"]


def test_init_makes_no_folder_in_a_record_that_keeps_its_documents_elsewhere(folder):
    folder.write("luria.yaml", "schemes: {ADR: {dir: decisions}}")
    (folder.root / "record").rmdir()
    folder.run("init")
    assert [path.name for path in folder.root.iterdir()] == ["luria.yaml"]


def test_the_example_lints_clean_and_its_checks_stand_as_in_the_repository(folder):
    readme = folder.write("README.md", "Mine")
    assert folder.run("init", "--example").exit_code == 0
    assert folder.findings() == []
    assert folder.json("checks") == Folder(REPOSITORY).json("checks") != []
    assert readme.read_text() == "Mine"
    assert not [path for path in contents(folder) if "__pycache__" in path]


def test_an_interrupted_copy_is_finished_but_an_edited_one_is_not_overwritten(folder):
    folder.run("init", "--example")
    whole = contents(folder)
    first, second, *_ = sorted(folder.root.glob("record/claims.d/*.md"))
    first.unlink()
    folder.run("init", "--example")
    assert contents(folder) == whole
    second.write_text("Mine")
    assert "already exists" in folder.run("init", "--example").stderr
    assert second.read_text() == "Mine"


def test_the_example_is_not_mixed_into_a_users_record(folder):
    folder.document("CLAIM-001")
    result = folder.run("init", "--example")
    assert (result.exit_code, list(contents(folder))) == (2, ["record/CLAIM-001.md"])
    assert "already holds a record" in result.stderr
