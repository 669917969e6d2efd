"""The teleoperation node: a handle or a gamepad to `gem/guidance`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool, Header
from std_srvs.srv import Trigger

from gem_core.errors import GemError
from gem_core.health import Finding, Level
from gem_core.values import Guidance
from gem_ros import convert, topics
from gem_ros.base import CellNode, Latest, run
from gem_ros.stamps import seconds
from gem_teleop.devices import BUTTONS, MAX_GAP, Travel

ODOMETRY = topics.Topic("teleop/odometry", Odometry, 5, from_driver=True)
JOY = topics.Topic("joy", Joy, 5, from_driver=True)


class TeleopNode(CellNode):
    """Speaks only when its device does, so that the controller notices a lost one."""

    def __init__(self) -> None:
        super().__init__("teleop")
        self._travel, self._problem = Travel(self.setting("heading")), ""
        self._stamp = self._clutched_at = -math.inf
        self._pressed: set[str] = set()
        self._publisher = self.output(topics.GUIDANCE)
        self._recorder = {name: self.create_client(Trigger, f"gem/record/{name}") for name in BUTTONS}
        self._trigger = Latest(self, topics.TRIGGER, lambda message: message.data)
        if self.setting("device") != "joy":
            topics.CLUTCH.subscribe(self, self._on_clutch)
            topics.HANDLE_POSE.subscribe(self, lambda message: self._on_pose(message.header, message.pose))
            ODOMETRY.subscribe(self, lambda message: self._on_pose(message.header, message.pose.pose))
        else:
            JOY.subscribe(self, self._on_joy)

    def findings(self) -> list[Finding]:
        return [Finding("device", Level.ERROR, self._problem)] * bool(self._problem)

    def _on_clutch(self, message: Bool) -> None:
        self._clutched_at = self._stamp if message.data else -math.inf

    def _on_pose(self, header: Header, pose: Pose) -> None:
        self._stamp, at, turned = seconds(header), pose.position, pose.orientation
        clutch = abs(self._stamp - self._clutched_at) < MAX_GAP
        placed = np.array([at.x, at.y, at.z]), np.array([turned.x, turned.y, turned.z, turned.w])
        self._pass_on(self._travel.handle, self._stamp, *placed, clutch, self._trigger.value or 0.0)

    def _on_joy(self, message: Joy) -> None:
        if self._pass_on(self._travel.gamepad, seconds(message.header), message.axes, message.buttons):
            before, self._pressed = (
                self._pressed,
                {name for name, at in BUTTONS.items() if message.buttons[at]},
            )
            for name in self._pressed - before:
                self._recorder[name].call_async(Trigger.Request())

    def _pass_on(self, read: Callable[..., Guidance], *reading: Any) -> bool:
        try:
            self._publisher.publish(convert.from_guidance(read(*reading)))
            self._problem = ""
        except GemError as error:
            self._problem = str(error)
        return not self._problem


def main() -> None:
    run(TeleopNode)


if __name__ == "__main__":
    main()
