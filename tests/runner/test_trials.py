import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

from kbtool.runner import local
from kbtool.runner.scrub import scrub
from tests.evidence.checks import add_check, check, is_gone, last_run, run_files, verdicts

FAULTS = {
    "raise ValueError('no good')": "ValueError: no good",
    "import os; os._exit(0)": "exited with status 0 before",
    "import sys; sys.exit(0)": "called sys.exit",
    "import os; os.kill(os.getpid(), 9)": "killed by SIGKILL",
    "import os; os.abort()": "killed by SIGABRT",
    "import os, time; os.kill(os.getppid(), 9); time.sleep(600)": "worker process was killed",
    "raise KeyboardInterrupt": "KeyboardInterrupt",
    "input()": "EOFError",
    "return {'x': float('nan')}": "metric x is not finite",
    "return {'x': 10**400}": "metric x is not finite",
    "return {'y': 1}": "metric x is missing",
    "return {'x': '1'}": "not one number",
    "return {'x': [1, 2]}": "not one number",
    "return 1": "not a mapping",
    "raise OSError('\\udcff')": "OSError",
    "import sys; sys.modules['torch'] = None; import torch": 'pip install ".[guidance]"',
}


@pytest.fixture(params=dict.fromkeys(["spawn", local.START_METHOD]))
def each_start_method(request, monkeypatch):
    """Spawning is the way of macOS and Windows."""
    monkeypatch.setattr(local, "START_METHOD", request.param)


@pytest.mark.usefixtures("each_start_method")
def test_each_fault_is_an_error_with_its_cause_and_the_other_checks_still_run(folder):
    for number, body in enumerate([*FAULTS, "return {'x': True}"], 1):
        add_check(folder, body, number=number)
    *faulty, sound = folder.json("run", "--jobs", 1)
    for row, cause in zip(faulty, FAULTS.values(), strict=True):
        assert (row["verdict"], cause in row["reasons"][0]) == ("error", True), row["reasons"]
    assert sound["verdict"] == "pass"


@pytest.mark.usefixtures("each_start_method")
def test_an_error_shows_the_scripts_traceback_and_keeps_its_output(folder):
    add_check(folder, "print('step 1 \\x1b[31m[red]')\n1 / 0")
    result = folder.run("run")
    assert result.exit_code == 1
    assert 'File "./record/checks.d/s1.py", line 4, in run' in result.stdout
    assert "| step 1 [red]" in result.stdout
    assert "runner" not in result.stdout
    (output,) = folder.root.glob("record/runs/CHECK-001/*/seed-0.txt")
    assert output.read_text() == "step 1 [red]\n"


def test_a_script_that_prints_a_gigabyte_finishes_in_bounded_memory(folder):
    body = """
        print("first")
        for _ in range(1024):
            sys.stdout.buffer.write(b"noise " * (2**20 // 6))
        print("last")
        return {"megabytes": psutil.Process().parent().memory_info().rss / 2**20}
    """
    add_check(folder, body, top="import psutil, sys", expect="megabytes < 100")
    assert verdicts(folder) == {"CHECK-001": "pass"}
    (output,) = folder.root.glob("record/runs/CHECK-001/*/seed-0.txt")
    text = output.read_text()
    assert (text[:5], text[-5:], "bytes left out" in text, len(text) < 70_000) == (
        "first",
        "last\n",
        True,
        True,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps a daemon in the tree")
@pytest.mark.parametrize(("ending", "verdict"), [("time.sleep(600)", "error"), ("return {'x': 1}", "pass")])
def test_no_process_outlives_a_trial_that_hangs_or_ends(folder, ending, verdict):
    body = f"""
        subprocess.run("setsid sleep 600 & echo $! > daemon", shell=True)
        {ending}
    """
    add_check(folder, body, top="import subprocess, time", timeout=2 if verdict == "error" else 600)
    result = folder.run("run")
    assert check(folder).state == verdict
    assert "runner" not in result.stdout and "<frozen" not in result.stdout
    assert is_gone(int((folder.root / "record/checks.d/daemon").read_text()))
    assert ("timed out after 2 s" in result.stdout and "line 5 in run" in result.stdout) == (
        verdict == "error"
    )


@pytest.mark.usefixtures("each_start_method")
def test_a_trial_that_ignores_the_request_to_end_is_killed(folder):
    add_check(folder, "signal.signal(15, signal.SIG_IGN)\nwhile True: pass", top="import signal", timeout=0.3)
    assert folder.json("run")[0]["reasons"] == ["seed 0: timed out after 0.3 s"]


@pytest.mark.usefixtures("each_start_method")
def test_state_set_by_one_trial_never_reaches_the_next(folder):
    body = """
        leaked = [hasattr(json, "mark"), "MARK" in os.environ, helper.calls, len(trial.params["list"])]
        leaked += [os.listdir(trial.out), os.listdir(tempfile.gettempdir()), not os.path.exists("s1.py")]
        json.mark = os.environ["MARK"] = "set"
        helper.calls += 1
        trial.params["list"].append(1)
        tempfile.mkdtemp()
        (trial.out / "file").touch()
        os.chdir("..")
        return {"leaks": sum(map(bool, leaked))}
    """
    top = "import helper, json, os, tempfile"
    add_check(folder, body, top=top, seeds="[0, 1, 2]", params="{list: []}", expect="leaks == 0")
    folder.write("record/checks.d/helper.py", "calls = 0")
    assert verdicts(folder, "--jobs", 1) == {"CHECK-001": "pass"}
    assert [module["name"] for module in last_run(folder)["fingerprint"]["modules"]] == ["helper"]


def test_python_numpy_and_torch_are_seeded_whether_or_not_the_worker_has_imported_them(folder):
    pytest.importorskip("torch")
    body = """
        import random, numpy, torch
        own = torch.Generator().manual_seed(trial.seed)
        return {
            "python": random.random() == random.Random(trial.seed).random(),
            "numpy": numpy.random.rand() == numpy.random.RandomState(trial.seed).rand(),
            "torch": torch.rand(1) == torch.rand(1, generator=own),
            "threads": torch.get_num_threads(),
            "preloaded": PRELOADED,
        }
    """
    top = "import sys; PRELOADED = 'torch' in sys.modules"
    add_check(folder, body, top=top, seeds="[3, 4, 5]", expect="python + numpy + torch == 3")
    (row,) = folder.json("run", "--jobs", 1)
    assert row["verdict"] == "pass"
    assert [trial["metrics"]["preloaded"] for trial in row["trials"]] == [
        0,
        *[local.START_METHOD == "fork"] * 2,
    ]
    assert {"kbtool", "python", "numpy", "torch"} <= set(last_run(folder)["versions"])


@pytest.mark.parametrize(("jobs", "limit", "threads"), [(2, "", 4), (8, "", 2), (1, "3", 3)])
def test_the_cores_are_shared_out_among_the_trials_that_run_at_once(
    folder, monkeypatch, jobs, limit, threads
):
    monkeypatch.setattr(local, "usable_cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    body = 'return {"x": int(os.environ["OMP_NUM_THREADS"])}'
    add_check(folder, body, top="import os", seeds="[0, 1, 2]", expect=f"x == {threads}")
    assert verdicts(folder, "--jobs", jobs) == {"CHECK-001": "pass"}


def test_trials_run_at_the_same_time(folder):
    body = """
        open(f"here-{trial.seed}", "w").close()
        while not os.path.exists(f"here-{1 - trial.seed}"):
            time.sleep(0.01)
        return {"x": 1}
    """
    add_check(folder, body, top="import os, time", seeds="[0, 1]", timeout=60)
    assert verdicts(folder, "--jobs", 2) == {"CHECK-001": "pass"}


@pytest.mark.usefixtures("each_start_method")
@pytest.mark.parametrize(
    ("name", "pool"),
    [("s1.py", "spawn"), ("my-fit.py", "spawn"), ("fit.v2.py", "spawn"), ("my-fit.py", "forkserver")],
)
def test_a_script_may_use_dataclasses_and_a_process_pool(folder, name, pool):
    top = """
        from __future__ import annotations
        import dataclasses, multiprocessing
        @dataclasses.dataclass
        class Point:
            x: int
    """
    body = """
        with multiprocessing.get_context(trial.params["pool"]).Pool(1) as pool:
            return {"x": pool.apply(Point, [1]).x}
    """
    file = add_check(folder, body, top=top, script=name, timeout=60, params=f"{{pool: {pool}}}")
    file.with_name("s1.py").rename(file.with_name(name))
    assert (verdicts(folder), check(folder).state) == ({"CHECK-001": "pass"}, "pass")


def test_a_trials_temporary_folder_leaves_room_for_a_socket_on_macos(folder):
    body = """
        with multiprocessing.connection.Listener(family="AF_UNIX") as listener:
            return {"added": len(listener.address) - trial.params["system"]}
    """
    room = 103 - len("/private/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T")
    params = f"{{system: {len(os.path.realpath(tempfile.gettempdir()))}}}"
    add_check(folder, body, top="import multiprocessing.connection", params=params, expect=f"added <= {room}")
    assert verdicts(folder) == {"CHECK-001": "pass"}


@pytest.mark.usefixtures("each_start_method")
def test_what_a_trial_writes_is_kept_beside_the_run_even_if_it_left_the_file_open(folder):
    body = """
        global log
        log = open(trial.out / "log.csv", "w")
        log.write("1,2")
        (trial.out / "plots").mkdir()
        (trial.out / "plots/curl.svg").write_text("<svg/>")
        (trial.out / "link").symlink_to(__file__)
        return {"x": 1}
    """
    add_check(folder, body)
    folder.run("run")
    report = check(folder).deciding
    assert [(folder.root / path).read_text() for path in report.files] == ["1,2", "<svg/>"]
    assert report.figures == (report.path.removesuffix(".json") + "/seed-0/plots/curl.svg",)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('echo "{\\"x\\": [$KBTOOL_SEED], \\"p\\": $(echo $KBTOOL_PARAMS | tr -dc 0-9)}" > "$M"', None),
        ('echo \'{"x": 7, "p": 42}\' > "$M"; exit 3', "exited with status 3"),
        ("true", "wrote no metrics.json"),
        ('echo "{" > "$M"', "cannot be used"),
        ('echo \'{"x": NaN, "p": 42}\' > "$M"', "not finite"),
    ],
)
def test_a_command_in_any_language_reads_its_environment_and_writes_its_metrics(folder, line, cause):
    program = f'#!/bin/sh\ntest "$KBTOOL_DEVICE" = cpu || exit 9\nM="$KBTOOL_OUT/metrics.json"\n{line}\n'
    folder.write("record/checks.d/fit.sh", program).chmod(0o755)
    add_check(folder, script=None, command="[fit.sh]", params="{p: 42}", seeds="[7]", expect="x == 7;p == 42")
    (row,) = folder.json("run", "--device", "cpu")
    assert row["verdict"] == ("error" if cause else "pass")
    assert (cause or "") in "".join(row["reasons"])


def test_a_program_that_is_not_installed_is_an_error(folder):
    add_check(folder, script=None, command="[no-such-interpreter]")
    assert "no-such-interpreter cannot be started" in folder.json("run")[0]["reasons"][0]


def test_a_run_holds_no_absolute_path_and_no_secret(folder, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", "not-for-the-ledger")
    body = """
        print(dict(os.environ), sys.path, sys.executable, trial.out, __file__)
        json.loads(os.environ["SERVICE_API_KEY"], object_hook=open(trial.out / os.environ["SERVICE_API_KEY"]))
    """
    add_check(folder, body, top="import json, os, sys")
    folder.run("run")
    kept = "".join(file.read_text() for file in folder.root.glob("record/runs/**/*.*"))
    assert "<out>/<SERVICE_API_KEY>" in json.loads(run_files(folder)[0].read_text())["trials"][0]["error"]
    for private in ("not-for-the-ledger", folder.root, sys.prefix, sys.base_prefix, tempfile.gettempdir()):
        assert f"{private}{os.sep * (private != 'not-for-the-ledger')}" not in kept


@pytest.mark.parametrize(
    ("printed", "kept"),
    [
        ("read '/mnt/lab data/alice/x.csv'", "read '…/x.csv'"),
        (r"read C:\Users\alice\x.csv", "read …/x.csv"),
        (r"No such file: 'C:\\Users\\alice\\x.csv'", "No such file: '…/x.csv'"),
        (r"read \\server\alice\x.csv", "read …/x.csv"),
        (r"No such file: '\\\\server\\alice\\x.csv'", "No such file: '…/x.csv'"),
        (r"'\\alpha\\beta' and 'a\\b\\c'",) * 2,
        ("https://alice:word@example.org/a/b", "https://<login>@example.org/a/b"),
        ("3/4 of data/a/b.csv at 2 it/s, x / y / z", "3/4 of data/a/b.csv at 2 it/s, x / y / z"),
        ("mean 1 /n over 2 runs took 3 s at 4 it/s",) * 2,
        ("rate 5 /s on train/val, 9 /s/gpu",) * 2,
        ("/r2/other/s.py ran at 4 it/s", "…/s.py ran at 4 it/s"),
        ("/r/record/s.py and /r2/other/s.py", "./record/s.py and …/s.py"),
    ],
)
def test_scrubbing_removes_folders_and_logins_and_nothing_else(printed, kept):
    assert scrub(printed, root=Path("/r"), out=Path("/r/out")) == kept


def test_scrubbing_removes_a_real_folder_with_spaces_in_its_name(tmp_path):
    (place := tmp_path / "lab data/alice").mkdir(parents=True)
    assert (
        scrub(f"read {place}/x.csv at 4 it/s", root=Path("/r"), out=Path("/r/out"))
        == "read …/x.csv at 4 it/s"
    )
