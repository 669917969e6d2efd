"""Decides from the simulator's state whether a pick succeeded."""

from dataclasses import dataclass

import numpy as np

from gem_core.reach import Reach
from gem_sim.scene import BIN_SIDE
from gem_sim.world import Body, World

HEIGHT = 0.05
HOLD_TIME = 0.5
FLICKER = 0.012  # The collision search can miss a firm contact for a step.
TIME_OUT = 20.0
ARRIVAL_TIME_OUT = 60.0  # For a belt so slow that nothing arrives.


@dataclass(frozen=True)
class Verdict:
    """One object's result. `seconds` run from when it came within reach."""

    seed: int
    object: str
    success: bool
    failure: str | None
    seconds: float
    left_out: tuple[str, ...] = ()  # Items that this seed drew first, and that have no grasp.

    def __str__(self) -> str:
        result = f"picked in {self.seconds:.1f} s" if self.success else f"MISSED ({self.failure})"
        return f"seed {self.seed}, {self.object}: {result}"


class PickJudge:
    """Success is the whole item 5 cm above the belt, between both fingers, for 0.5 s on end."""

    def __init__(self, world: World, body: Body, seed: int) -> None:
        self._seed = seed
        self.body = body
        self.verdict: Verdict | None = None
        self._world = world
        self._reach = Reach(world.cell)
        self._added = world.time
        self._arrived: float | None = None
        self._held_since: float | None = None
        self._pinched_at = -np.inf
        self._stage = "reach"  # How far the work got, which names a failure.

    @property
    def in_bin(self) -> bool:
        """Whether the item lies in the bin."""
        centre = self._world.vertices(self.body).mean(axis=0)
        return bool(np.abs(centre[:2] - self._world.cell.bin[:2]).max() < BIN_SIDE / 2 and centre[2] < -0.03)

    def update(self) -> Verdict | None:
        """Look at the world. A verdict, once given, stands."""
        self.verdict = self.verdict or self._look()
        return self.verdict

    def _look(self) -> Verdict | None:
        world, now = self._world, self._world.time
        if world.diverged:
            return self._end("simulator")
        position = world.pose(self.body.name)[:3, 3]
        enters, leaves = self._reach.window(position, world.scenario.belt_speed)
        if self._arrived is None and enters <= 0 <= leaves:
            self._arrived = now
        self._pinched_at = now if world.pinched(self.body) else self._pinched_at
        pinched, lowest = now - self._pinched_at < FLICKER, world.vertices(self.body)[:, 2].min()
        if pinched and lowest > 0.01:
            self._stage = "slip"
        elif self._stage == "reach" and np.linalg.norm(world.pose("tool")[:2, 3] - position[:2]) < 0.05:
            self._stage = "grasp"

        if pinched and lowest >= HEIGHT:
            self._held_since = now if self._held_since is None else self._held_since
            if now - self._held_since >= HOLD_TIME - 1e-9:
                return self._end(None)
        else:
            self._held_since = None
        if lowest < -0.03 or (self._arrived is not None and leaves < 0 and not pinched):
            return self._end(self._stage)
        deadline = self._added + ARRIVAL_TIME_OUT if self._arrived is None else self._arrived + TIME_OUT
        return self._end("timeout") if now > deadline else None

    def _end(self, failure: str | None) -> Verdict:
        seconds = 0.0 if self._arrived is None else round(self._world.time - self._arrived, 3)
        return Verdict(self._seed, self.body.item.name, failure is None, failure, seconds, self.body.left_out)
