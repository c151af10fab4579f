"""Running a selection of checks on a backend, and recording each as soon as its last trial ends."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from kbtool.evidence.ledger import RUNS, trial_name
from kbtool.evidence.report import CheckReport, RunReport, state_label
from kbtool.files import read_text
from kbtool.graph.evidence import Evidence
from kbtool.model import KbtoolError
from kbtool.model.check import State
from kbtool.runner.attempt import Attempt
from kbtool.runner.backend import Backend
from kbtool.runner.job import Result
from kbtool.runner.scratch import scratch_folder

_LAST_LINES = 15


@dataclass(frozen=True)
class Outcome:
    check: CheckReport  # as it stood before this run
    report: RunReport | None  # None when the check cannot be run as written

    @property
    def verdict(self) -> State:
        return self.report.verdict if self.report else State.ERROR

    @property
    def as_expected(self) -> bool:
        return self.verdict is self.check.expected

    @property
    def label(self) -> str:
        if self.verdict is State.FAIL and self.as_expected:
            return "fail, as expected"
        return state_label(self.verdict, controlled=bool(self.check.controls))

    @property
    def seconds(self) -> float:
        return self.report.run.seconds if self.report else 0.0

    @property
    def reasons(self) -> tuple[str, ...]:
        if self.report is None:
            unreadable = (f"its front matter has a fault; `kbtool lint {self.check.document.path}` shows it",)
            return tuple(fault.message for fault in self.check.faults) or unreadable
        if self.verdict is State.PASS and not self.as_expected:
            return ("it passes, yet every claim that it tests has been given up",)
        return self.report.judgement.reasons

    def diagnostics(self, root: Path) -> list[str]:
        """The traceback and the last output of the first trial that ended in each distinct error."""
        if self.report is None:
            return []
        lines: list[str] = []
        firsts = {trial.error: trial for trial in reversed(self.report.run.trials) if trial.error}
        for trial in reversed(firsts.values()):
            if self.verdict is not State.ERROR:  # or else the reasons have said so
                lines += [f"{trial.name}: {trial.error}"]
            if trial.output:
                path = f"{self.report.folder}/{trial.output}"
                last = read_text(root / path).splitlines()[-_LAST_LINES:]
                lines += ["", f"{trial.name} printed ({path}):", *(f"| {line[:300]}" for line in last)]
            if trial.traceback:
                lines += ["", *trial.traceback.splitlines()]
        return lines


class Observer:
    """Told of progress, on the calling thread. Override what you need."""

    def planned(self, trials: int) -> None: ...

    def trial_started(self, name: str) -> None: ...

    def trial_finished(self, name: str) -> None: ...

    def check_finished(self, outcome: Outcome) -> None: ...


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or a termination signal ended the batch. `outcomes` are in the ledger."""

    def __init__(self, outcomes: list[Outcome]) -> None:
        super().__init__()
        self.outcomes = outcomes


def run_checks(
    evidence: Evidence, checks: Sequence[CheckReport], backend: Backend, observer: Observer | None = None
) -> list[Outcome]:
    """Execute the checks, with the user's rights. The outcomes come in the order of `checks`."""
    if not checks:
        return []
    backend.prepare()
    batch = _Batch(evidence, observer or Observer())
    with scratch_folder(evidence.root) as scratch, _deferred_interrupts(batch):
        _require_ledger(evidence.root)
        batch.run(checks, backend, scratch)
    outcomes = [batch.outcomes[check.code] for check in checks if check.code in batch.outcomes]
    if batch.interrupted:
        raise Interrupted(outcomes)
    return outcomes


class _Batch:
    def __init__(self, evidence: Evidence, observer: Observer) -> None:
        self.interrupted = False
        self.outcomes: dict[str, Outcome] = {}
        self._evidence = evidence
        self._observer = observer
        self._commit = _git_commit(evidence.root)
        self._versions = {"kbtool": version("kbtool")}
        self._trials: list[tuple[Attempt, int]] = []

    def run(self, checks: Sequence[CheckReport], backend: Backend, scratch: Path) -> None:
        attempts = [
            Attempt(self._evidence, check, check.document.check, scratch)
            for check in checks
            if check.runnable and check.document.check
        ]
        self._trials = [(attempt, number) for attempt in attempts for number in range(len(attempt.jobs))]
        self._observer.planned(len(self._trials))
        for check in checks:
            if not check.runnable:
                self._conclude(Outcome(check, None))
        try:
            if attempts:
                backend.run([attempt.jobs[number] for attempt, number in self._trials], scratch, self)
        finally:
            # A seed that broke an expectation is a failure whatever became of the others: keep it.
            for attempt in attempts:
                if not attempt.complete and attempt.has_failed:
                    self._record(attempt)

    def started(self, position: int) -> None:
        attempt, number = self._trials[position]
        attempt.start(number)
        self._observer.trial_started(_name(attempt, number))

    def finished(self, position: int, result: Result) -> None:
        attempt, number = self._trials[position]
        attempt.results[number] = result
        if attempt.complete:
            self._record(attempt)
        self._observer.trial_finished(_name(attempt, number))

    def _record(self, attempt: Attempt) -> None:
        try:
            report = attempt.record(self._commit, self._versions)
        except OSError as error:
            raise KbtoolError(
                f"the run of {attempt.check.code} cannot be written to {RUNS}: {error.strerror}"
            ) from None
        self._conclude(Outcome(attempt.check, report))

    def _conclude(self, outcome: Outcome) -> None:
        self.outcomes[outcome.check.code] = outcome
        self._observer.check_finished(outcome)


def _name(attempt: Attempt, number: int) -> str:
    return f"{attempt.check.code} {trial_name(attempt.jobs[number].seed, attempt.controls[number])}"


def _require_ledger(root: Path) -> None:
    (root / RUNS).mkdir(parents=True, exist_ok=True)
    if not os.access(root / RUNS, os.W_OK):  # better to learn it now than after hours of trials
        raise KbtoolError(f"{RUNS} cannot be written to, so no run could be kept. Mend its permissions.")


@contextmanager
def _deferred_interrupts(batch: _Batch) -> Iterator[None]:
    """Turn signals into a flag, so that none can fall between a trial's end and its being recorded."""

    def interrupt(*_: object) -> None:
        batch.interrupted = True

    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    on_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, interrupt) for number in numbers if on_main_thread}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _git_commit(root: Path) -> str:
    with suppress(OSError):  # no git
        command = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    return ""
