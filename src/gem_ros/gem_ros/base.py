"""What every GEM node does alike: parameters, the cell, and a clean start and end."""

import gc
import signal
import sys
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from gem_core.cell import load_cell
from gem_core.errors import GemError
from gem_core.graph import SIM_ARGUMENTS
from gem_ros.topics import Topic

T = TypeVar("T")
_ARGUMENTS = {argument.name: argument for argument in SIM_ARGUMENTS}


class CellNode(Node):
    """A node that works in the cell that its `cell` parameter names. Setting `finished` ends it."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.finished = False
        self.cell = load_cell(self.setting("cell"))

    def setting(self, name: str, default: str | None = None) -> Any:
        """The parameter for one of the graph's arguments."""
        argument = _ARGUMENTS[name]
        descriptor = ParameterDescriptor(description=argument.description, read_only=True)
        return self.declare_parameter(
            name, argument.default if default is None else default, descriptor
        ).value

    def work(self, executor: SingleThreadedExecutor) -> None:
        """One turn of the node's loop."""
        executor.spin_once(timeout_sec=0.2)


class Latest(Generic[T]):
    """The newest value on a topic."""

    def __init__(self, node: Node, topic: Topic, read: Callable[[Any], T]) -> None:
        self.value: T | None = None
        topic.subscribe(node, lambda message: setattr(self, "value", read(message)))


def run(make: Callable[[], CellNode]) -> None:
    """Run a node until it finishes or is signalled. A `GemError` ends it with one line."""
    # A signal only sets a flag, so that it never lands inside a callback or a half-written file.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node, executor = make(), SingleThreadedExecutor()
        executor.add_node(node)
        gc.freeze()  # A full collection over all that was imported would miss several control periods.
        try:
            while not (signals or node.finished):
                node.work(executor)
        finally:
            node.destroy_node()
    except GemError as error:
        sys.exit(f"error: {error}")
    finally:
        gc.unfreeze()
        rclpy.shutdown()
