"""Reading what a trial left behind, once its process has ended."""

from __future__ import annotations

import json
from pathlib import Path

import msgspec

from kbtool.runner import trial
from kbtool.runner.job import BadMetrics, Imported, Job, Result, as_metrics
from kbtool.runner.processes import describe_exit

METRICS_FILE = "metrics.json"
MAX_METRICS_BYTES = 2**20


def script_result(private: Path, status: int | None) -> Result:
    try:
        return msgspec.json.decode((private / trial.RESULT).read_bytes(), type=Result)
    except (OSError, msgspec.DecodeError):
        return Result(error=f"the script {describe_exit(status)} before it returned its metrics")


def command_result(job: Job, status: int | None) -> Result:
    if status != 0:
        return Result(error=f"the command {describe_exit(status)}")
    file = Path(job.out, METRICS_FILE)
    if not file.is_file():
        return Result(error=f"the command wrote no {METRICS_FILE} in $KBTOOL_OUT")
    if file.stat().st_size > MAX_METRICS_BYTES:
        return Result(error=f"{METRICS_FILE} is over 1 MiB; put tables in other files in $KBTOOL_OUT")
    try:
        metrics = as_metrics(json.loads(file.read_bytes()))  # unlike msgspec, json reads NaN
    except (OSError, ValueError, RecursionError, BadMetrics) as error:
        return Result(error=f"{METRICS_FILE} cannot be used: {error}")
    file.unlink()  # the run file holds them now
    return Result(metrics=metrics)


def logged_imports(private: Path) -> tuple[Imported, ...]:
    log = private / trial.IMPORTS
    whole_lines = log.read_bytes().rpartition(b"\n")[0] if log.exists() else b""
    return tuple(dict.fromkeys(msgspec.json.Decoder(Imported).decode_lines(whole_lines)))
