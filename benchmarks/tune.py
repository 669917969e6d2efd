"""Tries settings for each baseline, in a folder of `gem reproduce` and on seeds that its tables do not use.

python benchmarks/tune.py runs/reproduce [BASELINE ...]
"""

import json
import sys
from functools import partial
from pathlib import Path

from gem_core.cell import load_cell
from gem_learning import models
from gem_learning.claims.lab import SKILLS, Budget, Lab
from gem_learning.claims.table import Row, Score, Table
from gem_learning.evaluate import Trial
from gem_learning.recipes import Recipe, make_recipe
from gem_learning.team import choose_device
from gem_policy import checkpoint
from gem_sim.scenario import Scenario

SEED, EPISODES = 900_000, 60
REPLANS = (0.0, 0.1, 0.4)
CANDIDATES = {  # The optimiser, the learning rate, the batch, and the power of a denoising loss.
    "dp3": [("adamw", 1e-3, 64, 1), ("muon", 3e-3, 64, 1), ("muon", 1.5e-3, 64, 1)],
    "dp": [("adamw", 1e-3, 64, 1), ("muon", 3e-3, 128, 1), ("muon", 3e-3, 128, 2)],
    "act": [("adamw", 3e-4, 32, 2), ("muon", 1.5e-3, 32, 2)],
    "convmlp": [("adamw", 1e-3, 64, 2), ("muon", 1.5e-3, 64, 2)],
}


def _scores(lab: Lab, names: list[str]) -> list[Score]:
    trials = [
        (Trial(skill, load_cell(), Scenario(), lab.network(name)), "panda")
        for name in names
        for skill in SKILLS
    ]
    played = iter(lab.outcomes(trials, EPISODES // len(SKILLS)))
    return [Score.of([each for _ in SKILLS for each in next(played)], None) for _ in names]


def candidates(lab: Lab, baseline: str) -> dict[str, Recipe]:
    """By the names of their networks."""
    return {
        f"{baseline}-{index}": make_recipe(
            baseline,
            [f"power={power}"],
            data=[lab.data],
            optimiser=optimiser,
            learning_rate=rate,
            batch=batch,
        )
        for index, (optimiser, rate, batch, power) in enumerate(CANDIDATES[baseline])
    }


def tune(lab: Lab, baseline: str) -> Table:
    """Each candidate gets the whole budget. The best is then tried with other replanning."""
    lab.train(recipes := candidates(lab, baseline))
    labels = [
        f"{optimiser} at {rate:g}, batch {batch}" + f", power {power}" * baseline.startswith("dp")
        for optimiser, rate, batch, power in CANDIDATES[baseline]
    ]
    scores = _scores(lab, list(recipes))
    best = max(zip(recipes, scores, strict=True), key=lambda pair: pair[1].value)[0]
    network = models.load(lab.network(best))
    others = {f"{best}-replan-{1000 * each:.0f}": each for each in REPLANS if each != network.config.replan}
    for name, replan in others.items():
        if not lab.network(name).exists():
            network.config = network.config.model_copy(update={"replan": replan})
            checkpoint.save(network, lab.network(name))
        labels.append(f"The best of those, replanning after {replan:g} s")
    scores += _scores(lab, list(others))
    rows = [Row(label, [score]) for label, score in zip(labels, scores, strict=True)]
    return Table(f"Settings of {baseline}", ["Success"], rows)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    budget = Budget(**json.loads((folder / "budget.json").read_bytes()), seed=SEED)
    for name in sys.argv[2:] or CANDIDATES:
        lab = Lab(folder, budget, None, partial(print, flush=True), choose_device(None))
        (table := tune(lab, name)).write(folder / f"tuning-{name}", {"seed": SEED, "networks": lab.used})
        print(table)
