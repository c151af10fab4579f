"""What a Slurm task does on its node: it runs one trial as a local batch would."""

from __future__ import annotations

import os
import shutil
import signal
import sys
from contextlib import closing
from pathlib import Path

from kbtool.cores import usable_cores
from kbtool.model import KbtoolError
from kbtool.runner.devices import find_devices
from kbtool.runner.job import Job, Result
from kbtool.runner.local import Worker
from kbtool.runner.scrub import without_secrets


def run_on_node(job: Job, device: str) -> Result:
    # Slurm may requeue a task that it ends. submitit would ignore the signal, and leave an error as result.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        chosen = find_devices(device)[0]
    except KbtoolError as error:
        return Result(error=f"on the cluster's node, {error}")
    _empty(Path(job.out))  # a requeued task would find its earlier files there
    # Not every cluster binds a job to the cores that it was given.
    cores = min(usable_cores(), int(os.environ["SLURM_CPUS_ON_NODE"]))
    with closing(Worker(chosen, cores)) as worker:
        worker.start()
        result = worker.execute(job)
    # Only the node knows the variables that the setup lines export.
    result.error, result.traceback, result.output = map(
        without_secrets, (result.error, result.traceback, result.output)
    )
    return result


def _empty(folder: Path) -> None:
    """The folder itself stays, since NFS may not show the login node a new one of the same name."""
    for entry in folder.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()
