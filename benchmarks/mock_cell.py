"""A graph on mock hardware, and an operator's node beside it. The benchmarks and the tests share it."""

import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.experimental import EventsExecutor
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from gem_core.cell import load_cell
from gem_core.health import Finding, Level
from gem_core.kinematics import Kinematics
from gem_ros import convert, diagnostics, topics
from gem_ros.base import Latest
from gem_ros.joints import JointCodec
from gem_ros.stamps import seconds
from gem_sim_bridge.mishaps import JUMP, MISHAP

GEM = [sys.executable, "-m", "gem_cli"]
PATIENCE = 180.0  # Real seconds.


class Operator:
    """`findings` has each node's latest, and `problems` all so far with stamps. `lowest` is the tool's."""

    def __init__(self, graph: "subprocess.Popen[bytes]", log: Path, cell: str, namespace: str) -> None:
        self.graph, self.log, self.cell = graph, log, load_cell(cell)
        self.node = node = rclpy.create_node("operator", namespace=namespace)
        self._executor = EventsExecutor()
        self._executor.add_node(node)
        self.task = Latest(node, topics.TASK, convert.to_task)
        self.belt_stop = Latest(node, topics.BELT_STOP, lambda message: message.data)
        self.findings: dict[str, list[Finding]] = {}
        self.problems: list[tuple[float, str, Finding]] = []
        self.now, self.height, self.lowest = 0.0, 0.0, 1.0
        self._codec, self._kinematics = JointCodec(self.cell), Kinematics(self.cell)
        self._mishaps, self.actions = MISHAP.publisher(node), topics.ACTIONS.publisher(node)
        topics.Topic("/clock", Clock).subscribe(node, self._on_clock)
        topics.GUARDED_STATES.subscribe(node, self._on_joints)
        topics.DIAGNOSTICS.subscribe(node, self._on_diagnostics)

    def _on_clock(self, message: Clock) -> None:
        self.now = message.clock.sec + message.clock.nanosec / 1e9

    def _on_joints(self, message: JointState) -> None:
        if joints := self._codec.read(message):
            self.height = float(self._kinematics.tool_pose(joints.positions)[2])
            self.lowest = min(self.lowest, self.height)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        name, findings = diagnostics.read(message, self.node.get_namespace())
        self.findings[name] = findings
        self.problems += [
            (seconds(message.header), name, each) for each in findings if each.level != Level.OK
        ]

    @property
    def verdicts(self) -> list[bool]:
        """Whether each object so far succeeded."""
        return [
            word == "done" for word in re.findall(r"seed \d+, [^:]+: (done|MISSED)", self.log.read_text())
        ]

    @property
    def driver_faults(self) -> list[str]:
        """What the mock drivers have refused or tripped on."""
        return [str(each) for each in self.findings["sim_bridge"][1:]]

    def until(self, condition: Callable[[], object], patience: float = PATIENCE) -> None:
        """Listen until the condition holds."""
        deadline, due = time.monotonic() + patience, 0.0
        while True:
            if time.monotonic() > due:
                if condition():
                    return
                if self.graph.poll() is not None or time.monotonic() > deadline:
                    raise TimeoutError(self.log.read_text()[-3000:])
                due = time.monotonic() + 0.01
            self._executor.spin_once(timeout_sec=0.05)

    def wait(self, simulated: float) -> None:
        """Listen for this many seconds of the cell's clock. A mishap's jump does not count."""
        start = self.now
        self.until(lambda: abs(math.remainder(self.now - start, JUMP)) >= simulated)

    @contextmanager
    def time_stopped(self) -> Iterator[None]:
        """Hold the simulator, so that `now` is the cell's clock and not some ticks behind it."""
        os.kill(bridge := self.pid("sim_bridge"), signal.SIGSTOP)
        try:
            heard = None
            while heard != self.now:
                heard, quiet_at = self.now, time.monotonic() + 0.05
                self.until(lambda: time.monotonic() > quiet_at)  # noqa: B023
            yield
        finally:
            os.kill(bridge, signal.SIGCONT)

    def call(self, service: str, request: Any = None, kind: Any = Trigger) -> Any:
        """A service's response."""
        client = self.node.create_client(kind, service)
        try:
            while True:  # A request to a node that was killed is never answered.
                self.until(client.service_is_ready)
                future, again = client.call_async(request or kind.Request()), time.monotonic() + 5
                self.until(lambda: future.done() or time.monotonic() > again)  # noqa: B023
                if future.done():
                    return future.result()
        finally:
            self.node.destroy_client(client)

    def arm(self) -> None:
        """Ask until the checks pass."""
        deadline = time.monotonic() + PATIENCE
        while not (answer := self.call("gem/arm")).success:
            if time.monotonic() > deadline:
                raise TimeoutError(answer.message)
            self.wait(0.2)

    def mishap(self, text: str) -> float:
        """Set a fault of the mock hardware. Gives the time from which it holds."""

        def stamps() -> list[str]:
            return re.findall(r"mishap '.*' from ([\d.]+)\n", self.log.read_text())

        known = len(stamps())
        self.until(self._mishaps.get_subscription_count)
        self._mishaps.publish(String(data=text))
        self.until(lambda: len(stamps()) > known)
        return float(stamps()[-1])

    def pid(self, name: str) -> int:
        """The process of one of this graph's nodes."""
        children = Path(f"/proc/{self.graph.pid}/task/{self.graph.pid}/children").read_text().split()
        return next(
            int(pid) for pid in children if f"__node:={name}\0" in Path(f"/proc/{pid}/cmdline").read_text()
        )


def command(kind: str, **arguments: object) -> list[str]:
    """The words of `gem up`."""
    return [*GEM, "up", kind, *(f"{name}:={value}" for name, value in arguments.items())]


@contextmanager
def running(kind: str, cell: str = "panda", namespace: str = "", **arguments: object) -> Iterator[Operator]:
    """Start a graph, wait until its controller speaks, and stop it at the end."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    with tempfile.NamedTemporaryFile() as log:
        words = command(kind, cell=cell, namespace=namespace, **arguments)
        graph = subprocess.Popen(words, stdout=log, stderr=log)
        rclpy.init()
        try:
            operator = Operator(graph, Path(log.name), cell, namespace)
            operator.until(lambda: operator.task.value)
            yield operator
        finally:
            rclpy.try_shutdown()
            graph.terminate()
            graph.wait(60)
