"""One camera's topics as frames."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from gem_core.cell import Cell
from gem_core.errors import GemError
from gem_core.health import SILENCE, Finding, Level, Pulse
from gem_core.values import Frame
from gem_perception.lens import undistorted
from gem_perception.stage import blind
from gem_ros import images
from gem_ros.base import Latest
from gem_ros.stamps import seconds

SAME_EXPOSURE = 0.017  # Colour and depth this close are one frame. That is half a period at 30 Hz.
LEAST_RATE = 14.0
OWN_TIME = 0.1  # Of the sensing timeout, what the stack needs for itself.


class CameraInput:
    """Camera info is cached, not matched by stamp, because drivers stamp it in many ways.

    `now` gives the time on the arm's clock, if that is known.
    """

    def __init__(
        self,
        node: Node,
        cell: Cell,
        name: str,
        now: Callable[[], float | None],
        on_frame: Callable[[Frame], None],
    ) -> None:
        self._name, self._camera, self._now, self._on_frame = name, cell.cameras[name], now, on_frame
        *streams, info = images.camera_topics(self._camera)
        self._info: Latest[CameraInfo] = Latest(node, info, lambda message: message)
        self._waiting: tuple[deque[Image], ...] = deque(maxlen=4), deque(maxlen=4)
        most_age = cell.control.sensing_timeout - OWN_TIME
        self._pulses = [Pulse(f"camera {name}", stream.name, LEAST_RATE, most_age) for stream in streams]
        self.problem, self._framed_at = "", -math.inf
        self.frame: Frame | None = None
        for side, stream in enumerate(streams):
            stream.subscribe(node, partial(self._on_image, side))

    def _on_image(self, side: int, image: Image) -> None:
        """Side 0 is depth and side 1 is colour."""
        stamp, others, camera = seconds(image.header), self._waiting[1 - side], self._camera
        self._pulses[side].add(stamp + camera.time_offset, self._now(), time.monotonic())
        other = next((each for each in others if abs(seconds(each.header) - stamp) < SAME_EXPOSURE), None)
        if other is None or self._info.value is None:
            self._waiting[side].append(image)
            return
        while others.popleft() is not other:
            pass
        self._framed_at = time.monotonic()
        try:
            frame = images.to_frame(
                self._name, *((other, image) if side else (image, other)), self._info.value
            )
            lens = frame.intrinsics
            lens = replace(lens, cx=lens.cx - camera.pixel_centre, cy=lens.cy - camera.pixel_centre)
            frame = undistorted(replace(frame, stamp=frame.stamp + camera.time_offset, intrinsics=lens))
        except GemError as error:
            self.problem = str(error)
            return
        self.frame, self.problem = frame, "its depth has next to no readings; is it covered?" * blind(frame)
        self._on_frame(frame)

    def finding(self) -> Finding:
        """The first thing that is wrong with the camera's topics."""
        wall = time.monotonic()
        worst = max((pulse.finding(wall) for pulse in self._pulses), key=lambda each: each.level)
        problem = self.problem
        if self._info.value is None:
            problem = f"nothing comes on {self._camera.info_topic}"
        elif wall - self._framed_at > SILENCE:
            problem = "its colour and depth never have the same stamp; turn on the driver's enable_sync"
        return (
            Finding(worst.subject, Level.ERROR, problem) if problem and worst.level < Level.ERROR else worst
        )
