"""`gem reproduce`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gem_cli.options import Bfloat16, Device, Ray, Seed, Workers
from gem_core.errors import UnknownChoiceError


def reproduce(
    names: Annotated[
        list[str],
        Argument(
            help="all, or some of: annealing, decomposition, dp3, memory, heads, images, baselines, recital, "
            "ambiguity, mask-ap, speeds, backgrounds, motion, objects, arms."
        ),
    ],
    folder: Annotated[Path, Option(file_okay=False, help="For the work and the results.")] = Path(
        "runs/reproduce"
    ),
    minutes: Annotated[float, Option(help="Of one core, to train each variant.")] = 20,
    demonstrations: Annotated[int, Option(help="Of the four skills together, 0.9 MB each.")] = 8000,
    episodes: Annotated[
        int, Option(help="For a figure of one skill. One of all four has twice as many.")
    ] = 100,
    seed: Seed = 0,
    bfloat16: Bfloat16 = False,
    device: Device = None,
    workers: Workers = None,
    ray: Ray = None,
) -> None:
    """Check claims of the paper. Each gives JSON, a table and a plot. Run it again to go on after a stop."""
    from gem_core.config_file import build
    from gem_learning.claims.catalogue import EXPERIMENTS
    from gem_learning.claims.lab import Budget, Lab
    from gem_learning.team import choose_device

    for name in set(names) - {"all", *EXPERIMENTS}:
        raise UnknownChoiceError("experiment", name, ["all", *EXPERIMENTS])
    budget = build(
        Budget,
        minutes=minutes,
        demonstrations=demonstrations,
        episodes=episodes,
        seed=seed,
        bfloat16=bfloat16,
    )
    for name in EXPERIMENTS if "all" in names else names:
        lab = Lab(folder, budget, workers, partial(print, flush=True), choose_device(device))
        stem = folder / name
        result = stem.with_suffix(".json")
        if not result.exists() or json.loads(result.read_bytes())["budget"] != dict(budget):
            EXPERIMENTS[name](lab).write(stem, {"budget": dict(budget), "networks": lab.used})
        print(f"{stem.with_suffix('.md').read_text()}Written to {stem}.json, .md and .png\n", flush=True)
