"""`init`: an empty record, or a copy of the example."""

from __future__ import annotations

from pathlib import Path

from kbtool.edit.lock import locked
from kbtool.edit.plan import Change, Plan
from kbtool.files import real_path
from kbtool.model import KbtoolError
from kbtool.schema.root import CONFIG_FILES

TEMPLATES = Path(__file__).with_name("templates")
_CONFIG = "kbtool.yaml"
_EXAMPLE_FOLDERS = ("record", "notes")


def start_record(root: Path, *, example: bool = False) -> list[str]:
    """The paths written. None is overwritten, so it can be run again, or after an interruption."""
    root = real_path(root)
    if root.exists() and not root.is_dir():
        raise KbtoolError(f"{root} is not a folder.")
    files = _example_files() if example else {}
    if example:
        _require_no_other_record(root, files)
    if not any((root / name).exists() for name in CONFIG_FILES):
        files[_CONFIG] = (TEMPLATES / _CONFIG).read_bytes()
    changes = [
        Change(path, None, content)
        for path, content in files.items()
        if not ((root / path).is_file() and (root / path).read_bytes() == content)
    ]
    if changes:
        root.mkdir(parents=True, exist_ok=True)
        with locked(root):
            Plan(root, changes).apply()
        (root / "record").mkdir(exist_ok=True)
    return [change.path for change in changes]


def _example_files() -> dict[str, bytes]:
    """The wheel holds the project's own record as `kbtool/example`; a checkout, beside the package."""
    package = Path(__file__).parents[1]
    source = package / "example" if (package / "example").is_dir() else package.parent
    files = (file for folder in _EXAMPLE_FOLDERS for file in (source / folder).rglob("*") if file.is_file())
    paths = sorted(file.relative_to(source) for file in files)
    return {
        path.as_posix(): (source / path).read_bytes()
        for path in paths
        if not any(part == "__pycache__" or part.startswith(".") for part in path.parts)
    }


def _require_no_other_record(root: Path, example: dict[str, bytes]) -> None:
    """The example's codes would collide with the user's, and its claims would pass for theirs."""
    held = [file.relative_to(root).as_posix() for file in sorted(root.glob("record/**/*.md"))]
    other = [path for path in held if path not in example] + ["luria.yaml"] * (root / "luria.yaml").exists()
    if other:
        raise KbtoolError(
            f"{root} already holds a record ({other[0]}). Name a new folder: `kbtool init --example DIR`."
        )
