"""The marked tests need a Slurm: `.ci/slurm pytest -m slurm`."""

import signal
import subprocess
import sys

import pytest

from kbtool.runner import slurm
from tests.evidence.checks import add_check, check, eventually, run_files, start, verdicts


def queue(*options):
    return subprocess.check_output(["squeue", "--noheader", *options], text=True)


@pytest.mark.slurm
def test_a_job_array_gathers_the_same_ledger_as_a_local_run(folder):
    body = """
        (trial.out / "figure.svg").write_text("<svg/>")
        print(os.environ.get("SLURM_ARRAY_TASK_ID"))
        return {"x": trial.params["w"] * random.random()}
    """
    controls = "{negative: {params: {w: -1}, breaks: x}}"
    add_check(
        folder, body, top="import helper, os, random", params="{w: 1}", seeds="[0, 1]", controls=controls
    )
    add_check(folder, "1 / 0", number=2)
    folder.write("record/checks.d/helper.py", "")
    assert verdicts(folder) == verdicts(folder, "--slurm") == {"CHECK-001": "pass", "CHECK-002": "error"}
    here, there = check(folder).history
    assert (here.run.fingerprint, here.judgement) == (there.run.fingerprint, there.judgement)
    assert [(folder.root / path).read_text() for path in there.figures] == ["<svg/>"] * 3
    tasks = [(folder.root / there.folder / trial.output).read_text() for trial in there.run.trials]
    assert tasks == ["0\n", "1\n", "2\n"]


@pytest.mark.slurm
def test_settings_come_from_the_configuration_and_options_override_them(folder):
    folder.write("kbtool.yaml", "slurm:\n  partition: absent\n  time: 7\n  cpus: 2\n  setup: export MARK=5\n")
    body = """
        job = subprocess.check_output(["scontrol", "show", "job", os.environ["SLURM_JOB_ID"]], text=True)
        return {"x": "TimeLimit=00:07:00" in job and "NumCPUs=2" in job and os.environ["MARK"] == "5"}
    """
    add_check(folder, body, top="import os, subprocess")
    refused = folder.run("run", "--slurm")
    assert (refused.exit_code, "Invalid partition" in refused.stderr, run_files(folder)) == (2, True, [])
    assert verdicts(folder, "--slurm", "--partition", "test") == {"CHECK-001": "pass"}


@pytest.mark.slurm
def test_a_request_for_gpus_reaches_slurm(folder):
    add_check(folder)
    result = folder.run("run", "--slurm", "--gpus", 1)
    assert (result.exit_code, "gres" in result.stderr) == (2, True)


@pytest.mark.slurm
def test_a_task_that_vanishes_is_an_error_and_the_others_count(folder, monkeypatch):
    monkeypatch.setattr(slurm, "QUEUE_POLL_SECONDS", 0.5)
    monkeypatch.setattr(slurm, "RESULT_LAG_SECONDS", 1)
    monkeypatch.setattr(slurm, "LARGEST_ARRAY", 2)
    add_check(folder, "psutil.Process().parent().parent().kill()\ntime.sleep(600)", top="import psutil, time")
    add_check(folder, number=2, seeds="[0, 1]")
    lost, sound = folder.json("run", "--slurm")
    assert (lost["verdict"], sound["verdict"]) == ("error", "pass")
    assert "ended without a result" in lost["reasons"][0]


@pytest.mark.slurm
def test_a_device_that_the_node_lacks_is_an_error(folder):
    add_check(folder)
    (row,) = folder.json("run", "--slurm", "--device", "mps")
    assert (row["verdict"], "mps" in row["reasons"][0]) == ("error", True)


@pytest.mark.slurm
def test_ctrl_c_cancels_the_array(folder):
    add_check(
        folder, "open('started', 'w').close()\ntime.sleep(600)", top="import time", seeds="[0, 1, 2, 3]"
    )
    process = start(folder, "run", "--slurm")
    eventually((folder.root / "record/checks.d/started").exists)
    process.send_signal(signal.SIGINT)
    process.communicate()
    eventually(lambda: not queue())
    assert (process.returncode, run_files(folder)) == (130, [])


@pytest.mark.slurm
def test_a_requeued_task_starts_afresh_and_its_second_result_counts(folder):
    body = """
        if "SLURM_RESTART_COUNT" in os.environ:
            return {"x": not os.listdir(trial.out)}
        (trial.out / "half-written").touch()
        subprocess.run(["scontrol", "requeue", os.environ["SLURM_JOB_ID"]], check=True)
        time.sleep(600)
    """
    add_check(folder, body, top="import os, subprocess, time")
    process = start(folder, "run", "--slurm")

    def hasten():
        """Slurm holds a requeued job back for two minutes."""
        for job in queue("--states=PENDING", "--format=%i").split():
            subprocess.run(["scontrol", "update", f"JobId={job}", "StartTime=now"], capture_output=True)
        return process.poll() is not None

    eventually(hasten)
    process.communicate()
    assert check(folder).state == "pass"


@pytest.mark.slurm
def test_a_users_filter_for_squeue_does_not_make_a_live_task_look_lost(folder, monkeypatch):
    monkeypatch.setattr(slurm, "QUEUE_POLL_SECONDS", 0)
    monkeypatch.setattr(slurm, "RESULT_LAG_SECONDS", 0)
    monkeypatch.setenv("SQUEUE_STATES", "SUSPENDED")
    add_check(folder, "time.sleep(1)\nreturn {'x': 1}", top="import time")
    assert verdicts(folder, "--slurm") == {"CHECK-001": "pass"}


@pytest.mark.slurm
def test_the_limit_on_trials_at_once_holds_across_arrays(folder, monkeypatch):
    monkeypatch.setattr(slurm, "LARGEST_ARRAY", 1)
    body = """
        os.mkdir("busy")
        time.sleep(2)
        os.rmdir("busy")
        return {"x": 1}
    """
    add_check(folder, body, top="import os, time", seeds="[0, 1]")
    assert verdicts(folder, "--slurm", "--jobs", 1) == {"CHECK-001": "pass"}


@pytest.mark.slurm
def test_a_trial_keeps_to_its_cpus_and_a_secret_from_the_setup_stays_out_of_the_ledger(folder):
    folder.write("kbtool.yaml", "slurm:\n  cpus: 1\n  setup: export HUB_TOKEN=not-for-the-ledger\n")
    body = """
        print(os.environ["HUB_TOKEN"], os.environ["OMP_NUM_THREADS"])
        raise ValueError(os.environ["HUB_TOKEN"])
    """
    add_check(folder, body, top="import os")
    folder.run("run", "--slurm")
    (output,) = folder.root.glob("record/runs/*/*/seed-0.txt")
    assert (output.read_text(), "not-for" in run_files(folder)[0].read_text()) == ("<HUB_TOKEN> 1\n", False)


def test_without_submitit_the_message_names_the_extra(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "submitit", None)
    add_check(folder)
    result = folder.run("run", "--slurm")
    assert (result.exit_code, 'pip install ".[slurm]"' in result.stderr) == (2, True)


def test_without_slurm_nothing_runs_locally_instead(folder):
    pytest.importorskip("submitit")
    add_check(folder)
    result = folder.run("run", "--slurm", env={"PATH": ""})
    assert (result.exit_code, "srun is not on PATH" in result.stderr, run_files(folder)) == (2, True, [])
