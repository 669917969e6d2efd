"""Benchmark episodes, each a function of its seed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from gem_core.cell import Cell
from gem_learning.diagnosis import Diagnosis
from gem_learning.parallel import run_all
from gem_learning.pilots import ExpertPilot, NetworkPilot, Pilot
from gem_policy import checkpoint
from gem_sim.feed import begin_episode
from gem_sim.goals import goal_for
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


class Episode:
    """One object, from upstream to its verdict."""

    def __init__(self, trial: Trial, seed: int) -> None:
        self.world, self.judge = begin_episode(
            trial.cell, trial.scenario, seed, standing_at(trial.cell), trial.skill
        )
        self.pilot: Pilot
        if trial.checkpoint:
            self.pilot = NetworkPilot(self.world, _load(trial.checkpoint), trial.tracking_action)
            self.pilot.aim(goal_for(self.world, self.judge.body))
        else:
            self.pilot = ExpertPilot(self.world, self.judge.bodies, trial.tracking_action)
        self.pilot.control.start(trial.skill)

    def play(self) -> Iterator[Pilot]:
        """Run to the verdict, pausing after the pilot has taken in each exposure."""
        while not self.judge.update():
            self.pilot.drive()
            if self.world.frame_due:
                yield self.pilot
            self.world.step()


def run_episode(trial: Trial, seed: int) -> Verdict:
    """The verdict of a seed, with the cause of a failure."""
    episode = Episode(trial, seed)
    diagnosis = Diagnosis(episode.world, episode.judge.body)
    for pilot in episode.play():
        diagnosis.watch(pilot)
    verdict = episode.judge.verdict
    assert verdict
    return replace(verdict, failure=verdict.failure and diagnosis.cause(verdict.failure))


def evaluate(trial: Trial, seeds: Sequence[int], workers: int | None = None) -> Iterator[Verdict]:
    """The verdict of each seed, in order."""
    return run_all(partial(run_episode, trial), seeds, workers)
