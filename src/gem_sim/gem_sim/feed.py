"""Ways to send objects down the belt and judge them."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from gem_core.cell import Cell
from gem_core.orientation import Orientation
from gem_core.values import PAIRED, Joints
from gem_sim.goals import goal_for
from gem_sim.judge import JUDGES, Judge, Verdict
from gem_sim.report import summary
from gem_sim.scenario import Scenario, draw_episode
from gem_sim.world import World, standing_at

OUT_OF_VIEW = 0.11
PLAIN = {  # A stream is for watching, so its cell is not painted at random.
    "belt": np.array([(0.2, 0.21, 0.23), (0.24, 0.25, 0.27), (12, 0, 0)]),
    "floor": np.array([(0.62, 0.64, 0.67), (0.62, 0.64, 0.67), (0, 0, 0)]),
    "fingers": np.array([(0.45, 0.45, 0.48), (0.45, 0.45, 0.48), (0, 0, 0)]),
}
LINGER = 4.0  # The longest that an item stays after its verdict.


def begin_episode(
    cell: Cell, scenario: Scenario, seed: int, start: Joints, skill: str = "pick"
) -> tuple[World, Judge]:
    """The benchmark episode of a seed."""
    conditions, placed = draw_episode(seed, cell, scenario, skill)
    world = World(cell, scenario, conditions, start)
    return world, JUDGES[skill](world, [world.add(each) for each in placed], seed)


class Feed(ABC):
    """Starts with an empty belt. Call `update` after each step of `world`. A `count` of 0 never ends."""

    def __init__(self, cell: Cell, scenario: Scenario, skill: str, seed: int, count: int) -> None:
        self._skill = skill
        conditions = replace(draw_episode(seed, cell, scenario, skill)[0], looks=PLAIN)
        self.world = World(cell, scenario, conditions, standing_at(cell))
        self.verdicts: list[Verdict] = []
        self.binned = 0
        self._seed, self._end = seed, seed + count if count else math.inf
        self._judges: list[Judge] = []
        self._judged_at: dict[Judge, float] = {}
        self._goal_of: Judge | None = None
        self._goal: Orientation | None = None

    @property
    def done(self) -> bool:
        """Whether the last object has been judged and has gone."""
        return self._seed >= self._end and not self._judges

    @property
    def pending(self) -> Judge | None:
        """The earliest object that has no verdict yet."""
        return next((judge for judge in self._judges if not judge.verdict), None)

    @property
    def goal(self) -> Orientation | None:
        """Rotate's goal for the object nearest to the tool. Each object has its own."""
        if self._skill != "rotate" or not self._judges:
            return self._goal
        world, tool = self.world, self.world.pose("tool")[:2, 3]
        nearest = min(self._judges, key=lambda judge: math.dist(world.pose(judge.body.name)[:2, 3], tool))
        if nearest is not self._goal_of:
            self._goal_of, self._goal = nearest, goal_for(world, nearest.body)
        return self._goal

    def summary(self) -> str:
        """The result so far."""
        return summary(self.verdicts) + (f"; {self.binned} in the bin" if self._skill == "pick" else "")

    def update(self) -> list[Verdict]:
        """Add and remove items. Returns the new verdicts."""
        known, world = len(self.verdicts), self.world
        for judge in list(self._judges):
            if judge not in self._judged_at:
                if verdict := judge.update():
                    self.verdicts.append(verdict)
                    self._judged_at[judge] = world.time
            elif judge.in_bin or world.time - self._judged_at[judge] > LINGER:
                self.binned += judge.in_bin
                self._judges.remove(judge)
                del self._judged_at[judge]
                for body in judge.bodies:
                    world.remove(body)
        if self._seed < self._end and (added := self._next()):
            self._judges.append(added)
            self._seed += 1
        return self.verdicts[known:]

    @abstractmethod
    def _next(self) -> Judge | None:
        """Add the next item, if it is due."""


class Stream(Feed):
    """One world, in which an object joins the belt out of view every `scenario.spacing` seconds.

    An item and its container take two such turns.
    """

    _due = 0.0

    def _next(self) -> Judge | None:
        world = self.world
        if world.time < self._due:
            return None
        spacing, view = world.scenario.spacing * (2 if self._skill in PAIRED else 1), world.cell.view
        self._due = world.time + spacing
        x = view.lower[0] - OUT_OF_VIEW if world.scenario.belt_speed >= 0 else view.upper[0] + OUT_OF_VIEW
        placed = draw_episode(self._seed, world.cell, world.scenario, self._skill)[1]
        bodies = [world.add(replace(each, x=each.x + x - placed[0].x)) for each in placed]
        return JUDGES[self._skill](world, bodies, self._seed)


class Episodes(Feed):
    """The benchmark's episodes, each in its own world. The next begins when the arm is back and at rest."""

    def _next(self) -> Judge | None:
        world = self.world
        if self._judges:
            self._cleared = world.time
            return None
        back = (
            math.dist(world.pose("tool")[:3, 3], world.cell.ready) < 0.005
            and abs(world.data.qvel).max() < 0.01
        )
        if not (back or world.time - self._cleared > LINGER) or not world.frame_due:
            return None
        self.world, judge = begin_episode(world.cell, world.scenario, self._seed, world.joints(), self._skill)
        return judge

    _cleared = 0.0
