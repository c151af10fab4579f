"""Times every command and the Python API on synthetic records, beside luria and lychee."""

from __future__ import annotations

import argparse
import json
import os
import platform
import random
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks.commands import measure
from benchmarks.targets import Ratio, ratios
from benchmarks.timing import Timing
from kbtool.cli.table import Column, Format, print_rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--rivals", type=Path, required=True, help="the folder that holds luria and lychee")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 4000, 40_000], metavar="DOCUMENTS")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    parser.add_argument("--limit", type=float, default=150, help="seconds after which luria is stopped")
    parser.add_argument("--json", type=Path, default=Path("benchmarks/results.json"), metavar="FILE")
    parser.add_argument("--no-torch", action="store_true", help="leave out the sampler and the trials")
    parser.add_argument(
        "--format", type=Format, choices=[Format.TABLE, Format.MARKDOWN], default=Format.TABLE
    )
    options = parser.parse_args()

    timings: dict[int, dict[str, Timing]] = {size: {} for size in options.sizes}
    for size, measured in timings.items():
        with tempfile.TemporaryDirectory() as scratch:
            for name, timing in measure(
                Path(scratch), size, options.seed, options.rivals.resolve(), options.limit
            ):
                print(f"{size:,} documents, {name}: {_cell(timing)}", file=sys.stderr)
                measured[name] = timing
    judged = list(ratios(timings))
    _print_tables(timings, judged, options.format)

    results = {
        "machine": {
            "platform": platform.platform(),
            "cores": os.cpu_count(),
            "python": platform.python_version(),
        },
        "seed": options.seed,
        "timings": [
            {"documents": size, "work": name, **asdict(timing)}
            for size, measured in timings.items()
            for name, timing in measured.items()
        ],
        "targets": [{**asdict(ratio), "met": ratio.met} for ratio in judged],
    }
    for module in () if options.no_torch else ("sampling", "trials"):
        command = [sys.executable, "-m", f"benchmarks.{module}", "--json"]
        rows = results[module] = json.loads(
            subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        )
        rounded = [
            {key: f"{value:.3g}" if type(value) is float else value for key, value in row.items()}
            for row in rows
        ]
        print()
        print_rows(rounded, [Column(key) for key in rows[0]], options.format)
    options.json.write_text(json.dumps(results, indent=1) + "\n")
    print(f"\nSeed {options.seed}. The same as JSON: {options.json}")


def _print_tables(timings: dict[int, dict[str, Timing]], judged: list[Ratio], form: Format) -> None:
    columns = [Column("work", lambda name: name)]
    columns += [
        Column(f"{size:,} documents", lambda name, size=size: _cell(timings[size][name])) for size in timings
    ]
    print_rows(list(next(iter(timings.values()))), columns, form)
    print()
    columns = [
        Column("work"),
        Column("against"),
        Column("ratio", lambda ratio: f"{ratio.value:.3g}"),
        Column("at most", lambda ratio: f"{ratio.at_most:.3g}"),
        Column("met", lambda ratio: "yes" if ratio.met else "NO"),
    ]
    print_rows(judged, columns, form)


def _cell(timing: Timing) -> str:
    return f"{'' if timing.finished else 'over '}{timing.seconds:.2f} s, {timing.mebibytes:.0f} MiB"


if __name__ == "__main__":
    main()
