"""The `hardware` section of a cell file: how the drivers of a real cell are spoken to."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gem_core.config_file import Section
from gem_core.values import CONTROL_PERIOD

GUARD_DELAY = 2  # Control periods for which the guard holds a command back, so that a late one is in time.
EASING = 20  # Control periods that a driver gets to move its old setpoint to where the arm stands.
TRAJECTORY_LEAD = 6  # Control periods by which a trajectory is sent before it is due.

Name = Annotated[str, Field(pattern=r"^/?([A-Za-z_]\w*/)*[A-Za-z_]\w*$")]


class ArmDriver(Section):
    """`joint_prefix` takes the place of the arm profile's `prefix` in the driver's joint names."""

    protocol: Literal["trajectory", "forward_position", "piper", "arx5", "isaac"] = "trajectory"
    command_topic: Name
    state_topic: Name = "joint_states"
    joint_prefix: str | None = None

    @property
    def delay(self) -> float:
        """Seconds from the controller's command to the driver's acting on it."""
        return CONTROL_PERIOD * (GUARD_DELAY + TRAJECTORY_LEAD * (self.protocol == "trajectory"))

    @model_validator(mode="after")
    def _apart_from_states(self) -> Self:
        if self.command_topic == self.state_topic or self.command_topic.split("/")[-1] == "joint_states":
            raise ValueError("command_topic is a topic of states, so a replayed bag would move the arm")
        return self


class GripperDriver(Section):
    """`open` and `closed` are the positions of `joint`, in the driver's own unit."""

    protocol: Literal["gripper_command", "parallel_gripper_command", "franka", "with_arm"]
    action: Name | None = None
    state_topic: Name | None = None  # By default, the arm's.
    joint: str
    open: float
    closed: float = 0.0

    def position(self, share: float) -> float:
        """The joint's position at this share of the stroke."""
        return float(self.closed + share * (self.open - self.closed))

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.open == self.closed:
            raise ValueError("open and closed must differ")
        if (self.protocol == "with_arm") == bool(self.action):
            raise ValueError("an action is needed by every protocol but with_arm, which takes none")
        return self


class MoveIt(Section):
    """A MoveIt configuration package, and the names of its robot and of the arm's planning group."""

    package: str
    robot: str
    group: str


class Hardware(Section):
    """`stop_topic` is a std_msgs/Bool that must keep saying false for the arm to move."""

    arm: ArmDriver
    gripper: GripperDriver
    stop_topic: Name | None = None
    moveit: MoveIt | None = None

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if (self.arm.protocol in ("piper", "arx5", "isaac")) != (self.gripper.protocol == "with_arm"):
            raise ValueError("the gripper's protocol is with_arm for piper, arx5 and isaac, and for no other")
        return self
