"""Tries settings for each baseline, in a folder of `gem reproduce` and on seeds that its tables do not use.

python benchmarks/tune.py runs/reproduce [BASELINE ...]
"""

import json
import sys
from functools import partial
from pathlib import Path

from gem_core.cell import load_cell
from gem_learning.claims.lab import SKILLS, Budget, Lab
from gem_learning.claims.table import Row, Score, Table
from gem_learning.evaluate import Trial
from gem_learning.recipes import Recipe, make_recipe
from gem_learning.team import choose_device
from gem_sim.scenario import Scenario

SEED, EPISODES = 900_000, 60
CANDIDATES = {  # The learning rate, the batch, and settings of the network.
    "dp3": [
        (1.5e-3, 64, "power=2 replan=0.1"),
        (1.5e-3, 64, "power=1 replan=0.1"),
        (5e-4, 64, "power=1 replan=0.1"),
        (4e-3, 64, "power=1 replan=0.1"),
        (1.5e-3, 32, "power=1 replan=0.1"),
        (1.5e-3, 64, "power=1 replan=0.4"),
    ],
    "dp": [
        (1.5e-3, 64, "power=2 replan=0.1"),
        (1.5e-3, 64, "power=1 replan=0.1"),
        (4e-3, 64, "power=1 replan=0.1"),
    ],
    "act": [(5e-4, 32, "replan=0"), (1.5e-3, 32, "replan=0"), (1.5e-3, 32, "replan=0.4")],
    "convmlp": [(1.5e-3, 64, "replan=0"), (4e-3, 64, "replan=0"), (1.5e-3, 64, "replan=0.4")],
}


def candidates(lab: Lab, baseline: str) -> dict[str, Recipe]:
    """By name."""
    return {
        f"{baseline}-{index}": make_recipe(
            baseline, settings.split(), data=[lab.data], learning_rate=rate, batch=batch
        )
        for index, (rate, batch, settings) in enumerate(CANDIDATES[baseline])
    }


def tune(lab: Lab, baseline: str) -> Table:
    """Those that see images seldom get past the pick that every skill begins with, so only that is tried."""
    lab.train(recipes := candidates(lab, baseline))
    skills = SKILLS if baseline == "dp3" else ("pick",)
    trials = [
        (Trial(skill, load_cell(), Scenario(), lab.network(name)), "panda")
        for name in recipes
        for skill in skills
    ]
    played = iter(lab.outcomes(trials, EPISODES // len(skills)))
    rows = [
        Row(
            f"rate {rate:g}, batch {batch}, {settings}",
            [Score.of([x for _ in skills for x in next(played)], None)],
        )
        for rate, batch, settings in CANDIDATES[baseline]
    ]
    return Table(f"Settings of {baseline}", [", ".join(skills)], rows)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    budget = Budget(**json.loads((folder / "budget.json").read_bytes()), seed=SEED)
    for name in sys.argv[2:] or CANDIDATES:
        lab = Lab(folder, budget, None, partial(print, flush=True), choose_device(None))
        (table := tune(lab, name)).write(folder / f"tuning-{name}", {"seed": SEED, "networks": lab.used})
        print(table)
