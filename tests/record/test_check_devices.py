"""Each script keeps its tensors on `trial.device`, shown on the `meta` device so that no GPU is needed."""

import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest
import torch
import yaml

from tests.guidance.helpers import OneDevice

CHECKS = Path(__file__).parents[2] / "record" / "checks.d"
SPECS = [
    yaml.safe_load(path.read_text("utf-8").split("---\n")[1]) for path in sorted(CHECKS.glob("CHECK-*.md"))
]
PARAMS_BY_SCRIPT = {spec["script"]: spec["params"] for spec in SPECS if spec["scope"] != "reported"}
BRIEF = {"steps": 2, "sampler_steps": 2, "adapter_steps": 1, "classifier_steps": 1, "instances": 1}


class Readable(OneDevice):
    """Lets a script read numbers from tensors that hold none, and counts how often it does."""

    def __init__(self) -> None:
        super().__init__()
        self.reads = 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.__name__ in ("__float__", "__bool__") and args[0].is_meta:
            self.reads += 1
            return True if func.__name__ == "__bool__" else 1.0
        if func.__name__ == "cpu" and args[0].is_meta:
            return torch.ones_like(args[0], device="cpu").requires_grad_(args[0].requires_grad)
        return super().__torch_function__(func, types, args, kwargs)


@pytest.fixture(scope="module")
def scripts_importable() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(CHECKS)
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setattr("digits.JUDGE_STEPS", 1)
        patch.setattr("endpoint_bridge.PATH_ITERATIONS", 1)
        patch.setattr("ring.LOOP_NODES", 3)
        yield
    for script in CHECKS.glob("*.py"):
        sys.modules.pop(script.stem, None)


@pytest.mark.usefixtures("scripts_importable")
@pytest.mark.parametrize("script", PARAMS_BY_SCRIPT)
def test_a_script_measures_and_draws_on_the_trials_device_and_mixes_in_no_other(
    script: str, tmp_path: Path
) -> None:
    params = {
        name: value[-1:] if name in ("w", "logsnr") and isinstance(value, list) else value
        for name, value in PARAMS_BY_SCRIPT[script].items()
    }
    trial = SimpleNamespace(params=params | BRIEF, seed=0, device="meta", out=tmp_path)
    with Readable() as device:
        importlib.import_module(Path(script).stem).run(trial)
    assert device.reads > 0
