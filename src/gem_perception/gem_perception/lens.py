"""Takes the lens's distortion out of a frame."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from gem_core.errors import GemError
from gem_core.values import Array, Frame, Intrinsics

MODELS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}  # Their coefficients.


@lru_cache(8)
def _sources(lens: Intrinsics) -> tuple[Array, Array]:
    """The x and y at which the lens shows each pixel of a pinhole image."""
    if len(lens.distortion) not in MODELS.get(lens.model, ()):
        raise GemError(
            f"distortion {lens.model!r} with {len(lens.distortion)} coefficients is not one of "
            f"{', '.join(MODELS)}"
        )
    build = (
        cv2.fisheye.initUndistortRectifyMap if lens.model == "equidistant" else cv2.initUndistortRectifyMap
    )
    x, y = build(
        lens.matrix,
        np.array(lens.distortion, float),
        np.eye(3),
        lens.matrix,
        (lens.width, lens.height),
        cv2.CV_32FC1,
    )
    return x, y


def undistorted(frame: Frame) -> Frame:
    """The frame as a pinhole would see it. Depths are not blended, which would put points in mid air."""
    lens = frame.intrinsics
    if not any(lens.distortion) and lens.model != "equidistant":
        return frame
    x, y = _sources(lens)
    return replace(
        frame,
        depth=cv2.remap(frame.depth, x, y, cv2.INTER_NEAREST),
        color=cv2.remap(np.ascontiguousarray(frame.color), x, y, cv2.INTER_LINEAR),
        intrinsics=replace(lens, model="plumb_bob", distortion=()),
    )
