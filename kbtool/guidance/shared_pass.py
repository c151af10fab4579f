"""A sweep's pass through `FreeNetwork`, with the work that both predictions share done once.

The label only adds to the first layer and the last is linear, so the first and last matrix products
serve both predictions, and one noise level's embedding serves the whole batch.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeGuard, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from kbtool.guidance.denoiser import Denoiser
from kbtool.guidance.guide import extrapolate
from kbtool.guidance.networks import FreeNetwork


def can_share(model: object) -> TypeGuard[FreeNetwork]:
    """Whether `model` is a `FreeNetwork` that no subclass, hook, swapped layer or autocast has altered."""
    if type(model) is not FreeNetwork:
        return False
    body, device = model.body, model.body.labels.device.type
    layers = [body.inlet, *body.hidden, body.outlet]
    return (
        all(type(layer).forward is nn.Linear.forward for layer in layers)
        and not any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())
        and not (torch.amp.autocast_mode.is_autocast_available(device) and torch.is_autocast_enabled(device))
    )


class SharedPass:
    """The network's weights as they are now, laid out for inference."""

    def __init__(self, network: FreeNetwork) -> None:
        self.network = network
        self.inlet = _frozen(network.body.inlet, silu=False)
        self.hidden = [_frozen(cast(nn.Linear, layer), silu=True) for layer in network.body.hidden]
        self.outlet = _frozen(network.body.outlet, silu=False)

    def bind(self, labels: Tensor, nulls: Tensor, w: Tensor) -> Denoiser:
        """A denoiser for one chunk at one noise level, of which the first `len(w)` samples are guided."""
        body, samples, guided = self.network.body, len(labels), len(w)
        both = torch.cat([labels, nulls])

        def denoise(z: Tensor, logsnr: Tensor) -> Tensor:
            first = self.inlet(z.reshape(samples, -1)).add_(body.time_bias(logsnr[:1]))
            hidden = functional.embedding(both, body.labels)
            hidden[:samples].add_(first)
            hidden[samples:].add_(first[:guided])
            functional.silu(hidden, inplace=True)
            for layer in self.hidden:
                hidden = layer(hidden)
            hidden[:guided] = extrapolate(hidden[:guided], hidden[samples:], w)
            return self.network.to_eps(self.outlet(hidden[:samples]), z, logsnr[:1])

        return denoise


def _frozen(layer: nn.Linear, *, silu: bool) -> Callable[[Tensor], Tensor]:
    """`layer`, then SiLU if asked, as a function for inference."""
    weight, bias = layer.weight.detach(), layer.bias.detach()
    if _has_onednn(weight):
        packed = torch.ops.mkldnn._reorder_linear_weight(weight)
        fused = torch.ops.mkldnn._linear_pointwise.default
        return lambda x: cast(Tensor, fused(x, packed, bias, "swish" if silu else "none", [], ""))
    if silu:
        return lambda x: functional.silu(functional.linear(x, weight, bias), inplace=True)
    return lambda x: functional.linear(x, weight, bias)


def _has_onednn(weight: Tensor) -> bool:
    """Whether the fused x86 layer that `torch.compile` emits is at hand. Its operators are private."""
    return (
        weight.device.type == "cpu"
        and weight.dtype == torch.float32
        and bool(torch.backends.mkldnn.enabled)
        and torch.backends.cpu.get_cpu_capability() == "AVX512"  # with AVX2 alone, it is the slower
        and all(hasattr(torch.ops.mkldnn, name) for name in ("_reorder_linear_weight", "_linear_pointwise"))
    )
