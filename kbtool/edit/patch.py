"""A plan as a patch that `git apply` takes."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator

from kbtool.edit.plan import Plan

_LINE = re.compile(r"[^\n]*\n|[^\n]+")  # git's lines: `splitlines` breaks at more than `\n`


def patch_lines(plan: Plan) -> Iterator[str]:
    """Without their `\\n`."""
    for change in plan.changes:
        origin = change.origin or change.path
        yield f"diff --git a/{origin} b/{change.path}"
        if change.origin:
            yield from (f"rename from {origin}", f"rename to {change.path}")
        elif change.before is None:
            yield "new file mode 100644"
        before, after = (_LINE.findall((data or b"").decode()) for data in (change.before, change.after))
        source = "/dev/null" if change.before is None else f"a/{origin}"
        for line in difflib.unified_diff(before, after, source, f"b/{change.path}"):
            yield line.removesuffix("\n")
            if not line.endswith("\n"):
                yield "\\ No newline at end of file"
