"""Appearance noise annealing (equations 5 and 6)."""

import math

import torch
from torch import Tensor


def noise_ratio(progress: float, k: float = 10, m: float = 0.5) -> float:
    """Equation 5: the share of colour that is noise, as training goes from 0 to 1."""
    if progress < 0.2:
        return 1.0
    return 0.0 if progress > 0.8 else 1 - 1 / (1 + math.exp(-k * (progress - m)))


def perturb(colors: Tensor, ratio: Tensor) -> Tensor:
    """Equation 6, for colours in [0, 1]."""
    return ratio * torch.rand_like(colors) + (1 - ratio) * colors
