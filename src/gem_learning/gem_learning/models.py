"""Makes and loads a network of any kind: GEM's or a baseline."""

from pathlib import Path

from gem_learning.baselines import model as baselines
from gem_learning.baselines.config import BaselineConfig
from gem_policy import checkpoint
from gem_policy.config import NetworkConfig
from gem_policy.model import Model
from gem_policy.network import Network

Config = NetworkConfig | BaselineConfig


def build(config: Config) -> Model:
    """With fresh weights."""
    return Network(config) if isinstance(config, NetworkConfig) else baselines.build(config)


def load(path: Path) -> Model:
    """From a checkpoint, ready for inference."""

    def from_json(text: str) -> Model:
        return build(
            (BaselineConfig if checkpoint.is_baseline(text) else NetworkConfig).model_validate_json(text)
        )

    return checkpoint.read(path, from_json)
