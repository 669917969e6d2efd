"""The perception node: camera topics and joint states to `gem/cloud`."""

from collections import deque
from functools import partial

from sensor_msgs.msg import CameraInfo, Image, JointState

from gem_core.errors import GemError
from gem_perception.stage import Perception, warm_up
from gem_ros import convert, images, topics
from gem_ros.base import CellNode, Latest, run
from gem_ros.joints import JointCodec
from gem_ros.stamps import seconds

SAME_EXPOSURE = 0.016  # Colour and depth this close are one frame.


class PerceptionNode(CellNode):
    """Camera info is cached, not matched by stamp, because drivers stamp it in many ways."""

    def __init__(self) -> None:
        super().__init__("perception")
        warm_up(self.cell)
        self._stage = Perception(self.cell)
        self._codec = JointCodec(self.cell)
        self._publisher = topics.CLOUD.publisher(self)
        topics.JOINT_STATES.subscribe(self, self._on_joints)
        for name, camera in self.cell.cameras.items():
            *streams, info = images.camera_topics(camera)
            on_image = partial(
                self._on_image,
                name,
                Latest(self, info, lambda message: message),
                (deque(maxlen=4), deque(maxlen=4)),
            )
            for side, stream in enumerate(streams):
                stream.subscribe(self, partial(on_image, side))

    def _on_joints(self, message: JointState) -> None:
        if joints := self._codec.read(message):
            self._stage.add_joints(joints)
            self._publish()

    def _on_image(
        self,
        camera: str,
        info: Latest[CameraInfo],
        waiting: tuple[deque[Image], ...],
        side: int,
        image: Image,
    ) -> None:
        """`waiting` holds unpaired depth images (side 0) and colour images (side 1)."""
        stamp, others = seconds(image.header), waiting[1 - side]
        other = next((each for each in others if abs(seconds(each.header) - stamp) < SAME_EXPOSURE), None)
        if other is None or info.value is None:
            waiting[side].append(image)
            return
        while others.popleft() is not other:
            pass
        depth, color = (other, image) if side else (image, other)
        try:
            self._stage.add_frame(images.to_frame(camera, depth, color, info.value))
        except GemError as error:
            self.get_logger().error(str(error), throttle_duration_sec=5)
        self._publish()

    def _publish(self) -> None:
        if cloud := self._stage.poll():
            self._publisher.publish(convert.from_cloud(cloud))


def main() -> None:
    run(PerceptionNode)


if __name__ == "__main__":
    main()
