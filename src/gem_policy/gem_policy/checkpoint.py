"""Checkpoints: one safetensors file with the weights, the network's shape and its preprocessing."""

import hashlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import safetensors
import safetensors.torch
import torch
from pydantic import ValidationError

from gem_core.errors import CheckpointError
from gem_core.tensor_file import read_header, write_atomically
from gem_policy.config import NetworkConfig
from gem_policy.model import Model
from gem_policy.network import Network

SHIPPED = Path(__file__).parent / "data" / "gem-small.safetensors"
CANTEEN = SHIPPED.with_name("gem-canteen.safetensors")
FORMAT, VERSION = "gem-checkpoint", 1
Built = TypeVar("Built", bound=Model)


def shipped(skill: str) -> Path:
    """The weights that come with GEM for a skill."""
    return CANTEEN if skill == "canteen" else SHIPPED


def digest(path: Path) -> str:
    """The SHA-256 by which results name a checkpoint."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def save(network: Model, path: Path, notes: dict[str, str] | None = None) -> None:
    """Write a checkpoint. `notes` say how it was made."""
    metadata = {
        **(notes or {}),
        "format": FORMAT,
        "version": str(VERSION),
        "config": network.config.model_dump_json(),
        "crc32": _checksum(network.state_dict()),
    }
    write_atomically(path, safetensors.torch.save(network.state_dict(), metadata))


def load(path: Path = SHIPPED) -> Network:
    """Read a checkpoint of GEM's network, ready for inference."""
    return read(path, _network)


def is_baseline(config: str) -> bool:
    """Whether a checkpoint's config is that of a baseline."""
    return '"baseline":' in config


def _network(config: str) -> Network:
    if is_baseline(config):
        raise CheckpointError("this checkpoint is a baseline's, which only `gem eval` and `gem train` take")
    return Network(NetworkConfig.model_validate_json(config))


def read(path: Path, build: Callable[[str], Built]) -> Built:
    """As `load`, for the network that `build` makes from the config's JSON."""
    metadata = read_header(path, FORMAT, VERSION, CheckpointError)
    try:
        with torch.device("meta"):
            network = build(metadata.get("config", ""))
        weights = {name: tensor.float().clone() for name, tensor in safetensors.torch.load_file(path).items()}
        network.load_state_dict(weights, assign=True)
    except ValidationError as error:
        raise CheckpointError(
            f"checkpoint {path}: its config is damaged ({error.errors()[0]['msg']})"
        ) from error
    except RuntimeError as error:
        raise CheckpointError(f"checkpoint {path}: its weights do not fit its config") from error
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise CheckpointError(f"checkpoint {path}: some weights are not finite")
    if metadata.get("crc32") != _checksum(weights):
        raise CheckpointError(f"checkpoint {path}: its weights are damaged (wrong checksum)")
    return network.eval()


def _checksum(weights: dict[str, torch.Tensor]) -> str:
    total = 0
    for name in sorted(weights):
        total = zlib.crc32(weights[name].cpu().numpy().tobytes(), total)
    return str(total)
