"""A copy of a cell file with new poses, and all else as it was typed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from gem_core.cell import Placement, load_cell
from gem_core.errors import ConfigError, GemError
from gem_core.values import Array


def check_output(output: Path) -> None:
    """Refuse to write over a file."""
    if output.exists():
        raise GemError(f"{output} exists already; remove it or choose another name")


def write_poses(source: Path, output: Path, cameras: Mapping[str, Array], belt: Array | None = None) -> None:
    """Write the copy. It is kept even if it does not load, for the calibration's sake."""
    check_output(output)
    poses: dict[tuple[str, ...], Array] = {("cameras", name, "pose"): pose for name, pose in cameras.items()}
    poses |= {} if belt is None else {("belt", "pose"): belt}
    content = source.read_bytes()
    text = content.decode(yaml.SafeLoader(content).encoding or "utf-8").lstrip("\ufeff")
    root, edits = yaml.compose(text, yaml.SafeLoader), []
    for keys, pose in poses.items():
        node: Any = root
        for key in keys:
            node = next(value for name, value in node.value if name.value == key)
        last, place = node, Placement.of(pose)
        while not (
            isinstance(last, yaml.ScalarNode) or last.flow_style
        ):  # A block ends where the next key begins.
            last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
        xyz, rpy = (", ".join(f"{number:.5f}" for number in part) for part in (place.xyz, place.rpy))
        edits.append((node.start_mark.index, last.end_mark.index, f"{{xyz: [{xyz}], rpy: [{rpy}]}}"))
    for start, stop, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[stop:]
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(text.encode())
    try:
        load_cell(output)
    except ConfigError as error:
        raise ConfigError(f"the poses are written, but the file needs mending: {error}") from error
