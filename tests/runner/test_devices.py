"""These use a stand-in for torch that reports two GPUs. They show the choice of device, not a run on one."""

import json

import pytest

from tests.evidence.checks import add_check, finish, last_run, run_files

TORCH = """
import os, types
__version__ = "0"
initialised_in = current = None
started = []

def _initialise():
    global initialised_in
    if initialised_in not in (None, os.getpid()):
        raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")
    initialised_in = os.getpid()
    return True

def _set_device(device):
    global current
    current = _initialise() and device

def _count():
    # Until it is initialised, torch counts the machine's GPUs, of which CUDA shows only one under MIG.
    return {"apple": 0, "mig": 1 if started else 2}.get(os.environ["GPUS"], os.environ["GPUS"])

def manual_seed(seed): pass

cuda = types.SimpleNamespace(
    is_available=_initialise,
    device_count=lambda: int(_count()),
    init=lambda: started.append(_initialise()),
    get_device_name=lambda index: f"Model {index}",
    set_device=_set_device,
)
mps = types.SimpleNamespace(is_available=lambda: os.environ["GPUS"] == "apple")
backends = types.SimpleNamespace(mps=mps)
"""


def run_on(folder, device, gpus="2"):
    package = folder.write("../site-packages/torch/__init__.py", TORCH).parent
    body = "return {'x': torch.current == (None if trial.device in ('cpu', 'mps') else trial.device)}"
    add_check(folder, body, top="import torch", seeds="[0, 1, 2, 3]")
    return finish(
        folder, "run", "--json", "--device", device, env={"PYTHONPATH": str(package.parent), "GPUS": gpus}
    )


@pytest.mark.parametrize(
    ("device", "gpus", "used", "name"),
    [
        ("auto", "2", {"cuda:0", "cuda:1"}, "Model 0, Model 1"),
        ("cuda:1", "2", {"cuda:1"}, "Model 1"),
        ("auto", "mig", {"cuda:0"}, "Model 0"),
        ("auto", "0", {"cpu"}, ""),
        ("auto", "apple", {"cpu"}, ""),
        ("mps", "apple", {"mps"}, "Apple GPU"),
    ],
)
def test_trials_are_spread_over_the_devices_asked_for(folder, device, gpus, used, name):
    (row,) = json.loads(run_on(folder, device, gpus).stdout)
    assert (row["verdict"], {trial["device"] for trial in row["trials"]}) == ("pass", used)
    assert name in last_run(folder)["device_name"]


@pytest.mark.parametrize(
    ("device", "gpus", "cause"),
    [
        ("cuda", "0", "torch finds no GPU"),
        ("cuda:2", "2", "only cuda:0 (Model 0), cuda:1"),
        ("mps", "2", "mps is not available"),
        ("gpu", "2", "not a device"),
        ("auto", "broken", "could not list the devices"),
    ],
)
def test_an_absent_device_is_a_clear_error_and_never_a_run_on_the_cpu(folder, device, gpus, cause):
    result = run_on(folder, device, gpus)
    assert (result.returncode, cause in result.stderr, run_files(folder)) == (2, True, [])
