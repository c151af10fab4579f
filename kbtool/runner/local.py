"""Running trials on this machine, one worker process for each trial that may run at once."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import msgspec
import psutil

from kbtool.cores import usable_cores
from kbtool.runner.backend import Listener
from kbtool.runner.devices import Device, find_devices
from kbtool.runner.job import Job, Result
from kbtool.runner.processes import describe_exit, end_descendants, end_group

START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_DEFAULTS = {
    "MPLBACKEND": "Agg",
    "PYTHONHASHSEED": "0",  # the order of a set is then the same in every run
    "PYTHONIOENCODING": "utf-8:backslashreplace",
    "PYTHONUNBUFFERED": "1",  # what a trial printed before it died is not lost
    "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # asking whether CUDA is there then leaves it usable after a fork
}


class Local:
    def __init__(self, device: str = "auto", jobs: int | None = None) -> None:
        self._device = device
        self._at_once = jobs
        self._devices: list[Device] = []

    def prepare(self) -> None:
        self._devices = find_devices(self._device)

    def run(self, jobs: Sequence[Job], scratch: Path, listener: Listener) -> None:
        devices, cores = self._devices, usable_cores()
        # One trial a GPU unless told otherwise: two could exhaust its memory.
        at_once = min(len(jobs), self._at_once or (cores if devices[0].id == "cpu" else len(devices)))
        threads = max(1, cores // at_once)
        waiting = deque(enumerate(jobs))
        running: dict[Future[Result], tuple[int, Worker]] = {}
        with ThreadPoolExecutor(at_once) as pool, ExitStack() as stack:
            idle = deque(
                stack.enter_context(closing(Worker(devices[slot % len(devices)], threads)))
                for slot in range(at_once)
            )
            while (waiting or running) and not listener.interrupted:
                while waiting and idle:
                    (position, job), worker = waiting.popleft(), idle.popleft()
                    listener.started(position)
                    worker.start()
                    running[pool.submit(worker.execute, job)] = position, worker
                for future in wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done:
                    position, worker = running.pop(future)
                    idle.append(worker)
                    listener.finished(position, future.result())


class Worker:
    """The owner's end of a worker process."""

    def __init__(self, device: Device, threads: int) -> None:
        self._device = device
        self._threads = threads
        self._home = Path(tempfile.mkdtemp(prefix="")).resolve()  # short, for the sake of `trial.TEMPORARY`
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Start the process, or start it again if it died."""
        if self._process and self._process.poll() is None:
            return
        self.close()
        self._home.mkdir(mode=0o700)
        limits = {name: str(_at_most(self._threads, os.environ.get(name, ""))) for name in _THREAD_LIMITS}
        arguments = str(os.getpid()), str(self._home), START_METHOD
        with (self._home / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "kbtool.runner.worker", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=_DEFAULTS | dict(os.environ) | limits,
                # Ctrl-C must reach only the owner, or dying trials would be recorded as errors.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )

    def execute(self, job: Job) -> Result:
        process = self._process
        assert process and process.stdin and process.stdout
        try:
            process.stdin.write(
                msgspec.json.encode(msgspec.structs.replace(job, device=self._device.id)) + b"\n"
            )
            process.stdin.flush()
            result = msgspec.json.decode(process.stdout.readline(), type=Result)
        except (OSError, ValueError, msgspec.DecodeError):
            process.kill()
            result = Result(error=f"the worker process {describe_exit(process.wait())}")
            with suppress(OSError):
                result.output = (self._home / "log").read_text(errors="replace")
        result.device, result.device_name = self._device.id, self._device.name
        return result

    def close(self) -> None:
        if process := self._process:
            if process.poll() is None:
                end_descendants(psutil.Process(process.pid))
            end_group(process.pid)
            process.kill()
            with suppress(OSError), process:  # closes the pipes, and waits
                self._process = None
        shutil.rmtree(self._home, ignore_errors=True)


def _at_most(threads: int, users_limit: str) -> int:
    return min(threads, int(users_limit) or threads) if users_limit.isdecimal() else threads
