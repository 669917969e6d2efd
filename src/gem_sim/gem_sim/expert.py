"""What the experts share. They read the simulator's state, and can advise from any state of the tool."""

from abc import ABC, abstractmethod

import numpy as np

from gem_core.advice import Advice
from gem_core.kinematics import Kinematics
from gem_core.values import ACTION_PERIOD, Array, Status, Task
from gem_sim.world import Body, World

STEPS = 20
ALIGNED = 0.05  # Rotate is done with less than this left to turn.
TURN_HEIGHT = 0.03
LET_GO = 0.024
RISE = 0.06


def top_centroid(world: World, body: Body) -> Array:
    """The centre of mass in x and y, and the top in z."""
    return np.array([*world.data.body(body.name).xipos[:2], world.vertices(body)[:, 2].max()])


class Expert(ABC):
    """Advises on one half of a skill."""

    def __init__(self, world: World) -> None:
        self._world, self._kinematics = world, Kinematics(world.cell)
        self._held_width = 0.0

    @abstractmethod
    def anchor(self) -> Array:
        """The target's true top centroid."""

    @abstractmethod
    def advise(self, tool: Array, opening: float, task: Task, to_turn: float) -> Advice:
        """What to do from this tool pose and finger opening. `to_turn` is Rotate's yaw error."""

    def _give_up(self, tool: Array, height: float) -> Advice:
        """Open, and rise to this height."""
        poses = np.tile([*tool[:2], height, 0, 0, tool[5]], (STEPS, 1))
        return Advice(poses, np.full(STEPS, self._world.cell.gripper.stroke), Status.FAILED)

    def _leave(self, tool: Array, opening: float, task: Task, status: Status) -> Advice:
        """Go on opening, and rise once the item is free."""
        poses = np.tile(tool * (1, 1, 1, 0, 0, 1), (STEPS, 1))
        free = task.gripping or opening > min(
            self._held_width + 0.003, self._world.cell.gripper.stroke - 0.002
        )
        poses[0 if free else 2 :, 2] += RISE
        return Advice(poses, np.full(STEPS, self._held_width + LET_GO), status)


def letting_go(poses: Array, openings: Array, height: float, held_width: float) -> None:
    """Fill the last steps of a chunk. The fingers open just enough, so that they push nothing aside."""
    poses[:, 2], openings[:] = height, held_width + LET_GO
    poses[3:, 2] += RISE


def towards(value: float, goal: float, speed: float) -> float:
    """One action period of a coordinate's following its setpoint."""
    stride = speed * ACTION_PERIOD
    return value + min(max(0.35 * (goal - value), -stride), stride)
