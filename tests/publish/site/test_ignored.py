import os
import shutil
import subprocess

import pytest

from kbtool import cores
from kbtool.publish.site.ignored import Ignored
from tests.publish.site.pages import Built, add_check
from tests.support import Folder

SECRET = "classified"

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git to make repositories")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    home = Folder(tmp_path / "home")
    home.write(".gitconfig", "[user]\nname = A\nemail = a@example.org\n")
    return home


def git(place, *arguments):
    return subprocess.run(["git", *arguments], cwd=place, capture_output=True, check=True, text=True).stdout


@pytest.fixture
def private(folder):
    folder.write(".gitignore", "*.pdf\n/data/\n")
    for name in ("record/paper.pdf", "data/people.csv", "data/plot.png", "data/about.md"):
        folder.write(name, SECRET)
    folder.write("record/open.csv", "anyone,may")
    links = "[a](paper.pdf) [b](/data/people.csv) ![c](/data/plot.png) [d](/data/about.md) [e](open.csv)"
    folder.document("LIT-001", body=links)
    return folder


@pytest.mark.parametrize("in_repository", [True, False])
def test_a_linked_file_that_git_ignores_is_left_out_and_named(private, in_repository):
    if in_repository:
        git(private.root, "init")
    site = Built(private)
    assert (site.holds(SECRET), site.holds("anyone,may"), site.dead_links()) == (False, True, [])
    assert private.run("site", env={"PATH": ""}).stderr.split("publish:")[1].split() == [
        "data/about.md",
        "data/people.csv",
        "data/plot.png",
        "record/paper.pdf",
    ]


def test_ignored_files_are_published_on_request_and_removed_by_the_next_build(private, tmp_path):
    assert "Left out" not in private.run("site", tmp_path / "out", "--include-ignored").stderr
    assert list((tmp_path / "out/files").glob("*.pdf"))
    assert not Built(private).holds(SECRET)


@pytest.mark.parametrize("spawned", [False, True])
def test_an_ignored_document_or_page_leaves_no_word_in_the_site(folder, monkeypatch, spawned):
    folder.write(".gitignore", "README.md\nprivate/\n")
    folder.write("README.md", f"# {SECRET}")
    folder.write("notes/private/diary.md", f"# {SECRET}\n\nLIT-001 is {SECRET}.")
    folder.document("private/CLAIM-002", "objects_to: CLAIM-001", f"{SECRET}: LIT-001", title=SECRET)
    folder.note("private/NOTE-001", f"C1 | {SECRET} | weak | x")
    folder.document("CLAIM-001", "grounds: NOTE-001#C1", "[CLAIM-002](private/CLAIM-002.md), NOTE-001 C1")
    if spawned:
        for number in range(200):
            folder.write(f"notes/{number}.md", "CLAIM-002")
        monkeypatch.setattr(cores, "may_spawn", True)
        monkeypatch.setattr(cores.threading, "active_count", lambda: 2)
    site = Built(folder)
    assert (site.holds(SECRET), site.dead_links()) == (False, [])
    assert "Provisional." in site["CLAIM-001"].text
    assert "Left out 4 files" in folder.run("site").stderr


def test_an_ignored_script_or_figure_is_left_out_and_its_verdict_stays(folder):
    folder.write(".gitignore", "runs/\n*.py\n")
    folder.document("CLAIM-001")
    add_check(folder, "CHECK-001", "CLAIM-001", "size > 1")
    folder.open().run(device="cpu")
    site = Built(folder)
    assert list((site.path / "files").iterdir()) == []
    assert "Failing." in site["CLAIM-001"].text


def test_a_symlink_does_not_publish_an_ignored_file(private):
    (private.root / "record/open.csv").unlink()
    (private.root / "record/open.csv").symlink_to("../data/people.csv")
    (private.root / "record/LIT-002.md").symlink_to("../data/about.md")
    assert not Built(private).holds(SECRET)


def test_nothing_that_a_repository_configures_is_run(private, tmp_path):
    git(private.root, "init")
    git(private.root, "add", ".")
    git(private.root, "config", "core.fsmonitor", f"touch '{tmp_path}/ran'")
    assert not Built(private).holds(SECRET)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("layout", ["plain", "sha256", "index 4", "work tree"])
def test_the_rules_are_read_as_git_reads_them(tmp_path, home, layout):
    top = tmp_path / "top"
    git(tmp_path, "init", "top", *["--object-format=sha256"] * (layout == "sha256"))
    (top / ".git/info").mkdir(exist_ok=True)
    (top / ".git/info/exclude").write_text("local*\n!mine-shown\n")
    if layout == "work tree":
        git(top, "commit", "--allow-empty", "-m", "Start")
        git(top, "worktree", "add", "../other")
        top = tmp_path / "other"
    with (home.root / ".gitconfig").open("a") as config:
        config.write('[includeIf "gitdir:top/"]\npath = work\n')
    home.write("work", "[core]\nexcludesFile = ~/rules\n")
    home.write("rules", "mine*\n")
    folder = Folder(top / "inner")
    folder.write("../.gitignore", "\ufeff*.pdf\r\n/inner/raw/\r\n!/inner/raw/kept\r\nout/*\r\n*.[ch]\r\n")
    folder.write(".gitignore", "!open.pdf\n/a/**/z\nbuild/\nné *\n\\#x\nb/*\n!b/kept\n")
    folder.write("a/.gitignore", "*\n!*/\n!*.md\n")
    names = (
        "x.pdf open.pdf forced.pdf X.PDF raw/kept raw/forced out/x x.c a/x.md a/b/x.md a/b/z/x.md a/x.txt "
        "build c/build/x #x b/kept b/x local.txt mine.txt mine-shown"
    )
    paths = [*names.split(), "né e.txt"]
    for path in paths:
        folder.write(path, "")
    git(folder.root, "add", "-f", "forced.pdf", "raw/forced")
    if layout == "index 4":
        git(top, "update-index", "--index-version", "4")
    listed = git(folder.root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard").split("\0")
    ignored = Ignored(folder.root)
    assert [path for path in paths if path in ignored] == [path for path in paths if path in listed]
    assert {"local.txt", "mine.txt", "x.pdf"} <= set(listed)


def test_a_repository_within_the_record_has_its_own_rules_unless_it_is_ignored(private):
    for name in ("data/clone", "record/part"):
        private.write(f"{name}/.gitignore", "*.csv")
        git(private.root / name, "init")
    paths = ["data/clone/x.txt", "record/part/x.csv", "record/part/x.pdf"]
    assert [path in Ignored(private.root) for path in paths] == [True, True, False]


def test_a_record_that_is_ignored_whole_keeps_only_its_own_rules(private, tmp_path):
    git(tmp_path, "init")
    private.write("../.gitignore", "*")
    site = Built(private)
    assert (site.holds(SECRET), site.holds("anyone,may")) == (False, True)


def test_a_damaged_repository_publishes_nothing_ignored(private):
    git(private.root, "init")
    private.write(".git/index", "rubbish")
    assert not Built(private).holds(SECRET)
    private.write(".git/config", "[core")
    result = private.run("site")
    assert (result.exit_code, "Cannot tell what git ignores" in result.stderr) == (2, True)
