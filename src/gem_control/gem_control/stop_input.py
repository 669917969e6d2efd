"""The cell's external stop. It is no safety-rated one."""

import math

from rclpy.node import Node
from std_msgs.msg import Bool

from gem_ros.topics import Topic

TIMEOUT = 0.12


class StopInput:
    """A topic that must keep saying false, so that a broken wire stops the arm too."""

    def __init__(self, node: Node, topic: str) -> None:
        self._clock, self._topic = node.get_clock(), topic
        self._heard = self._pressed_at = -math.inf
        Topic(topic, Bool, 10, from_driver=True).subscribe(node, self._on_message)

    def _now(self) -> float:
        return float(self._clock.now().nanoseconds / 1e9)

    def _on_message(self, message: Bool) -> None:
        self._heard = self._now()
        self._pressed_at = self._heard if message.data else self._pressed_at

    def cause(self) -> str:
        """Why the arm must stop, or nothing. Even one true message counts for a moment."""
        now = self._now()
        if abs(now - self._heard) > TIMEOUT:
            return f"the external stop on {self._topic} is silent"
        return f"the external stop on {self._topic} is set" * (abs(now - self._pressed_at) <= TIMEOUT)
