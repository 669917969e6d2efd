"""Reads Sonata's weights (Wu et al., 2025). They are for non-commercial use only: CC BY-NC 4.0."""

import re
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import nn

from gem_core.errors import CheckpointError, need

FILE = "model.safetensors"
NAMES = {  # From ours to theirs, in turn.
    r"^0\.merge": "embedding.stem.linear",
    r"^0\.norm": "embedding.stem.norm",
    r"^(\d+)\.merge": r"enc.enc\1.down.proj",
    r"^(\d+)\.norm": r"enc.enc\1.down.norm.0",
    r"^(\d+)\.blocks\.": r"enc.enc\1.block",
    "convolution": "cpe.0",
    r"place\.0": "cpe.1",
    r"place\.1": "cpe.2",
    r"project\.0": "norm1.0",
    r"project\.1": "attn.qkv",
    r"\.out\.": ".attn.proj.",
    r"mlp\.0": "norm2.0",
    r"mlp\.1": "mlp.0.fc1",
    r"mlp\.3": "mlp.0.fc2",
}


def _their_name(name: str) -> str:
    for ours, theirs in NAMES.items():
        name = re.sub(ours, theirs, name)
    return name


def _find(source: str) -> Path:
    if (path := Path(source)).exists() or path.suffix in (".pth", ".safetensors"):
        return path / FILE if path.is_dir() else path
    need("huggingface_hub", "research")
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(source, FILE))


def load_into(stages: nn.Module, source: str) -> None:
    """`source` is a repository on the Hugging Face hub, a folder with its files, or a safetensors file."""
    try:
        theirs = safetensors.torch.load_file(_find(source))
    except SafetensorError as error:
        raise CheckpointError(
            f"{source} is no safetensors file, and GEM reads no pickles; name {FILE}"
        ) from error
    except (OSError, ValueError) as error:
        raise CheckpointError(f"{source}: Sonata's weights are not to be had there ({error})") from error
    ours = stages.state_dict()
    for name, weight in ours.items():
        if (wanted := _their_name(name)) not in theirs or theirs[wanted].shape != weight.shape:
            raise CheckpointError(
                f"{source} does not fit this network: it has no {wanted} of {[*weight.shape]}"
            )
    stages.load_state_dict({name: theirs[_their_name(name)] for name in ours})
