"""Running trials as a Slurm job array, through submitit."""

from __future__ import annotations

import math
import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kbtool.model import KbtoolError
from kbtool.runner.backend import Listener
from kbtool.runner.devices import check_request
from kbtool.runner.job import Job, Result, install_hint
from kbtool.runner.node import run_on_node

if TYPE_CHECKING:
    import submitit

LARGEST_ARRAY = 1000  # each task counts toward the cluster's limits on queued jobs
QUEUE_POLL_SECONDS = 10.0  # a cluster's controller serves everyone
RESULT_LAG_SECONDS = 60.0  # NFS may hide a file written on another node for this long
_START_UP_MINUTES = 5
_SBATCH_NAMES = {"gpus": "gpus-per-node", "cpus": "cpus-per-task", "memory": "mem"}


class Slurm:
    def __init__(self, settings: Mapping[str, str], device: str = "auto", jobs: int | None = None) -> None:
        """`settings` are `gpus`, `cpus`, `memory`, `setup` (shell lines), and any long option of sbatch."""
        check_request(device)
        self._settings = settings
        self._device = device
        self._at_once = jobs

    def prepare(self) -> None:
        try:
            import submitit
        except ImportError:
            raise KbtoolError(f"--slurm needs submitit; {install_hint('slurm')}") from None
        if submitit.SlurmExecutor.affinity() < 0:
            raise KbtoolError("--slurm needs Slurm's commands, and srun is not on PATH; run on a login node")

    def run(self, jobs: Sequence[Job], scratch: Path, listener: Listener) -> None:
        import submitit

        # submitit reads `%` in its folder as a placeholder.
        if "%" in str(scratch):
            raise KbtoolError("--slurm cannot run a record whose path holds a `%`; rename the folder")
        executor = submitit.SlurmExecutor(scratch / "slurm", max_num_timeout=0)
        executor.update_parameters(**self._parameters(jobs))
        size = _largest_array()
        # One array at a time, since Slurm limits the tasks that run at once only within an array.
        for first in range(0, len(jobs), size):
            if not listener.interrupted:
                self._run_array(executor, dict(enumerate(jobs[first : first + size], first)), listener)

    def _run_array(self, executor: submitit.SlurmExecutor, jobs: dict[int, Job], listener: Listener) -> None:
        from submitit.core.utils import FailedJobError, FailedSubmissionError

        for position in jobs:
            listener.started(position)
        try:
            tasks = executor.map_array(run_on_node, jobs.values(), [self._device] * len(jobs))
        except (FailedJobError, FailedSubmissionError) as error:
            cause = str(error).strip().rpartition("\n")[2]
            remedy = "Check the options, and `slurm:` in kbtool.yaml."
            raise KbtoolError(f"Slurm refused the job ({cause}). {remedy}") from None
        array = tasks[0].job_id.partition("_")[0]
        try:
            _gather(array, dict(zip(jobs, tasks, strict=True)), listener)
        finally:
            if not all(task.paths.result_pickle.exists() for task in tasks):
                _ask_slurm("scancel", "--quiet", array)

    def _parameters(self, jobs: Sequence[Job]) -> dict[str, Any]:
        options: dict[str, str | bool] = {
            "time": str(math.ceil(max(job.timeout for job in jobs) / 60) + _START_UP_MINUTES),
            "gpus-per-node": "1" if self._device.startswith("cuda") else "0",
        }
        for name, value in self._settings.items():
            options[_SBATCH_NAMES.get(name, name.replace("_", "-"))] = value.lower() == "true" or value
        setup = str(options.pop("setup", "")).splitlines()
        options = {name: value for name, value in options.items() if str(value).lower() != "false"}
        if options["gpus-per-node"] == "0":
            del options["gpus-per-node"]
        # submitit's own options are spelt with `_`, and one given again under that name replaces it.
        spelt = {name.replace("-", "_"): value for name, value in options.items()}
        return {
            "job_name": "kbtool",
            "array_parallelism": self._at_once or LARGEST_ARRAY,
            "signal_delay_s": 0,  # a trial cannot be resumed, so an early warning would only cut it short
            "stderr_to_stdout": True,
            "use_srun": False,
            "wckey": None,  # a cluster that enforces these keys would refuse submitit's own
            "setup": setup,
            "additional_parameters": spelt,
        }


def _gather(array: str, pending: dict[int, submitit.Job[Result]], listener: Listener) -> None:
    """submitit learns of a lost task only through sacct, which many clusters lack, so ask the queue."""
    left_queue: dict[int, float] = {}
    next_poll = time.monotonic() + QUEUE_POLL_SECONDS
    while pending and not listener.interrupted:
        now = time.monotonic()
        if now > next_poll:
            next_poll = now + QUEUE_POLL_SECONDS
            if (queued := _queued(array)) is not None:
                left_queue = {
                    n: left_queue.get(n, now) for n, task in pending.items() if task.job_id not in queued
                }
        for position, task in list(pending.items()):
            if task.paths.result_pickle.exists() or now - left_queue.get(position, now) > RESULT_LAG_SECONDS:
                listener.finished(position, _result(pending.pop(position)))
        time.sleep(0.25)


def _result(task: submitit.Job[Result]) -> Result:
    from submitit.core.utils import FailedJobError

    if task.paths.result_pickle.exists():
        with suppress(FailedJobError):
            return task.result()
    log = task.paths.stdout.read_text(errors="replace")[-20_000:] if task.paths.stdout.exists() else ""
    return Result(
        error="its Slurm job ended without a result (cancelled, or out of time or memory?)", output=log
    )


def _largest_array() -> int:
    limit = re.search(r"MaxArraySize\s*= (\d+)", _ask_slurm("scontrol", "show", "config").stdout)
    # With 0 there are no arrays, and submitit sends a lone task as a plain job.
    return min(LARGEST_ARRAY, int(limit[1]) or 1) if limit else LARGEST_ARRAY


def _queued(array: str) -> set[str] | None:
    """The tasks that are waiting or running, or None if the controller did not answer."""
    answer = _ask_slurm("squeue", "--noheader", "--all", "--array", "--format=%i", f"--jobs={array}")
    forgotten = "Invalid job id" in answer.stderr
    return set(answer.stdout.split()) if answer.returncode == 0 or forgotten else None


def _ask_slurm(*command: str) -> subprocess.CompletedProcess[str]:
    """Without the user's standing filters, which would hide our tasks from the command."""
    plain = {
        name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))
    }
    return subprocess.run(command, capture_output=True, text=True, env=plain)
