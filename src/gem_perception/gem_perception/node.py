"""The perception node: camera topics and joint states to `gem/cloud`."""

import time

from sensor_msgs.msg import JointState

from gem_core.health import SILENCE, Finding, Level
from gem_core.values import Frame, Joints
from gem_perception.agreement import check_cameras
from gem_perception.camera_inputs import CameraInput
from gem_perception.stage import Perception, warm_up
from gem_ros import convert, topics
from gem_ros.base import CellNode, Latest, run
from gem_ros.joints import JointCodec


class PerceptionNode(CellNode):
    """While the controller has let go of a real arm, it also holds the cameras against the cell file."""

    def __init__(self) -> None:
        super().__init__("perception")
        warm_up(self.cell)
        self._stage, self._codec = Perception(self.cell), JointCodec(self.cell)
        self._joints: Joints | None = None
        self._heard = self._fused = 0.0
        self._publisher = self.output(topics.CLOUD)
        self._task = Latest(self, topics.TASK, convert.to_task)
        self.joint_states.subscribe(self, self._on_joints)
        self._cameras = [
            CameraInput(self, self.cell, name, self._now, self._on_frame) for name in self.cell.cameras
        ]

    def _now(self) -> float | None:
        return self._joints.stamp if self._joints and time.monotonic() - self._heard < SILENCE / 4 else None

    def findings(self) -> list[Finding]:
        if self.drivers == "none" and self._now() is None:  # The simulator is starting, or has ended.
            return []
        findings, task = [camera.finding() for camera in self._cameras], self._task.value
        if any(each.level == Level.ERROR for each in findings) or not self._joints or self._now() is None:
            return findings
        if time.monotonic() - self._fused > SILENCE:
            text = "the cameras' stamps are never within 30 ms of each other; run them at 20 Hz or more"
            findings.append(Finding("fusion", Level.ERROR, text))
        if self.drivers != "none" and not (task and task.armed):
            frames = [camera.frame for camera in self._cameras if camera.frame]
            findings += check_cameras(self.cell, frames, self._joints)
        return findings

    def _on_joints(self, message: JointState) -> None:
        if joints := self._codec.read(message):
            self._joints, self._heard = joints, time.monotonic()
            self._stage.add_joints(joints)
            self._publish()

    def _on_frame(self, frame: Frame) -> None:
        self._stage.add_frame(frame)
        self._publish()

    def _publish(self) -> None:
        if cloud := self._stage.poll():
            self._fused = time.monotonic()
            self._publisher.publish(convert.from_cloud(cloud))


def main() -> None:
    run(PerceptionNode)


if __name__ == "__main__":
    main()
