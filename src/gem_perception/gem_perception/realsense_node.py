"""The RealSense node: one camera of the cell file, on that camera's topics."""

import time

from rclpy.executors import Executor

from gem_core.errors import GemError, UnknownChoiceError
from gem_core.health import Finding, Level
from gem_perception.realsense import RealSense
from gem_ros import images
from gem_ros.base import CellNode, run

RETRY = 1.0


class RealSenseNode(CellNode):
    """Keeps trying while its camera is away."""

    def __init__(self) -> None:
        super().__init__("realsense")
        name, driven = self.setting("camera"), [key for key, each in self.cell.cameras.items() if each.serial]
        if name not in driven:
            raise UnknownChoiceError("camera with a serial", name, driven)
        self._camera = RealSense(name, self.cell.cameras[name])
        self._outputs = [self.output(topic) for topic in images.camera_topics(self.cell.cameras[name])]
        self._problem, self._retry_at = "", 0.0

    def findings(self) -> list[Finding]:
        return [Finding("device", Level.ERROR if self._problem else Level.OK, self._problem or "streaming")]

    def work(self, executor: Executor) -> None:
        """Wait on the camera, and see to ROS between frames."""
        waiting = time.monotonic() < self._retry_at
        executor.spin_once(timeout_sec=0.1 * waiting)
        try:
            if not waiting and (frame := self._camera.read()):
                self._problem = ""
                for output, message in zip(self._outputs, images.from_frame(frame), strict=True):
                    output.publish(message)
        except GemError as error:
            self._problem, self._retry_at = str(error), time.monotonic() + RETRY

    def destroy_node(self) -> None:
        """Free the camera."""
        self._camera.close()
        super().destroy_node()


def main() -> None:
    run(RealSenseNode)


if __name__ == "__main__":
    main()
