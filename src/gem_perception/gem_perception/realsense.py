"""A RealSense camera, or a recording of one, through its SDK."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyrealsense2 as rs

from gem_core.cell import Camera
from gem_core.errors import GemError
from gem_core.values import Frame, Intrinsics

WAIT = 200  # Milliseconds.
LOST = 1.5  # Seconds with no frame, after which the camera is opened again.
DRIFT = 1e-4  # How fast the camera's own clock may fall behind.
MODELS = {rs.distortion.kannala_brandt4: ("equidistant", 4)}  # The others project as plumb_bob does.


class RealSense:
    """Gives depth aligned to colour, in the device's own unit, stamped on the host's clock."""

    def __init__(
        self, name: str, camera: Camera, context: Any = None, clock: Callable[[], float] = time.time
    ) -> None:
        self._name, self._camera, self._clock = name, camera, clock
        self._context, self._align = context or rs.context(), rs.align(rs.stream.color)
        self._pipeline: Any = None
        self._seen, self._offset, self._last = 0.0, math.inf, 0.0

    def read(self) -> Frame | None:
        """The next frame, if one comes soon. A GemError says why the camera cannot be opened; try again."""
        if not self._pipeline:
            self._open()
        try:
            arrived, frames = self._pipeline.try_wait_for_frames(WAIT)
        except RuntimeError:  # Unplugged.
            arrived, self._seen = False, -math.inf
        if arrived:
            self._seen = time.monotonic()
            return to_frame(self._name, self._stamp(frames.get_depth_frame()), self._align.process(frames))
        if time.monotonic() - self._seen > LOST:
            self.close()
            raise GemError(f"RealSense {self._camera.serial} has stopped sending; check its cable")
        return None

    def close(self) -> None:
        """Let go of the device."""
        pipeline, self._pipeline = self._pipeline, None
        if pipeline:
            try:
                pipeline.stop()
            except RuntimeError:  # It has gone already.
                return

    def _open(self) -> None:
        serial, (width, height, rate) = str(self._camera.serial).lstrip("_"), self._camera.mode
        config, pipeline = rs.config(), rs.pipeline(self._context)
        config.enable_device(serial)
        config.enable_stream(rs.stream.depth, width, height, rs.format.z16, rate)
        config.enable_stream(rs.stream.color, width, height, rs.format.rgb8, rate)
        try:
            present = [
                device.get_info(rs.camera_info.serial_number) for device in self._context.query_devices()
            ]
            if serial not in present:
                raise GemError(
                    f"no RealSense has the serial {serial}; connected: {', '.join(present) or 'none'}"
                )
            pipeline.start(config)
        except RuntimeError as error:
            raise GemError(
                f"RealSense {serial} gives no {width}x{height} at {rate} Hz ({error}); "
                "is it free, and on USB 3?"
            ) from error
        self._pipeline, self._seen, self._offset = pipeline, time.monotonic(), math.inf

    def _stamp(self, depth: Any) -> float:
        """The exposure. A clock of the camera's own is tied to the host's by the quickest frame so far."""
        stamp = float(depth.get_timestamp() / 1000)
        if depth.get_frame_timestamp_domain() != rs.timestamp_domain.hardware_clock:
            return stamp
        elapsed, self._last = stamp - self._last, stamp
        self._offset = min(self._offset + DRIFT * elapsed if elapsed > 0 else math.inf, self._clock() - stamp)
        return stamp + self._offset


def to_frame(name: str, stamp: float, aligned: Any) -> Frame:
    """The SDK's aligned frames as one of ours."""
    depth, color = aligned.get_depth_frame(), aligned.get_color_frame()
    lens = color.profile.as_video_stream_profile().intrinsics
    model, count = MODELS.get(lens.model, ("plumb_bob", 5))
    distortion = tuple(lens.coeffs[:count])
    intrinsics = Intrinsics(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy, model, distortion)
    return Frame(
        name, stamp, np.array(depth.get_data()), depth.get_units(), np.array(color.get_data()), intrinsics
    )


def first_frame(path: Path) -> Frame:
    """The first colour and depth of a recording that the SDK made."""
    config, pipeline = rs.config(), rs.pipeline()
    config.enable_device_from_file(str(path), False)
    try:
        pipeline.start(config).get_device().as_playback().set_real_time(False)
        frames = pipeline.wait_for_frames()
        if frames.get_color_frame().profile.format() != rs.format.rgb8:
            raise GemError(f"recording {path}: its colour is not RGB8")
        frame = to_frame(path.stem, 0.0, rs.align(rs.stream.color).process(frames))
        pipeline.stop()
    except RuntimeError as error:
        raise GemError(f"recording {path}: no RGB-D frame can be read from it ({error})") from error
    return frame
