"""Every command and the Python API on one synthetic record, beside luria and lychee."""

from __future__ import annotations

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Timing, time_command

KBTOOL = Path(sys.executable).with_name("kbtool")

# Low numbers are what make_record's relations favour, so LIT-001 and CLAIM-001 are hubs.
QUERIES = ["claims --strength strong", "show LIT-1", "why {claim}", "impact LIT-1", "search sparse kernel"]
OTHER_READERS = [
    *(
        "claims --json",
        "list --sort cited",
        "gaps",
        "path {claim} NOTE-1",
        "lint --format sarif",
        "lint --diff",
    ),
    *(
        "graph {claim} --format svg",
        "graph LIT-1 --format svg",
        "graph --format graphml",
        "checks",
        "runs CHECK-1",
    ),
    *(f"export ../export.{extension}" for extension in ("db", "json", "csv", "bib")),
]
API_CALLS = ["claims(strength='strong')", "show('LIT-1')", "lint()", "graph"]
SQL = "SELECT strength, count(*) FROM claims GROUP BY 1"


def measure(
    scratch: Path, documents: int, seed: int, rivals: Path, limit: float
) -> Iterator[tuple[str, Timing]]:
    root = scratch / "record"
    # In a process of its own, since a child's peak memory starts from its parent's.
    maker = [sys.executable, Path(__file__).with_name("make_record.py"), root]
    subprocess.run([*maker, f"--documents={documents}", f"--seed={seed}"], check=True, capture_output=True)
    yield from _rivals(root, scratch / "for-luria", rivals, limit)
    claim = max(root.glob("record/claims.d/*.md"), key=lambda path: int(path.stem.partition("-")[2])).stem

    def kbtool(arguments: str | list[str], **options: object) -> Timing:
        words = arguments.format(claim=claim).split() if isinstance(arguments, str) else arguments
        codes = (0, 1) if words[0] == "lint" else (0,)
        return time_command([KBTOOL, *words], root, exit_codes=codes, **options)

    def drop_index() -> None:
        shutil.rmtree(root / ".kbtool", ignore_errors=True)

    def drop(path: str) -> None:
        (root / path).unlink(missing_ok=True)

    def edit() -> None:
        with (root / "record/notes.d/NOTE-001.md").open("a") as note:
            note.write("\nOne more sentence.\n")

    time.sleep(2)  # files younger than this are compared by content, which no real record needs
    yield "--help", kbtool("--help", repeats=21)
    yield "lint, no index", kbtool("lint", before=drop_index)
    yield "lint, one file edited", kbtool("lint", before=edit)
    yield "lint", kbtool("lint")
    yield "search, no index", kbtool("search kernel", repeats=1)
    for query in QUERIES:
        yield f"{query.format(claim='CLAIM')} --json", kbtool(f"{query} --json")
        yield query.format(claim="CLAIM"), kbtool(query)
    for call in API_CALLS:
        program = f"import kbtool; kbtool.open_record('.').{call}"
        yield f"Python: {call}", time_command([sys.executable, "-c", program], root, repeats=3)
    yield "sql", kbtool(["sql", SQL], repeats=3)
    yield "site", kbtool("site ../site", repeats=1)

    yield "new CHECK", kbtool("new CHECK Trivial --set tests={claim}", repeats=1)
    yield "run CHECK-1", kbtool("run CHECK-1", repeats=3)
    for command in OTHER_READERS:
        yield command.format(claim="CLAIM").replace("../", ""), kbtool(command, repeats=3)
    yield "prune", kbtool("prune", repeats=1)
    yield "mv LIT-1 LIT-999999", kbtool("mv LIT-1 LIT-999999", repeats=1)
    yield "review", kbtool("review", repeats=3, before=lambda: drop("record/reviews.json"))
    yield "lint, all just reviewed", kbtool("lint", repeats=3, before=lambda: drop(".kbtool/reviews.db"))
    yield "lint, all reviewed", kbtool("lint", repeats=3)
    (scratch / "new").mkdir()
    yield "init --example", time_command([KBTOOL, "init", "--example"], scratch / "new", repeats=1)


def _rivals(root: Path, copy: Path, rivals: Path, limit: float) -> Iterator[tuple[str, Timing]]:
    yield "import typer", time_command([sys.executable, "-c", "import typer"], root, repeats=21)
    lychee = [rivals / "lychee", "--offline", "--include-fragments", "--no-progress", "record"]
    yield "lychee", time_command(lychee, root)
    shutil.copytree(root, copy)  # luria writes its views into the record
    yield "luria index", time_command([rivals / "luria", "index"], copy, repeats=1, limit=limit)
    yield (
        "luria lint",
        time_command([rivals / "luria", "lint"], copy, repeats=3, limit=limit, exit_codes=(0, 1)),
    )
