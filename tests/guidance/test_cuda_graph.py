"""These use stand-ins for CUDA's streams and graphs. They show that torch's rules for a capture are kept."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from unittest.mock import Mock

import pytest
import torch
from torch import Tensor

from kbtool import guidance

Z, LOGSNR = torch.ones(2, 3), torch.zeros(2)


@pytest.fixture(autouse=True)
def captures(monkeypatch: pytest.MonkeyPatch) -> list[Any]:
    """The stream that each capture was given."""
    streams = []

    @contextmanager
    def graph(graph: Mock, stream: Mock | None = None) -> Iterator[None]:
        streams.append(stream)
        yield

    monkeypatch.setattr(Tensor, "is_cuda", True)
    monkeypatch.setattr(torch.cuda, "graph", graph)
    for name in ("Stream", "current_stream", "CUDAGraph"):
        monkeypatch.setattr(torch.cuda, name, Mock)
    for name in ("device", "stream"):
        monkeypatch.setattr(torch.cuda, name, nullcontext)
    return streams


def test_each_shape_is_captured_once_and_on_a_stream_of_its_own(captures: list[Any]) -> None:
    denoiser = guidance.graphed(guidance.Gaussian())
    for samples in (2, 1, 2):
        denoiser(Z[:samples], LOGSNR[:samples])
    assert len(set(captures)) == len(captures) == 2 and None not in captures


def test_a_graph_captured_in_inference_mode_is_replayed_outside_it() -> None:
    denoiser = guidance.graphed(guidance.Gaussian())
    with torch.inference_mode():
        denoiser(Z, LOGSNR)
    assert denoiser(Z, LOGSNR).shape == Z.shape


def test_a_capture_records_no_gradient_and_reads_no_weight_that_autocast_will_free() -> None:
    modes = set()

    def denoiser(z: Tensor, logsnr: Tensor) -> Tensor:
        modes.add(
            (torch.is_grad_enabled(), torch.is_autocast_cache_enabled(), torch.is_autocast_enabled("cpu"))
        )
        return z

    with torch.autocast("cpu"):
        guidance.graphed(denoiser)(Z, LOGSNR)
        assert torch.is_autocast_cache_enabled()
    assert modes == {(False, False, True)}
