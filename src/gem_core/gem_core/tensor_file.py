"""Versioned safetensors files, which hold checkpoints and datasets. Nothing in them is code."""

import os
from pathlib import Path

from safetensors import SafetensorError, safe_open

from gem_core.errors import GemError


def write_atomically(path: Path, content: bytes) -> None:
    """Write so that a kill leaves the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")  # Two workers may fill one cache.
    partial.write_bytes(content)
    partial.replace(path)


def read_header(path: Path, expected: str, version: int, failure: type[GemError]) -> dict[str, str]:
    """The metadata of a file of format `expected`. Anything else raises `failure`."""
    name = f"{expected.removeprefix('gem-')} {path}"
    if not path.is_file():
        raise failure(f"{name}: no such file")
    try:
        with safe_open(path, "numpy") as file:
            metadata: dict[str, str] = file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise failure(f"{name}: truncated, damaged or not a safetensors file ({error})") from error
    if metadata.get("format") != expected:
        raise failure(f"{name}: not a {expected} file")
    if metadata.get("version") != str(version):
        raise failure(
            f"{name}: format version {metadata.get('version')}, but this GEM reads version {version}"
        )
    return metadata
