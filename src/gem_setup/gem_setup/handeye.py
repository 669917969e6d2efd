"""Camera poses from the .calib files of easy_handeye2."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, FiniteFloat
from scipy.spatial.transform import Rotation

from gem_core import config_file
from gem_core.cell import Cell, Metres
from gem_core.errors import ConfigError, UnknownChoiceError
from gem_core.values import Array


class _Parameters(BaseModel):
    calibration_type: Literal["eye_in_hand", "eye_on_base"]
    robot_base_frame: str
    robot_effector_frame: str
    tracking_base_frame: str


class _Translation(BaseModel):
    x: Metres
    y: Metres
    z: Metres


class _Rotation(BaseModel):
    x: FiniteFloat
    y: FiniteFloat
    z: FiniteFloat
    w: FiniteFloat


class _Transform(BaseModel):
    translation: _Translation
    rotation: _Rotation


class _File(BaseModel):
    parameters: _Parameters
    transform: _Transform


def _matrix(numbers: Sequence[float], source: str) -> Array:
    """From x, y, z and a quaternion's x, y, z, w."""
    if not abs(np.linalg.norm(numbers[3:]) - 1) < 0.01:
        raise ConfigError(f"{source}: the rotation is not a unit quaternion")
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(numbers[3:]).as_matrix(), numbers[:3]
    return matrix


def imported_pose(
    cell: Cell, name: str, path: Path, parent: str | None, to_color: Sequence[float] | None
) -> Array:
    """The pose of a camera for the cell file.

    `parent` says that the file's robot frame is the base, the flange or the tool, where its name does not.
    `to_color` leads from the file's camera frame to the colour optical frame, where the two differ.
    """
    if name not in cell.cameras:
        raise UnknownChoiceError("camera", name, cell.cameras)
    content, source = config_file.load(_File, path, "calibration"), f"calibration {path}"
    given, child = content.parameters, content.parameters.tracking_base_frame
    on_wrist = given.calibration_type == "eye_in_hand"
    if on_wrist != (cell.cameras[name].mount == "wrist"):
        raise ConfigError(
            f"{source}: it is {given.calibration_type}, but camera {name} is {cell.cameras[name].mount}"
        )
    if not to_color and (not child.endswith("optical_frame") or "depth" in child or "infra" in child):
        raise ConfigError(
            f"{source}: {child} is not the colour optical frame; give --to-color with the translation and "
            f"quaternion that `ros2 run tf2_ros tf2_echo {child} COLOUR_OPTICAL_FRAME` prints"
        )
    frame, arm = given.robot_effector_frame if on_wrist else given.robot_base_frame, cell.arm
    known = {arm.chain.root: "base", arm.flange: "flange"}
    parents = (
        {"flange": np.linalg.inv(cell.gripper.tool.matrix), "tool": np.eye(4)}
        if on_wrist
        else {"base": np.eye(4)}
    )
    if (parent := parent or known.get(arm.frames.get(frame, frame), "")) not in parents:
        raise ConfigError(
            f"{source}: if {frame} is exactly the cell's {' or '.join(parents)}, say so with --parent"
        )
    numbers = [
        value for part in (content.transform.translation, content.transform.rotation) for _, value in part
    ]
    pose: Array = parents[parent] @ _matrix(numbers, source)
    return pose @ _matrix(to_color, "--to-color") if to_color else pose
