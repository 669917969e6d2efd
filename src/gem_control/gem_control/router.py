"""Hands the moves to the ready pose and the bin to a planner that knows the cell's obstacles."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from gem_control import ik
from gem_control.goal import Goal
from gem_control.limiter import JointLimiter
from gem_core.cell import Cell
from gem_core.errors import GemError
from gem_core.kinematics import Kinematics
from gem_core.values import CONTROL_PERIOD, Array

# From joint positions to others. The future gives times (N,) and positions (N, n), or raises a GemError.
Planner = Callable[[Array, Array], Future[tuple[Array, Array]]]
THERE = 0.015
LIMIT_SHARE = 0.7


class Router:
    """The arm stops, waits for the plan, and follows it no faster than the cell allows."""

    def __init__(self, cell: Cell, kinematics: Kinematics, planner: Planner) -> None:
        self._cell, self._kinematics, self._planner = cell, kinematics, planner
        self._destination: Array | None = None
        self._plan: Future[tuple[Array, Array]] | None = None
        self._path: PchipInterpolator | None = None
        self._time = 0.0
        self.busy, self.problem = True, ""

    def steer(self, goal: Goal, limiter: JointLimiter, tool: Array) -> Goal:
        """The goal, with joint positions while a transit is under way. `problem` is why one failed."""
        self.problem = ""
        if not goal.transit or self._destination is None or math.dist(self._destination, goal.pose[:3]) > 0:
            self._destination, self._plan, self._path = goal.pose[:3] if goal.transit else None, None, None
        self.busy = not goal.transit or math.dist(tool[:3], goal.pose[:3]) > THERE
        if not goal.transit or not (self.busy or self._path):
            return goal
        if not self._plan and limiter.resting:
            end = ik.solve(self._kinematics, limiter.positions, goal.pose)
            self._plan = self._planner(limiter.positions, end)
        if self._plan and not self._path and self._plan.done():
            try:
                self._path, self._time = self._timed(*self._plan.result(), limiter), 0.0
            except GemError as error:
                self.problem = str(error)
        if not self._path:
            braking = limiter.braking()
            ahead = limiter.positions + CONTROL_PERIOD * (limiter.velocities + braking) / 2
            return replace(goal, joints=(ahead, braking))
        self._time = min(self._time + CONTROL_PERIOD, self._path.x[-1])
        moving = self._time < self._path.x[-1]
        return replace(goal, joints=(self._path(self._time), self._path(self._time, 1) * moving))

    def _timed(self, times: Array, positions: Array, limiter: JointLimiter) -> PchipInterpolator:
        """The plan, slowed to the joints' limits and the tool's speed."""
        tools = np.array([self._kinematics.frames(each)[-1, :3, 3] for each in positions])
        if tools[:, 2].min() < min(self._cell.clear_height, tools[0, 2], tools[-1, 2]) - 2 * THERE:
            raise GemError(
                "the planned move dips towards the belt; add the belt's load to the planning scene"
            )
        steps = np.diff(times)[:, None]
        velocities = np.diff(positions, axis=0) / steps
        accelerations = np.diff(velocities, axis=0, prepend=0) / steps
        slowing = max(
            1.0,
            (np.abs(velocities) / limiter.speeds).max() / LIMIT_SHARE,
            math.sqrt((np.abs(accelerations) / limiter.accelerations).max() / LIMIT_SHARE),
            np.linalg.norm(np.diff(tools, axis=0) / steps, axis=1).max() / self._cell.control.speed,
        )
        return PchipInterpolator(times * slowing, positions)
