"""One trial of a Python script, inside the process that exists for it alone."""

from __future__ import annotations

import atexit
import faulthandler
import gc
import os
import random
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import NoReturn

import msgspec

from kbtool.runner import libraries
from kbtool.runner.job import BadMetrics, Job, Result, Trial, as_metrics, install_hint, printable
from kbtool.runner.startup import sitecustomize

# The files through which a trial and its worker speak, in the trial's private folder.
JOB, IMPORTS, RESULT = "job.json", "imports.jsonl", "result.json"
# multiprocessing puts sockets in a trial's temporary folder, and macOS allows their paths only 103 bytes.
TEMPORARY = "t"
_ALIAS = "__check__"
_ALIAS_SOURCE = """from importlib.machinery import SourceFileLoader
__file__ = {}
exec(SourceFileLoader(__name__, __file__).get_code(__name__))
"""


def environment(job: Job, private: Path) -> dict[str, str]:
    temporary = str(private / TEMPORARY)
    return {
        "KBTOOL_PARAMS": msgspec.json.encode(job.params).decode(),
        "KBTOOL_SEED": str(job.seed),
        "KBTOOL_DEVICE": job.device,
        "KBTOOL_OUT": job.out,
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), temporary),
        sitecustomize.LOG_VARIABLE: str(private / IMPORTS),
        "PYTHONPATH": os.pathsep.join(
            filter(None, [str(sitecustomize.FOLDER), os.environ.get("PYTHONPATH")])
        ),
    }


def run_and_exit(job: Job, private: Path) -> NoReturn:
    script = Path(job.script)
    named = libraries.imported_by(script)
    preloaded = set(libraries.loaded())
    atexit._clear()  # those of the worker's libraries are the worker's to run
    _prepare(job, private)
    name = _importable_name(script, private)
    result = _measure(job, name)
    result.versions = libraries.versions(named)
    result.libraries = tuple(module for module in libraries.loaded() if module not in preloaded)
    # A full interpreter shutdown with torch loaded takes longer than a small trial. This is the part of it
    # that a script can rely on: its exit handlers run, and files that it left open are flushed.
    atexit._run_exitfuncs()
    getattr(sys.modules.get(name), "__dict__", {}).clear()
    gc.collect()
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    (private / RESULT).write_bytes(msgspec.json.encode(result))
    os._exit(0)


def _prepare(job: Job, private: Path) -> None:
    os.chdir(job.folder)
    os.environ.update(environment(job, private))
    tempfile.tempdir = None
    sys.argv = [job.script]
    sys.path = [str(Path(job.script).parent), *sys.path, job.root]
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGTERM, chain=True)  # a timeout then shows where it hung
    sitecustomize.log_imports(private / IMPORTS)


def _importable_name(script: Path, private: Path) -> str:
    """A spawned process finds the script's functions by importing it under this name."""
    if script.stem.isidentifier() and script.stem not in sys.modules:
        return script.stem
    (private / f"{_ALIAS}.py").write_text(_ALIAS_SOURCE.format(ascii(str(script))))
    sys.path.append(str(private))
    return _ALIAS


def _seed(job: Job) -> None:
    """Seed each library now if it is loaded, else as soon as it is: a script may need neither."""

    def seed_torch(torch: ModuleType) -> None:
        torch.manual_seed(job.seed)
        if job.device.startswith("cuda"):
            torch.cuda.set_device(job.device)  # so that a bare `.cuda()` also stays on this trial's GPU

    seeders: dict[str, Callable[[ModuleType], None]] = {
        "numpy.random": lambda module: module.seed(job.seed),
        "torch": seed_torch,
    }
    execute_as_usual = SourceFileLoader.exec_module

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        execute_as_usual(loader, module)
        if seeder := seeders.pop(loader.name, None):
            seeder(module)

    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign,assignment]
    for name in [name for name in seeders if name in sys.modules]:
        seeders.pop(name)(sys.modules[name])
    random.seed(job.seed)


def _measure(job: Job, name: str) -> Result:
    try:
        _seed(job)
        spec = spec_from_file_location(name, job.script)
        assert spec and spec.loader  # the specification allows only .py files
        module = sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        if not callable(run := getattr(module, "run", None)):
            raise BadMetrics(f"{Path(job.script).name} does not define `run(trial)`")
        return Result(metrics=as_metrics(run(Trial(job.params, job.seed, job.device, Path(job.out)))))
    except BadMetrics as error:
        return Result(error=printable(str(error)))
    except BaseException as error:
        return Result(error=printable(_summary(error)), traceback=printable(_traceback(error)))


def _summary(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return "the script called sys.exit; it has to return its metrics"
    lines = traceback.format_exception_only(error)
    summary = next(line for line in lines if not line.startswith(" ")).partition("\n")[0]
    for cause in (error, error.__cause__):
        if isinstance(cause, ModuleNotFoundError) and cause.name in libraries.GUIDANCE_EXTRA:
            return f"{cause.name} is not installed; {install_hint('guidance')}"
    return summary


def _traceback(error: BaseException) -> str:
    """As Python prints it, less the frames of this file and of the import system."""
    top = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = top
    while link:
        link.stack[:] = [
            each for each in link.stack if not each.filename.startswith((__file__, "<frozen importlib"))
        ]
        link = link.__cause__ or link.__context__
    return "".join(top.format())


if __name__ == "__main__":
    _private = Path(sys.argv[1])
    run_and_exit(msgspec.json.decode((_private / JOB).read_bytes(), type=Job), _private)
