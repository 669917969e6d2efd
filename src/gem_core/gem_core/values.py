"""The stamped values that the stages exchange.

Everything is in metres, radians and seconds, in the belt frame: x along the belt, z up from its surface.
A tool pose is `[x, y, z, roll, pitch, yaw]`, where zero angles point the fingers straight down.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gem_core.errors import GemError, UnknownChoiceError

Array = NDArray[Any]

SKILLS = ("pick", "put", "rotate", "insert", "canteen")
BINNED = ("pick", "canteen")  # Skills whose item goes to the bin.
PAIRED = ("put", "insert")  # Skills whose item is followed by a container.
ACTION_PERIOD = 0.05
CONTROL_PERIOD = 0.005
NO_TARGET = -1
MAX_PIXELS = 3840 * 2160
BELT_HEIGHT = 0.006  # Lower points are taken for the belt.
CLOCK_JUMP = 0.5  # A stamp this far behind the one before means that the clock was reset.


def check_skill(name: str) -> None:
    """Refuse a name that is not a skill."""
    if name not in SKILLS:
        raise UnknownChoiceError("skill", name, SKILLS)


def check_image_size(source: str, width: int, height: int) -> None:
    """Refuse an image that could not be worked on in time."""
    if width * height > MAX_PIXELS:
        raise GemError(f"{source}: {width}x{height} is more pixels than 3840x2160; scale it down")


class Phase(IntEnum):
    """What the controller is doing."""

    IDLE = 0
    WAIT = 1
    APPROACH = 2
    INTERACT = 3
    DELIVER = 4
    RELEASE = 5
    RETREAT = 6
    FAULT = 7
    GUIDED = 8


class Status(IntEnum):
    """The network's view of the present attempt."""

    RUNNING = 0
    DONE = 1
    FAILED = 2


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera. Pixel centres lie on whole numbers. The stages take no `distortion`."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    model: str = "plumb_bob"  # As in sensor_msgs/CameraInfo.
    distortion: tuple[float, ...] = ()

    @property
    def matrix(self) -> Array:
        """The 3x3 camera matrix."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @property
    def inverse(self) -> Array:
        """The matrix from a pixel (u, v, 1) to its ray."""
        return np.array([[1, 0, -self.cx], [0, 1, -self.cy], [0, 0, 1]]) / [[self.fx], [self.fy], [1]]


@dataclass(frozen=True)
class Frame:
    """One exposure: `depth` (H, W) in units of `depth_scale` metres and aligned `color` (H, W, 3) RGB."""

    camera: str
    stamp: float
    depth: Array
    depth_scale: float
    color: Array
    intrinsics: Intrinsics


@dataclass(frozen=True)
class Joints:
    """Arm positions in the order of the kinematic chain, and the gap between the fingers."""

    stamp: float
    positions: Array
    opening: float


@dataclass(frozen=True)
class Command:
    """Setpoints for the arm and the gripper. `drift` is the velocity in x and y of what the tool follows."""

    stamp: float
    positions: Array
    velocities: Array
    opening: float
    drift: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Cloud:
    """Fused voxels, with the tool as it stood at the exposure.

    `points` is (N, 3) float32. `colors` is (N, 4) uint8: red, green, blue, and the share of the voxel's
    pixels that came from the wrist camera.
    """

    stamp: float
    points: Array
    colors: Array
    tool_pose: Array
    opening: float

    def only(self, indices: Array) -> "Cloud":
        """The cloud with just these points."""
        return replace(self, points=self.points.take(indices, 0), colors=self.colors.take(indices, 0))


@dataclass(frozen=True)
class Mask:
    """The (M, 3) points of a cloud that the network takes for objects."""

    stamp: float
    points: Array
    tool_pose: Array


@dataclass(frozen=True)
class Track:
    """One object's top centroid (the anchor) and its motion at `stamp`. Vectors are (3,)."""

    id: int
    stamp: float
    position: Array
    velocity: Array
    acceleration: Array
    position_sigma: float
    velocity_sigma: float
    length: float = 0.0  # The greatest that it has been seen to have, from above.

    @classmethod
    def still(cls, track_id: int, stamp: float, position: Array) -> "Track":
        """An object that is known to stand at `position`."""
        return cls(track_id, stamp, position, np.zeros(3), np.zeros(3), 0.0, 0.0)

    def at(self, time: float) -> tuple[Array, Array]:
        """Position and velocity at `time`. The acceleration is trusted for 0.3 s only."""
        ahead = time - self.stamp
        trusted = min(max(ahead, -0.3), 0.3)
        gained = self.acceleration * trusted
        return self.position + self.velocity * ahead + gained * (ahead - trusted / 2), self.velocity + gained


@dataclass(frozen=True)
class Tracks:
    """Every object in view at `stamp`."""

    stamp: float
    tracks: tuple[Track, ...]

    def find(self, track_id: int) -> Track | None:
        """The track with this id, if it still exists."""
        return next((track for track in self.tracks if track.id == track_id), None)


@dataclass(frozen=True)
class Task:
    """What the controller tells the policy and the tracker.

    A new `attempt` number clears the policy's memory. `gripping` means that the fingers are told to close
    on the target, and `holding` that they have stalled on something. Every skill but Pick has a second
    half, in which `hang` is how far the item in hand reaches below the tool. The target is then the
    container in Put and Insert, and still the item in Rotate. `swing` is how far the arm will have swung the
    wrist's range round by the end of this half.
    """

    stamp: float
    skill: str
    phase: Phase
    target_id: int
    attempt: int
    commanded_opening: float
    gripping: bool
    holding: bool
    hang: float = 0.0
    swing: float = 0.0
    armed: bool = True

    @property
    def placing(self) -> bool:
        """Whether this is the second half."""
        return self.hang > 0

    @property
    def turning(self) -> bool:
        """Whether this is the second half of Rotate."""
        return self.placing and self.skill == "rotate"


@dataclass(frozen=True)
class ActionChunk:
    """Interaction actions; step k is due at `stamp + k * ACTION_PERIOD`.

    `offsets` (steps, 6) add to the tracking pose over `anchor` (3,), which is where the target was taken to
    be at `stamp`. `openings` (steps,) are gripper commands.
    """

    stamp: float
    target_id: int
    attempt: int
    anchor: Array
    offsets: Array
    openings: Array
    status: Status

    @property
    def finite(self) -> bool:
        """Whether every number is usable."""
        return all(np.isfinite(part).all() for part in (self.anchor, self.offsets, self.openings))


@dataclass(frozen=True)
class Guidance:
    """An operator's moves so far (6,), along and about the belt's axes, and the trigger from 0 to 1."""

    stamp: float
    travel: Array
    squeeze: float


@dataclass(frozen=True)
class Outcome:
    """How the work on one target ended, as the controller saw it."""

    stamp: float
    target_id: int
    delivered: bool
    reason: str
