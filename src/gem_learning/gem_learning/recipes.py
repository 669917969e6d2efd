"""How a network is shaped and trained, and the presets."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import Field

from gem_core.config_file import Section, build
from gem_core.errors import ConfigError, UnknownChoiceError
from gem_learning.baselines.config import BaselineConfig
from gem_learning.batches import RUN
from gem_learning.models import Config
from gem_policy.config import NetworkConfig, Preprocessing, Stage


class Recipe(Section):
    """All that decides a run's result. `start_from` takes the place of `network` and `pretrained`."""

    data: tuple[Path, ...]
    network: Config = NetworkConfig()
    steps: int = Field(default=16000, gt=0)
    batch: int = Field(default=64, ge=RUN, le=4096)
    optimiser: Literal["muon", "adamw"] = "muon"
    learning_rate: float = Field(default=1.5e-3, gt=0)
    noise: Literal["annealed", "none", "constant"] = "annealed"
    seed: int = Field(default=0, ge=0)
    start_from: Path | None = None
    pretrained: str | None = None


PAPER = NetworkConfig(
    encoder="voxels",
    stages=tuple(
        Stage(width=width, pool=pool, patch=1024, depth=depth)
        for width, pool, depth in ((48, 1, 3), (96, 2, 3), (192, 2, 3), (384, 2, 12), (512, 2, 3))
    ),
    head_width=64,
    memory_tokens=200,
    preprocessing=Preprocessing(points=2048),
)
PRESETS: dict[str, dict[str, Any]] = {
    "small": {},
    "paper": {"network": PAPER, "steps": 10000, "batch": 32, "optimiser": "adamw", "learning_rate": 1e-4},
    "images": {
        "network": NetworkConfig(encoder="dinov2"),
        "pretrained": "facebook/dinov2-small",
        "batch": 32,
    },
    "dp3": {"network": BaselineConfig(baseline="dp3", chunk=16, replan=0.1, power=1)},
    "dp": {"network": BaselineConfig(baseline="dp", chunk=16, replan=0.1, unet=(64, 128, 256))},
    "act": {"network": BaselineConfig(baseline="act"), "batch": 32},
    "convmlp": {"network": BaselineConfig(baseline="convmlp")},
}


def make_recipe(preset: str, switches: Sequence[str] = (), **changes: object) -> Recipe:
    """A preset with those `changes` that are not None. `switches` are KEY=VALUE settings of its network."""
    if preset not in PRESETS:
        raise UnknownChoiceError("preset", preset, PRESETS)
    if changes.get("start_from") and (switches or changes.get("pretrained")):
        raise ConfigError(
            "a checkpoint to start from keeps its shape and weights; leave out --set and --pretrained"
        )
    network = PRESETS[preset].get("network", NetworkConfig())
    settings = dict(network)
    for switch in switches:
        key, _, value = switch.partition("=")
        if key not in settings:
            raise UnknownChoiceError("setting of this network", key, settings)
        try:
            settings[key] = yaml.safe_load(value)
        except yaml.YAMLError as error:
            raise ConfigError(f"{key} {value!r}: not a YAML value") from error
    given = {name: value for name, value in changes.items() if value is not None}
    return build(Recipe, **PRESETS[preset] | {"network": build(type(network), **settings)} | given)
