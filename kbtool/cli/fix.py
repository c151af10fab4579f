"""What `lint --fix` and `lint --diff` do, and how every edit is shown or carried out."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from kbtool.api import Record
from kbtool.cli import options
from kbtool.cli.progress import delayed_progress
from kbtool.cli.terminal import Screen, counted, plain, remark
from kbtool.edit.fix import plan_fixes
from kbtool.edit.lock import locked
from kbtool.edit.patch import patch_lines
from kbtool.edit.plan import Plan
from kbtool.model import Finding

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}


def fix_findings(record: Record, findings: Sequence[Finding], write: bool) -> None:
    findings = [finding for finding in findings if finding.fixes]
    if write and findings:
        with taking_turns(record.root):
            record, findings = _as_they_are_now(record, findings)
            plan, mended = plan_fixes(record.knowledge, findings, writable_only=True)
            carry_out(plan, "Only some files were mended. Run it again for the others.")
    else:
        plan, mended = plan_fixes(record.knowledge, findings)
        print_diff(plan)
    amount = f"{counted(len(mended), 'finding')} in {counted(len(plan.changes), 'file')}."
    summary = f"{'Fixed' if write else 'Would fix'} {amount}" if plan.changes else "Nothing to fix."
    remark("\n".join([*plan.remarks, summary]))


def _as_they_are_now(record: Record, findings: Sequence[Finding]) -> tuple[Record, Sequence[Finding]]:
    """Another command may have edited the record while this one found them, or waited for its turn."""
    if record.knowledge.snapshot.is_current():
        return record, findings
    now = options.current_record(mention_faults=False)
    paths = {finding.path for finding in findings}
    return now, [each for each in now.lint(select={each.rule for each in findings}) if each.path in paths]


def taking_turns(root: Path) -> AbstractContextManager[None]:
    return locked(root, lambda: remark("Waiting for another kbtool command that is editing this record."))


def carry_out(plan: Plan, if_unfinished: str) -> None:
    try:
        with delayed_progress("Writing files") as progress:
            plan.apply(progress)
    except BaseException:  # Ctrl-C too
        remark(if_unfinished if plan.begun else "Nothing was changed.")
        raise


def print_diff(plan: Plan) -> None:
    screen = Screen()
    for line in patch_lines(plan):
        # Tabs and a closing carriage return are harmless, and the patch does not apply without them.
        shown = "\t".join(map(plain, line.removesuffix("\r").split("\t"))) + "\r" * line.endswith("\r")
        sys.stdout.buffer.write(screen.paint(shown, _DIFF_STYLES.get(line[0], "")).encode() + b"\n")
    sys.stdout.flush()
