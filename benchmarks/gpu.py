"""Run the record's checks on CUDA and on the CPU, compare them, and time the sweep against diffusers.

    python -m benchmarks.gpu [CODE ...] [--device cuda] [--keep]

It exits 1 if a verdict is unexpected on either device, or if the sweep's samples are not diffusers'.
`--device cpu` rehearses everything but the CUDA graph. It has not been run on a GPU.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

from benchmarks import sampling

ROOT = Path(__file__).parents[1]
TARGET_SPEEDUP = 5
# Residuals near 1e-16 differ by whole factors between devices, which is no difference at all.
NEGLIGIBLE = 1e-9

Run = dict[str, Any]


class Comparison(NamedTuple):
    check: str
    expected: str
    cpu_verdict: str
    device_verdict: str
    cpu_seconds: float
    device_seconds: float
    gap: float
    metric: str

    @property
    def agrees(self) -> bool:
        return self.cpu_verdict == self.device_verdict == self.expected


def run_checks(root: Path, device: str, codes: Sequence[str]) -> list[Run]:
    command = [sys.executable, "-m", "kbtool", "-C", str(root), "run", *codes, "--device", device, "--json"]
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not finished.stdout.strip():
        raise SystemExit(finished.returncode)
    runs: list[Run] = json.loads(finished.stdout)
    return runs


def compare(on_cpu: Sequence[Run], on_device: Sequence[Run]) -> list[Comparison]:
    """Each check's two verdicts, and the metric that differs most between the same trials."""
    others = {run["check"]: run for run in on_device}
    return [_compare(run, others[run["check"]]) for run in on_cpu]


def _compare(run: Run, other: Run) -> Comparison:
    gap, metric = max(_gaps(run, other), default=(0.0, ""))
    verdicts, seconds = (run["verdict"], other["verdict"]), (run["seconds"], other["seconds"])
    return Comparison(run["check"], run["expected"], *verdicts, *seconds, gap, metric)


def _gaps(first: Run, second: Run) -> Iterator[tuple[float, str]]:
    twins = {(trial["seed"], trial["control"]): trial["metrics"] or {} for trial in second["trials"]}
    for trial in first["trials"]:
        for name, value in (trial["metrics"] or {}).items():  # a trial that crashed has none
            twin = twins.get((trial["seed"], trial["control"]), {}).get(name)
            if isinstance(value, float) and isinstance(twin, float) and abs(value - twin) > NEGLIGIBLE:
                yield abs(value - twin) / max(abs(value), abs(twin)), name


def table(comparisons: Sequence[Comparison], device: str) -> str:
    lines = [f"| Check | Expected | cpu | {device} | Largest relative gap |", "|---|---|---|---|---|"]
    for row in comparisons:
        gap = f"{row.gap:.1e} in {row.metric}" if row.metric else "none"
        lines.append(
            f"| {row.check} | {row.expected} | {row.cpu_verdict}, {row.cpu_seconds:.1f} s "
            f"| {row.device_verdict}, {row.device_seconds:.1f} s | {gap} |"
        )
    return "\n".join(lines)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("codes", nargs="*", metavar="CODE", help="only these checks or claims")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--keep", action="store_true", help="add the device's runs to record/runs")
    parser.add_argument("--samples", type=int, nargs="+", default=[10, 1000], help="samples per weight")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args(arguments)
    device, is_cuda = options.device, options.device.startswith("cuda")
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(ROOT / "record", Path(scratch, "record"), ignore=shutil.ignore_patterns("runs"))
        # The device goes first, so that a missing one is reported at once.
        on_device = run_checks(ROOT if options.keep else Path(scratch), device, options.codes)
        comparisons = compare(run_checks(Path(scratch), "cpu", options.codes), on_device)
    name = torch.cuda.get_device_name(device) if is_cuda else device
    print(f"## Checks on {name}, torch {torch.__version__}\n\n{table(comparisons, device)}", flush=True)
    sound = all(row.agrees for row in comparisons)
    for cuda_graph in (False, True) if is_cuda else (False,):
        rows = sampling.measure(
            options.samples, repeats=options.repeats, device=device, cuda_graph=cuda_graph
        )
        heading = "Sweep with a CUDA graph" if cuda_graph else "Sweep"
        print(
            f"\n## {heading} (the aim on a GPU is {TARGET_SPEEDUP} times)\n\n{sampling.table(rows)}",
            flush=True,
        )
        sound &= all(row["max_difference"] < sampling.AGREEMENT for row in rows)
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
