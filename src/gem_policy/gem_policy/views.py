"""Clouds to network inputs, a batch at a time and on any device. Training and inference share every step.

A view is either the whole scene about the tool, or a crop about the target.
"""

import math

import numpy as np
import torch
from torch import Tensor

from gem_core.values import Array
from gem_policy.config import Preprocessing
from gem_policy.state import ANCHOR, HANG, OPENING, TOOL, Moments, soft

FEATURES = 47
COLOR, FROM_TOOL, SPREAD = slice(3, 6), slice(19, 22), slice(33, 39)
LEAF = 4
BELT_WEIGHT = 0.3
FIXED_WEIGHT = 0.15  # In a crop. A fixed camera's calibration error is several times the wrist camera's.
FOCUS = 0.06  # A crop's points are half as likely to be taken this far from the anchor.
NEIGHBOURHOOD = 0.18  # In a view's units.
WAVELENGTHS = (0.025, 0.07)


def thin(points: Array, settings: Preprocessing) -> Array:
    """The indices of the points worth keeping: all raised ones, and a sprinkling of the belt."""
    keep = points[:, 2] > settings.raised
    keep[:: settings.belt_stride] = True
    return np.flatnonzero(keep)


def make_views(
    points: Tensor, colors: Tensor, luck: Tensor, moments: Moments, whole: Tensor, settings: Preprocessing
) -> tuple[Tensor, Tensor]:
    """The chosen indices (B, n), with neighbours together, and their features (B, n, FEATURES).

    `points` (B, N, 3) and byte `colors` (B, N, 4) are thinned clouds. `luck` (B, N) is uniform on (0, 1)
    and decides the sampling; it is 0 where a cloud is padded. `whole` (B,) marks the scenes.
    """
    whole = whole[:, None]
    centre = torch.where(whole, moments.facts[:, TOOL][:, :3], moments.facts[:, ANCHOR])[:, None]
    chosen = _choose(points, centre, colors[..., 3] / 255, luck, whole, settings)
    chosen = chosen.gather(1, _tree_order(_take(points, chosen)))
    points = _take(points, chosen)

    local = moments.from_tool(points)
    centred = (local - moments.from_tool(centre)) / settings.crop_scale
    level = torch.where(whole, settings.crop_scale / settings.scene_scale, 1.0)
    positions = torch.cat([centred[..., :2] * level[..., None], centred[..., 2:]], -1)
    (x, y, _), (across, travel, above), height = positions.unbind(-1), local.unbind(-1), points[..., 2]
    sharp = (
        *(4 * x * y, 2 * (x * x - y * y), across / 0.015, travel / 0.02, above / 0.02),
        *((travel.abs() - moments.facts[:, OPENING, None] / 2) / 0.01, across.abs() / 0.015 - 1),
        *((above + moments.facts[:, HANG, None]) / 0.012, 6 * positions[..., 2], height / 0.01 - 1),
        *(height / 0.1, level.expand_as(x)),
    )
    phases = torch.cat([local[..., :2] * (2 * math.pi / length) for length in WAVELENGTHS], -1)
    features = (
        *(positions, _take(colors, chosen) / 255, soft(torch.stack(sharp, -1)), 2 * soft(local / 0.08)),
        *(phases.sin(), phases.cos(), _surface(positions)),
    )
    return chosen, torch.cat(features, -1)


def bare_views(
    points: Tensor, colors: Tensor, luck: Tensor, moments: Moments, settings: Preprocessing
) -> Tensor:
    """(B, n, 3): the points of the crops that `make_views` would give, measured from the tool."""
    crops = torch.zeros(len(points), 1, dtype=torch.bool, device=points.device)
    chosen = _choose(points, moments.facts[:, None, ANCHOR], colors[..., 3] / 255, luck, crops, settings)
    return moments.from_tool(_take(points, chosen)) / settings.crop_scale


def normals(features: Tensor) -> Tensor:
    """(B, n, 3) unit normals, on the side of the tool. A flat spread's adjugate projects onto its normal."""
    xx, yy, zz, xz, xy, yz = features[..., SPREAD].unbind(-1)
    rows = torch.stack([xx, xy, xz, xy, yy, yz, xz, yz, zz], -1).unflatten(-1, (3, 3))
    adjugate = torch.linalg.cross(rows.roll(-1, -2), rows.roll(-2, -2))
    towards = -features[..., FROM_TOOL]
    towards[..., 2] += 2  # The cameras are above it.
    return torch.nn.functional.normalize((adjugate * towards[..., None, :]).sum(-1), dim=-1, eps=1e-6)


def _take(rows: Tensor, indices: Tensor) -> Tensor:
    return rows.gather(1, indices[..., None].expand(-1, -1, rows.shape[-1]))


def _choose(
    points: Tensor, centre: Tensor, wrist: Tensor, luck: Tensor, whole: Tensor, settings: Preprocessing
) -> Tensor:
    """A weighted sample with no replacement. Too few points are repeated."""
    x, y, z = (points - centre).square().unbind(-1)
    focus = (FIXED_WEIGHT + (1 - FIXED_WEIGHT) * wrist) / (1 + (x + y + z) / FOCUS**2)
    weights = torch.where(whole, 1.0, focus) * torch.where(points[..., 2] > settings.raised, 1.0, BELT_WEIGHT)
    keys = torch.where(whole | (x + y < settings.crop_radius**2), weights / -luck.log(), luck - 1)
    keys, order = keys.topk(min(settings.points, keys.shape[1]))
    usable = (keys > 0).sum(1, keepdim=True).clamp(min=1)
    return order.gather(1, torch.arange(settings.points, device=order.device) % usable)


def _tree_order(points: Tensor) -> Tensor:
    """Serialise by a balanced k-d tree: every aligned run of 4, 8, 16 and so on is a compact group."""
    batch, size, _ = points.shape
    places = torch.arange(size, dtype=points.dtype, device=points.device).expand(batch, 1, size)
    rows = torch.cat([points.transpose(1, 2), places], 1)
    while size > LEAF:
        rows = rows.view(batch, 4, -1, size)
        extents = rows[:, :3].amax(3, keepdim=True) - rows[:, :3].amin(3, keepdim=True)
        along = rows.gather(1, extents.max(1, keepdim=True).indices.expand(-1, -1, -1, size))
        rows = rows.gather(3, along.argsort(3).expand_as(rows))
        size //= 2
    return rows[:, 3].flatten(1).long()


def _surface(positions: Tensor) -> Tensor:
    """(B, n, 17): the mean and the spread of the points about each leaf, which show edges and normals."""
    scaled = positions / NEIGHBOURHOOD
    squares = scaled.square().sum(-1, keepdim=True)
    ones = torch.ones_like(squares)
    # One product gives 1 - |a - b|^2 for every pair.
    leaves = torch.cat([2 * scaled, 1 - squares, -ones], -1)[:, ::LEAF].contiguous()
    others = torch.cat([scaled, ones, squares], -1).transpose(1, 2).contiguous()
    moments = torch.cat([ones, scaled, _products(scaled)], -1)
    together = len(scaled) if scaled.is_cuda else 2  # A processor is quickest within its cache.
    parts = (slice(start, start + together) for start in range(0, len(scaled), together))
    sums = torch.cat([(leaves[part] @ others[part]).relu_() @ moments[part] for part in parts])
    count = sums[..., :1].clamp(min=0.5)  # A point counts itself, but for rounding far from the centre.
    mean = sums[..., 1:4] / count
    spread = sums[..., 4:] / count - _products(mean)
    trace = spread[..., :3].sum(-1, keepdim=True)
    spread = 3 * spread / (trace + 0.02)
    shared = torch.cat([mean, spread, 3 * trace, count.rsqrt(), _headings(spread)], -1)
    shared = shared[:, :, None].expand(-1, -1, LEAF, -1).flatten(1, 2)
    return torch.cat([3 * (shared[..., :3] - scaled), shared[..., 3:]], -1)


def _headings(spread: Tensor) -> Tensor:
    """The way that a wall or an edge runs, at 2, 4 and 6 times its angle. A polygon's sides agree on one."""
    cos, sin = spread[..., 0] - spread[..., 1], 2 * spread[..., 3]
    squared = cos * cos + sin * sin + 1e-20
    twice = 2 * cos * squared.rsqrt()  # Twice the cosine, from which the multiples follow.
    cos2, sin2 = twice * cos - squared.sqrt(), twice * sin
    return torch.stack([cos, cos2, twice * cos2 - cos, sin, sin2, twice * sin2 - sin], -1)


def _products(vectors: Tensor) -> Tensor:
    return torch.cat([vectors * vectors, vectors * vectors.roll(1, -1)], -1)
