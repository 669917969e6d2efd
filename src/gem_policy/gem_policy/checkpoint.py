"""Checkpoints: one safetensors file with the weights, the network's shape and its preprocessing."""

import zlib
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from pydantic import ValidationError

from gem_core.errors import CheckpointError
from gem_core.tensor_file import read_header, write_atomically
from gem_policy.config import NetworkConfig
from gem_policy.network import Network

SHIPPED = Path(__file__).parent / "data" / "gem-small.safetensors"
CANTEEN = SHIPPED.with_name("gem-canteen.safetensors")
FORMAT, VERSION = "gem-checkpoint", 1


def shipped(skill: str) -> Path:
    """The weights that come with GEM for a skill."""
    return CANTEEN if skill == "canteen" else SHIPPED


def save(network: Network, path: Path, notes: dict[str, str] | None = None) -> None:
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
    """Read a checkpoint, ready for inference."""
    metadata = read_header(path, FORMAT, VERSION, CheckpointError)
    try:
        with torch.device("meta"):
            network = Network(NetworkConfig.model_validate_json(metadata.get("config", "")))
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
    return str(zlib.crc32(b"".join(weights[name].cpu().numpy().tobytes() for name in sorted(weights))))
