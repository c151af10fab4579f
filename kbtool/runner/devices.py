"""Finding the devices that `--device` means. torch is asked in a process of its own, which then ends."""

from __future__ import annotations

import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from kbtool.evidence.modules import find_by_name
from kbtool.model import KbtoolError
from kbtool.runner.job import install_hint

_REQUEST = re.compile(r"auto|cpu|mps|cuda(?::(?:0|[1-9][0-9]*))?")
_PROBE = """
import json, torch
found = []
if torch.cuda.is_available():
    torch.cuda.init()  # until then torch counts the machine's GPUs, of which CUDA may show fewer under MIG
    found = [(f"cuda:{n}", torch.cuda.get_device_name(n)) for n in range(torch.cuda.device_count())]
print("\\n" + json.dumps(found or ([("mps", "Apple GPU")] if torch.backends.mps.is_available() else [])))
"""
_PROBE_SECONDS = 300


class Device(Struct, frozen=True, array_like=True):
    id: str  # as torch spells it
    name: str


def check_request(request: str) -> None:
    if not _REQUEST.fullmatch(request):
        raise KbtoolError(f"{request!r} is not a device; use auto, cpu, cuda, cuda:N or mps")


def find_devices(request: str) -> list[Device]:
    """At least one device. Only `auto` may settle for the CPU."""
    check_request(request)
    if request == "cpu":
        return [_cpu()]
    torch = find_by_name("torch")
    if torch is None and request != "auto":
        raise KbtoolError(f"--device {request} needs torch to find the device; {install_hint('guidance')}")
    built_for_gpus = torch is not None and not _is_cpu_build(torch)
    gpus = _ask_torch() if built_for_gpus else []
    if request == "auto":
        # Apple's GPU has no float64, so a script that was not written for it would stop with an error.
        return [gpu for gpu in gpus if gpu.id != "mps"] or [_cpu()]
    if chosen := [gpu for gpu in gpus if request in (gpu.id, gpu.id.partition(":")[0])]:
        return chosen
    if gpus:
        present = "torch finds only " + ", ".join(f"{gpu.id} ({gpu.name})" for gpu in gpus)
    else:
        present = "torch finds no GPU" if built_for_gpus else "the installed torch is a CPU-only build"
    raise KbtoolError(f"the device {request} is not available: {present}; use --device auto or --device cpu")


def _is_cpu_build(torch: Path) -> bool:
    """Read from its version, which spares a laptop the seconds that importing torch takes."""
    version = torch.with_name("version.py")
    return version.is_file() and b"+cpu" in version.read_bytes()


def _ask_torch() -> list[Device]:
    remedy = "mend torch or its driver, or use --device cpu"
    try:
        probe = subprocess.run(
            [sys.executable, "-P", "-c", _PROBE],
            capture_output=True,
            timeout=_PROBE_SECONDS,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise KbtoolError(f"torch did not list the devices within {_PROBE_SECONDS} s; {remedy}") from None
    if probe.returncode:
        cause = probe.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise KbtoolError(f"torch could not list the devices ({cause}); {remedy}")
    return msgspec.json.decode(probe.stdout.splitlines()[-1], type=list[Device])


def _cpu() -> Device:
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return Device("cpu", model[1].strip())
    return Device("cpu", platform.processor() or platform.machine())
