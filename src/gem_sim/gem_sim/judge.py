"""Decides from the simulator's state whether a skill succeeded."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from gem_core.reach import Reach
from gem_sim.scene import BIN_SIDE
from gem_sim.world import Body, World

HEIGHT = 0.05
HOLD_TIME = 0.5
REST_TIME = 0.3
REST_SPEED = 0.01
SEATED = 0.002
ALIGNED = np.radians(5)
FLICKER = 0.012  # The collision search can miss a firm contact for a step.
FALLEN = -0.03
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
    left_out: tuple[str, ...] = ()  # Items that this seed drew first, each with the rule that left it out.
    wrong: tuple[str, ...] = ()  # With a tray's last spoon: the other items that went from it to the bin.

    def __str__(self) -> str:
        result = f"done in {self.seconds:.1f} s" if self.success else f"MISSED ({self.failure})"
        return f"seed {self.seed}, {self.object}: {result}" + "".join(
            f"; WRONG ITEM in the bin: {name}" for name in self.wrong
        )


def in_bin(world: World, body: Body) -> bool:
    """Whether an item's middle is inside the bin, below its rim."""
    if world.data.body(body.name).xipos[2] > 0:
        return False
    centre = world.vertices(body).mean(axis=0)
    return bool(np.abs(centre[:2] - world.cell.bin[:2]).max() < BIN_SIDE / 2 and centre[2] < FALLEN)


class Judge(ABC):
    """Success is a condition that lasts for `duration`. `bodies` are the item, then any container."""

    duration: float

    def __init__(self, world: World, bodies: list[Body], seed: int) -> None:
        self.bodies, self.body = bodies, bodies[0]
        self.verdict: Verdict | None = None
        self._world, self._seed = world, seed
        self._reach = Reach(world.cell)
        self._added = world.time
        self._arrived: float | None = None
        self._met_since: float | None = None
        self._pinched_at = -np.inf
        self._stage = "reach"  # How far the work got, which names a failure.

    @property
    def in_bin(self) -> bool:
        """Whether the item lies in the bin."""
        return in_bin(self._world, self.body)

    def update(self) -> Verdict | None:
        """Look at the world. A verdict, once given, stands."""
        self.verdict = self.verdict or self._look()
        return self.verdict

    @abstractmethod
    def _met(self, pinched: bool, lowest: float) -> bool:
        """Whether the skill's condition holds now."""

    def _gone(self, pinched: bool) -> bool:
        """Whether the target has left reach."""
        return self._window(self.body)[1] < 0 and not pinched

    def _fallen(self, lowest: float) -> bool:
        return lowest < FALLEN

    def _window(self, body: Body) -> tuple[float, float]:
        return self._reach.window(self._world.pose(body.name)[:3, 3], self._world.scenario.belt_speed)

    def _near_tool(self, body: Body) -> bool:
        return bool(np.linalg.norm((self._world.pose("tool") - self._world.pose(body.name))[:2, 3]) < 0.05)

    def _look(self) -> Verdict | None:
        world, now = self._world, self._world.time
        if world.diverged:
            return self._end("simulator")
        if self._arrived is None and (window := self._window(self.body))[0] <= 0 <= window[1]:
            self._arrived = now
        self._pinched_at = now if world.pinched(self.body) else self._pinched_at
        pinched, lowest = now - self._pinched_at < FLICKER, world.vertices(self.body)[:, 2].min()
        if self._stage == "reach" and self._near_tool(self.body):
            self._stage = "grasp"
        if self._stage == "grasp" and pinched and lowest > 0.01:
            self._stage = "slip"

        if self._met(pinched, lowest):
            self._met_since = now if self._met_since is None else self._met_since
            if now - self._met_since >= self.duration - 1e-9:
                return self._end(None)
        else:
            self._met_since = None
            if self._fallen(lowest) or (self._arrived is not None and self._gone(pinched)):
                return self._end(self._stage)
        deadline = self._added + ARRIVAL_TIME_OUT if self._arrived is None else self._arrived + TIME_OUT
        return self._end("timeout") if now > deadline else None

    def _end(self, failure: str | None) -> Verdict:
        seconds = 0.0 if self._arrived is None else round(self._world.time - self._arrived, 3)
        return Verdict(
            self._seed, self.body.item.name, failure is None, failure, seconds, self.body.placed.left_out
        )


class PickJudge(Judge):
    """The whole item is 5 cm above the belt, between both fingers, for 0.5 s on end."""

    duration = HOLD_TIME

    def _met(self, pinched: bool, lowest: float) -> bool:
        return pinched and lowest >= HEIGHT


class SpoonJudge(Judge):
    """The spoon is in the bin."""

    duration = 0.0

    def _met(self, pinched: bool, lowest: float) -> bool:
        return self.in_bin

    def _fallen(self, lowest: float) -> bool:
        return bool(self._world.vertices(self.body)[:, 2].mean() < FALLEN)


class RotateJudge(Judge):
    """The item is on the belt, free of both fingers, and within 5 degrees of its goal on every axis."""

    duration = REST_TIME

    def _met(self, pinched: bool, lowest: float) -> bool:
        if self._stage == "slip" and pinched and lowest < SEATED * 3:
            self._stage = "placement"
        if abs(lowest) > SEATED or self._stage == "reach" or self._world.fingers_on(self.body):
            return False
        return bool(np.abs(self._world.turn_left(self.body)).max() <= ALIGNED)


class PutJudge(Judge):
    """The item is free of both fingers, and at rest inside the container."""

    duration = REST_TIME

    def _met(self, pinched: bool, lowest: float) -> bool:
        world, (item, container) = self._world, self.bodies
        if self._stage == "slip" and pinched and self._near_tool(container):
            self._stage = "placement"
        if world.fingers_on(item) or not world.inside(item, container):
            return False
        moving = world.data.joint(item.name).qvel[:3] - world.data.joint(container.name).qvel[:3]
        return bool(np.linalg.norm(moving) < REST_SPEED)

    def _gone(self, pinched: bool) -> bool:
        item, container = self.bodies
        if not self._world.fingers_on(item) and self._world.inside(item, container):
            return False  # Let go in time, and still settling.
        return super()._gone(pinched) or self._window(container)[1] < 0


class InsertJudge(PutJudge):
    """As for Put, with the peg within 2 mm of the socket's floor."""

    def _met(self, pinched: bool, lowest: float) -> bool:
        cavity = self.bodies[1].item.cavity
        assert cavity
        foot = self._world.pose(self.body.name)[2, 3] - self._world.pose(self.bodies[1].name)[2, 3]
        return super()._met(pinched, lowest) and abs(foot - cavity.floor) < SEATED


JUDGES: dict[str, type[Judge]] = {
    "pick": PickJudge,
    "put": PutJudge,
    "rotate": RotateJudge,
    "insert": InsertJudge,
}
