import http.client
import signal
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest

from kbtool.model import KbtoolError
from kbtool.publish.site import overview
from kbtool.publish.site.serve import local_server
from tests.publish.site.pages import PLAIN_SVG


@pytest.fixture
def built(folder):
    folder.write("record/plot.svg", PLAIN_SVG)
    folder.document("LIT-001", body="![plot](plot.svg)")
    result = folder.run("site")
    assert (result.exit_code, result.stdout) == (0, f"{folder.root / 'site' / 'index.html'}\n")
    return folder.root / "site"


def test_building_again_removes_what_is_gone(folder, built):
    (folder.root / "record/LIT-001.md").rename(folder.root / "record/LIT-002.md")
    (folder.root / "record/plot.svg").unlink()
    assert "removed 2 old files" in folder.run("site").stderr
    assert [file.name for file in built.glob("LIT*")] == ["LIT-002.html"]
    assert list((built / "files").iterdir()) == []


@pytest.mark.parametrize("name", ["mine.html", "files/mine.png", "mine/index.html", ".git/HEAD"])
def test_a_folder_that_holds_anything_else_is_refused_and_left_alone(folder, built, name):
    folder.write(f"site/{name}", "mine")
    (folder.root / "record/LIT-001.md").unlink()
    result = folder.run("site")
    assert result.exit_code == 2
    assert name in result.stderr
    assert (built / name).read_text() == "mine"
    assert (built / "LIT-001.html").exists()


def test_a_file_that_only_has_the_name_of_a_page_is_not_overwritten(folder):
    mine = folder.write("site/index.html", "mine")
    assert folder.run("site").exit_code == 2
    assert [*mine.parent.iterdir()] == [mine] and mine.read_text() == "mine"


@pytest.mark.parametrize("name", ["index.html", "assets"])
def test_nothing_is_written_through_a_symlink(folder, built, tmp_path, name):
    (built / name).rename(tmp_path / name)
    (built / name).symlink_to(tmp_path / name)
    assert folder.run("site").exit_code == 2


def test_a_list_of_files_that_names_one_outside_deletes_nothing(folder, built):
    with (built / ".kbtool-site").open("a") as manifest:
        manifest.write("../record/LIT-001.md\n")
    assert folder.run("site").exit_code == 0
    assert (folder.root / "record/LIT-001.md").exists()


@pytest.mark.parametrize("name", ["record/site", "notes/site", "record", ".", "README.md"])
def test_the_record_itself_is_no_place_for_a_site(folder, name):
    folder.write("README.md", "# Mine")
    assert folder.run("site", folder.root / name).exit_code == 2
    assert not list(folder.root.rglob("*.html"))


def test_an_interrupted_build_does_not_lock_the_user_out(folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    page = folder.document("LIT-001")
    with monkeypatch.context() as patched:
        patched.setattr(overview, "write_overviews", interrupt)
        assert folder.run("site").exit_code != 0
    assert (folder.root / "site/LIT-001.html").exists()
    page.unlink()
    assert folder.run("site").exit_code == 0
    assert not (folder.root / "site/LIT-001.html").exists()


def test_the_title_is_the_readmes_unless_one_is_given(folder):
    folder.write("README.md", "# On *guidance*")
    index = folder.root / "site/index.html"
    folder.run("site")
    assert "<title>On guidance</title>" in index.read_text(encoding="utf-8")
    folder.run("site", "--title", "Mine")
    assert "<title>Mine</title>" in index.read_text(encoding="utf-8")


def test_the_server_listens_on_loopback_and_says_when_its_port_is_taken(built):
    with local_server(built, 0) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"
        with pytest.raises(KbtoolError, match="--port"):
            local_server(built, server.server_port)


def test_serving_answers_to_local_names_only_and_ends_at_ctrl_c(folder):
    command = [sys.executable, "-m", "kbtool", "-C", folder.root, "site", "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            statuses = []
            for host in (address.netloc, "elsewhere.invalid"):
                connection = http.client.HTTPConnection(address.netloc)
                connection.request("GET", "/", headers={"Host": host})
                statuses.append(connection.getresponse().status)
                connection.close()
        finally:
            process.send_signal(signal.SIGINT)
    assert (statuses, process.returncode) == ([200, 421], 0)


def test_a_port_without_serve_is_refused(folder):
    result = folder.run("site", "--port", "9")
    assert (result.exit_code, "--serve" in result.stderr) == (2, True)
    assert not (folder.root / "site").exists()


def test_a_bad_address_or_a_reader_who_leaves_prints_no_traceback(built, capsys):
    (built / "large.bin").write_bytes(bytes(20_000_000))
    statuses = []
    with local_server(built, 0) as server:
        for address in ("/%00", "/large.bin"):
            connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
            connection.request("GET", address, headers={"Host": "LocalHost"})
            answering = threading.Thread(target=server.process_request_thread, args=server.get_request())
            answering.start()
            with connection.getresponse() as response:
                statuses.append(response.status)
            answering.join()
    assert (statuses, capsys.readouterr().err) == ([404, 200], "")
