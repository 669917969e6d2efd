"""Colour images as the input of a network, for the paper's comparisons with points."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from gem_core.errors import GemError
from gem_core.values import Array, Frame

HEIGHT, WIDTH = 84, 112  # Whole patches of DINOv2.
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's.


def shrink(frames: Sequence[Frame]) -> Array:
    """(cameras, HEIGHT, WIDTH, 3) bytes."""
    box = Image.Resampling.BOX
    return np.array([Image.fromarray(frame.color).resize((WIDTH, HEIGHT), box) for frame in frames])


def standardise(pictures: Tensor, cameras: int) -> Tensor:
    """(B, cameras, H, W, 3) bytes as (B x cameras, 3, H, W) numbers about zero."""
    if pictures.shape[1] != cameras:
        raise GemError(f"this network takes the images of {cameras} cameras, and got {pictures.shape[1]}")
    channels = zip((pictures.flatten(0, 1) / 255).unbind(-1), MEAN, SPREAD, strict=True)
    return torch.stack([(values - mean) / spread for values, mean, spread in channels], -1).movedim(-1, 1)
