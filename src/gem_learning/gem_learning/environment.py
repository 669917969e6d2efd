"""The benchmark as a Gymnasium environment, for a policy that does everything itself."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from gem_control.goal import MAX_TILT, Goal
from gem_control.grip import CLOSE
from gem_core.cell import load_cell
from gem_core.errors import GemError, UnknownChoiceError
from gem_core.values import Array
from gem_learning.staging import Rig
from gem_sim.cameras import LENSES, MAX_RANGE, Cameras
from gem_sim.feed import begin_episode
from gem_sim.goals import goal_for
from gem_sim.judge import JUDGES
from gem_sim.scenario import load_scenario
from gem_sim.world import FRAME_TICKS, standing_at

Observed = dict[str, Any]


class Conveyor(gymnasium.Env[Observed, Array]):
    """One step is 50 ms. An action is the tool pose in the belt frame to make for, and an opening.

    It takes hold a step late, which is the benchmark's delay. `scenario` has the fields of a scenario file.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(
        self, skill: str = "pick", cell: str = "panda", render_mode: str | None = None, **scenario: object
    ) -> None:
        if skill not in JUDGES:
            raise UnknownChoiceError("skill", skill, JUDGES)
        self.render_mode = render_mode
        self.cell, self._skill, self._scenario = load_cell(cell), skill, load_scenario(None, **scenario)
        room, turns = self.cell.workspace, (MAX_TILT, MAX_TILT, 3 * np.pi)
        ends = [*room.lower, *np.negative(turns), 0], [*room.upper, *turns, self.cell.gripper.stroke]
        self.action_space = spaces.Box(*np.array(ends, np.float32))
        parts: dict[str, spaces.Space[Any]] = {
            "tool": spaces.Box(-4 * np.pi, 4 * np.pi, (7,)),
            "joints": spaces.Box(-4 * np.pi, 4 * np.pi, (len(self.cell.arm.home),)),
        }
        for name, camera in self.cell.cameras.items():
            size = LENSES[camera.mount].height, LENSES[camera.mount].width
            parts[f"{name}_color"] = spaces.Box(0, 255, (*size, 3), np.uint8)
            parts[f"{name}_depth"] = spaces.Box(0, 2 * MAX_RANGE, size)
        self.observation_space = spaces.Dict(parts)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observed, dict[str, Any]]:
        """A seed is the episode that it is in `gem eval`. The info has the lenses, and Rotate's goal."""
        super().reset(seed=seed)
        seed = int(self.np_random.integers(1 << 32, 1 << 62)) if seed is None else seed
        world, self._judge = begin_episode(
            self.cell, self._scenario, seed, standing_at(self.cell), self._skill
        )
        self._rig, self._cameras = Rig(world), Cameras(world)
        self._goal = Goal(self._rig.tool, self._rig.commanded)
        info = {"lenses": {name: LENSES[each.mount].matrix for name, each in self.cell.cameras.items()}}
        goal = goal_for(world, self._judge.body)
        return self._observe(), info | ({"goal": goal} if goal else {})

    def step(self, action: Array) -> tuple[Observed, float, bool, bool, dict[str, Any]]:
        """The reward is 1 for success. At the end the info has the judge's `verdict`."""
        action = np.array(action, float)
        if action.shape != (7,) or not np.isfinite(action).all():
            raise GemError("an action is 7 finite numbers: x, y, z, roll, pitch, yaw and the opening")
        given = Goal(action[:6], action[6] if action[6] >= CLOSE else 0.0)
        due, self._goal = given if self._scenario.ideal else self._goal, given
        for _ in range(FRAME_TICKS):
            self._rig.step(due)
            verdict = self._judge.update()
        info = {"verdict": verdict} if verdict else {}
        return self._observe(), float(bool(verdict and verdict.success)), bool(verdict), False, info

    def render(self) -> Any:
        """The cell's last camera."""
        return self._frames[-1].color if self.render_mode else None

    def _observe(self) -> Observed:
        joints, self._frames = self._rig.joints, self._cameras.capture()
        numbers = {"tool": np.append(self._rig.tool, joints.opening), "joints": joints.positions}
        numbers |= {f"{frame.camera}_depth": frame.depth * frame.depth_scale for frame in self._frames}
        colors = {f"{frame.camera}_color": frame.color for frame in self._frames}
        return colors | {name: values.astype(np.float32) for name, values in numbers.items()}


gymnasium.register("Conveyor-v0", f"{__name__}:Conveyor")
