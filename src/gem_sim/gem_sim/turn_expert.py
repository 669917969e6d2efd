"""The expert for the second half of Rotate: it turns the item in hand and sets it down."""

import numpy as np

from gem_core.advice import Advice
from gem_core.values import Array, Status, Task
from gem_sim.expert import ALIGNED, STEPS, TURN_HEIGHT, Expert, letting_go, top_centroid, towards
from gem_sim.world import Body, World

TOLERANCE = 0.03
DESCEND_WITHIN = 0.3
RELEASE_WITHIN = 0.004
RISEN = 0.015


class TurnExpert(Expert):
    """Where the wrist cannot go the whole way, it goes as far as it can and reports a failure."""

    def __init__(self, world: World, body: Body) -> None:
        super().__init__(world)
        self._body, self._top = body, float(body.vertices[:, 2].max())

    def anchor(self) -> Array:
        """The top centroid that the item would have on the belt."""
        return np.array([*top_centroid(self._world, self._body)[:2], self._top])

    def advise(self, tool: Array, opening: float, task: Task, to_turn: float) -> Advice:
        poses, openings = np.tile(tool * (1, 1, 1, 0, 0, 1), (STEPS, 1)), np.zeros(STEPS)
        if not task.holding:
            done = abs(to_turn) < ALIGNED and not task.gripping
            over = task.gripping or tool[2] > task.hang + RISEN
            status = (Status.DONE if done else Status.FAILED) if over else Status.RUNNING
            return self._leave(tool, opening, task, status)

        self._held_width = opening
        clockwise, anticlockwise = self._kinematics.room(tool, task.swing)
        turn = min(max(to_turn, -clockwise), anticlockwise)
        poses[:, 5] += turn
        swing, z = abs(turn), float(tool[2])
        for step in range(STEPS):  # The later steps come from a rough model of the tool's following.
            if swing < TOLERANCE and z < task.hang + RELEASE_WITHIN:
                letting_go(poses[step:], openings[step:], task.hang, opening)
                break
            poses[step, 2] = task.hang + TURN_HEIGHT * min(max(swing - TOLERANCE, 0) / DESCEND_WITHIN, 1)
            swing, z = towards(swing, 0, 1.8), towards(z, poses[step, 2], 0.3)
        return Advice(poses, openings, Status.RUNNING)
