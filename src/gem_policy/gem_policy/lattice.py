"""The occupied voxels of a batch of clouds: their neighbours, their coarser voxels, and their patches."""

from functools import cached_property

import torch
from torch import Tensor

from gem_policy.curves import BITS, hilbert, z_order

SIDE = 1 << BITS
_STRIDE = SIDE + 1  # The gap keeps a voxel at one face from neighbouring one at the other.


class Lattice:
    """Made from (n, 4) rows of a cloud's index and x, y and z below SIDE. Every cloud must have a row.

    `cells` (N, 4) are the distinct rows in order, and `members` (n,) says which each given row became.
    """

    def __init__(self, rows: Tensor) -> None:
        self._scales = _STRIDE ** torch.arange(3, -1, -1, device=rows.device)
        self._keys, self.members = (rows * self._scales).sum(1).unique(return_inverse=True)
        self.cells = rows.new_empty(len(self._keys), 4).index_copy_(0, self.members, rows)
        self.counts = self.cells[:, 0].bincount()
        self.starts = self.counts.cumsum(0) - self.counts
        self._patches: dict[tuple[int, int], tuple[Tensor, Tensor, Tensor]] = {}
        self.pairs: dict[str, object] = {}  # spconv keeps its neighbours here.

    def coarser(self, factor: int) -> "Lattice":
        """The lattice whose `members` are this one's cells."""
        return Lattice(torch.cat([self.cells[:, :1], self.cells[:, 1:] // factor], 1))

    def pool(self, values: Tensor, how: str) -> Tensor:
        """The "mean" or the "amax" over each cell's members, of (n, C) values."""
        pooled = values.new_zeros(len(self.cells), values.shape[1])
        return pooled.scatter_reduce(
            0, self.members[:, None].expand_as(values), values, how, include_self=False
        )

    @cached_property
    def _most(self) -> int:
        return int(self.counts.max())

    @cached_property
    def neighbours(self) -> Tensor:
        """(N, 27): the cells around each one, with z changing fastest. N stands for an empty place."""
        steps = torch.arange(-1, 2, device=self._keys.device)
        wanted = self._keys[:, None] + (torch.cartesian_prod(steps, steps, steps) * self._scales[1:]).sum(1)
        found = torch.searchsorted(self._keys, wanted).clamp(max=len(self._keys) - 1)
        return torch.where(self._keys[found] == wanted, found, len(self._keys))

    def patches(self, curve: int, size: int) -> tuple[Tensor, Tensor, Tensor]:
        """Runs of `size` cells along a curve: Morton's, Hilbert's (2, 3), and each with x and y swapped.

        Gives the cells (P, K), which of them are not padding (P, K), and each cell's flat place in those.
        A cloud's last patch overlaps the one before, and a cloud with fewer cells than K is padded.
        """
        if self._most <= size:  # Within one patch the order is of no account.
            curve, size = 0, self._most
        if (curve, size) not in self._patches:
            self._patches[curve, size] = self._cut(curve, size)
        return self._patches[curve, size]

    def _cut(self, curve: int, size: int) -> tuple[Tensor, Tensor, Tensor]:
        clouds, x, y, z = self.cells.unbind(1)
        order = indices = torch.arange(len(clouds), device=clouds.device)
        if self._most > size:
            places = (hilbert if curve // 2 else z_order)(*((y, x) if curve % 2 else (x, y)), z)
            order = (clouds << 3 * BITS | places).argsort()
        numbers = -(-self.counts // size)
        owners, earlier = torch.repeat_interleave(numbers), numbers.cumsum(0) - numbers
        lasts = (self.counts - size).clamp(min=0)
        firsts = ((indices[: len(owners)] - earlier[owners]) * size).minimum(lasts[owners])
        ranks = firsts[:, None] + indices[:size]
        real = ranks < self.counts[owners, None]

        rank = indices - self.starts[clouds]
        patch = earlier[clouds] + rank // size
        back = torch.empty_like(order).index_copy_(0, order, patch * size + rank - firsts[patch])
        return order[self.starts[owners, None] + ranks * real], real, back
