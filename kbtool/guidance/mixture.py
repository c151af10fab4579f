"""Gaussian mixtures, whose noised scores are known exactly: the oracles that learned models are held to."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from kbtool.guidance.process import alpha_sigma
from kbtool.guidance.tensors import categorical, gaussian_like


class GaussianMixture:
    """K Gaussians with labels, as an exact model ε(z, λ, c). The label `null` means no condition.

    `means` is (K, *shape) and `covariances` is (K, D, D) over the flattened shape. `weights` are equal
    by default. `likelihood[c, k]` is p(c | component k); by default each component is its own class.
    Labels need not exclude one another, except for `sample` and `log_posterior`.
    """

    def __init__(
        self,
        means: Tensor,
        covariances: Tensor,
        weights: Tensor | None = None,
        likelihood: Tensor | None = None,
    ) -> None:
        self.shape = means.shape[1:]
        self.means = means.reshape(len(means), -1)
        count, size = self.means.shape
        weights = means.new_ones(count) if weights is None else weights.to(means)
        self.likelihood = means.new_ones(count).diag() if likelihood is None else likelihood.to(means)
        shapes = covariances.shape, weights.shape, self.likelihood.shape[1:]
        if shapes != ((count, size, size), (count,), (count,)):
            raise ValueError(
                f"{count} means of {size} numbers need covariances of shape {(count, size, size)}, "
                f"{count} weights and a likelihood with {count} columns"
            )
        # Noise keeps a covariance's eigenvectors, so one decomposition serves every λ.
        self.spectra, self.axes = torch.linalg.eigh(covariances)
        if not means.is_meta and not (self.spectra.min() > 0 and weights.min() >= 0 and weights.max() > 0):
            raise ValueError("covariances must be positive definite, and weights non-negative and not all 0")
        self.weights = weights / weights.sum()
        self.null = len(self.likelihood)
        self._log_joint = torch.cat([self.likelihood * self.weights, self.weights[None]]).log()

    def __call__(self, z: Tensor, logsnr: Tensor, label: Tensor) -> Tensor:
        """ε = −σ∇ log p(z|c), in closed form."""
        log_densities, whitened = self._components(z, logsnr)
        responsibility = (log_densities + self._log_joint[label]).softmax(dim=1)
        pull = torch.einsum("bke,kde->bd", responsibility[..., None] * whitened, self.axes)
        return alpha_sigma(logsnr, z)[1] * pull.reshape(z.shape)

    def log_density(self, z: Tensor, logsnr: Tensor, label: Tensor) -> Tensor:
        """log p(z|c) at noise level λ."""
        return (self._components(z, logsnr)[0] + self._log_joint[label].log_softmax(dim=1)).logsumexp(dim=1)

    def log_posterior(self, z: Tensor, logsnr: Tensor) -> Tensor:
        """log p(c|z) for every class: the exact classifier."""
        log_densities, _ = self._components(z, logsnr)
        return (log_densities[:, None] + self._log_joint[:-1]).logsumexp(dim=2).log_softmax(dim=1)

    def sample(self, count: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """`count` clean points and their labels."""
        component = categorical(self.weights.expand(count, -1), generator)
        means = self.means[component]
        # The symmetric root is the same on every device, which the signs of eigenvectors are not.
        roots = (self.axes * self.spectra[:, None].sqrt()) @ self.axes.mT
        x = means + torch.einsum("bde,be->bd", roots[component], gaussian_like(means, generator))
        return x.reshape(count, *self.shape), categorical(self.likelihood.T[component], generator)

    def _components(self, z: Tensor, logsnr: Tensor) -> tuple[Tensor, Tensor]:
        """Each noised component's log density at z, and Σ⁻¹(z − mean) along its own axes."""
        flat = z.reshape(len(z), 1, -1)
        alpha, sigma = alpha_sigma(logsnr, flat)
        offsets = torch.einsum("bkd,kde->bke", flat - alpha * self.means, self.axes)
        spectra = alpha**2 * self.spectra + sigma**2
        whitened = offsets / spectra
        return -0.5 * (offsets * whitened + (2 * math.pi * spectra).log()).sum(dim=2), whitened
