"""A mask head for telling one kind of thin object from others: a small U-Net over the cloud seen from above.

The point encoder's view of a whole tray has a dozen points on a spoon. A plan has every voxel of it.
"""

from collections.abc import Callable

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn
from torch.nn import functional

from gem_core.cell import Box
from gem_core.values import Array, Cloud
from gem_policy.compiled import Compiled
from gem_policy.state import soft

CELL = 0.005  # A voxel's side.
STRIDE = 8
LOWEST, STEP = -0.008, 0.0004  # Heights are bytes, and 0 is none. Points over the last are left out.
TOPS, COLOR, BOTTOMS, OFFSETS, LAYERS = 0, 2, 5, 7, 9  # Where each begins in a plan.
CHANNELS = 13


@njit(cache=True, nogil=True)
def _project(points: Array, colors: Array, x: float, y: float, image: Array) -> None:
    rows, columns, _ = image.shape
    for index in range(len(points)):
        along, across = (points[index, 0] - x) / CELL, (points[index, 1] - y) / CELL
        row, column, height = int(along), int(across), max(int((points[index, 2] - LOWEST) / STEP), 1)
        if height < 256 and 0 <= row < rows and 0 <= column < columns:
            wrist = colors[index, 3] // 128
            fixed_top, wrist_top = image[row, column, TOPS], image[row, column, TOPS + 1]
            if height > wrist_top if wrist else height > fixed_top and not wrist_top:
                for channel in range(3):
                    image[row, column, COLOR + channel] = colors[index, channel]
                image[row, column, OFFSETS] = 1 + int(255 * (along - row))
                image[row, column, OFFSETS + 1] = 1 + int(255 * (across - column))
            image[row, column, TOPS + wrist] = max(wrist_top if wrist else fixed_top, height)
            if not 0 < image[row, column, BOTTOMS + wrist] < height:
                image[row, column, BOTTOMS + wrist] = height


def plan(cloud: Cloud, view: Box) -> Array:
    """A byte image (along, across, LAYERS) of a whole cloud.

    It has the top heights from the fixed cameras and from the wrist, the top's colour, the least heights,
    and where in its cell the top voxel's mean lies. Those last show what is finer than a cell: the floor
    between a fork's tines, and how far an edge reaches.
    """
    size = np.ceil(np.subtract(view.upper, view.lower)[:2] / CELL / STRIDE).astype(int) * STRIDE
    image = np.zeros((*size, LAYERS), np.uint8)
    _project(cloud.points, cloud.colors, *view.lower[:2], image)
    return image


class _Residual(nn.Conv2d):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__(width, width, 3, padding=dilation, dilation=dilation)

    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(functional.relu(input))


class Sorter(nn.Module):
    """(B, H, W, LAYERS) plans to a logit (B, H, W) that a cell holds a wanted object."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = width, 3 * width // 2, 2 * width
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv2d(before, after, 4, 2, 1), *(_Residual(after, each) for each in dilations))
            for before, after, dilations in zip(
                (CHANNELS, *widths), widths, ((1,), (1, 1), (1, 2, 1, 2)), strict=False
            )
        )
        self.up = nn.ModuleList(nn.Conv2d(widths[level + 1], widths[level], 1) for level in range(2))
        self.merge = nn.ModuleList(_Residual(each) for each in widths[:2])
        self.out = nn.Conv2d(width, 4, 1)

    def forward(self, plans: Tensor) -> Tensor:
        codes = plans[..., :COLOR].float()
        seen = codes.clamp(max=1)
        heights, depths = (LOWEST + STEP * codes) * seen, STEP * (codes - plans[..., BOTTOMS:OFFSETS])
        centred = (plans / 128 - 1) * seen.amax(-1, keepdim=True)
        coarse = seen, 3 * soft(heights / 0.012), heights / 0.02, centred[..., COLOR:BOTTOMS]
        tokens = torch.cat([*coarse, 3 * soft(depths / 0.008), 2 * centred[..., OFFSETS:]], -1).permute(
            0, 3, 1, 2
        )
        levels = [tokens := stage(tokens) for stage in self.down]
        for level in (1, 0):
            wider = functional.interpolate(self.up[level](functional.relu(tokens)), scale_factor=2)
            tokens = self.merge[level](levels[level] + wider)
        return functional.pixel_shuffle(self.out(functional.relu(tokens)), 2)[:, 0]


def _one(sorter: Sorter, image: Tensor) -> tuple[Tensor]:
    return (sorter(image[None])[0],)


def compiled(sorter: Sorter) -> Callable[[Array], Array]:
    """From one plan, of any length, to its logits."""
    run = Compiled(_one, sorter, 1)
    return lambda image: run(image)[0]
