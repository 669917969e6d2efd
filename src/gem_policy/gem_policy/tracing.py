"""A part of a network as an ONNX graph. Tracing takes seconds, so the latest graphs are kept on disk."""

import hashlib
import inspect
import io
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
import torch
from torch import Tensor, nn

from gem_core.tensor_file import write_atomically
from gem_core.values import Array

Part = Callable[..., tuple[Tensor, ...]]
KEPT = 24


class _Bound(nn.Module):
    def __init__(self, part: Part, network: nn.Module) -> None:
        super().__init__()
        self.part, self.network = part, network
        self.training = network.training  # The exporter puts the whole back in this mode.

    def forward(self, *given: Tensor) -> tuple[Tensor, ...]:
        return self.part(self.network, *given)


def graph_of(part: Part, network: nn.Module, given: dict[str, Array], free: int) -> bytes:
    """For inputs like `given`, of which the first `free` may have any length."""
    folder = platformdirs.user_cache_path("gem") / "graphs"
    path = folder / _identity(part, network, given, free)
    with suppress(OSError, zlib.error):
        return zlib.decompress(path.read_bytes())
    graph = _trace(part, network, given, free)
    with suppress(OSError):  # A robot's disk may be read-only.
        write_atomically(path, zlib.compress(graph, 0))  # For the checksum.
        for old in sorted(folder.iterdir(), key=lambda each: each.stat().st_mtime)[:-KEPT]:
            old.unlink()
    return graph


def _identity(part: Part, network: nn.Module, given: dict[str, Array], free: int) -> str:
    """All that decides a graph: the inputs' form, the settings, the weights, and the code beside ours."""
    forms = [(each.dtype, each.shape[place < free :]) for place, each in enumerate(given.values())]
    settings = torch.__version__, part.__name__, forms, network.training, getattr(network, "config", None)
    digest = hashlib.sha256(repr(settings).encode())
    for weights in network.state_dict().values():
        digest.update(weights.numpy().tobytes())
    for folder in sorted({Path(inspect.getfile(each)).parent for each in (part, type(network))}):
        for source in sorted(folder.glob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()


def _trace(part: Part, network: nn.Module, given: dict[str, Array], free: int) -> bytes:
    graph: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _Bound(part, network),
            tuple(map(torch.tensor, given.values())),
            graph,
            input_names=list(given),
            dynamic_axes={name: {0: "length"} for name in list(given)[:free]},
            dynamo=False,  # The newer exporter needs another package, and is slower.
        )
    return graph.getvalue()
