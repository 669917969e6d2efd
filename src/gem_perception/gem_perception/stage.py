"""The perception stage: frames and joint states in, clouds out."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from gem_core.cell import Cell
from gem_core.kinematics import Kinematics
from gem_core.values import ACTION_PERIOD, CLOCK_JUMP, Cloud, Frame, Intrinsics, Joints
from gem_perception.joint_history import JointHistory
from gem_perception.levelling import level
from gem_perception.self_filter import SelfFilter
from gem_perception.voxels import VoxelGrid

MAX_SKEW = 0.6 * ACTION_PERIOD  # Free-running cameras at 20 Hz are at most half a period apart.
LEAST_READINGS = 0.02


def blind(frame: Frame) -> bool:
    """Whether next to no pixel has a depth."""
    sample = frame.depth[::8, ::8]
    return bool(np.mean(np.isfinite(sample) & (sample > 0)) < LEAST_READINGS)


class Perception:
    """Frames wait until every camera has one and the joint states have caught up with them."""

    def __init__(self, cell: Cell) -> None:
        self.frames: list[Frame] = []  # Those of the last cloud from `poll`.
        self._cell = cell
        self._kinematics = Kinematics(cell)
        self._mounts = {name: camera.pose.matrix for name, camera in cell.cameras.items()}
        self._grid = VoxelGrid(cell.view)
        self._filter = SelfFilter(cell)
        self._joints = JointHistory()
        self._waiting: dict[str, deque[Frame]] = {name: deque(maxlen=8) for name in cell.cameras}

    def add_joints(self, joints: Joints) -> None:
        """Take a joint state."""
        if joints.stamp < self._joints.newest - CLOCK_JUMP:
            self._joints = JointHistory()
            for frames in self._waiting.values():
                frames.clear()
        self._joints.add(joints)

    def add_frame(self, frame: Frame) -> None:
        """Take a frame. A blind one counts as not received, or it would pass for an empty belt."""
        if not blind(frame):
            self._waiting[frame.camera].append(frame)

    def poll(self) -> Cloud | None:
        """The cloud of the newest complete set of frames, once. Older frames are dropped."""
        if not all(self._waiting.values()):
            return None
        first, *others = self._waiting.values()
        for lead in reversed(first):
            chosen = [lead, *(min(frames, key=lambda f: abs(f.stamp - lead.stamp)) for frames in others)]
            if any(abs(frame.stamp - lead.stamp) > MAX_SKEW for frame in chosen):
                continue
            states = [state for frame in chosen if (state := self._joints.at(frame.stamp))]
            if len(states) == len(chosen):
                for frames, used in zip(self._waiting.values(), chosen, strict=True):
                    while frames.popleft() is not used:
                        pass
                self.frames = chosen
                return self.fuse(chosen, states)
        return None

    def fuse(self, frames: Sequence[Frame], states: Sequence[Joints]) -> Cloud:
        """One cloud from frames and the arm's state at each one's stamp. The first gives the stamp."""
        cell = self._cell
        for frame, state in zip(frames, states, strict=True):
            mount = self._mounts[frame.camera]
            on_wrist = cell.cameras[frame.camera].mount == "wrist"
            if on_wrist:
                pose = self._kinematics.frames(state.positions)[-1] @ mount
            else:
                pose = level(frame, self._kinematics.base_to_belt @ mount, cell.belt, cell.view)
            self._grid.add(frame, pose, on_wrist)
        points, colors = self._grid.take()
        lead = states[0]
        keep = self._filter.keep(points, self._kinematics.frames(lead.positions))
        return Cloud(
            frames[0].stamp,
            np.compress(keep, points, axis=0),
            np.compress(keep, colors, axis=0),
            self._kinematics.tool_pose(lead.positions),
            lead.opening,
        )


def warm_up(cell: Cell) -> None:
    """Compile everything now, so that the first real frame is not late."""
    stage, joints = Perception(cell), Joints(0.0, np.array(cell.arm.home), 0.0)
    for kind in (np.uint16, np.float32):
        blank = (
            np.zeros((4, 4), kind),
            1.0,
            np.zeros((4, 4, 3), np.uint8),
            Intrinsics(4, 4, 1.0, 1.0, 0.0, 0.0),
        )
        stage.fuse([Frame(name, 0.0, *blank) for name in cell.cameras], [joints] * len(cell.cameras))
