"""`gem finetune`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gem_cli import evaluation, learning
from gem_cli.job import Job
from gem_core.errors import GemError
from gem_learning import finetune
from gem_learning.dataset import Dataset
from gem_learning.evaluate import Trial
from gem_learning.training_state import state_path
from gem_policy import checkpoint
from gem_sim.report import wilson
from gem_sim.scenario import LEAST_LAG, Scenario

FIRST_SEED = 1_000_000  # Away from those that a user has shown the job on.


def run(
    taught: Sequence[Path],
    job: Job,
    output: Path,
    rehearsal: int,
    steps: int,
    learning_rate: float,
    bfloat16: bool,
    episodes: int,
) -> None:
    """Simulate, train and compare. The first two go on where they stopped."""
    assert job.checkpoint
    Dataset(taught)  # These two refuse what is wrong before the slow part.
    state_path(output)
    skills, folder = checkpoint.load(job.checkpoint).config.skills, output.with_suffix(".rehearsal")
    if "canteen" in skills:
        raise GemError("the canteen cannot be taught; train it with `gem generate` and `gem train`")
    learning.generate(folder, finetune.rehearsed(skills), range(rehearsal), job.cell_name, "seen", None, None)
    recipe = finetune.mixed(taught, folder, job.checkpoint, steps, learning_rate)
    learning.train(recipe, output, None, None, bfloat16, False)
    if not episodes:
        return
    usual = Scenario().model_copy(update={"arm_lag": max(job.cell.control.arm_lag, LEAST_LAG)})
    trials = {skill: Trial(skill, job.cell, usual, job.checkpoint) for skill in skills}
    if job.scenario != Scenario():
        trials = {f"{job.skill} in the scenario": replace(trials[job.skill], scenario=job.scenario)} | trials
    seeds = range(FIRST_SEED, FIRST_SEED + episodes)
    lines = [
        f"{name}: {_rate(trial, seeds)} before, {_rate(replace(trial, checkpoint=output), seeds)} after"
        for name, trial in trials.items()
    ]
    print(f"Success in the simulated cell, on the same {episodes} seeds:", *lines, sep="\n")


def _rate(trial: Trial, seeds: range) -> str:
    successes = sum(verdict.success for verdict in evaluation.in_process(trial, seeds, None))
    return "{:.2f} ({:.2f}-{:.2f})".format(successes / len(seeds), *wilson(successes, len(seeds)))
