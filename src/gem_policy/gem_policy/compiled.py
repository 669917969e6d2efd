"""Runs parts of a network on ONNX Runtime, which on a CPU is about twice as fast as torch.

The graphs are traced from the code that trains, when they are first used.
"""

import os
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import nn

from gem_core.values import Array
from gem_policy.tracing import Part, graph_of

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # As it loads, it would begin to report usage to its maker.
import onnxruntime

_made: WeakKeyDictionary[nn.Module, dict[object, Any]] = WeakKeyDictionary()


class Compiled:
    """`part(network, *tensors)`, on arrays. Make a new one after a change to the weights.

    Every call has the same shapes, but for the lengths of the first `free` arrays.
    """

    def __init__(self, part: Part, network: nn.Module, free: int = 0) -> None:
        self._part, self._network, self._free = part, network, free
        self._weights = tuple((each.data_ptr(), each._version) for each in network.parameters())
        self._session: Any = None

    def __call__(self, *given: Array) -> list[Array]:
        named = {f"in{place}": each for place, each in enumerate(given)}
        if not self._session:
            made = _made.setdefault(self._network, {})
            key = self._part, self._weights, *(each.shape[1:] for each in given)
            self._session = made[key] = made.get(key) or self._start(named)
        return self._session.run(None, {each.name: named[each.name] for each in self._session.get_inputs()})

    def _start(self, named: dict[str, Array]) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.enable_mem_pattern = not self._free  # It would keep a plan for every length that it meets.
        graph = graph_of(self._part, self._network, named, self._free)
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def in_torch(part: Part, network: nn.Module, free: int = 0) -> Callable[..., list[Array]]:
    """As `Compiled`, for a part that cannot be traced."""

    @torch.inference_mode()
    def run(*given: Array) -> list[Array]:
        return [each.numpy() for each in part(network, *map(torch.tensor, given))]

    return run
