"""The cell file: all that the stack may know about a simulated or a real cell."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, ValidationInfo, field_validator, model_validator
from scipy.spatial.transform import Rotation

from gem_core import config_file
from gem_core.arm import Arm, load_arm, locate
from gem_core.config_file import Section
from gem_core.geometry import transform
from gem_core.hardware import Hardware, Name
from gem_core.values import Array

DEFAULT_CELL = "panda"


def _within(limit: float, unit: str) -> AfterValidator:
    def check(value: float) -> float:
        if abs(value) > limit:
            raise ValueError(f"{value:g} is beyond {limit:.3g}; the unit is {unit}")
        return value

    return AfterValidator(check)


Metres = Annotated[float, _within(5, "metres")]
Radians = Annotated[float, _within(2 * math.pi + 0.01, "radians")]
Size = Annotated[float, Field(gt=0), _within(0.5, "metres")]
Seconds = Annotated[float, Field(ge=0), _within(2, "seconds")]
Point = tuple[Metres, Metres, Metres]


class Placement(Section):
    """A frame's pose in its parent, as in a URDF origin."""

    xyz: Point
    rpy: tuple[Radians, Radians, Radians] = (0, 0, 0)

    @classmethod
    def of(cls, matrix: Array) -> "Placement":
        """The placement with this `matrix`."""
        return cls(xyz=tuple(matrix[:3, 3]), rpy=tuple(Rotation.from_matrix(matrix[:3, :3]).as_euler("xyz")))

    @property
    def matrix(self) -> Array:
        """The transform from this frame to its parent."""
        return transform(self.xyz, self.rpy)


class Box(Section):
    """An axis-aligned box in the belt frame."""

    lower: Point
    upper: Point

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(low >= high for low, high in zip(self.lower, self.upper, strict=True)):
            raise ValueError("lower must be below upper on every axis")
        return self


class Workspace(Box):
    """Where the tool may go: a box, cut to the ring from `inner_radius` to `radius` about the arm's base."""

    radius: Annotated[Metres, Field(gt=0)]
    inner_radius: Annotated[Metres, Field(gt=0)]


class Gripper(Section):
    """A parallel gripper. The tool frame lies between the pads: z along the fingers, y along their travel."""

    joint: str  # Its position is half of the opening.
    tool: Placement  # In the flange's frame.
    stroke: Size
    speed: Annotated[float, Field(gt=0), _within(2, "metres a second")]  # Of the whole opening.
    force: float = Field(gt=0)
    finger: tuple[Size, Size, Size]  # Width, thickness, length.
    tip: Size  # How far the fingertips reach past the tool frame.
    palm: tuple[Size, Size, Size]
    reaction: Seconds = 0.3  # The longest that the fingers take to start moving, after the arm's lag.
    thinnest: Size = 0.003  # Fingers that stop nearer together than this hold nothing.

    @property
    def clearance(self) -> float:
        """From the tool frame back to the palm."""
        return self.finger[2] - self.tip


class Camera(Section):
    """An RGB-D camera. `pose` is its optical frame, in the tool frame or in the arm's base frame."""

    mount: Literal["wrist", "fixed"]
    pose: Placement
    color_topic: Name
    depth_topic: Name
    info_topic: Name
    serial: Annotated[str, Field(pattern=r"^\w+$")] | None = None  # Of a RealSense that GEM is to drive.
    mode: tuple[PositiveInt, PositiveInt, PositiveInt] = (640, 480, 30)  # That camera's size and rate.
    time_offset: Annotated[float, _within(1, "seconds")] = 0.0  # Added to its stamps.
    pixel_centre: float = Field(default=0.0, ge=0, le=0.5)  # Where its camera info has the first pixel's.


class Belt(Section):
    """`pose` is the belt frame in the arm's base frame: on the centre line, x along it and z up."""

    pose: Placement
    width: Annotated[Metres, Field(gt=0)]


class Control(Section):
    """How the arm moves. Tool speeds are relative to the target."""

    arm_lag: Seconds = 0.034
    hover: Size = 0.08  # The tracking pose's height over the anchor.
    speed: float = Field(default=0.8, gt=0, le=2)
    acceleration: float = Field(default=4.0, gt=0, le=13)
    turn_speed: float = Field(default=2.4, gt=0, le=6)
    max_turn: float = Field(default=2.75, ge=1.6, le=2.75)  # Of the wrist either way, for its cables.
    contact: Size = 0.0015  # A tool this much higher than it should be has met something.
    following_error: Size = 0.03  # A tool this far from where it should be is stuck, or no longer driven.
    silence: Annotated[Seconds, Field(gt=0)] = 0.11  # The longest wait from one set of tracks to the next.
    sensing_timeout: Annotated[Seconds, Field(gt=0)] = 0.25  # From the exposure.
    joint_timeout: Annotated[Seconds, Field(gt=0)] = 0.1


class Cell(Section):
    """A conveyor cell. `view`, `workspace`, `ready` and `bin` are in the belt frame."""

    arm: Arm
    gripper: Gripper
    cameras: dict[Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")], Camera] = Field(min_length=1)
    belt: Belt
    view: Box  # Clouds are cropped to this.
    workspace: Workspace
    ready: Point  # Where the tool waits. Its height clears everything on the belt.
    bin: Point  # Where the tool lets go.
    control: Control = Control()
    hardware: Hardware | None = None

    @property
    def clear_height(self) -> float:
        """A tool this high is above everything on the belt."""
        return min(self.ready[2], self.bin[2])

    @property
    def driver_joints(self) -> tuple[str, ...]:
        """The arm's joints as its driver names them."""
        prefix, names = self.hardware and self.hardware.arm.joint_prefix, self.arm.chain.names
        return names if prefix is None else tuple(f"{prefix}{n.removeprefix(self.arm.prefix)}" for n in names)

    @field_validator("hardware")
    @classmethod
    def _smooth_enough(cls, hardware: Hardware | None, info: ValidationInfo) -> Hardware | None:
        arm = info.data.get("arm")
        if hardware and arm and arm.smooth and hardware.arm.protocol == "forward_position":
            raise ValueError("this arm faults on forward_position's steps; use the trajectory protocol")
        return hardware

    @field_validator("arm", mode="before")
    @classmethod
    def _profile(cls, value: object, info: ValidationInfo) -> object:
        return (
            load_arm(value, (info.context or {}).get("folder", Path())) if isinstance(value, str) else value
        )

    @field_validator("ready", "bin")
    @classmethod
    def _reachable(cls, point: Point, info: ValidationInfo) -> Point:
        if "workspace" in info.data and "belt" in info.data:
            space, belt_to_base = info.data["workspace"], info.data["belt"].pose.matrix
            in_box = all(a <= x <= b for a, x, b in zip(space.lower, point, space.upper, strict=True))
            if (
                not in_box
                or not space.inner_radius <= math.hypot(*(belt_to_base @ (*point, 1))[:2]) <= space.radius
            ):
                raise ValueError("lies outside the workspace")
        return point

    @field_validator("workspace")
    @classmethod
    def _above_the_belt(cls, space: Workspace, info: ValidationInfo) -> Workspace:
        if "gripper" in info.data and space.lower[2] <= info.data["gripper"].tip:
            raise ValueError("lower z must exceed gripper.tip, or the fingers would touch the belt")
        return space

    @field_validator("view")
    @classmethod
    def _bounded(cls, view: Box) -> Box:
        if math.prod(b - a for a, b in zip(view.lower, view.upper, strict=True)) > 4:
            raise ValueError("is larger than 4 cubic metres")
        return view


def load_cell(name: str | Path = DEFAULT_CELL) -> Cell:
    """A built-in cell by name, or a cell file."""
    return config_file.load(Cell, locate("cell", name), "cell file")
