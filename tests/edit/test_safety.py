"""Edits that meet each other, a kill, a full disk, or files that are not plain and writable."""

import os
import shutil
import subprocess
import sys

import pytest

from kbtool.cli.fix import fix_findings
from kbtool.edit.lock import locked
from kbtool.edit.move import plan_move
from kbtool.model import KbtoolError
from tests.edit.files import CONVERSES, contents
from tests.support import Folder

MOVE = ("mv", "LIT-1", "LIT-9")
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))"
KILLED_AFTER = """import os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
left, replace = iter(range({})), os.replace
os.replace = lambda *paths: signal.raise_signal(signal.{}) if next(left, None) is None else replace(*paths)
"""


@pytest.fixture
def hub(folder):
    folder.document("works/LIT-001", title="Hub")
    for number in (2, 3, 4):
        folder.document(f"citers/LIT-00{number}", body="[LIT-001](../works/LIT-001.md)")
    return folder


@pytest.fixture
def _ordinary_user(monkeypatch):
    """A superuser may write whatever the mode says."""
    access = os.access

    def by_mode(path, wanted):
        return access(path, wanted) and (wanted != os.W_OK or bool(os.stat(path).st_mode & 0o200))

    monkeypatch.setattr(os, "access", by_mode)


def started(folder, *arguments, prelude=""):
    program = f"from kbtool.cli import main\n{prelude}\nmain()"
    command = [sys.executable, "-B", "-c", program, "-C", folder.root, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_eight_edits_at_once_all_take_effect(hub):
    hub.document("LIT-005", "formerly: LIT-tmpab12c")
    citer = hub.document("LIT-006", body="LIT-tmpab12c [LIT-002](citers/LIT-002.md) LIT-003 LIT-001")
    commands = ["mv LIT-1 LIT-100", "mv LIT-2 LIT-200", "mv LIT-3 LIT-300", "mv LIT-6 record/citers/"]
    commands += ["new CLAIM One", "new CLAIM Two", "lint --fix", "lint --fix"]
    processes = [started(hub, *command.split()) for command in commands]
    assert [message for each in processes if "error: " in (message := each.communicate()[1])] == []
    hub.run("lint", "--fix", "--select", "old-code")  # its citer may have moved from under both fixes
    assert (
        (citer.parent / "citers/LIT-006.md")
        .read_text()
        .endswith("LIT-005 [LIT-200](LIT-200.md) LIT-300 LIT-100\n")
    )
    assert [claim["id"] for claim in hub.json("claims")] == ["CLAIM-001", "CLAIM-002"]
    assert hub.findings() == []


@pytest.mark.parametrize("mode", [0o755, 0o555])
def test_an_edit_says_that_it_waits_and_writes_nothing_until_its_turn(hub, mode, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)
    hub.root.chmod(mode)
    before = contents(hub)
    with locked(hub.root):
        process = started(hub, *MOVE)
        assert "Waiting for another" in process.stderr.readline()
        assert contents(hub) == before
    assert "Moved" in process.communicate()[1]


def test_a_fix_goes_by_the_record_as_an_earlier_edit_left_it(hub, monkeypatch):
    citer = hub.document("LIT-005", body="[it](LIT-001.md)")
    record = hub.open()
    findings = record.lint()
    hub.run("mv", "LIT-1", "record/old/")
    monkeypatch.setattr("kbtool.cli.options.current_record", lambda **_: hub.open())
    fix_findings(record, findings, write=True)
    assert "[it](old/LIT-001.md)" in citer.read_text()


def test_a_file_that_is_saved_while_others_are_written_stops_the_whole_move(hub):
    plan = plan_move(hub.open().knowledge, "LIT-1", "LIT-9")
    expected = contents(hub) | {"record/citers/LIT-004.md": b"Saved meanwhile"}
    with pytest.raises(KbtoolError, match="has just changed"):
        plan.apply(lambda *_: hub.write("record/citers/LIT-004.md", "Saved meanwhile"))
    assert contents(hub) == expected


@pytest.mark.parametrize(("done", "signal"), [(0, "SIGKILL"), (1, "SIGKILL"), (3, "SIGKILL"), (2, "SIGINT")])
def test_a_killed_move_breaks_no_link_and_is_finished_by_running_it_again(hub, tmp_path, done, signal):
    whole = Folder(shutil.copytree(hub.root, tmp_path / "whole"))
    whole.run(*MOVE)
    killed = started(hub, *MOVE, prelude=KILLED_AFTER.format(done, signal))
    assert ("not finished" in killed.communicate()[1]) == (signal == "SIGINT")
    assert killed.returncode != 0 and hub.findings(select="broken-link") == []
    assert [rule for rule, *_ in hub.findings()] == ["duplicate-code"] * bool(done)
    assert hub.run(*MOVE).exit_code == 0
    assert contents(hub) == contents(whole)


@pytest.mark.parametrize("old", ["LIT-1", "LIT-9"])
def test_neither_copy_of_an_unfinished_move_is_moved_elsewhere(hub, old):
    started(hub, *MOVE, prelude=KILLED_AFTER.format(2, "SIGKILL")).communicate()
    advice = hub.run("mv", old, "LIT-20").stderr.split("`")[1]
    assert advice == "kbtool mv record/works/LIT-001.md record/works/LIT-009.md"
    assert hub.run(*advice.split()[1:]).exit_code == 0
    assert [each["code"] for each in hub.json("list")] == ["LIT-002", "LIT-003", "LIT-004", "LIT-009"]


def test_a_fix_writes_no_converses_for_both_copies_of_an_unfinished_move(hub):
    hub.write("kbtool.yaml", CONVERSES)
    hub.document("works/LIT-001", "extended_by: [LIT-002]", title="Hub")
    citer = hub.document("citers/LIT-002", "extends: [LIT-001]")
    started(hub, *MOVE, prelude=KILLED_AFTER.format(1, "SIGKILL")).communicate()
    refusal = hub.run("lint", "--fix").stderr
    hub.run(*MOVE)
    assert "extends: [LIT-009]\n" in citer.read_text() and "unfinished move" in refusal


@pytest.mark.parametrize(
    ("command", "limit", "named"),
    [
        ("mv LIT-1 LIT-9", 5000, "record/LIT-005.md"),
        ("new LIT Sequel --set extends=LIT-5", 5000, "record/LIT-005.md"),
        ("lint --fix", 5000, "record/LIT-005.md"),
        ("new CHECK Test", 500, "record/checks.d/check_001.py"),
    ],
)
def test_a_full_disk_changes_no_file_and_the_message_names_one(hub, command, limit, named):
    hub.write("kbtool.yaml", CONVERSES)
    hub.write("record/checks.d/_template.md", "Short.")
    hub.document("LIT-005", body="LIT-001 [it](LIT-002.md) " + "long " * 2000)
    hub.document("LIT-006", body="[it](LIT-002.md)")
    before = contents(hub)
    process = started(hub, *command.split(), prelude=FULL_DISK.format(limit))
    assert f"Nothing was changed.\nerror: {named} cannot be written" in process.communicate()[1]
    assert (process.returncode, contents(hub)) == (2, before)


@pytest.mark.parametrize("path", ["citers/LIT-003.md", "citers", "works/LIT-001.md", "works"])
@pytest.mark.usefixtures("_ordinary_user")
def test_nothing_moves_if_a_file_or_folder_that_it_touches_is_read_only(hub, path):
    before = contents(hub)
    (hub.root / "record" / path).chmod(0o555)
    result = hub.run("mv", "LIT-1", "record/LIT-009.md")
    assert f"{path} is" in result.stderr and "read-only" in result.stderr
    assert (result.exit_code, contents(hub)) == (2, before)


@pytest.mark.usefixtures("_ordinary_user")
def test_a_fix_leaves_a_read_only_file_and_mends_the_others_while_the_diff_shows_all(hub):
    kept, mended = (hub.document(name, body="[it](LIT-001.md)") for name in ("LIT-005", "LIT-006"))
    kept.chmod(0o444)
    assert "Would fix 2 findings" in hub.run("lint", "--diff").stderr
    assert "Not fixed: record/LIT-005.md is read-only" in hub.run("lint", "--fix").stderr
    assert ["works/" in file.read_text() for file in (kept, mended)] == [False, True]


def test_a_file_that_cannot_be_read_is_named_and_does_not_stop_a_move(hub):
    os.symlink("gone.md", hub.root / "record/LIT-005.md")
    result = hub.run(*MOVE)
    assert result.exit_code == 0 and "cannot be read: record/LIT-005.md" in result.stderr


def test_a_citer_that_is_a_symlink_stays_one(hub):
    target = hub.write("record/_store/page.md", "LIT-001")
    (link := hub.root / "record/page.md").symlink_to("_store/page.md")
    hub.run(*MOVE)
    assert (link.is_symlink(), target.read_text()) == (True, "LIT-009")


def test_a_file_is_not_moved_from_under_a_symlink(hub):
    hub.write("notes/index.md", "Start here.")
    (hub.root / "README.md").symlink_to("notes/index.md")
    assert "README.md is a symlink to notes/index.md" in hub.run("mv", "notes/index.md", "start.md").stderr
    assert (hub.root / "README.md").read_text() == "Start here."


def test_a_hard_link_such_as_a_backups_keeps_the_old_text(hub, tmp_path):
    citer, backup = hub.root / "record/citers/LIT-002.md", tmp_path / "backup.md"
    backup.hardlink_to(citer)
    hub.run(*MOVE)
    assert "LIT-001" in backup.read_text() and "LIT-009" in citer.read_text()


def test_a_private_files_new_text_is_never_open_to_others(hub):
    for file in hub.root.glob("record/*/*.md"):
        file.chmod(0o600)
    started(hub, *MOVE, prelude="import os; os.fsync = lambda _: os._exit(9)").communicate()
    assert {file.stat().st_mode & 0o777 for file in hub.root.glob("record/*/*.tmp") if file.read_bytes()} == {
        0o600
    }


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only a superuser can give a file away")
def test_a_superuser_leaves_files_to_their_owner(hub):
    for file in hub.root.glob("record/*/*.md"):
        os.chown(file, 1234, 5678)
    hub.run(*MOVE)
    assert {(file.stat().st_uid, file.stat().st_gid) for file in hub.root.glob("record/*/*")} == {
        (1234, 5678)
    }
