"""The exact models, held to `torch.distributions` and to values that were worked out separately."""

from collections.abc import Callable
from dataclasses import astuple

import pytest
import torch
from torch import Tensor
from torch.testing import assert_close

from kbtool import guidance
from kbtool.guidance import Gaussian, GaussianMixture
from tests.guidance.helpers import seeded

CONDITIONAL, UNCONDITIONAL = Gaussian(1, 0.5), Gaussian(0, 2)


@pytest.mark.parametrize(
    ("w", "tilted", "ancestral", "ddim"),
    [
        (0, (1, 0.5), (1, 0.5), (1, 0.5)),
        (0.5, (1.090909, 0.363636), (1.166667, 0.3125), (1.238451, 0.25)),
        (1, (1.142857, 0.285714), (1.25, 0.21875), (1.380173, 0.125)),
        (4, (1.25, 0.125), (1.332031, 0.074074), (1.5, 0.001953)),
    ],
)
def test_the_closed_forms_have_their_known_values(
    w: float, tilted: tuple[float, ...], ancestral: tuple[float, ...], ddim: tuple[float, ...]
) -> None:
    forms = guidance.tilted, guidance.ancestral_limit, guidance.ddim_limit
    for form, expected in zip(forms, (tilted, ancestral, ddim), strict=True):
        assert astuple(form(CONDITIONAL, UNCONDITIONAL, w)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [(guidance.ancestral(256), (1.313069, 0.129098)), (guidance.ddim(256), (1.499448, 0.030508))],
    ids=["ancestral", "ddim"],
)
def test_the_law_after_256_steps_has_its_known_value(
    steps: list[guidance.Step], expected: tuple[float, float]
) -> None:
    assert astuple(guidance.law_after(steps, CONDITIONAL, UNCONDITIONAL, 2)) == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize(("v", "variance"), [(0, 0.98137), (0.2, 0.985), (0.3, 0.98683), (1, 1)])
def test_v_sets_the_variance_that_finitely_many_steps_lose(v: float, variance: float) -> None:
    law = guidance.law_after(guidance.ancestral(256, v=v), Gaussian(), UNCONDITIONAL, 0)
    assert law.variance == pytest.approx(variance, abs=1e-5)


@pytest.mark.parametrize("form", [guidance.tilted, guidance.ancestral_limit, guidance.ddim_limit])
@pytest.mark.parametrize("nudge", [0, 1e-13])
def test_with_equal_variances_every_law_is_the_same_shift(
    form: Callable[[Gaussian, Gaussian, float], Gaussian], nudge: float
) -> None:
    assert astuple(form(Gaussian(1, 2), Gaussian(-1, 2 + nudge), 3)) == pytest.approx((7, 2), rel=1e-9)


def test_guided_samples_follow_the_closed_form_and_miss_the_tilted_law(generator: torch.Generator) -> None:
    denoiser = guidance.classifier_free(CONDITIONAL, UNCONDITIONAL, 1.0)
    start = torch.randn(1, 40_000, generator=generator)
    for sampler, limit in (
        (guidance.ancestral, guidance.ancestral_limit),
        (guidance.ddim, guidance.ddim_limit),
    ):
        x = guidance.sample(denoiser, start, sampler(1024), generator=generator)
        moments = pytest.approx((float(x.mean()), float(x.var())), rel=0.04)
        assert astuple(limit(CONDITIONAL, UNCONDITIONAL, 1)) == moments
        assert astuple(guidance.tilted(CONDITIONAL, UNCONDITIONAL, 1)) != moments


def test_a_tilt_that_cannot_be_normalised_is_refused() -> None:
    with pytest.raises(ValueError, match="cannot be normalised"):
        guidance.tilted(Gaussian(0, 2), Gaussian(0, 1), 1)


def test_a_mixtures_density_is_that_of_torch_distributions(mixture: GaussianMixture, z: Tensor) -> None:
    covariances = mixture.axes @ mixture.spectra.diag_embed() @ mixture.axes.mT
    noised = torch.distributions.MultivariateNormal(mixture.means / 2**0.5, (covariances + torch.eye(10)) / 2)
    by_class = noised.log_prob(z.view(6, 1, 10))  # type: ignore[no-untyped-call]
    joint, levels = by_class + (torch.tensor([1.0, 2, 5]).double() / 8).log(), guidance.level(0.0, z)
    assert_close(mixture.log_density(z, levels, torch.full((6,), 1)), by_class[:, 1])
    assert_close(mixture.log_density(z, levels, torch.full((6,), mixture.null)), joint.logsumexp(dim=1))
    assert_close(mixture.log_posterior(z, levels), joint.log_softmax(dim=1))


def test_a_mixtures_eps_is_minus_sigma_times_its_score(
    mixture: GaussianMixture, z: Tensor, logsnr: Tensor
) -> None:
    labels = torch.tensor([0, 1, 2, 3, 3, 3])
    (score,) = torch.autograd.grad(mixture.log_density(z.requires_grad_(), logsnr, labels).sum(), z)
    assert_close(mixture(z, logsnr, labels), -guidance.alpha_sigma(logsnr, z)[1] * score)


def test_a_mixture_samples_its_classes_in_proportion(generator: torch.Generator) -> None:
    covariance = torch.tensor([[1.0, 0.8], [0.8, 2.0]])
    means, weights = torch.tensor([[0.0, 0], [5, -5], [9, 9]]), torch.tensor([1.0, 3, 0])
    x, labels = GaussianMixture(means, covariance.expand(3, 2, 2), weights).sample(20_000, generator)
    assert_close(labels.bincount(minlength=3) / 20_000, weights / 4, atol=0.015, rtol=0)
    assert_close(x[labels == 1].mean(dim=0), means[1], atol=0.05, rtol=0)
    assert_close(x[labels == 1].T.cov(), covariance, atol=0.1, rtol=0)


def test_a_malformed_mixture_is_refused() -> None:
    with pytest.raises(ValueError, match=r"covariances of shape \(2, 3, 3\)"):
        GaussianMixture(torch.zeros(2, 3), torch.eye(3))
    with pytest.raises(ValueError, match="positive definite"):
        GaussianMixture(torch.zeros(1, 3), -torch.eye(3)[None])


def test_a_mixtures_samples_do_not_depend_on_the_signs_that_a_device_gives_its_eigenvectors(
    mixture: GaussianMixture,
) -> None:
    expected, _ = mixture.sample(8, seeded(0))
    mixture.axes = -mixture.axes
    assert_close(mixture.sample(8, seeded(0))[0], expected)
