"""Fréchet distance and Inception-style score on digits, as classifier-free guidance grows."""

from __future__ import annotations

import torch
from digits import CLASSES, Digits, plot_curve
from torch import Tensor
from trials import Metrics, Trial, figure, wants_figures

WEIGHTS = (0, 0.1, 0.3, 0.5, 1, 2, 4)
SHOWN_WEIGHTS, SHOWN_ROWS = (0, 1, 4), 6


def run(trial: Trial) -> Metrics:
    digits = Digits(trial)
    samples = digits.sweep(digits.denoiser(), WEIGHTS)
    metrics = digits.curve(samples)
    images, labels = digits.reference
    metrics["judge_accuracy"] = float((digits.judge.logits(images).argmax(dim=1) == labels).double().mean())
    metrics |= {"fd_real": digits.distance(digits.training.images), "is_real": digits.score(images)}
    if wants_figures(trial):
        with figure(trial, "trade-off", size=(5.0, 3.4)) as axes:
            plot_curve(axes, metrics, WEIGHTS)
        with figure(trial, "samples", columns=len(SHOWN_WEIGHTS), size=(3.0, 2.1)) as panels:
            for axes, w in zip(panels, SHOWN_WEIGHTS, strict=True):
                axes.imshow(grid(samples[w]).numpy(), cmap="gray_r", vmin=-1, vmax=1, interpolation="nearest")
                axes.set(title=f"w = {w}", xticks=[], yticks=[])
    return metrics


def grid(images: Tensor) -> Tensor:
    """The first samples, with a column for each class."""
    tiles = images[: SHOWN_ROWS * CLASSES].cpu().view(SHOWN_ROWS, CLASSES, 8, 8)
    return torch.nn.functional.pad(tiles, (1, 1, 1, 1), value=-1).transpose(1, 2).flatten(2).flatten(0, 1)
