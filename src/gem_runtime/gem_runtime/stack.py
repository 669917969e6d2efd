"""GEM in one process, with no ROS."""

from dataclasses import dataclass

from gem_control.stage import Control
from gem_core.advice import Adviser
from gem_core.cell import Cell
from gem_core.errors import GemError
from gem_core.orientation import Orientation
from gem_core.values import ActionChunk, Cloud, Command, Frame, Joints, Mask, Tracks
from gem_perception.stage import Perception
from gem_policy.network import Network
from gem_policy.stage import Policy
from gem_tracking.stage import Tracking


@dataclass(frozen=True)
class Percept:
    """All that came of one set of frames."""

    cloud: Cloud
    mask: Mask
    tracks: Tracks
    chunk: ActionChunk | None


class Stack:
    """The four stages, wired as the ROS graph wires them.

    Call `start`, then `step` every control period. A percept reaches the controller `delay`
    seconds after its exposure, which stands for transport and compute time when the clock is simulated.
    A `guest` acts in the network's place.
    """

    def __init__(
        self,
        cell: Cell,
        network: Network,
        delay: float = 0.0,
        tracking_action: bool = True,
        guest: Adviser | None = None,
    ) -> None:
        self.perception = Perception(cell)
        self.policy = Policy(cell, network, guest)
        self.tracking = Tracking(cell)
        self.control = Control(cell, tracking_action)
        self.percept: Percept | None = None
        self._delay = delay
        self._pending: list[Percept] = []

    def start(self, skill: str, goal: Orientation | None = None) -> None:
        """Take objects until `control.stop()`. Rotate needs a goal."""
        if skill == "rotate" and not goal:
            raise GemError("Rotate needs a goal: an Orientation with a cloud, an angle or a capture")
        self.policy.compass.goal = goal
        self.control.start(skill)

    def step(self, joints: Joints, frames: list[Frame]) -> Command | None:
        """Take the joint state, whose stamp is the time, and any new frames."""
        self.perception.add_joints(joints)
        self.control.add_joints(joints)
        for frame in frames:
            self.perception.add_frame(frame)
        if cloud := self.perception.poll():
            task, tracks = self.control.task, self.percept.tracks if self.percept else None
            mask, chunk = self.policy.infer(cloud, task, tracks, self.perception.frames)
            self.percept = Percept(cloud, mask, self.tracking.update(mask, task), chunk)
            self._pending.append(self.percept)
        while self._pending and not 0 <= joints.stamp - self._pending[0].cloud.stamp < self._delay - 1e-9:
            percept = self._pending.pop(0)
            self.control.add_tracks(percept.tracks)
            if percept.chunk:
                self.control.add_chunk(percept.chunk)
        return self.control.step(joints.stamp)
