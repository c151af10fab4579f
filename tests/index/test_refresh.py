import hashlib
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import kbtool
from benchmarks.make_record import write_record
from kbtool import cores
from kbtool.index import reading, walk


def answers(root):
    record = kbtool.open_record(root)
    return record.claims(), record.documents(), record.lint(), list(record.graph.edges(data=True))


def fresh_answers(root):
    copy = root.with_name("fresh")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(root, copy, ignore=shutil.ignore_patterns(".kbtool"))
    return answers(copy)


def rewrite_in_disguise(file, old, new):
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(old, new))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def change_something(rng, root):
    files = sorted(root.glob("record/**/*.md"))
    file, other = rng.sample(files, 2)
    match rng.randrange(7):
        case 0:
            file.unlink()
        case 1:
            file.rename(file.with_name(f"{file.name.split('-')[0]}-{rng.randrange(20):03d}.md"))
        case 2:
            shutil.copy2(
                file, other.with_name(f"NOTE-{rng.randrange(20)}-copy.md")
            ) if "copy" not in file.name else None
        case 3:
            file.write_bytes(file.read_bytes()[: rng.randrange(3000)])
        case 4:
            rewrite_in_disguise(file, b"LIT-00", b"LIT-01")
        case 5:
            os.replace(other, file)
        case 6:
            (root / "kbtool.yaml").write_text(
                f"schemes: {{LIT: {{active: {rng.choice(['Active', 'Proposed'])}}}}}"
            )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("settled", [False, True], ids=["by-content", "by-stamp"])
def test_after_any_changes_the_index_answers_as_a_fresh_one_does(tmp_path, monkeypatch, seed, settled):
    if settled:
        monkeypatch.setattr(walk, "_SETTLED_NS", 20_000_000)
    rng, root = random.Random(seed), tmp_path / "kept"
    write_record(root, 30, seed)
    for _ in range(10):
        assert answers(root) == fresh_answers(root)
        for _ in range(rng.randint(1, 2)):
            change_something(rng, root)


def test_only_what_changed_is_parsed_again(folder, monkeypatch):
    edited = folder.document("CLAIM-001", "strength: strong")
    folder.document("CLAIM-002")
    folder.open()
    parsed, parse = [], reading.parse_file
    monkeypatch.setattr(reading, "parse_file", lambda path, *rest: parsed.append(path) or parse(path, *rest))
    rewrite_in_disguise(edited, b"strong", b"weak  ")
    assert folder.open().claims()[0].strength == "weak"
    assert parsed == ["record/CLAIM-001.md"]


def other_layout(index):
    index.unlink()
    with closing(sqlite3.connect(index)) as database:
        database.execute("CREATE TABLE files (something_else)")


@pytest.mark.parametrize(
    "damage",
    [
        lambda index: index.write_bytes(b""),
        lambda index: index.write_bytes(b"no database" * 999),
        lambda index: index.write_bytes(index.read_bytes()[:40_000]),
        lambda index: index.write_bytes(index.read_bytes().replace(b"strong", b"weak\0\0")),
        other_layout,
    ],
)
def test_a_damaged_index_is_rebuilt(tmp_path, monkeypatch, damage):
    write_record(tmp_path, 40, 1)
    expected = answers(tmp_path)
    damage(tmp_path / ".kbtool/index.db")
    assert answers(tmp_path) == expected
    monkeypatch.delattr(reading, "parse_file")
    assert answers(tmp_path) == expected


def test_the_index_ignores_itself_and_a_read_only_record_gets_none(folder):
    folder.document("CLAIM-001")
    folder.root.chmod(0o555)
    assert len(folder.open().claims()) == 1
    assert os.listdir(folder.root) == ["record"]
    folder.root.chmod(0o755)
    folder.open()
    assert (folder.root / ".kbtool/.gitignore").read_text() == "*\n"


def test_an_index_that_came_with_a_clone_is_never_opened(folder, monkeypatch):
    folder.document("CLAIM-001")
    index, journal = folder.write(".kbtool/index.db", b""), folder.write(".kbtool/search.db-journal", b"x")
    folder.write(".kbtool/made-in-1", b"")
    with closing(sqlite3.connect(index)) as database:
        database.execute("CREATE TABLE foreign_table (x)")
    assert len(folder.open().claims()) == 1
    assert b"foreign_table" not in index.read_bytes()
    assert not journal.exists()
    monkeypatch.delattr(reading, "parse_file")
    assert len(folder.open().claims()) == 1


def test_a_new_stamp_on_an_old_parse_is_not_believed(folder):
    edited = folder.document("CLAIM-001", "strength: strong")
    folder.open()
    rewrite_in_disguise(edited, b"strong", b"weak  ")
    with closing(sqlite3.connect(folder.root / ".kbtool/index.db")) as database, database:
        digest = hashlib.sha256(edited.read_bytes()).digest()
        database.execute("UPDATE files SET digest = ? WHERE path = 'record/CLAIM-001.md'", [digest])
    assert folder.open().claims()[0].strength == "weak"


def test_eight_commands_at_once_all_answer_rightly(tmp_path):
    truth = write_record(tmp_path, 250, 2)
    command = [sys.executable, "-m", "kbtool", "-C", tmp_path, "claims", "--json"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in range(8)]
    outputs = [process.communicate() for process in running]
    assert [(len(json.loads(out)), err) for out, err in outputs] == [(truth["claims"], b"")] * 8


def test_an_index_that_cannot_grow_changes_no_answer(tmp_path):
    truth = write_record(tmp_path, 40, 2)
    command = f'trap "" XFSZ; ulimit -f 8; "{sys.executable}" -B -m kbtool claims --json'
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True)
    assert (len(json.loads(done.stdout)), done.stderr) == (truth["claims"], b"")


def test_skipped_names_and_folders_are_not_read(folder):
    for path in (
        "record/_template.md",
        "record/.draft.md",
        "record/_old/LIT-002.md",
        "record/runs/x.md",
        "docs/x.md",
    ):
        folder.write(path, "[a](gone.md)")
    for path in ("README.md", "notes/my notes/LIT-003.md", "record/about.md"):
        folder.write(path, "[a](gone.md)")
    assert [name for _, name, _ in folder.findings()] == ["README.md", "LIT-003.md", "about.md"]
    assert folder.open().documents() == []


def test_a_record_nested_in_another_is_left_to_itself(folder):
    folder.document("LIT-001")
    folder.document("example/record/LIT-001")
    folder.write("record/example/luria.yaml", "")
    assert [listed.path for listed in folder.open().documents()] == ["record/LIT-001.md"]


def test_loops_strange_files_and_symlinks_out_of_the_record_are_answered(folder, tmp_path):
    folder.document("deep/LIT-001")
    record = folder.root / "record"
    (record / "deep/up").symlink_to(record)
    (record / "LIT-002.md").symlink_to("LIT-002.md")
    (tmp_path / "secret.md").write_text("the password")
    (record / "LIT-003.md").symlink_to(tmp_path / "secret.md")
    os.mkfifo(record / "LIT-004.md")
    assert folder.findings() == [("unreadable-file", f"LIT-00{number}.md", 1) for number in (2, 3, 4)]
    assert "password" not in folder.run("lint").stdout + folder.run("show", "LIT-3", "--body").stdout


def test_a_kill_during_indexing_leaves_no_worker_and_no_wrong_answer(tmp_path):
    truth = write_record(tmp_path, 400, 3)
    program = "import os; from kbtool.api import Record; Record.open('.', lambda *_: os.kill(os.getpid(), 9))"
    # The pipe closes only once every worker, which inherits it, has gone too.
    killed = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, stdout=subprocess.PIPE, timeout=60)
    assert killed.returncode == -9
    assert len(kbtool.open_record(tmp_path).claims()) == truth["claims"]


def test_workers_that_are_spawned_as_on_macos_and_windows_answer_alike(tmp_path, monkeypatch):
    write_record(tmp_path / "kept", 200, 4)
    forked = fresh_answers(tmp_path / "kept")
    monkeypatch.setattr(cores, "may_spawn", True)
    monkeypatch.setattr(cores.threading, "active_count", lambda: 2)
    assert answers(tmp_path / "kept") == forked
