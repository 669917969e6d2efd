"""The scripted operator on a handle's topics, and at the recorder's services."""

import math

from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from rclpy.node import Node
from std_msgs.msg import Bool, Float32, Header
from std_srvs.srv import Trigger

from gem_core.values import CONTROL_PERIOD, Task
from gem_ros import topics
from gem_ros.stamps import to_time
from gem_sim.feed import Feed
from gem_sim.judge import Judge
from gem_sim.operator import Operator

EVERY = 5  # Control periods between poses.


class ScriptedHandle:
    """Records an episode for each object, and keeps those that succeed."""

    def __init__(self, node: Node, feed: Feed) -> None:
        self._feed, self._operator = feed, Operator(feed.world)
        self._pose, self._trigger, self._clutch = (
            topic.publisher(node) for topic in (topics.HANDLE_POSE, topics.TRIGGER, topics.CLUTCH)
        )
        self._recorder = {
            name: node.create_client(Trigger, f"gem/record/{name}") for name in ("start", "keep", "discard")
        }
        self._recorded: Judge | None = None

    @property
    def ready(self) -> bool:
        """Whether the teleoperation node and the recorder are there."""
        return bool(self._pose.get_subscription_count() and self._recorder["start"].service_is_ready())

    def step(self, now: float, task: Task) -> None:
        """Call it after each step of the world."""
        world, judge, operator = self._feed.world, self._feed.pending, self._operator
        if world.ticks % EVERY:
            return
        if self._recorded and (verdict := self._recorded.verdict):
            self._recorder["keep" if verdict.success else "discard"].call_async(Trigger.Request())
            self._recorded = None
        elif judge and not self._recorded:
            self._recorder["start"].call_async(Trigger.Request())
            self._recorded = judge
        if world.frame_due:
            operator.decide(world, judge, task)
        operator.move(EVERY * CONTROL_PERIOD)
        x, y, z, _, _, yaw = operator.handle.tolist()
        turned = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
        self._clutch.publish(Bool(data=True))
        self._trigger.publish(Float32(data=float(operator.trigger)))
        self._pose.publish(
            PoseStamped(
                header=Header(stamp=to_time(now)),
                pose=Pose(position=Point(x=x, y=y, z=z), orientation=turned),
            )
        )
