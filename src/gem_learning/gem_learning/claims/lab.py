"""A folder of one dataset, the networks trained on it, and their episodes. Nothing in it is made twice."""

import hashlib
import json
import tempfile
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from pydantic import Field

from gem_core.cell import load_cell
from gem_core.config_file import Section
from gem_core.errors import GemError
from gem_core.tensor_file import write_atomically
from gem_learning.evaluate import Trial, run_episode
from gem_learning.generate import generate
from gem_learning.parallel import run_all
from gem_learning.recipes import Recipe
from gem_learning.train import Trainer
from gem_policy import checkpoint
from gem_sim import report
from gem_sim.judge import Verdict

SKILLS = ("pick", "put", "rotate", "insert")
WARM_STEPS, TIMED_SHARE = 2, 0.01


class Budget(Section):
    """`minutes` of one core train a network. A figure of one skill has `episodes`, from `seed` on."""

    minutes: float = Field(default=20.0, gt=0)
    demonstrations: int = Field(default=8000, ge=len(SKILLS))
    episodes: int = Field(default=100, ge=2)
    seed: int = Field(default=0, ge=0)
    bfloat16: bool = False


def _key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def _affordable(seconds: float, bfloat16: bool, recipe: Recipe) -> int:
    """How many steps fit. The processor's time is counted, so that other work on the machine costs none."""
    with tempfile.TemporaryDirectory() as folder:
        steps = Trainer(recipe, Path(folder, "trial"), bfloat16=bfloat16).run()
        deque(islice(steps, WARM_STEPS), 0)
        began = time.process_time()
        for count, _ in enumerate(steps, 1):  # noqa: B007
            if time.process_time() - began > TIMED_SHARE * seconds:
                break
        return max(round(count * seconds / (time.process_time() - began)), 1)


def _train(device: str, bfloat16: bool, job: tuple[Path, Recipe]) -> Path:
    output, recipe = job
    deque(Trainer(recipe, output, device, bfloat16, graph=device == "cuda").run(), 0)
    output.with_suffix(".state").unlink()
    return output


def _episode(job: tuple[Trial, int]) -> Verdict:
    return run_episode(*job)


class Lab:
    """`say` is told of each piece of work. A folder keeps to the budget that it was begun with.

    `device` only takes the training steps sooner: their number is always what one core could do.
    """

    def __init__(
        self,
        folder: Path,
        budget: Budget,
        workers: int | None,
        say: Callable[[str], None],
        device: str = "cpu",
    ) -> None:
        self.folder, self.budget, self.workers, self.say = folder.resolve(), budget, workers, say
        self._device = device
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

    def train(self, recipes: Mapping[str, Recipe]) -> None:
        """Train those that are missing, one on each core."""
        missing = [name for name in recipes if not self._trained(name)]
        if any(self.data in recipes[name].data for name in missing):
            self._demonstrate()
        recipes = self.planned(recipes)
        if missing:
            self.say(f"training: {', '.join(missing)}")
            jobs = [(self.network(name), recipes[name]) for name in missing]
            for output in run_all(partial(_train, self._device, self.budget.bfloat16), jobs, self.workers):
                self.say(f"trained {output.stem}")
        for name, recipe in recipes.items():
            sha256 = checkpoint.digest(self.network(name))
            self.used[name] = {"sha256": sha256, "steps": recipe.steps, "batch": recipe.batch}

    def planned(self, recipes: Mapping[str, Recipe]) -> dict[str, Recipe]:
        """With as many steps as fit. Recipes whose steps cost the same are timed once, and get the same."""
        seconds, paths = 60 * self.budget.minutes, {}
        for name, recipe in recipes.items():
            shape = recipe.network.model_dump_json(exclude={"replan", "power"})
            paths[name] = self.folder / "steps" / _key(shape, recipe.batch, recipe.optimiser, seconds)
        untimed = {path: recipes[name] for name, path in paths.items() if not path.exists()}
        work = partial(_affordable, seconds, self.budget.bfloat16)
        for path, steps in zip(untimed, run_all(work, list(untimed.values()), self.workers), strict=True):
            write_atomically(path, str(steps).encode())
        return {
            name: recipes[name].model_copy(update={"steps": int(path.read_text())})
            for name, path in paths.items()
        }

    def _demonstrate(self) -> None:
        count, done = self.budget.demonstrations, 0
        for more in generate(self.data, load_cell(), SKILLS, range(count), workers=self.workers, images=True):
            if 10 * done // count < 10 * (done := done + more) // count:
                self.say(f"{done} of {count} demonstrations")

    def outcomes(self, trials: Sequence[tuple[Trial, str]], episodes: int) -> list[list[bool]]:
        """Whether each seed succeeded, in each trial. Each comes with the name of its cell."""
        paths, lacking = [], {}
        for trial, cell_name in trials:
            assert trial.checkpoint
            settings, name = trial.settings(cell_name), trial.checkpoint.stem
            self.used.setdefault(name, {"sha256": settings["checkpoint_sha256"]})
            path = self.folder / "episodes" / f"{name}-{trial.skill}-{_key(settings, self.budget.seed)}.json"
            paths.append(path)
            if len(known := report.read_json(path) if path.exists() else []) < episodes:
                lacking[path] = trial, settings, known
        seeds = range(self.budget.seed, self.budget.seed + episodes)
        jobs = [(trial, seed) for trial, _, known in lacking.values() for seed in seeds[len(known) :]]
        with closing(run_all(_episode, jobs, self.workers)) as played:
            for path, (_, settings, known) in lacking.items():
                verdicts = [*known, *islice(played, episodes - len(known))]
                report.write_json(path, verdicts, settings)
                self.say(f"{path.stem}: {report.summary(verdicts)}")
        return [[verdict.success for verdict in report.read_json(path)[:episodes]] for path in paths]
