"""A worker process: reads jobs from its standard input, and runs each in a fresh process that it watches.

On Linux a trial is a fork of the worker, which has imported the big libraries once and never uses them. So
trials start at once, share no state, and may each initialise CUDA. Forking is unsafe on macOS and absent on
Windows, where each trial is a new interpreter.
"""

from __future__ import annotations

import gc
import os
import shutil
import sys
import time
import traceback
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec
import psutil

from kbtool.evidence.digests import Digests
from kbtool.evidence.modules import find_program
from kbtool.runner import libraries, trial
from kbtool.runner.job import Imported, Job, Result
from kbtool.runner.output import Capture
from kbtool.runner.processes import adopt_orphans, end_descendants, end_group, end_tree, is_alive
from kbtool.runner.programs import is_installed
from kbtool.runner.results import command_result, logged_imports, script_result

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 1.0


class Supervisor:
    def __init__(self, owner: psutil.Process, home: Path, *, forks: bool) -> None:
        self._owner = owner
        self._home = home
        self._forks = forks
        self._numbers = count()
        self._lazily_imported: dict[str, tuple[str, ...]] = {}  # by the last trial of each script
        # Nothing that a library prints, and no trial, may reach the channel to the owner.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)

    def serve(self) -> None:
        for line in self._requests:
            result = self._execute(msgspec.json.decode(line, type=Job))
            self._replies.write(msgspec.json.encode(result) + b"\n")
            self._replies.flush()

    def _execute(self, job: Job) -> Result:
        if job.script and self._forks:
            # What a trial imports late (torch's optimisers load a compiler) is learnt for the next one.
            named = libraries.imported_by(Path(job.script))
            libraries.preload([*named, *self._lazily_imported.pop(job.script, ())], job.device)
            gc.freeze()  # or a collection in the trial would copy every page of those libraries
        private = self._home / str(next(self._numbers))  # short, for the sake of `trial.TEMPORARY`
        (private / trial.TEMPORARY).mkdir(parents=True)
        result = self._run(job, private)
        shutil.rmtree(private, ignore_errors=True)
        self._lazily_imported[job.script], result.libraries = result.libraries, ()
        result.versions = libraries.platform_versions() | result.versions
        return result

    def _run(self, job: Job, private: Path) -> Result:
        own_program = _own_program(job)
        started = time.monotonic()
        reading, writing = os.pipe()
        try:
            process = (
                self._fork(job, private, writing)
                if job.script and self._forks
                else _spawn(job, private, writing)
            )
        except OSError as error:
            os.close(reading)
            program = job.command[0] if job.command else "Python"
            return Result(error=f"{program} cannot be started: {error.strerror}")
        finally:
            os.close(writing)
        capture = Capture(reading)
        try:
            status = self._wait(process, deadline=started + job.timeout)
        except TimeoutError:
            result = Result(error=f"timed out after {job.timeout:g} s")
            end_tree(process, _GRACE_SECONDS)
        else:
            result = script_result(private, status) if job.script else command_result(job, status)
        result.seconds = time.monotonic() - started
        end_descendants(psutil.Process())
        result.output = capture.text()
        result.imported = (*own_program, *logged_imports(private))
        return result

    def _fork(self, job: Job, private: Path, output: int) -> psutil.Process:
        if sys.platform == "win32":
            raise NotImplementedError("Windows cannot fork")
        if pid := os.fork():
            return psutil.Process(pid)
        try:
            self._requests.close()
            self._replies.close()
            os.dup2(output, 1)
            os.dup2(output, 2)
            trial.run_and_exit(job, private)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)  # whatever happens, the trial must not carry on as a second worker

    def _wait(self, process: psutil.Process, deadline: float) -> int | None:
        while (remaining := deadline - time.monotonic()) > 0:
            with suppress(psutil.TimeoutExpired):
                return process.wait(min(remaining, _POLL_SECONDS))
            if not is_alive(self._owner):
                raise SystemExit(1)
        raise TimeoutError


def _spawn(job: Job, private: Path, output: int) -> psutil.Process:
    if job.script:
        (private / trial.JOB).write_bytes(msgspec.json.encode(job))
        return psutil.Popen(
            [sys.executable, "-P", "-m", trial.__name__, str(private)], stdout=output, stderr=output
        )
    program, *arguments = job.command
    if os.path.isfile(beside := os.path.join(job.folder, program)):
        program = beside
    elif not os.path.dirname(program):
        # Left to itself, Windows would look beside the running Python before PATH, and only for an `.exe`.
        program = str(find_program(program, job.folder) or program)
    environment = os.environ | trial.environment(job, private)
    return psutil.Popen([program, *arguments], cwd=job.folder, env=environment, stdout=output, stderr=output)


def _own_program(job: Job) -> list[Imported]:
    """The command's program, if it comes from PATH and is the user's. One given by its path is known."""
    name = job.command[0] if job.command else ""
    if not name or os.path.dirname(name) or os.path.isfile(os.path.join(job.folder, name)):
        return []
    path = find_program(name, job.folder)
    if path is None or is_installed(path, Path(job.root)) or not (digest := Digests().of(path)):
        return []
    return [Imported("program", name, str(path), digest)]


def main(owner: str, home: str, start_method: str) -> None:
    adopt_orphans()
    try:
        Supervisor(psutil.Process(int(owner)), Path(home), forks=start_method == "fork").serve()
    finally:
        # The owner ends its workers itself, so this is reached when it was killed and can tidy nothing.
        if isinstance(sys.exception(), Exception):
            traceback.print_exc()
        end_descendants(psutil.Process())
        shutil.rmtree(home, ignore_errors=True)
        end_group(os.getpid())


if __name__ == "__main__":
    main(*sys.argv[1:])
