"""The graph's own topics: name, type and quality of service, each given once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gem_msgs import msg
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState


@dataclass(frozen=True)
class Topic:
    """Publishers are reliable. A driver's topic is read best-effort, which hears either kind of publisher."""

    name: str
    kind: type
    depth: int = 1
    from_driver: bool = False
    latched: bool = False

    def _quality(self, reliability: ReliabilityPolicy) -> QoSProfile:
        durability = DurabilityPolicy.TRANSIENT_LOCAL if self.latched else DurabilityPolicy.VOLATILE
        return QoSProfile(depth=self.depth, reliability=reliability, durability=durability)

    def publisher(self, node: Node) -> Publisher:
        """Advertise the topic."""
        return node.create_publisher(self.kind, self.name, self._quality(ReliabilityPolicy.RELIABLE))

    def subscribe(self, node: Node, callback: Callable[[Any], None]) -> None:
        """Listen to the topic."""
        reliability = ReliabilityPolicy.BEST_EFFORT if self.from_driver else ReliabilityPolicy.RELIABLE
        node.create_subscription(self.kind, self.name, callback, self._quality(reliability))


JOINT_STATES = Topic("joint_states", JointState, 50, from_driver=True)
JOINT_COMMAND = Topic("joint_command", JointState, 10)
CLOUD = Topic("gem/cloud", msg.Cloud)
MASK = Topic("gem/mask", msg.Mask)
TRACKS = Topic("gem/tracks", msg.Tracks)
ACTIONS = Topic("gem/actions", msg.ActionChunk)
TASK = Topic("gem/task", msg.Task)
GOAL = Topic("gem/goal", msg.Orientation, latched=True)
MANIPULATE = "gem/manipulate"
