"""One RGB-D frame from files."""

from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import yaml
from PIL import Image, UnidentifiedImageError

from gem_core.errors import GemError
from gem_core.values import Array, Frame, Intrinsics, check_image_size
from gem_perception.lens import undistorted

RECORDINGS = (".bag", ".db3")
DISTANCE = (0.07, 3.0)


def load_frame(path: Path, depth: Path | None, info: Path | None, scale: float | None) -> Frame:
    """A RealSense recording, an .npz with `rgb` and `depth`, or a colour image beside a `depth` one.

    `scale` is metres to a unit of depth: by default 0.001 for whole numbers and 1 for others.
    """
    if path.suffix.lower() in RECORDINGS:
        from gem_perception.realsense import first_frame

        return undistorted(first_frame(path))
    if not info or not (depth or path.suffix.lower() == ".npz"):
        raise GemError(f"frame {path}: an image needs --depth and --info, and an .npz needs --info")
    try:
        if depth:
            color = np.array(_open(path).convert("RGB"))
            depths = np.load(depth) if depth.suffix.lower() == ".npy" else np.array(_open(depth))
        else:
            with np.load(path) as arrays:
                color, depths = arrays["rgb"].astype(np.uint8), arrays["depth"]
    except (KeyError, ValueError, BadZipFile, UnidentifiedImageError, Image.DecompressionBombError) as error:
        raise GemError(f"frame {path}: cannot be read ({error})") from error
    if color.shape != (*depths.shape, 3):
        raise GemError(
            f"frame {path}: colour is {color.shape} and depth is {depths.shape}; align depth to colour"
        )
    check_image_size(f"frame {path}", *depths.shape[1::-1])
    depths = (depths * (scale or (1.0 if depths.dtype.kind == "f" else 0.001))).astype(np.float32)
    readings = depths[np.isfinite(depths) & (depths > 0)]
    if not DISTANCE[0] < (distance := np.median(readings) if len(readings) else 0) < DISTANCE[1]:
        raise GemError(
            f"frame {path}: its median depth is {distance:.3g} m; set --depth-scale to metres a unit"
        )
    return undistorted(Frame(path.stem, 0.0, depths, 1.0, color, _intrinsics(info, depths)))


def _open(path: Path) -> Image.Image:
    """Its size is known before its pixels are read."""
    image = Image.open(path)
    check_image_size(f"frame {path}", *image.size)
    return image


def _intrinsics(path: Path, depths: Array) -> Intrinsics:
    """From a CameraInfo as JSON or YAML, or from the nine numbers of the camera matrix."""
    try:
        content = next(
            yaml.safe_load_all(path.read_bytes().replace(b"\t", b" "))
        )  # `topic echo` ends in ---.
        given = {key.lower(): value for key, value in content.items()} if isinstance(content, dict) else {}
        matrix = np.array(given["k"] if given else content.replace(",", " ").split(), float).reshape(9)
        fx, _, cx, _, fy, cy = matrix[:6].tolist()
        lens = Intrinsics(depths.shape[1], depths.shape[0], fx, fy, cx, cy, given.get("distortion_model", ""))
        lens = replace(lens, distortion=tuple(map(float, given.get("d", ()))))
    except (yaml.YAMLError, StopIteration, AttributeError, KeyError, TypeError, ValueError) as error:
        raise GemError(f"camera info {path}: neither a CameraInfo with K, nor a 3x3 matrix") from error
    if not (fx > 0 and fy > 0 and abs(cx / lens.width - 0.5) < 0.2 and abs(cy / lens.height - 0.5) < 0.2):
        raise GemError(f"camera info {path}: it is not for an image of {lens.width}x{lens.height}")
    return lens
