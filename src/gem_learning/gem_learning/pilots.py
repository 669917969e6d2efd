"""Who drives the arm in an evaluation: the network from the cameras, or the expert from the truth."""

from collections import deque

import numpy as np

from gem_control.stage import Control
from gem_core.kinematics import Kinematics
from gem_core.values import ActionChunk, Command, Phase, Track, Tracks
from gem_policy.network import Network
from gem_runtime.stack import Stack
from gem_sim.cameras import Cameras
from gem_sim.expert import PickExpert
from gem_sim.world import Body, World


class NetworkPilot:
    """The stack gets the cell file, frames and joint states, and nothing else of the world."""

    def __init__(self, world: World, network: Network, tracking_action: bool = True) -> None:
        self._world = world
        self._cameras = Cameras(world)
        self.stack = Stack(world.cell, network, world.scenario.sensing_delay, tracking_action)
        self.control = self.stack.control

    def step(self) -> Command | None:
        """The command for this control period."""
        frames = self._cameras.capture() if self._world.frame_due else []
        return self.stack.step(self._world.joints(), frames)


class ExpertPilot:
    """True tracks and the expert's actions, through the same controller and the same delay."""

    def __init__(self, world: World, body: Body, tracking_action: bool = True) -> None:
        self._world = world
        self._expert = PickExpert(world, body)
        self._kinematics = Kinematics(world.cell)
        self.control = Control(world.cell, tracking_action)
        self._track: Track | None = None
        self._pending: deque[tuple[Tracks, ActionChunk | None]] = deque()

    def step(self) -> Command | None:
        """The command for this control period."""
        world = self._world
        if world.frame_due:
            self._pending.append(self._think())
        if self._pending and world.time - self._pending[0][0].stamp > world.scenario.sensing_delay - 1e-9:
            tracks, chunk = self._pending.popleft()
            self.control.add_tracks(tracks)
            if chunk:
                self.control.add_chunk(chunk)
        self.control.add_joints(world.joints())
        return self.control.step(world.time)

    def _think(self) -> tuple[Tracks, ActionChunk | None]:
        world, task, joints = self._world, self.control.task, self._world.joints()
        anchor = self._track.at(world.time)[0] if self._track and task.gripping else self._expert.anchor()
        self._track = Track(0, world.time, anchor, world.belt_velocity, np.zeros(3), 0.0, 0.0)
        chunk = None
        if task.phase in (Phase.APPROACH, Phase.INTERACT):
            advice = self._expert.advise(self._kinematics.tool_pose(joints.positions), joints.opening, task)
            chunk = advice.chunk(world.time, task, anchor, self._kinematics)
        return Tracks(world.time, (self._track,)), chunk
