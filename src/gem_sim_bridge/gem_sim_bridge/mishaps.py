"""Faults of the mock hardware, set by a message, for trying the stack's responses."""

from collections import deque
from dataclasses import replace

import numpy as np
from rclpy.node import Node
from std_msgs.msg import String

from gem_core.values import Frame, Joints
from gem_ros.topics import Topic

MISHAP = Topic("sim/mishap", String, 10)
LATE = 40  # Control periods.
JUMP = 30.0


class Mishaps:
    """The message is `silent NAME` or `nan NAME` for a camera, `late joints`, `stuck arm`, `clock back`,
    `clock forward`, or empty for none. `offset` is what the published clock is ahead of the world's.
    """

    def __init__(self, node: Node, offset: float) -> None:
        self.offset, self._jump, self.present = offset, 0.0, ""
        self._joints: deque[Joints] = deque(maxlen=LATE)
        self._log = node.get_logger()
        MISHAP.subscribe(node, self._on_message)

    def _on_message(self, message: String) -> None:
        self.present = message.data
        self._log.info(f"mishap {message.data!r} from {self._joints[-1].stamp if self._joints else 0:.3f}")
        self._jump += {"clock back": -JUMP, "clock forward": JUMP}.get(message.data, 0.0)

    def joints(self, joints: Joints) -> Joints:
        """The state as it is published. A jump of the clock takes effect here, as the clock is published."""
        self.offset, self._jump = self.offset + self._jump, 0.0
        self._joints.append(replace(joints, stamp=joints.stamp + self.offset))
        return self._joints[0 if self.present == "late joints" else -1]

    def frame(self, frame: Frame) -> Frame | None:
        """The frame as it is published, if it is."""
        if self.present == f"nan {frame.camera}":
            frame = replace(frame, depth=np.full(frame.depth.shape, np.nan, np.float32))
        return (
            None
            if self.present == f"silent {frame.camera}"
            else replace(frame, stamp=frame.stamp + self.offset)
        )
