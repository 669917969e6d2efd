"""The graph's own topics: name, type and quality of service, each given once."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from gem_msgs import msg
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float32

from gem_core.errors import GemError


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

    @property
    def quality(self) -> QoSProfile:
        """A publisher's."""
        return self._quality(ReliabilityPolicy.RELIABLE)

    def publisher(self, node: Node) -> Publisher:
        """Advertise the topic."""
        return node.create_publisher(self.kind, self.name, self.quality)

    def subscribe(
        self, node: Node, callback: Callable[[Any], None], raw: bool = False, least_depth: int = 1
    ) -> Subscription:
        """Listen to the topic. `raw` messages come serialised."""
        quality = self._quality(
            ReliabilityPolicy.BEST_EFFORT if self.from_driver else ReliabilityPolicy.RELIABLE
        )
        quality.depth = max(self.depth, least_depth)
        return node.create_subscription(self.kind, self.name, callback, quality, raw=raw)


def interface(module: str, name: str) -> Any:
    """A message or action type that comes with a driver."""
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise GemError(
            f"this cell's protocol needs {module}.{name}; install its package and source it"
        ) from error


JOINT_STATES = Topic("joint_states", JointState, 50, from_driver=True)
JOINT_COMMAND = Topic("joint_command", JointState, 10)
GUARDED_STATES = Topic("gem/joint_states", JointState, 50, from_driver=True)
COMMAND = Topic("gem/command", msg.Command, 20)
BELT_STOP = Topic("gem/belt_stop", Bool)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, 20, from_driver=True)
CLOUD = Topic("gem/cloud", msg.Cloud)
MASK = Topic("gem/mask", msg.Mask)
TRACKS = Topic("gem/tracks", msg.Tracks)
ACTIONS = Topic("gem/actions", msg.ActionChunk)
TASK = Topic("gem/task", msg.Task)
GOAL = Topic("gem/goal", msg.Orientation, latched=True)
GUIDANCE = Topic("gem/guidance", msg.Guidance)
HANDLE_POSE = Topic("teleop/pose", PoseStamped, 5, from_driver=True)
TRIGGER = Topic("teleop/trigger", Float32, from_driver=True)
CLUTCH = Topic("teleop/clutch", Bool, from_driver=True)
MANIPULATE = "gem/manipulate"
