"""Clearing what a trial printed of the machine's paths and secrets, since runs are committed."""

from __future__ import annotations

import os
import re
from itertools import takewhile
from pathlib import Path

from kbtool.evidence.modules import PACKAGE
from kbtool.runner.startup.sitecustomize import LIBRARY_FOLDERS

_SECRET_NAME = re.compile(
    r"SECRET|TOKEN(?!IZER)|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|KEY|(?:^|_)(?:AUTH|DSN|PASS|PAT)(?:_|$)"
)
_SHORTEST_SECRET = 6
_URL_LOGIN = re.compile(r"(?<=://)[^/\s@]{1,500}@")
_FOLDERS = re.compile(
    r"(?:(?<![\w.~>/…)\]}*-])(?<!:/)/|(?<=file://)/|\b[A-Za-z]:\\{1,2}"
    # A share on Windows. Python doubles each backslash of a path that it quotes, as in an OSError.
    r"|(?<![\w\\])(?:\\{4}|\\{2}(?=[\w.-]+\\(?!\\))))"
    r"(?:[\w.@+~-][\w.@+~ -]{0,200}(?:/|\\{1,2})){1,40}"
)
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def scrub(text: str, *, root: Path, out: Path) -> str:
    text = _ESCAPES.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    text = _URL_LOGIN.sub("<login>@", without_secrets(text))
    names = {Path.home(): "~", root: ".", PACKAGE: "kbtool", out: "<out>"}
    names |= dict.fromkeys(LIBRARY_FOLDERS, "<lib>")
    for folder in sorted(names, key=lambda folder: len(folder.parts), reverse=True):
        if folder != folder.parent:
            text = re.sub(rf"(?<![\w.]){re.escape(str(folder))}(?![\w-])", names[folder], text)
    kept, position = [], 0
    while match := _FOLDERS.search(text, position):
        length = _folder_length(match[0], quoted=text.endswith(("'", '"'), 0, match.start()))
        kept += [text[position : match.start()], "…/" if length else match[0][0]]
        position = match.start() + (length or 1)
    return "".join([*kept, text[position:]])


def without_secrets(text: str) -> str:
    """With the name of each secret in this process's environment in place of its value."""
    secrets = {
        value: f"<{name}>"
        for name, value in os.environ.items()
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name.upper())
    }
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, secrets[secret])
    return text


def _folder_length(text: str, *, quoted: bool) -> int:
    """How much of `text` is a folder. Words between slashes, as in `1 /n at 4 it/s`, are none."""
    ends = [match.end() for match in re.finditer(r"[/\\]", text)]
    plain = [end for end in ends[1:] if " " not in text[:end]]
    if text[0] != "/" or (quoted and plain):
        return len(text)
    present = list(takewhile(lambda end: os.path.isdir(text[:end]), ends[1:]))
    # One plain name, as in `100 /s/gpu`, is a folder only if the machine has it.
    length = max([0, *present, *plain[1:]])
    # Below a real folder with a space in its name, the rest of the word is path too.
    return max(end for end in ends if " " not in text[length:end]) if length else 0
