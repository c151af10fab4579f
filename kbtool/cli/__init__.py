"""The `kbtool` command. A command's module is imported only when that command is run."""

from __future__ import annotations

import gc
import io
import os
import sys

# Name -> the function in this package that runs it, and its line in `--help`.
COMMANDS = {
    "claims": ("claims.claims", "List claims by strength, standing and evidence."),
    "list": ("documents.list_documents", "List documents."),
    "show": ("documents.show", "Show a document or row, with its links both ways."),
    "lint": ("lint.lint", "Check links, relations and evidence for consistency."),
    "run": ("run.run", "Execute checks, and record their runs."),
    "checks": ("checks.checks", "List checks with their states."),
    "runs": ("checks.runs", "Show a check's recorded runs."),
    "prune": ("checks.prune", "Delete runs that are no longer current."),
    "review": ("review.review", "Accept what is cited as it now reads."),
    "why": ("reasoning.why", "Show what a claim stands on."),
    "impact": ("reasoning.impact", "Show what falls with a document, row or check."),
    "path": ("reasoning.path", "Show how two documents or rows are linked."),
    "gaps": ("claims.gaps", "List untested, stale or weak claims, most relied on first."),
    "graph": ("graph.graph", "Draw a claim's support, a document's neighbourhood or the record."),
    "search": ("search.search", "Search titles, claims and text."),
    "sql": ("sql.sql", "Query the record with read-only SQL."),
    "export": ("export.export", "Write the record as SQLite, JSON, CSV or BibTeX."),
    "site": ("site.site", "Build a static website of the record."),
    "init": ("edit.init", "Start a record, empty or from the example."),
    "new": ("edit.new", "Add a document, or the works of a BibTeX file."),
    "mv": ("edit.mv", "Renumber or move a document, and rewrite what cites it."),
}


def main() -> None:
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        # A record's file names are UTF-8, and Python settles how it reads names and arguments as it starts.
        os.execve(sys.executable, sys.orig_argv, {**os.environ, "PYTHONUTF8": "1"})
    # A command builds many small objects and frees none, so collecting them only costs time.
    gc.set_threshold(500_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")

    try:
        from kbtool import cores
        from kbtool.cli.app import app

        cores.may_spawn = True
        app(prog_name="kbtool")
    except KeyboardInterrupt:  # typer handles those that come later
        sys.exit(130)
    finally:
        gc.freeze()
        try:
            sys.stdout.flush()
        except OSError:  # already reported, or a reader such as `head` that has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
