"""Camera messages, as drivers publish them."""

import array

import numpy as np
from sensor_msgs.msg import CameraInfo, Image

from gem_core.cell import Camera
from gem_core.errors import GemError, UnknownChoiceError
from gem_core.values import Array, Frame, Intrinsics, check_image_size
from gem_ros.stamps import header, seconds
from gem_ros.topics import Topic

DEPTH_ENCODINGS = {"16UC1": ("u2", 0.001), "32FC1": ("f4", 1.0)}
COLOR_ENCODINGS = {"rgb8": slice(None), "bgr8": slice(None, None, -1)}


def camera_topics(camera: Camera) -> tuple[Topic, Topic, Topic]:
    """Depth, colour and camera info."""
    return (
        Topic(camera.depth_topic, Image, 4, from_driver=True),
        Topic(camera.color_topic, Image, 4, from_driver=True),
        Topic(camera.info_topic, CameraInfo, 1, from_driver=True),
    )


def packed(values: Array) -> "array.array[int]":
    """Bytes in the one form that a message takes without checking each of them."""
    return array.array("B", values.tobytes())


def from_frame(frame: Frame) -> tuple[Image, Image, CameraInfo]:
    """Depth, colour and camera info."""
    lens = frame.intrinsics
    common = {
        "header": header(frame.stamp, f"{frame.camera}_color_optical_frame"),
        "width": lens.width,
        "height": lens.height,
    }
    encoding, depth = "16UC1", frame.depth
    if depth.dtype != np.uint16 or abs(frame.depth_scale - 0.001) > 1e-8:  # 16UC1 means millimetres.
        encoding, depth = "32FC1", np.multiply(depth, frame.depth_scale, dtype=np.float32)
    return (
        Image(**common, encoding=encoding, step=depth.itemsize * lens.width, data=packed(depth)),
        Image(**common, encoding="rgb8", step=3 * lens.width, data=packed(frame.color)),
        CameraInfo(
            **common,
            distortion_model=lens.model,
            d=list(lens.distortion) or [0.0] * 5,
            k=lens.matrix.ravel(),
            r=np.eye(3).ravel(),
            p=np.column_stack([lens.matrix, np.zeros(3)]).ravel(),
        ),
    )


def to_frame(camera: str, depth: Image, color: Image, info: CameraInfo) -> Frame:
    """A frame stamped as the depth image is."""
    if depth.encoding not in DEPTH_ENCODINGS:
        raise UnknownChoiceError(f"depth encoding from camera {camera}:", depth.encoding, DEPTH_ENCODINGS)
    if color.encoding not in COLOR_ENCODINGS:
        raise UnknownChoiceError(f"colour encoding from camera {camera}:", color.encoding, COLOR_ENCODINGS)
    sizes = [f"{message.width}x{message.height}" for message in (depth, color, info)]
    if len(set(sizes)) > 1:
        raise GemError(
            f"camera {camera}: depth, colour and info are {', '.join(sizes)}; align depth to colour"
        )
    check_image_size(f"camera {camera}", info.width, info.height)
    fx, _, cx, _, fy, cy = info.k[:6].tolist()
    if not (fx > 0 and fy > 0):
        raise GemError(f"camera {camera}: its camera info has no focal length")
    distortion = tuple(info.d) if any(info.d) or info.distortion_model == "equidistant" else ()
    kind, scale = DEPTH_ENCODINGS[depth.encoding]
    return Frame(
        camera,
        seconds(depth.header),
        _pixels(depth, kind, 1)[..., 0],
        scale,
        _pixels(color, "u1", 3)[..., COLOR_ENCODINGS[color.encoding]],
        Intrinsics(info.width, info.height, fx, fy, cx, cy, info.distortion_model, distortion),
    )


def _pixels(image: Image, kind: str, channels: int) -> Array:
    """(H, W, channels), without the padding that rows may have."""
    dtype = np.dtype((">" if image.is_bigendian else "<") + kind)
    strides = (image.step, channels * dtype.itemsize, dtype.itemsize)
    try:
        view = np.ndarray((image.height, image.width, channels), dtype, image.data, strides=strides)
    except (TypeError, ValueError) as error:
        raise GemError(f"an image from {image.header.frame_id} has less data than its size needs") from error
    return np.ascontiguousarray(view, kind)
