from collections.abc import Sequence

import pytest
import torch
from torch import Tensor
from torch.testing import assert_close

from kbtool import guidance
from kbtool.guidance import FreeNetwork, GaussianMixture
from kbtool.guidance.shared_pass import can_share
from tests.guidance.helpers import Counting, seeded

LABELS, NULL = torch.tensor([0, 1, 2, 2, 1, 0]), 3
STEPS = guidance.ancestral(6, schedule=guidance.Schedule(-4, 4))


def assert_sweep_is_one_run_for_each_weight(
    model: guidance.Model, start: Tensor, weights: Sequence[float] = (0, 2, 0.5), chunk: int | None = None
) -> None:
    swept = guidance.sweep(model, start, LABELS, NULL, weights, STEPS, generator=seeded(5), chunk=chunk)
    runs = [
        guidance.sample(guidance.guided(model, LABELS, NULL, w), start, STEPS, generator=seeded(5))
        for w in weights
    ]
    tolerance = 1e-10 if start.dtype == torch.float64 else 1e-4
    assert_close(swept, torch.stack(runs), atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("chunk", [None, 1, 4, 7])
@pytest.mark.parametrize("weights", [(0,), (3,), (1, 0, -0.5, 0, 1)])
def test_a_sweep_is_one_run_for_each_weight_however_it_is_chunked(
    mixture: GaussianMixture, network: FreeNetwork, z: Tensor, weights: Sequence[float], chunk: int | None
) -> None:
    assert_sweep_is_one_run_for_each_weight(mixture, z, weights, chunk)
    assert_sweep_is_one_run_for_each_weight(network, z, weights, chunk)


@pytest.mark.parametrize("onednn", [True, False])
@pytest.mark.parametrize(("depth", "skip"), [(1, True), (3, True), (2, False)])
def test_the_shared_pass_equals_the_networks_own_in_float32(
    z: Tensor, depth: int, skip: bool, onednn: bool, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", onednn)
    if torch.backends.cpu.get_cpu_capability() == "AVX2":  # where the fused layers work too, if slowly
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    network = FreeNetwork(10, 3, generator=seeded(0), width=24, depth=depth, skip=skip)
    assert can_share(network)
    assert_sweep_is_one_run_for_each_weight(network, z.float(), chunk=5)


def test_a_network_in_bfloat16_sweeps_to_nearly_the_same_samples(network: FreeNetwork, z: Tensor) -> None:
    exact, rounded = (
        guidance.sweep(
            network.to(dtype),
            z.to(dtype),
            LABELS,
            NULL,
            [0, 1],
            guidance.ddim(16, schedule=guidance.Schedule(-4, 4)),
        )
        for dtype in (torch.float64, torch.bfloat16)
    )
    assert_close(rounded, exact.bfloat16(), atol=0.05, rtol=0)


def test_the_shared_pass_uses_an_adapters_weights(network: FreeNetwork, z: Tensor) -> None:
    adapted = guidance.with_adapter(network, 2, generator=seeded(0))
    guidance.train(adapted, z, LABELS, NULL, guidance.Training(3, learning_rate=0.1), generator=seeded(1))
    assert can_share(adapted)
    assert_sweep_is_one_run_for_each_weight(adapted, z)


def test_a_network_with_a_hook_or_a_swapped_layer_is_run_as_it_stands(
    network: FreeNetwork, z: Tensor
) -> None:
    with network.body.inlet.register_forward_hook(lambda module, inputs, output: 2 * output):
        assert_sweep_is_one_run_for_each_weight(network, z)
    network.body.hidden[0] = torch.nn.Tanh()
    assert_sweep_is_one_run_for_each_weight(network, z)


def test_autocast_is_left_to_the_networks_own_forward_pass(network: FreeNetwork) -> None:
    with torch.autocast("cpu"):
        assert not can_share(network)


def test_a_sweep_makes_one_call_a_step_and_no_unconditional_pass_at_zero(
    mixture: GaussianMixture, z: Tensor
) -> None:
    counting = Counting(mixture)
    guidance.sweep(counting, z, LABELS, NULL, [0, 1, 2], guidance.ddim(4))
    assert counting.batches == [6 + 12 + 12] * 4


def test_asking_for_a_cuda_graph_changes_nothing_off_cuda(network: FreeNetwork, z: Tensor) -> None:
    plain, graphed = (
        guidance.sweep(network, z, LABELS, NULL, [0, 1], guidance.ddim(4), cuda_graph=on)
        for on in (False, True)
    )
    assert torch.equal(plain, graphed)


def test_an_empty_sweep_or_chunk_is_refused(network: FreeNetwork, z: Tensor) -> None:
    with pytest.raises(ValueError, match="at least one weight"):
        guidance.sweep(network, z, LABELS, NULL, [], guidance.ddim(4))
    with pytest.raises(ValueError, match="at least one sample, not 0"):
        guidance.sweep(network, z, LABELS, NULL, [1], guidance.ddim(4), chunk=0)
