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
from gem_sim.scenario import Conditions, Scenario, draw_episode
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
        conditions = self._conditions(cell, scenario, seed)
        self.world = World(cell, scenario, conditions, standing_at(cell))
        self.verdicts: list[Verdict] = []
        self.binned = 0
        self._seed, self._left = seed, count or math.inf
        self._judges: list[Judge] = []
        self._judged_at: dict[Judge, float] = {}
        self._goal_of: Judge | None = None
        self._goal: Orientation | None = None

    def _conditions(self, cell: Cell, scenario: Scenario, seed: int) -> Conditions:
        return replace(draw_episode(seed, cell, scenario, self._skill)[0], looks=PLAIN)

    @property
    def done(self) -> bool:
        """Whether the last object has been judged and has gone."""
        return not self._left and not self._judges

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
        known = len(self.verdicts)
        self._review()
        if self._left and (added := self._next()):
            self._judges += added
            self._seed, self._left = self._seed + 1, self._left - len(added)
        return self.verdicts[known:]

    def _review(self) -> None:
        world = self.world
        for judge in list(self._judges):
            if judge not in self._judged_at:
                if verdict := judge.update():
                    self.verdicts.append(verdict)
                    self._judged_at[judge] = world.time
            elif judge.in_bin or world.time - self._judged_at[judge] > LINGER:
                self.binned += judge.in_bin
                self._judges.remove(judge)
                del self._judged_at[judge]
                world.remove(*judge.bodies)

    def _upstream(self, margin: float) -> float:
        """The x that is this far before the cameras' view."""
        view = self.world.cell.view
        return view.lower[0] - margin if self.world.scenario.belt_speed >= 0 else view.upper[0] + margin

    @abstractmethod
    def _next(self) -> list[Judge]:
        """Add the next seed's items, if they are due."""


class Stream(Feed):
    """One world, in which an object joins the belt out of view every `scenario.spacing` seconds.

    An item and its container take two such turns.
    """

    _due = 0.0

    def _next(self) -> list[Judge]:
        world = self.world
        if world.time < self._due:
            return []
        self._due = world.time + world.scenario.spacing * (2 if self._skill in PAIRED else 1)
        placed = draw_episode(self._seed, world.cell, world.scenario, self._skill)[1]
        shift = self._upstream(OUT_OF_VIEW) - placed[0].x
        bodies = world.add_all([replace(each, x=each.x + shift) for each in placed])
        return [JUDGES[self._skill](world, bodies, self._seed)]


class Episodes(Feed):
    """The benchmark's episodes, each in its own world. The next begins when the arm is back and at rest."""

    def _next(self) -> list[Judge]:
        world = self.world
        if self._judges:
            self._cleared = world.time
            return []
        back = (
            math.dist(world.pose("tool")[:3, 3], world.cell.ready) < 0.005
            and abs(world.data.qvel).max() < 0.01
        )
        if not (back or world.time - self._cleared > LINGER) or not world.frame_due:
            return []
        self.world, judge = begin_episode(world.cell, world.scenario, self._seed, world.joints(), self._skill)
        return [judge]

    _cleared = 0.0
