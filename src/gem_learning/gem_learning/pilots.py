"""Who drives the simulated arm: the network from the cameras, or the expert from the truth."""

import math
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import replace
from itertools import count

from gem_control.stage import Control
from gem_core.advice import Adviser
from gem_core.geometry import least_turn
from gem_core.kinematics import Kinematics
from gem_core.orientation import Orientation
from gem_core.values import ActionChunk, Array, Command, Frame, Mask, Phase, Task, Track, Tracks
from gem_policy.network import Network
from gem_runtime.stack import Stack
from gem_sim.cameras import Cameras
from gem_sim.expert import Expert
from gem_sim.pick_expert import PickExpert
from gem_sim.place_expert import PlaceExpert
from gem_sim.spoon_expert import PileExpert, pile_anchor, piles
from gem_sim.turn_expert import TurnExpert
from gem_sim.world import Body, World


class Pilot(ABC):
    """`frames`, `mask`, `tracks` and `chunk` are those of the latest exposure."""

    def __init__(self, world: World, control: Control) -> None:
        self.world, self.control = world, control
        self.frames: list[Frame] = []
        self.mask: Mask | None = None
        self.tracks = Tracks(-math.inf, ())
        self.chunk: ActionChunk | None = None

    def drive(self) -> None:
        """Give the world its command for this control period."""
        if command := self._step():
            self.world.command(command.positions, command.opening)

    @abstractmethod
    def _step(self) -> Command | None: ...


class NetworkPilot(Pilot):
    """The stack gets the cell file, frames and joint states, and nothing else of the world."""

    def __init__(
        self, world: World, network: Network, tracking_action: bool = True, guest: Adviser | None = None
    ) -> None:
        self.cameras = Cameras(world)
        self._stack = Stack(world.cell, network, world.scenario.sensing_delay, tracking_action, guest)
        super().__init__(world, self._stack.control)

    def aim(self, goal: Orientation | None) -> None:
        """Set Rotate's goal."""
        self._stack.policy.compass.goal = goal

    def _step(self) -> Command | None:
        frames = self.cameras.capture() if self.world.frame_due else []
        command = self._stack.step(self.world.joints(), frames)
        if frames and (percept := self._stack.percept):
            self.frames, self.mask, self.tracks, self.chunk = (
                frames,
                percept.mask,
                percept.tracks,
                percept.chunk,
            )
        return command


class _TruthPilot(Pilot):
    """True tracks and an expert's actions, through the same controller and the same delay."""

    def __init__(self, world: World, tracking_action: bool = True) -> None:
        super().__init__(world, Control(world.cell, tracking_action))
        self._kinematics = Kinematics(world.cell)
        self._pending: deque[tuple[Tracks, ActionChunk | None]] = deque()

    def _step(self) -> Command | None:
        world = self.world
        if world.frame_due:
            self._think()
            self._pending.append((self.tracks, self.chunk))
        if self._pending and world.time - self._pending[0][0].stamp > world.scenario.sensing_delay - 1e-9:
            tracks, chunk = self._pending.popleft()
            self.control.add_tracks(tracks)
            if chunk:
                self.control.add_chunk(chunk)
        self.control.add_joints(world.joints())
        return self.control.step(world.time)

    @abstractmethod
    def _think(self) -> None: ...

    def _advise(self, anchors: dict[int, Array], expert: Expert | None) -> None:
        """Track these anchors, and let the expert act on the task's."""
        world, task, joints = self.world, self.control.task, self.world.joints()
        tracks = [
            replace(Track.still(index, world.time, anchor), velocity=world.belt_velocity)
            for index, anchor in anchors.items()
        ]
        self.tracks, self.chunk = Tracks(world.time, tuple(tracks)), None
        if expert and task.phase in (Phase.APPROACH, Phase.INTERACT) and task.target_id in anchors:
            tool = self._kinematics.tool_pose(joints.positions)
            advice = expert.advise(tool, joints.opening, task, self._to_turn(tool, task))
            self.chunk = advice.chunk(world.time, task, anchors[task.target_id], self._kinematics)

    def _to_turn(self, tool: Array, task: Task) -> float:
        return 0.0


class CanteenPilot(_TruthPilot):
    """A track is a pile of spoons. While the fingers are closed, the piles ride on as they were."""

    def __init__(self, world: World, tracking_action: bool = True) -> None:
        super().__init__(world, tracking_action)
        self._ids = count()
        self._piles: dict[tuple[Body, ...], tuple[int, PileExpert]] = {}

    def _think(self) -> None:
        world, task = self.world, self.control.task
        if task.gripping or task.phase == Phase.RELEASE:
            anchors = {track.id: track.at(world.time)[0] for track in self.tracks.tracks}
        else:
            known = self._piles
            self._piles = {
                pile: known.get(pile) or (next(self._ids), PileExpert(world, pile))
                for pile in piles(world)
                if world.cell.view.lower[0] < pile_anchor(world, pile)[0] < world.cell.view.upper[0]
            }
            anchors = {index: expert.anchor() for index, expert in self._piles.values()}
        self._advise(anchors, dict(self._piles.values()).get(task.target_id))


class ExpertPilot(_TruthPilot):
    """For one item, and any container."""

    def __init__(self, world: World, bodies: list[Body], tracking_action: bool = True) -> None:
        super().__init__(world, tracking_action)
        self._item, *containers = bodies
        self._first = PickExpert(world, self._item)
        self._second: Expert = PlaceExpert(world, *bodies) if containers else TurnExpert(world, self._item)
        self._paired = bool(containers)
        self._picked = False

    def _think(self) -> None:
        task = self.control.task
        self._picked |= task.placing and self._paired  # The item has no track of its own from then on.
        anchors = {} if self._picked else {0: self._item_anchor(task)}
        anchors |= {1: self._second.anchor()} if self._paired else {}
        self._advise(anchors, self._second if task.placing else self._first)

    def _item_anchor(self, task: Task) -> Array:
        if task.turning:
            return self._second.anchor()
        known = self.tracks.find(0)
        return known.at(self.world.time)[0] if known and task.gripping else self._first.anchor()

    def _to_turn(self, tool: Array, task: Task) -> float:
        if task.skill != "rotate":
            return 0.0
        room = self._kinematics.room(tool, task.swing) if task.holding else (math.pi, math.pi)
        return least_turn(
            self.world.turn_left(self._item)[2], 2 * math.pi / self._item.item.symmetry.yaws, room
        )
