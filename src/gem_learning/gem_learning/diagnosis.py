"""Names the stage at fault in a failed episode, by holding what the stack believed against the truth."""

import numpy as np

from gem_core.reach import Reach
from gem_core.values import Phase, Status
from gem_learning.pilots import Pilot
from gem_sim.world import Body, World

MASK_POINTS = 8
TRACK_DISTANCE, TRACK_SPEED = 0.06, 0.04


class Diagnosis:
    """Call `watch` after the pilot's step on every tick with frames."""

    def __init__(self, world: World, body: Body) -> None:
        self._world, self._body, self._reach = world, body, Reach(world.cell)
        self._masked: list[bool] = []
        self._tracked: list[bool] = []
        self._interacted = self._touched = self._gave_up_holding = False

    def watch(self, pilot: Pilot) -> None:
        """Sensing is judged while the object is within reach and the fingers have not come down to it."""
        world, vertices = self._world, self._world.vertices(self._body)
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        middle = (low + high) / 2
        self._interacted |= pilot.control.task.phase == Phase.INTERACT
        self._touched |= self._interacted and world.pose("tool")[2, 3] < high[2] + world.cell.gripper.tip
        if pilot.chunk and pilot.chunk.status == Status.FAILED:
            self._gave_up_holding |= (
                pilot.control.task.holding and not pilot.control.task.placing and world.pinched(self._body)
            )
        enters, leaves = self._reach.window(middle, world.scenario.belt_speed)
        if self._touched or not enters <= 0 <= leaves:
            return
        if pilot.mask:
            on_it = (np.abs(pilot.mask.points - middle) < (high - low) / 2 + 0.01).all(axis=1)
            self._masked.append(on_it.sum() >= MASK_POINTS)
        self._tracked.append(
            any(
                np.linalg.norm(track.position[:2] - middle[:2]) < TRACK_DISTANCE
                and np.linalg.norm(track.velocity - world.belt_velocity) < TRACK_SPEED
                for track in pilot.tracks.tracks
            )
        )

    def cause(self, judged: str) -> str:
        """The earliest stage that went wrong. `judged` is what the judge could tell by itself."""
        causes = (
            ("simulator", judged == "simulator"),
            ("mask", 2 * sum(self._masked) < len(self._masked)),
            ("tracking", 2 * sum(self._tracked) < len(self._tracked)),
            ("reach", not self._interacted),
            ("status", self._gave_up_holding),
            (judged, judged in ("slip", "placement", "timeout")),
        )
        return next((name for name, holds in causes if holds), "grasp")
