"""What every GEM node does alike: parameters, the cell, its lifecycle, and a clean start and end."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType, JumpThreshold
from rclpy.duration import Duration
from rclpy.executors import Executor
from rclpy.experimental import EventsExecutor
from rclpy.lifecycle import LifecycleNode
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from gem_core.arguments import NODE_ARGUMENTS, REAL_ARGUMENTS, TELEOP_ARGUMENTS, Value
from gem_core.cell import load_cell
from gem_core.errors import GemError
from gem_core.health import Finding, Level
from gem_core.isaac import in_isaac
from gem_core.values import CLOCK_JUMP, CONTROL_PERIOD
from gem_ros import topics
from gem_ros.diagnostics import PERIOD, Diagnostics

T = TypeVar("T")
_ARGUMENTS = {argument.name: argument for argument in (*REAL_ARGUMENTS, *TELEOP_ARGUMENTS, *NODE_ARGUMENTS)}
SIGNALS = (signal.SIGINT, signal.SIGTERM)
LAST_WORK = 4.0  # Real seconds that a node may go on for after a signal.


class CellNode(LifecycleNode):
    """A node that works in the cell that its `cell` parameter names. Setting `finished` ends it.

    It activates itself. While it is inactive, what it publishes with `output` is dropped.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.finished = False
        cell, self.drivers = load_cell(self.setting("cell")), self.setting("drivers")
        self.cell = in_isaac(cell) if self.drivers == "isaac" else cell
        self.joint_states = topics.JOINT_STATES if self.drivers == "none" else topics.GUARDED_STATES
        self.diagnostics = Diagnostics(self, self._all_findings)
        self.made_at = time.monotonic()

    def setting(self, name: str, default: Value | None = None) -> Any:
        """The parameter for one of the graph's arguments."""
        argument = _ARGUMENTS[name]
        descriptor = ParameterDescriptor(description=argument.description, read_only=True)
        return self.declare_parameter(
            name, argument.default if default is None else default, descriptor
        ).value

    def output(self, topic: topics.Topic) -> Any:
        """A publisher that follows the lifecycle."""
        return self.create_lifecycle_publisher(topic.kind, topic.name, topic.quality)

    def every_period(self, step: Callable[[], None]) -> None:
        """Call `step` at the control rate. A timer on a clock that is set back would stall."""
        if self.get_parameter("use_sim_time").value:
            back = JumpThreshold(
                min_forward=None, min_backward=Duration(seconds=-CLOCK_JUMP), on_clock_change=False
            )
            self._on_reset = self.get_clock().create_jump_callback(back, post_callback=lambda _: step())
            self.create_timer(CONTROL_PERIOD, step)
        else:
            self.create_timer(CONTROL_PERIOD, step, clock=Clock(clock_type=ClockType.STEADY_TIME))

    @property
    def active(self) -> bool:
        """Whether the lifecycle lets the node work."""
        return bool(self._state_machine.current_state[1] == "active")

    @property
    def busy(self) -> bool:
        """Whether to end now would leave the arm in a bad place."""
        return False

    def findings(self) -> list[Finding]:
        """What the node has to say in diagnostics."""
        return []

    def _all_findings(self) -> list[Finding]:
        state = Finding(
            "node", Level.OK if self.active else Level.WARNING, self._state_machine.current_state[1]
        )
        return [state, *(self.findings() if self.active else ())]

    def work(self, executor: Executor) -> None:
        """One turn of the node's loop."""
        executor.spin_once(timeout_sec=0.2)


class Latest(Generic[T]):
    """The newest value on a topic."""

    def __init__(self, node: Node, topic: topics.Topic, read: Callable[[Any], T]) -> None:
        self.value: T | None = None
        topic.subscribe(node, lambda message: setattr(self, "value", read(message)))


def run(make: Callable[[], CellNode]) -> None:
    """Run a node until it finishes or is signalled. A `GemError` ends it with one line.

    One that has gone deaf starts again in the same process, so that this works under any launcher.
    """
    # A signal only sets a flag, so that it never lands inside a callback or a half-written file.
    signalled: list[float] = []
    again = False
    for number in SIGNALS:
        signal.signal(number, lambda *_: signalled.append(time.monotonic()))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        # The usual executor builds its wait set anew for each message, which nearly doubles the load.
        node, executor = make(), EventsExecutor()
        executor.add_node(node)
        gc.freeze()  # A full collection over all that was imported would miss several control periods.
        try:
            # For another copy of this node. What came while it was warming up is waiting to be read.
            listen_until = max(node.made_at + 2 * PERIOD, time.monotonic() + PERIOD / 4)
            while time.monotonic() < listen_until:
                executor.spin_once(timeout_sec=0.1)
            node.trigger_configure()
            node.trigger_activate()
            while not (signalled or node.finished or node.diagnostics.deaf_to):
                node.work(executor)
            if again := not (signalled or node.finished):
                lost = ", ".join(node.diagnostics.deaf_to)
                node.get_logger().error(f"nothing has come from {lost} since a stall; starting again")
            while signalled and node.busy and time.monotonic() < signalled[0] + LAST_WORK:
                node.work(executor)
        finally:
            for number in SIGNALS:  # Python's own exit would bring back the handlers that kill.
                signal.signal(number, signal.SIG_DFL if again else signal.SIG_IGN)
            node.destroy_node()
            executor.shutdown()
    except GemError as error:
        sys.exit(f"error: {error}")
    finally:
        gc.unfreeze()  # Or ruckig reports leaks at the exit.
        rclpy.shutdown()
    if again:
        os.execv(sys.executable, sys.orig_argv)
