"""Benchmark episodes, each a function of its seed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from gem_core.cell import Cell
from gem_learning.parallel import run_all
from gem_learning.pilots import ExpertPilot, NetworkPilot
from gem_policy import checkpoint
from gem_sim.feed import begin_episode
from gem_sim.judge import Verdict
from gem_sim.scenario import Scenario
from gem_sim.world import standing_at

_load = cache(checkpoint.load)


@dataclass(frozen=True)
class Trial:
    """What is evaluated. With no checkpoint, the expert drives."""

    skill: str
    cell: Cell
    scenario: Scenario
    checkpoint: Path | None
    tracking_action: bool = True


def run_episode(trial: Trial, seed: int) -> Verdict:
    """One object, from upstream to its verdict."""
    world, judge = begin_episode(trial.cell, trial.scenario, seed, standing_at(trial.cell))
    pilot = (
        NetworkPilot(world, _load(trial.checkpoint), trial.tracking_action)
        if trial.checkpoint
        else ExpertPilot(world, judge.body, trial.tracking_action)
    )
    pilot.control.start(trial.skill)
    while not (verdict := judge.update()):
        if command := pilot.step():
            world.command(command.positions, command.opening)
        world.step()
    return verdict


def evaluate(trial: Trial, seeds: Sequence[int], workers: int | None = None) -> Iterator[Verdict]:
    """The verdict of each seed, in order."""
    return run_all(partial(run_episode, trial), seeds, workers)
