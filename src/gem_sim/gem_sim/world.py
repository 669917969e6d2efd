"""The physical cell: it takes joint commands and moves on one control period at a time."""

import itertools
from collections import deque
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from gem_control.ik import solve
from gem_core.cell import Cell
from gem_core.geometry import apply, transform
from gem_core.kinematics import Kinematics
from gem_core.values import CONTROL_PERIOD, Array, Joints
from gem_sim import scene
from gem_sim.items import Item
from gem_sim.scenario import Conditions, Placed, Scenario

FRAME_TICKS = 10  # Control periods between frames: 20 Hz.


@dataclass(frozen=True, eq=False)
class Body:
    """An item in a world."""

    name: str
    placed: Placed
    vertices: Array

    @property
    def item(self) -> Item:
        """What it is."""
        return self.placed.item


def standing_at(cell: Cell, pose: Array | None = None) -> Joints:
    """The arm at rest at a tool pose, by default the ready pose, with the gripper open."""
    kinematics = Kinematics(cell)
    pose = kinematics.neutral_pose(np.array(cell.ready)) if pose is None else pose
    return Joints(0.0, solve(kinematics, np.array(cell.arm.home), pose), cell.gripper.stroke)


class World:
    """Starts with an empty belt, and the arm and the clock as in `start`."""

    def __init__(self, cell: Cell, scenario: Scenario, conditions: Conditions, start: Joints) -> None:
        self.cell, self.scenario, self.conditions = cell, scenario, conditions
        self.bodies: list[Body] = []
        self.ticks = 0
        self._start = start.stamp
        self._names = (f"item{number}" for number in itertools.count())
        self._spec = scene.build(cell, conditions)
        self.model = self._spec.compile()
        self.data = mujoco.MjData(self.model)
        joints = [*cell.arm.chain.names, "left", "right"]
        self._addresses = np.array([self.model.joint(name).qposadr[0] for name in joints])
        self._belt = self.model.geom("belt").id
        # A command is interpolated over the next period, which is part of the delay.
        lag = scenario.arm_lag - scene.SERVO_LAG - scene.TIMESTEP
        delay = 0 if scenario.ideal else round(lag / CONTROL_PERIOD)
        self._in_transit = deque([start.positions] * (delay + 1), maxlen=delay + 1)
        self.put_arm(start)

    @property
    def time(self) -> float:
        """The simulated clock."""
        return self._start + self.ticks * CONTROL_PERIOD

    @property
    def frame_due(self) -> bool:
        """Whether the cameras expose on this tick."""
        return self.ticks % FRAME_TICKS == 0

    @property
    def belt_velocity(self) -> Array:
        """The surface's velocity (3,)."""
        return self.conditions.belt.at(self.time - self._start)[1]

    @property
    def belt_travel(self) -> Array:
        """How far the surface has moved (3,)."""
        return self.conditions.belt.at(self.time - self._start)[0]

    @property
    def diverged(self) -> bool:
        """Whether the physics has blown up."""
        return bool(self.data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number)

    def add(self, placed: Placed) -> Body:
        """Put an item on the belt, already moving with it."""
        return self.add_all([placed])[0]

    def add_all(self, group: list[Placed]) -> list[Body]:
        """As `add`, and quicker than one at a time."""
        bodies = [Body(next(self._names), each, np.concatenate(each.item.solids)) for each in group]
        for body in bodies:
            scene.add_item(self._spec, body.name, replace(body.placed, y=body.placed.y + self.belt_travel[1]))
        self._recompile()
        for body in bodies:
            self.data.joint(body.name).qvel[:3] = self.belt_velocity
        self.bodies += bodies
        return bodies

    def remove(self, *bodies: Body) -> None:
        """Take away items that are finished with."""
        for body in bodies:
            scene.remove_item(self._spec, body.name)
            self.bodies.remove(body)
        self._recompile()

    def _recompile(self) -> None:
        self.model, self.data = self._spec.recompile(self.model, self.data)
        mujoco.mj_forward(self.model, self.data)

    def slide(self, distance: float) -> None:
        """Move every item along the belt at once. For training scenes only."""
        for body in self.bodies:
            self.data.joint(body.name).qpos[0] += distance
        mujoco.mj_kinematics(self.model, self.data)

    def put_arm(self, joints: Joints) -> None:
        """Stand the arm here at once."""
        self.data.qpos[self._addresses] = self.data.ctrl[:] = [*joints.positions, *[joints.opening / 2] * 2]
        self._wanted = np.array([*joints.positions, joints.opening])
        self._in_transit.extend([self._wanted] * len(self._in_transit))
        mujoco.mj_forward(self.model, self.data)

    def command(self, positions: Array, opening: float) -> None:
        """Set the setpoints. They hold until the next call."""
        self._wanted = np.append(positions, opening)

    def step(self) -> None:
        """Advance by one control period."""
        model, data, gripper = self.model, self.data, self.cell.gripper
        before = self._in_transit[0]
        self._in_transit.append(self._wanted)
        after = self._in_transit[0]
        if not self.conditions.belt.steady:
            model.geom_surfacevel[self._belt, :3] = self.belt_velocity

        # The fingers' setpoint moves at the gripper's speed, and waits for fingers that are held up.
        setpoint, finger = data.ctrl[-1], data.qpos[self._addresses[-1]]
        travel = gripper.speed / 2 * CONTROL_PERIOD
        wanted = min(after[-1], gripper.stroke) / 2 if after[-1] > 0 else -scene.SQUEEZE
        data.ctrl[-2:] = max(min(max(wanted, setpoint - travel), setpoint + travel), finger - scene.SQUEEZE)
        for substep in range(scene.SUBSTEPS):
            data.ctrl[:-2] = (before + (after - before) * (substep + 1) / scene.SUBSTEPS)[:-1]
            mujoco.mj_step(model, data)
        mujoco.mj_kinematics(model, data)  # Stepping leaves the poses one substep behind the joints.
        self.ticks += 1

    def joints(self) -> Joints:
        """What the encoders read."""
        positions = self.data.qpos[self._addresses]
        return Joints(self.time, positions[:-2], float(positions[-2] + positions[-1]))

    def pose(self, name: str) -> Array:
        """A body's transform to the belt frame."""
        body, matrix = self.data.body(name), np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = body.xmat.reshape(3, 3), body.xpos
        return matrix

    def vertices(self, body: Body) -> Array:
        """An item's vertices in the belt frame."""
        return apply(self.pose(body.name), body.vertices)

    def turn_left(self, body: Body) -> Array:
        """The rotation vector that would bring an item of Rotate to its goal, up to its symmetry."""
        placed = body.placed
        assert placed.turn is not None
        goal = transform((0, 0, 0), (0, 0, placed.yaw + placed.turn))
        return placed.item.symmetry.error(self.pose(body.name)[:3, :3], goal[:3, :3])

    def fingers_on(self, body: Body) -> int:
        """How many fingers touch the item."""
        pairs = self.model.geom_bodyid[self.data.contact.geom]
        touching = pairs[(pairs == self.model.body(body.name).id).any(axis=1)]
        return sum(self.model.body(finger).id in touching for finger in ("left", "right"))

    def pinched(self, body: Body) -> bool:
        """Whether both fingers touch the item."""
        return self.fingers_on(body) == 2

    def inside(self, body: Body, container: Body) -> bool:
        """Whether the item is centred in an upright container's opening and reaches 1 cm below the rim."""
        cavity, pose = container.item.cavity, self.pose(container.name)
        assert cavity
        back = np.linalg.inv(pose)
        corners = cavity.outline - apply(back, self.data.body(body.name).xipos)[:2]
        following = np.roll(corners, -1, axis=0)
        within = (corners[:, 0] * following[:, 1] > corners[:, 1] * following[:, 0]).all()
        return bool(
            within and pose[2, 2] > 0.9 and apply(back, self.vertices(body))[:, 2].min() < cavity.rim - 0.01
        )
