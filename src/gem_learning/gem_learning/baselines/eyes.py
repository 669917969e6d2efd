"""The baselines' encoders. Each gives tokens (B, n, `width`), and no mask."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from gem_policy import pictures

KEYPOINTS = 32


class PointNet(nn.Module):
    """DP3's: one MLP for every point, and the greatest value of each feature."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.each = nn.Sequential()
        for before, after in pairwise((3, 64, 128, 256)):
            self.each.extend([nn.Linear(before, after), nn.LayerNorm(after), nn.ReLU()])
        self.out = nn.Sequential(nn.Linear(256, width), nn.LayerNorm(width))
        self.width, self.count = width, 1

    def forward(self, points: Tensor) -> tuple[Tensor, None]:
        return self.out(self.each(points).max(1, keepdim=True).values), None


def _convolution(before: int, after: int, size: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.GroupNorm(max(after // 16, 1), after))


class _Residual(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.body = nn.Sequential(
            _convolution(before, after, 3, stride), nn.ReLU(), _convolution(after, after, 3)
        )
        self.skip = _convolution(before, after, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(self.body(maps) + self.skip(maps))


class ResNets(nn.Module):
    """A ResNet-18 with group norms for each camera, and a token for each place of its last map.

    The last stage is left out: on images this small it would leave three places by four.
    """

    def __init__(self, first: int, cameras: int) -> None:
        super().__init__()
        self.nets = nn.ModuleList(
            nn.Sequential(
                *(_convolution(3, first, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)),
                *(
                    _Residual(first * before, first * after)
                    for before, after in pairwise((1, 1, 1, 2, 2, 4, 4))
                ),
            )
            for _ in range(cameras)
        )
        self.shape = -(-pictures.HEIGHT // 16), -(-pictures.WIDTH // 16)
        self.width, self.count = 4 * first, cameras * self.shape[0] * self.shape[1]

    def forward(self, images: Tensor) -> tuple[Tensor, None]:
        given = pictures.standardise(images, len(self.nets))
        maps = [net(given[camera :: len(self.nets)]) for camera, net in enumerate(self.nets)]
        return torch.cat([each.flatten(2).mT for each in maps], 1), None


class Keypoints(ResNets):
    """Diffusion Policy's spatial softmax: for each camera, one token that says where some features are."""

    def __init__(self, first: int, cameras: int) -> None:
        super().__init__(first, cameras)
        self.heat = nn.Linear(self.width, KEYPOINTS)
        self.width, self.count = 2 * KEYPOINTS, cameras

    def forward(self, images: Tensor) -> tuple[Tensor, None]:
        heat = self.heat(super().forward(images)[0]).unflatten(1, (self.count, -1)).softmax(2)
        places = torch.cartesian_prod(
            *(torch.linspace(-1, 1, size, device=heat.device) for size in self.shape)
        )
        return (heat.mT @ places).flatten(2), None
