"""A scripted person with a handle. Like the experts, it reads the simulator's state."""

import numpy as np

from gem_core.kinematics import Kinematics
from gem_core.reach import Reach
from gem_core.values import ACTION_PERIOD, Task
from gem_sim.judge import Judge
from gem_sim.pick_expert import PickExpert
from gem_sim.world import World

GAIN = 2.5  # Per second. Like a person, it watches the fingers and moves the handle by what they lack.
SPEEDS = np.array([0.3, 0.3, 0.25, 0, 0, 1.5])


class Operator:
    """Shows Pick. `handle` is a pose (6,) in the belt's axes, and `trigger` is 1 for closed."""

    def __init__(self, world: World) -> None:
        self._kinematics, self._reach = Kinematics(world.cell), Reach(world.cell)
        self._judge: Judge | None = None
        self._expert: PickExpert | None = None
        self._rates = np.zeros(6)
        self.handle, self.trigger = np.zeros(6), 0.0

    def move(self, seconds: float) -> None:
        """Go on with what was last decided."""
        self.handle = self.handle + seconds * self._rates

    def decide(self, world: World, judge: Judge | None, task: Task) -> None:
        """Look at the cell. With no object to work on, go back to the ready pose and let go there."""
        joints, cell = world.joints(), world.cell
        tool, following = self._kinematics.tool_pose(joints.positions), np.zeros(6)
        if judge is not self._judge:
            self._judge, self._expert = judge, PickExpert(world, judge.body) if judge else None
        if self._expert:
            advice = self._expert.advise(tool, joints.opening, task, 0.0)
            wanted, self.trigger = advice.poses[0].copy(), 1 - advice.openings[0] / cell.gripper.stroke
            inside = self._reach.clamp(wanted[:3] + ACTION_PERIOD * world.belt_velocity)
            if np.allclose(inside[:2], wanted[:2], atol=0.02):
                following[:3] = world.belt_velocity
            else:
                wanted[:2] = inside[:2]
        else:
            wanted = self._kinematics.neutral_pose(np.array(cell.ready))
            self.trigger *= bool(world.bodies)
        self._rates = following + np.clip(GAIN * (wanted - tool), -SPEEDS, SPEEDS)
