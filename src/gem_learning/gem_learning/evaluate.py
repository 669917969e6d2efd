"""Benchmark episodes, each a function of its seed."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from pathlib import Path

from gem_core.cell import Cell
from gem_learning import models, plugins
from gem_learning.diagnosis import Diagnosis
from gem_learning.parallel import run_all
from gem_learning.pilots import CanteenPilot, ExpertPilot, NetworkPilot, Pilot
from gem_policy import checkpoint
from gem_policy.actor import Actor
from gem_policy.network import Network
from gem_sim.canteen import Canteen, spoons_on
from gem_sim.feed import Feed, begin_episode
from gem_sim.goals import goal_for
from gem_sim.judge import Verdict
from gem_sim.scenario import Scenario
from gem_sim.world import World, standing_at

SHIFT = 10  # Trays that share a world, with its calibration error, friction and light.
_load = cache(models.load)


@dataclass(frozen=True)
class Trial:
    """What is evaluated. With no checkpoint, the expert drives. `plugin` names a user's policy."""

    skill: str
    cell: Cell
    scenario: Scenario
    checkpoint: Path | None
    tracking_action: bool = True
    plugin: str | None = None

    def settings(self, cell_name: str) -> dict[str, object]:
        """What a results file says of it. Folders are named without their paths."""
        return {
            "skill": self.skill,
            "cell": Path(cell_name).name,
            "checkpoint_sha256": self.checkpoint and checkpoint.digest(self.checkpoint),
            "tracking_action": self.tracking_action,
            **({"policy": self.plugin} if self.plugin else {}),
            **self.scenario.model_dump(exclude={"spacing"}),
            "objects": Path(self.scenario.objects).name,
            "containers": self.scenario.containers and Path(self.scenario.containers).name,
        }

    def pilot(self, world: World) -> NetworkPilot:
        """A network that makes no mask has the shipped one's, which is the paper's hybrid mode."""
        assert self.checkpoint
        network = masking = _load(self.checkpoint)
        guest = plugins.load(self.plugin, world.cell) if self.plugin else None
        if network.config.sight != "points":
            masking, guest = _load(checkpoint.shipped(self.skill)), guest or Actor(world.cell, network).act
        assert isinstance(masking, Network)
        return NetworkPilot(world, masking, self.tracking_action, guest)


class Episode:
    """One object, from upstream to its verdict."""

    def __init__(self, trial: Trial, seed: int) -> None:
        self.world, self.judge = begin_episode(
            trial.cell, trial.scenario, seed, standing_at(trial.cell), trial.skill
        )
        self.pilot: Pilot
        if trial.checkpoint:
            self.pilot = trial.pilot(self.world)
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


def work(feed: Feed, pilot: Pilot, skill: str) -> Iterator[None]:
    """Run a feed to its end, pausing after the pilot has taken in each exposure."""
    pilot.control.start(skill)
    while not feed.done:
        if isinstance(pilot, NetworkPilot):
            pilot.aim(feed.goal)
        pilot.drive()
        if feed.world.frame_due:
            yield
        feed.world.step()
        feed.update()


def _jobs(skill: str, seeds: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The first seed of each piece of work, and how many verdicts it gives."""
    if skill != "canteen":
        yield from ((seed, 1) for seed in seeds)
        return
    seed, left = seeds[0], len(seeds)
    while spoons := min(sum(map(spoons_on, range(seed, seed + SHIFT))), left):
        yield seed, spoons
        seed, left = seed + SHIFT, left - spoons


def _run(trial: Trial, job: tuple[int, int]) -> list[Verdict]:
    if trial.skill != "canteen":
        return [run_episode(trial, job[0])]
    feed = Canteen(trial.cell, trial.scenario, trial.skill, *job)
    pilot = trial.pilot(feed.world) if trial.checkpoint else CanteenPilot(feed.world, trial.tracking_action)
    deque(work(feed, pilot, trial.skill), 0)
    return feed.verdicts


def evaluate(
    trial: Trial, seeds: Sequence[int], workers: int | None = None, known: Sequence[Verdict] = ()
) -> Iterator[Verdict]:
    """The verdict of each seed, in order, or of as many spoons. `known` are those of a run that stopped."""
    jobs, done = deque(_jobs(trial.skill, seeds)), 0
    while jobs and done + jobs[0][1] <= len(known):
        done += jobs.popleft()[1]
    return chain(known[:done], chain.from_iterable(run_all(partial(_run, trial), jobs, workers)))
