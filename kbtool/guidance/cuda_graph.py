"""Replay a denoiser's kernels from a CUDA graph. The capture itself has not been run on a GPU."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from kbtool.guidance.denoiser import Denoiser

_WARM_UP_CALLS = 3


def graphed(denoiser: Denoiser) -> Denoiser:
    """`denoiser`, captured at its first call with each shape and dtype and replayed afterwards.

    It is for sampling: no gradient flows through it, and the denoiser must launch the same kernels on
    every call. It may neither read a tensor on the host nor copy one from there, so its conditions and
    weights must be on the device already. Off CUDA it calls `denoiser` as it is.
    """
    replays: dict[tuple[torch.Size, torch.dtype, torch.device], Denoiser] = {}

    def denoise(z: Tensor, logsnr: Tensor) -> Tensor:
        if not z.is_cuda:
            return denoiser(z, logsnr)
        key = (z.shape, z.dtype, z.device)
        with torch.no_grad(), torch.cuda.device(z.device):
            if key not in replays:
                # Slots made in inference mode could not be filled outside it.
                with torch.inference_mode(False), torch.no_grad(), _without_autocast_cache():
                    replays[key] = _capture(denoiser, z.clone(), logsnr.clone())
            return replays[key](z, logsnr)

    return denoise


@contextmanager
def _without_autocast_cache() -> Iterator[None]:
    """A graph would go on reading the cached casts of weights after autocast has freed them."""
    enabled = torch.is_autocast_cache_enabled()
    torch.set_autocast_cache_enabled(False)
    try:
        yield
    finally:
        torch.set_autocast_cache_enabled(enabled)


def _capture(denoiser: Denoiser, z_slot: Tensor, logsnr_slot: Tensor) -> Denoiser:
    # cuBLAS and cuDNN allocate on first use, which a capture forbids: warm them up on a side stream.
    stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(_WARM_UP_CALLS):
            denoiser(z_slot, logsnr_slot)
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    # torch's default stream for captures stays on the first GPU that used it, and records no other's work.
    with torch.cuda.graph(graph, stream=stream):
        eps_slot = denoiser(z_slot, logsnr_slot)

    def replay(z: Tensor, logsnr: Tensor) -> Tensor:
        z_slot.copy_(z)
        logsnr_slot.copy_(logsnr)
        graph.replay()
        # The next replay overwrites the slot.
        return eps_slot.clone()

    return replay
