"""A folder of one dataset, the networks trained on it, and their episodes. Nothing in it is made twice."""

import hashlib
import json
import tempfile
import time
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from pathlib import Path

from pydantic import Field

from gem_core.cell import load_cell
from gem_core.config_file import Section
from gem_core.errors import GemError
from gem_core.tensor_file import write_atomically
from gem_learning.evaluate import Trial, evaluate
from gem_learning.generate import generate
from gem_learning.parallel import run_all
from gem_learning.recipes import Recipe
from gem_learning.train import Trainer
from gem_policy import checkpoint
from gem_sim import report

SKILLS = ("pick", "put", "rotate", "insert")
WARM_STEPS, TIMED_SHARE = 2, 0.01


class Budget(Section):
    """`minutes` of one core train a network. A figure of one skill has `episodes`, from `seed` on."""

    minutes: float = Field(default=20, gt=0)
    demonstrations: int = Field(default=8000, ge=len(SKILLS))
    episodes: int = Field(default=100, ge=2)
    seed: int = Field(default=0, ge=0)
    bfloat16: bool = False


def _affordable(recipe: Recipe, seconds: float, bfloat16: bool) -> int:
    """How many steps fit. The processor's time is counted, so that other work on the machine costs none."""
    with tempfile.TemporaryDirectory() as folder:
        steps = Trainer(recipe, Path(folder, "trial"), bfloat16=bfloat16).run()
        deque(islice(steps, WARM_STEPS), 0)
        began = time.process_time()
        for count, _ in enumerate(steps, 1):  # noqa: B007
            if time.process_time() - began > TIMED_SHARE * seconds:
                break
        return max(round(count * seconds / (time.process_time() - began)), 1)


def _train(seconds: float, bfloat16: bool, job: tuple[Path, Recipe]) -> Path:
    output, recipe = job
    if not (plan := output.with_suffix(".steps")).exists():
        write_atomically(plan, str(_affordable(recipe, seconds, bfloat16)).encode())
    recipe = recipe.model_copy(update={"steps": int(plan.read_text())})
    deque(Trainer(recipe, output, bfloat16=bfloat16).run(), 0)
    output.with_suffix(".state").unlink()
    return output


class Lab:
    """`say` is told of each piece of work. A folder keeps to the budget that it was begun with."""

    def __init__(self, folder: Path, budget: Budget, workers: int | None, say: Callable[[str], None]) -> None:
        self.folder, self.budget, self.workers, self.say = folder.resolve(), budget, workers, say
        self.data = self.folder / "demonstrations"
        self.used: dict[str, object] = {}  # The networks behind the result in hand.
        training = budget.model_dump(exclude={"episodes", "seed"})
        if not (path := folder / "budget.json").exists():
            write_atomically(path, json.dumps(training).encode())
        if (begun := json.loads(path.read_bytes())) != training:
            raise GemError(f"{folder} was begun with another budget, {begun}; give that, or a new folder")

    def network(self, name: str) -> Path:
        """Where a trained network is."""
        return self.folder / "networks" / f"{name}.safetensors"

    def _trained(self, name: str) -> bool:
        return self.network(name).exists() and not self.network(name).with_suffix(".state").exists()

    def train(self, recipes: Mapping[str, Recipe], share: float = 1.0) -> None:
        """Train those that are missing for this share of the budget, one on each core."""
        budget = self.budget
        if missing := {name: recipe for name, recipe in recipes.items() if not self._trained(name)}:
            if any(self.data in recipe.data for recipe in missing.values()):
                self._demonstrate()
            self.say(f"training for {share * budget.minutes:g} minutes each: {', '.join(missing)}")
            jobs = [(self.network(name), recipe) for name, recipe in missing.items()]
            for output in run_all(
                partial(_train, 60 * share * budget.minutes, budget.bfloat16), jobs, self.workers
            ):
                self.say(f"trained {output.stem}")
        for name, recipe in recipes.items():
            steps = int(self.network(name).with_suffix(".steps").read_text())
            self.used[name] = {
                "sha256": checkpoint.digest(self.network(name)),
                "steps": steps,
                "batch": recipe.batch,
            }

    def _demonstrate(self) -> None:
        count, done = self.budget.demonstrations, 0
        for more in generate(self.data, load_cell(), SKILLS, range(count), workers=self.workers, images=True):
            if 10 * done // count < 10 * (done := done + more) // count:
                self.say(f"{done} of {count} demonstrations")

    def outcomes(self, trial: Trial, cell_name: str, episodes: int) -> list[bool]:
        """Whether each seed succeeded."""
        assert trial.checkpoint
        seeds = range(self.budget.seed, self.budget.seed + episodes)
        settings = trial.settings(cell_name)
        self.used.setdefault(trial.checkpoint.stem, {"sha256": settings["checkpoint_sha256"]})
        key = hashlib.sha256(json.dumps([settings, seeds.start, episodes]).encode()).hexdigest()[:10]
        path = self.folder / "episodes" / f"{trial.checkpoint.stem}-{trial.skill}-{key}.json"
        if not path.exists():
            verdicts = list(evaluate(trial, seeds, self.workers))
            report.write_json(path, verdicts, settings)
            self.say(f"{path.stem}: {report.summary(verdicts)}")
        return [verdict.success for verdict in report.read_json(path)]
