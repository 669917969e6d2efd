"""Submanifold 3x3x3 convolution: in plain torch everywhere, and by spconv on a GPU where that works."""

import subprocess
import sys
from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor, nn
from torch.nn import functional

from gem_policy.lattice import SIDE, Lattice

PROBE_TIME = 120


def by_gathering(features: Tensor, weight: Tensor, lattice: Lattice) -> Tensor:
    """(N, C) features under a (C', 3, 3, 3, C) kernel."""
    around = functional.pad(features, (0, 0, 0, 1)).index_select(0, lattice.neighbours.flatten())
    return functional.linear(around.view(len(features), -1), weight.flatten(1))


@cache
def _spconv_layer(outputs: int, inputs: int) -> nn.Module:
    from spconv.pytorch import SubMConv3d

    with torch.random.fork_rng([]):
        layer: nn.Module = SubMConv3d(inputs, outputs, 3, bias=False, indice_key="around")
    return layer


def by_spconv(features: Tensor, weight: Tensor, lattice: Lattice) -> Tensor:
    """The same as `by_gathering`. It has no kernels for bfloat16."""
    from spconv.pytorch import SparseConvTensor

    with torch.autocast(features.device.type, enabled=False):
        given = SparseConvTensor(
            features.float(), lattice.cells.int(), [SIDE] * 3, len(lattice.counts), indice_dict=lattice.pairs
        )
        layer = _spconv_layer(weight.shape[0], weight.shape[-1])
        result = torch.func.functional_call(layer, {"weight": weight}, given)
    lattice.pairs = result.indice_dict
    return result.features


def check_spconv(device: str) -> None:
    """Raise if the two ways differ on a device, forwards or, on a GPU, backwards."""
    lattice = Lattice(torch.randint(6, (400, 4), device=device) % torch.tensor([2, 6, 6, 6], device=device))
    features = torch.randn(len(lattice.cells), 16, device=device, requires_grad=True)
    weight = (0.05 * torch.randn(32, 3, 3, 3, 16, device=device)).requires_grad_()
    results = []
    for way in (by_gathering, by_spconv):
        output = way(features, weight, lattice)
        gradients = torch.autograd.grad(output.square().mean(), (features, weight)) if output.is_cuda else ()
        results.append((output, *gradients))
    torch.testing.assert_close(results[0], results[1], rtol=1e-2, atol=1e-4)


@cache
def spconv_works(device: str) -> bool:
    """Tried in another process, since a build that does not suit the GPU can kill the one that it is in."""
    code = f"from {__name__} import check_spconv; check_spconv({device!r})"
    try:
        subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=PROBE_TIME, check=True)
    except subprocess.SubprocessError:
        return False
    return True


class SparseConvolution(nn.Module):
    """Its output is at the input's cells only."""

    def __init__(self, width: int) -> None:
        super().__init__()
        bound = (27 * width) ** -0.5
        self.weight = nn.Parameter(nn.init.uniform_(torch.empty(width, 3, 3, 3, width), -bound, bound))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, features: Tensor, lattice: Lattice) -> Tensor:
        quick = features.is_cuda and find_spec("spconv") and spconv_works(str(features.device))
        return (by_spconv if quick else by_gathering)(features, self.weight, lattice) + self.bias
