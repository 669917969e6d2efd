"""The canteen's line: trays come down the belt, and each spoon is judged."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gem_core.cell import Cell
from gem_core.errors import ConfigError
from gem_sim import trays
from gem_sim.feed import Feed
from gem_sim.judge import ARRIVAL_TIME_OUT, Judge, SpoonJudge, Verdict, in_bin
from gem_sim.scenario import Conditions, Placed, Scenario, Split, draw_conditions
from gem_sim.world import Body


def spoons_on(seed: int) -> int:
    """How many spoons the tray of a seed has."""
    return trays.spoon_count(np.random.default_rng([Split.EVAL, seed, 1]))


def draw_tray(seed: int, scenario: Scenario, belt_width: float, most: float = math.inf) -> list[Placed]:
    """The benchmark's tray of a seed, with no more than `most` spoons."""
    if scenario.containers or scenario.angle is not None:
        raise ConfigError("containers and an angle are for Put and Rotate, not for the canteen")
    rng = np.random.default_rng([Split.EVAL, seed, 2])
    return trays.lay(rng, scenario.objects, int(min(spoons_on(seed), most)), belt_width)


@dataclass
class _Tray:
    bodies: list[Body]  # Itself first. What reaches the bin is taken out.
    judges: list[Judge]
    added: float
    wrong: tuple[str, ...] = ()


class Canteen(Feed):
    """A seed is a tray, which takes two turns of `scenario.spacing`. `count` is of spoons.

    A tray's verdicts come when it has gone out of view, since until then a wrong item could be taken from it.
    """

    _due = 0.0
    _trays: tuple[_Tray, ...] = ()

    def _conditions(self, cell: Cell, scenario: Scenario, seed: int) -> Conditions:
        return draw_conditions(np.random.default_rng([Split.EVAL, seed]), cell, scenario)

    def _review(self) -> None:
        world = self.world
        if not world.frame_due:
            return
        for tray in self._trays:
            verdicts = [judge.update() for judge in tray.judges]
            for body in [each for each in tray.bodies[1:] if in_bin(world, each)]:
                tray.wrong += (body.item.name,) * body.item.clutter
                tray.bodies.remove(body)
                world.remove(body)
            beyond = self._past_view(tray.bodies[0]) > trays.HALF_LENGTH
            if all(verdicts) and (beyond or world.time > tray.added + ARRIVAL_TIME_OUT or world.diverged):
                self._close(tray, list(filter(None, verdicts)))

    def _past_view(self, body: Body) -> float:
        view, x = self.world.cell.view, self.world.pose(body.name)[0, 3]
        return float(x - view.upper[0] if self.world.scenario.belt_speed >= 0 else view.lower[0] - x)

    def _close(self, tray: _Tray, verdicts: list[Verdict]) -> None:
        self.verdicts += [*verdicts[:-1], replace(verdicts[-1], wrong=tray.wrong)]
        self.binned += sum(verdict.success for verdict in verdicts)
        self._judges = [judge for judge in self._judges if judge not in tray.judges]
        self._trays = tuple(each for each in self._trays if each is not tray)
        self.world.remove(*tray.bodies)

    def _next(self) -> list[Judge]:
        world, start = self.world, self._upstream(trays.HALF_LENGTH)
        if world.time < self._due or any(
            abs(world.pose(tray.bodies[0].name)[0, 3] - start) < 2 * trays.HALF_LENGTH for tray in self._trays
        ):
            return []
        self._due = world.time + 2 * world.scenario.spacing
        placed = draw_tray(self._seed, world.scenario, world.cell.belt.width, self._left)
        bodies = world.add_all(trays.moved(placed, start, 0))
        judges: list[Judge] = [
            SpoonJudge(world, [each], self._seed) for each in bodies if not each.item.clutter
        ]
        self._trays += (_Tray(bodies, judges, world.time),)
        return judges


def feed_for(skill: str, otherwise: type[Feed]) -> type[Feed]:
    """The canteen's items come in one way only."""
    return Canteen if skill == "canteen" else otherwise
