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

    Each set of shapes gets a graph, in which the lengths of the first `free` arrays are left open.
    """

    def __init__(self, part: Part, network: nn.Module, free: int = 0) -> None:
        self._part, self._network, self._free = part, network, free
        weights = tuple((each.data_ptr(), each._version) for each in network.parameters())
        self._sessions = _made.setdefault(network, {}).setdefault((part, weights), {})

    def __call__(self, *given: Array) -> list[Array]:
        named = {f"in{place}": each for place, each in enumerate(given)}
        shapes = tuple(each.shape[place < self._free :] for place, each in enumerate(given))
        if not (session := self._sessions.get(shapes)):
            session = self._sessions[shapes] = self._start(named)
        return session.run(None, {each.name: named[each.name] for each in session.get_inputs()})

    def _start(self, named: dict[str, Array]) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.enable_mem_pattern = not self._free  # It would keep a plan for every length that it meets.
        graph = graph_of(self._part, self._network, named, self._free)
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def in_torch(part: Part, network: nn.Module, free: int = 0) -> Callable[..., list[Array]]:
    """As `Compiled`, for a part that cannot be traced, on the device that the network is on."""
    device = next(network.parameters()).device

    @torch.inference_mode()
    def run(*given: Array) -> list[Array]:
        return [
            each.cpu().numpy() for each in part(network, *(torch.tensor(x, device=device) for x in given))
        ]

    return run
