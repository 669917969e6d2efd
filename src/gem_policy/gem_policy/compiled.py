"""Runs parts of a network on ONNX Runtime, which on a CPU is more than twice as fast as torch.

The graphs are traced from the code that trains, when they are first used.
"""

import io
import os
import warnings
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from gem_core.values import Array

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # As it loads, it would begin to report usage to its maker.
import onnxruntime

Part = Callable[..., tuple[Tensor, ...]]
_made: WeakKeyDictionary[nn.Module, dict[object, Any]] = WeakKeyDictionary()


class _Bound(nn.Module):
    def __init__(self, part: Part, network: nn.Module) -> None:
        super().__init__()
        self.part, self.network = part, network
        self.training = network.training  # The exporter puts the whole back in this mode.

    def forward(self, *given: Tensor) -> tuple[Tensor, ...]:
        return self.part(self.network, *given)


class Compiled:
    """`part(network, *tensors)`, on arrays. Make a new one after a change to the weights.

    Every call has the same shapes, but for the lengths of the first `free` arrays.
    """

    def __init__(self, part: Part, network: nn.Module, free: int = 0) -> None:
        self._bound, self._free = _Bound(part, network), free
        self._key = part, tuple((each.data_ptr(), each._version) for each in network.parameters())
        self._session: Any = None

    def __call__(self, *given: Array) -> list[Array]:
        named = {f"in{place}": each for place, each in enumerate(given)}
        if not self._session:
            made = _made.setdefault(self._bound.network, {})
            key = self._key, *(each.shape[1:] for each in given)
            self._session = made[key] = made.get(key) or self._trace(named)
        return self._session.run(None, {each.name: named[each.name] for each in self._session.get_inputs()})

    def _trace(self, named: dict[str, Array]) -> Any:
        graph: Any = io.BytesIO()
        names = list(named)
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            # The newer exporter takes ten times as long, at every start.
            torch.onnx.export(
                self._bound,
                tuple(map(torch.tensor, named.values())),
                graph,
                input_names=names,
                dynamic_axes={name: {0: "length"} for name in names[: self._free]},
                dynamo=False,
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.enable_mem_pattern = not self._free  # It would keep a plan for every length that it meets.
        return onnxruntime.InferenceSession(graph.getvalue(), options, ["CPUExecutionProvider"])


def in_torch(part: Part, network: nn.Module, free: int = 0) -> Callable[..., list[Array]]:
    """As `Compiled`, for a part that cannot be traced."""

    @torch.inference_mode()
    def run(*given: Array) -> list[Array]:
        return [each.numpy() for each in part(network, *map(torch.tensor, given))]

    return run
