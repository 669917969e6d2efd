"""Space-filling curves, by which Point Transformer V3 puts neighbouring voxels next to each other."""

from torch import Tensor

BITS = 8


def z_order(x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    """Each cell's place along the Morton curve, which interleaves the bits."""
    places = 0 * x
    for bit in range(BITS):
        places |= ((x >> bit & 1) << 2 | (y >> bit & 1) << 1 | z >> bit & 1) << 3 * bit
    return places


def hilbert(x: Tensor, y: Tensor, z: Tensor) -> Tensor:
    """Each cell's place along the Hilbert curve (Skilling, "Programming the Hilbert curve", 2004)."""
    axes = [x, y, z]
    for bit in range(BITS - 1, 0, -1):
        below = (1 << bit) - 1
        for axis in range(3):
            high = axes[axis] >> bit & 1
            swap = ((axes[0] ^ axes[axis]) & below) * (1 - high)
            axes[axis] = axes[axis] ^ swap
            axes[0] = axes[0] ^ swap ^ (below * high)
    places = z_order(*axes)
    for shift in (1, 2, 4, 8, 16):  # From a Gray code.
        places ^= places >> shift
    return places
