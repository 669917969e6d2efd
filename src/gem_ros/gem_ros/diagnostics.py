"""A node's findings on /diagnostics, and those of the other nodes of its cell."""

import math
import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from gem_core.errors import GemError
from gem_core.health import Finding, Level
from gem_ros.topics import DIAGNOSTICS

PERIOD = 0.5
STALE = 2.0
STALL, DEAF = 1.0, 6.0  # Seconds.


def hardware_id(namespace: str) -> str:
    """What marks the diagnostics of one cell."""
    return f"gem:/{namespace.strip('/')}"


def read(message: DiagnosticArray, namespace: str) -> tuple[str, list[Finding]]:
    """The node that sent a message, and its findings. Both are empty if it is not of this cell."""
    statuses = [status for status in message.status if status.hardware_id == hardware_id(namespace)]
    findings = [Finding(each.name.split(": ", 1)[1], Level(each.level[0]), each.message) for each in statuses]
    return statuses[0].name.split(": ")[0] if statuses else "", findings


class Diagnostics:
    """Publishes twice a second and logs each new problem. Of two copies of a node, the later one stops.

    `deaf_to` are the nodes that were heard before this one stalled, and have not been since.
    """

    def __init__(self, node: Node, findings: Callable[[], list[Finding]]) -> None:
        self._node, self._findings = node, findings
        self._started = time.time_ns()
        self._levels: dict[str, Level] = {}
        self._others: dict[str, tuple[float, list[Finding]]] = {}
        self._they_hear: dict[str, list[str]] = {}
        self._publisher = DIAGNOSTICS.publisher(node)
        DIAGNOSTICS.subscribe(node, self._on_message)
        self.deaf_to: list[str] = []
        self._woke, self._stalled, self._known = math.inf, math.inf, list[str]()
        node.create_timer(PERIOD, self._on_timer, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_timer(self) -> None:
        """After a process has stalled, Fast DDS may leave it and a sender on different ports for good."""
        now = time.monotonic()
        if now - self._woke > STALL:
            self._stalled = now
            self._known = self._heard(now - self._woke + STALE)
        elif now - self._stalled > DEAF:
            self._stalled = math.inf
            heard = self._heard(DEAF / 2)
            # One that the others do not hear either is dead, and that is no reason to start again.
            alive = {name for each in heard for name in self._they_hear[each]} if heard else self._known
            self.deaf_to = [name for name in self._known if name in alive and name not in heard]
        self._woke = now
        self.publish()

    def _heard(self, within: float) -> list[str]:
        since, own = time.monotonic() - within, self._node.get_name()
        return [name for name, (heard, _) in self._others.items() if heard > since and name not in ("", own)]

    def publish(self) -> None:
        """Report now."""
        node, findings = self._node, self._findings()
        statuses = [
            DiagnosticStatus(
                level=bytes([each.level]),
                name=f"{node.get_name()}: {each.subject}",
                message=each.text,
                hardware_id=hardware_id(node.get_namespace()),
            )
            for each in findings
        ]
        statuses[0].values = [
            KeyValue(key="started", value=str(self._started)),
            KeyValue(key="hears", value=" ".join(self._heard(STALE))),
        ]
        message = DiagnosticArray(status=statuses)
        message.header.stamp = node.get_clock().now().to_msg()
        self._publisher.publish(message)
        for each in findings:
            if each.level == Level.ERROR and self._levels.get(each.subject) != Level.ERROR:
                node.get_logger().error(str(each))
            self._levels[each.subject] = each.level

    def of(self, name: str) -> list[Finding]:
        """What another node has said lately. The first finding is its lifecycle state."""
        heard, findings = self._others.get(name, (0.0, []))
        return findings if time.monotonic() - heard < STALE else []

    def problems(self, nodes: tuple[str, ...]) -> list[str]:
        """What these other nodes have against arming."""
        found = []
        for name in nodes:
            findings = self.of(name)
            if not findings or findings[0].level != Level.OK:
                found.append(f"the {name} node is not running, or not active")
            found += [str(each) for each in findings if each.level == Level.ERROR]
        return found

    def _on_message(self, message: DiagnosticArray) -> None:
        name, findings = read(message, self._node.get_namespace())
        if name == self._node.get_name() and int(message.status[0].values[0].value) < self._started:
            raise GemError(f"another {name} node is running; stop it, or give this cell its own namespace")
        if name:
            self._they_hear[name] = message.status[0].values[1].value.split()
        self._others[name] = time.monotonic(), findings
